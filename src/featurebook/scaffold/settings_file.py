"""Generates and upgrades `autograder/settings.yml`, preserving its values and comments."""

import io
import secrets
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from featurebook.course.libraries import get_library_name
from featurebook.errors import UserError

SETTINGS_PATH = "autograder/settings.yml"


def generate_settings(template: str, *, require_student: bool) -> str:
    """Return `template` with a random `seed` and a unique `course_id`."""
    settings = _load_settings(template)
    settings["seed"] = secrets.randbelow(10**12)
    settings["course_id"] = _generate_course_id()
    settings["require_student"] = require_student
    return _dump_settings(settings)


def upgrade_settings(*, local: str, base: str, upstream: str, libraries: Sequence[str]) -> str:
    """Return `local` with the settings and libraries that `upstream` added since `base`.

    `libraries` are added too, unless `local` already names them. If nothing is added, `local` is
    returned unchanged.
    """
    local_settings, base_settings = _load_settings(local), _load_settings(base)
    # Handouts that are already issued may have no STUDENT cell, so `require_student` is False.
    template = generate_settings(upstream, require_student=False)
    new_paragraphs = _select_new_paragraphs(template, known_keys={*local_settings, *base_settings})
    upstream_additions = [
        requirement
        for requirement in _get_libraries(_load_settings(upstream))
        if requirement not in _get_libraries(base_settings)
    ]
    missing_libraries = _find_missing_libraries(local_settings, [*upstream_additions, *libraries])
    if not new_paragraphs and not missing_libraries and local_settings.get("course_id"):
        return local

    local_settings.fa.set_block_style()  # No key can be appended to a flow-style mapping.
    paragraphs = [_dump_settings(local_settings), *new_paragraphs]
    settings = _load_settings("\n\n".join(text.rstrip() for text in paragraphs) + "\n")
    if not settings.get("course_id"):
        settings["course_id"] = _generate_course_id()
    if missing_libraries:
        _prepend_libraries(settings, missing_libraries)
    return _dump_settings(settings)


def _generate_course_id() -> str:
    return f"course-{secrets.token_hex(6)}"


def _select_new_paragraphs(template: str, *, known_keys: set[str]) -> list[str]:
    """Return the template's paragraphs, each a comment and its key, that define an unknown key."""
    settings = _load_settings(template)
    settings["libraries"].clear()  # The caller adds the libraries that the course lacks.
    return [
        paragraph
        for paragraph in _dump_settings(settings).split("\n\n")
        if set(_create_yaml().load(paragraph) or ()) - known_keys
    ]


def _get_libraries(settings: CommentedMap) -> list[str]:
    return [str(requirement) for requirement in settings.get("libraries") or ()]


def _get_requirement_key(line: str) -> str:
    """Return the library's canonical name, or the whole line for a pip option such as `--pre`."""
    return line if line.startswith("-") else get_library_name(line)


def _find_missing_libraries(settings: CommentedMap, requirements: Sequence[str]) -> list[str]:
    """Return the `requirements` that `settings` lacks. Duplicates keep the last entry."""
    listed_names = set(map(_get_requirement_key, _get_libraries(settings)))
    requirements_by_name = {
        _get_requirement_key(requirement): requirement for requirement in requirements
    }
    return [line for name, line in requirements_by_name.items() if name not in listed_names]


def _prepend_libraries(settings: CommentedMap, requirements: Sequence[str]) -> None:
    if settings.get("libraries") is None:
        settings["libraries"] = CommentedSeq()
        settings["libraries"].fa.set_flow_style()
    for index, requirement in enumerate(requirements):
        # PyYAML, which reads the settings, rejects an unquoted "?" or ":" in a flow sequence.
        needs_quotes = "?" in requirement or ":" in requirement
        item = DoubleQuotedScalarString(requirement) if needs_quotes else requirement
        settings["libraries"].insert(index, item)


def _create_yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096  # Disables line wrapping.
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _load_settings(text: str) -> CommentedMap:
    try:
        settings: Any = _create_yaml().load(text)
    except YAMLError as error:
        raise UserError(f"Cannot read {SETTINGS_PATH}: {error}") from error
    if not isinstance(settings, CommentedMap):
        raise UserError(f"Cannot read {SETTINGS_PATH}: expected settings such as `seed: 12345`.")
    return settings


def _dump_settings(settings: CommentedMap) -> str:
    stream = io.StringIO()
    _create_yaml().dump(settings, stream)
    return stream.getvalue()
