"""The home page's figure and counts, and the collapsing of the lessons' plotting code."""

import re

import jupytext
import pytest
from site_pages import LESSONS, PAGES, ROOT

HOME_TEXT = " ".join((ROOT / "index.md").read_text(encoding="utf-8").split())


def test_home_page_prose_matches_plotted_errors(monkeypatch):
    (cell,) = (c for c in jupytext.read(ROOT / "index.md").cells if c.cell_type == "code")
    monkeypatch.chdir(ROOT)
    namespace = {}
    exec(re.sub(r"(?m)^(%run .*|plt\.show\(\))$", "", cell.source), namespace)
    baseline, temperature, numeric_hour, categorical_hour, best = (
        round(bar.get_width()) for bar in namespace["bars"]
    )
    phrases = [
        f"{baseline} bikes with no features, {temperature} with temperature"
        f" and {numeric_hour} with the hour",
        f"drops to {categorical_hour}, and adding weather and month brings it to {best}",
        f"from {numeric_hour} bikes to {categorical_hour}",
        f"how far below {best} you",
    ]
    assert [phrase for phrase in phrases if phrase not in HOME_TEXT] == []


def test_home_page_counts_lessons_and_links_all_assignments():
    assignment_count = sum("exercises/" in name for name in PAGES) - 1  # Excludes the project.
    count_word = {4: "four", 5: "five", 6: "six"}[assignment_count]
    assert f"There are {len(LESSONS)} lessons, {count_word} assignments and" in HOME_TEXT
    low_hours = len(LESSONS) * 20 / 60 + assignment_count + 3
    high_hours = len(LESSONS) * 30 / 60 + assignment_count * 1.5 + 4
    assert f"about {low_hours:.0f} to {high_hours:.0f} hours in all" in HOME_TEXT
    assert [
        name for name in PAGES if "exercises/" in name and f"({name}.md)" not in HOME_TEXT
    ] == []


# The residuals lesson teaches plotting, so its plotting code is visible.
@pytest.mark.parametrize("name", [name for name in LESSONS if name != "chapters/residuals"])
def test_plotting_code_is_collapsed(name):
    cells = [c for c in jupytext.read(ROOT / f"{name}.md").cells if c.cell_type == "code"]
    visible_sources = [c.source for c in cells if "hide-input" not in c.metadata.get("tags", [])]
    assert [code for code in visible_sources if re.search(r"\b(plt|ax|fig)\.\w+\(", code)] == []
