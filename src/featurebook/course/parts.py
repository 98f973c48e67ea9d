"""Reads the parts of a course, and their lessons, from `_toc.yml`."""

from collections.abc import Iterator
from dataclasses import dataclass

from sphinx_external_toc.api import FileItem, GlobItem, SiteMap, TocTree
from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from featurebook.course.layout import Course, read_text_file, read_yaml
from featurebook.errors import UserError

# A page with none of these directives, such as the glossary, is a reference page.
LESSON_DIRECTIVES = ("{code-cell}", "{quiz}", "{drill}", "{explorer}")


@dataclass(frozen=True)
class Part:
    """A captioned group of pages in the table of contents."""

    title: str
    lessons: tuple[str, ...]  # Page names, such as `chapters/rmse`.


def read_parts(course: Course) -> list[Part]:
    """Return the parts that have at least one lesson, in order."""
    path = course.root / "_toc.yml"
    try:
        toc = parse_toc_data(read_yaml(path))
    except MalformedError as error:
        raise UserError(f"Cannot read {path}: {error}") from error
    parts = []
    for tree in toc.root.subtrees:
        lessons = tuple(page for page in _iter_pages(course, toc, tree) if _is_lesson(course, page))
        if lessons:
            parts.append(Part(tree.caption or "Lessons", lessons))
    return parts


def _iter_pages(course: Course, toc: SiteMap, tree: TocTree) -> Iterator[str]:
    for item in tree.items:
        if isinstance(item, GlobItem):
            for path in sorted(course.root.glob(f"{item}.md")):
                yield path.relative_to(course.root).with_suffix("").as_posix()
        elif isinstance(item, FileItem):
            yield item.removesuffix(".md")
            for subtree in toc[item].subtrees:
                yield from _iter_pages(course, toc, subtree)


def _is_lesson(course: Course, page: str) -> bool:
    path = course.root / f"{page}.md"
    if page.startswith("exercises/") or not path.is_file():
        return False
    text = read_text_file(path)
    return any(directive in text for directive in LESSON_DIRECTIVES)
