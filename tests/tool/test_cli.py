"""Behavior that all `featurebook` subcommands share."""

import os

import click
import pytest
from click.testing import CliRunner
from submission_builders import ROOT, run_featurebook

from featurebook.cli import main


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_unencodable_output_is_escaped(tmp_path, encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    process = run_featurebook("exam", "--out", tmp_path / "李明", cwd=tmp_path, env=environment)
    assert process.returncode == 0, process.stderr
    assert r"\u674e\u660e" in process.stdout


@pytest.mark.parametrize("name", sorted(main.commands))
def test_help_shows_example_of_command(name):
    help_text = CliRunner().invoke(main, [name, "--help"]).output
    assert f"featurebook {name}" in help_text.partition("Example")[2]


@pytest.mark.parametrize("name", sorted(main.commands))
def test_reference_page_documents_every_option(name):
    page = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    section = page.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    assert f"`featurebook {name}" in section
    for option in main.commands[name].params:
        if isinstance(option, click.Option):
            assert any(f"`{flag}" in section for flag in option.opts + option.secondary_opts), (
                option
            )
