"""Lists of the book's pages, for parametrizing tests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
NOTEBOOKS = [
    name for name in PAGES[1:] if "{code-cell}" in (ROOT / f"{name}.md").read_text(encoding="utf-8")
]
LESSONS = [name for name in NOTEBOOKS if name.startswith("chapters/")]
ARCHIVE_PATHS = {name: f"assignments/{Path(name).name}.ipynb" for name in NOTEBOOKS} | {
    name: f"lessons/{number:02}-{Path(name).name}.ipynb" for number, name in enumerate(LESSONS, 1)
}
