"""Parses the `slide` directives in a lesson's MyST source."""

from dataclasses import dataclass

from featurebook.course.myst import BLOCK_PARSER, SLIDE_DIRECTIVE, is_slide_directive

OPTIONAL_FLAG = ":optional:"


@dataclass(frozen=True)
class SlideSource:
    """A `slide` directive. `line_number` is 1-based, and `body` starts on the next line."""

    title: str
    body: str
    line_number: int
    is_optional: bool


def parse_slide_sources(lesson_text: str) -> list[SlideSource]:
    """Return the lesson's `slide` directives in source order."""
    return [
        SlideSource(
            title=token.info.strip().removeprefix(SLIDE_DIRECTIVE).strip(),
            body=token.content.removeprefix(OPTIONAL_FLAG),
            is_optional=token.content.startswith(OPTIONAL_FLAG),
            line_number=token.map[0] + 1,
        )
        for token in BLOCK_PARSER.parse(lesson_text)
        if token.map and is_slide_directive(token)
    ]
