"""Renders a lesson's slides from its `slide` directives, or default slides if it has none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bs4 import Tag
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from featurebook.book.slides.lesson_page import RECAP_LABEL, LessonPage, get_section_title
from featurebook.book.slides.references import (
    Embed,
    render_element,
    resolve_embed,
    resolve_source,
    resolve_value,
)
from featurebook.book.slides.source import SlideSource, parse_slide_sources
from featurebook.errors import UserError

REFERENCE_PATTERN = re.compile(r"\{(?P<role>\w+)\}`(?P<label>[^`:]*):?(?P<selector>[^`]*)`")
BLOCK_RESOLVERS = {"embed": resolve_embed, "source": resolve_source}
# An HTML comment is a Markdown block of its own, and marks where an embed is inserted.
EMBED_PLACEHOLDER = "<!--embed-->"
NOTES_SELECTOR = "p:not([class]), ul, ol, div.math, .admonition"
DEFAULT_QUIZ_TITLE = Markup("What do you think?")


def _render_math(tex: str, options: dict[str, bool]) -> str:
    return Markup(r"\[{}\]" if options["display_mode"] else r"\({}\)").format(tex)


MARKDOWN_RENDERER = (
    MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_render_math)
)


@dataclass(frozen=True)
class Slide:
    """A rendered slide. `layout` lists CSS classes, and `url` links to a section of the lesson."""

    title: Markup
    body: Markup
    layout: str
    url: str
    notes: Sequence[Markup]
    is_optional: bool = False


def render_slides(page: LessonPage, source_path: Path) -> list[Slide]:
    """Return the lesson's title slide and its other slides.

    Raise UserError with the file and line of every broken reference.
    """
    renderers = [
        _SlideRenderer(page=page, source=source)
        for source in parse_slide_sources(source_path.read_text(encoding="utf-8"))
    ]
    slides = [renderer.render_slide() for renderer in renderers]
    errors = [f"{source_path}:{error}" for renderer in renderers for error in renderer.errors]
    if errors:
        raise UserError("\n".join(errors))
    opening = Embed(html=Markup(), layout="opening")
    title_slide = _create_slide(page, title=page.title, body=Markup(), embeds=[opening])
    return [title_slide, *(slides or _render_default_slides(page))]


@dataclass
class _SlideRenderer:
    page: LessonPage
    source: SlideSource
    embeds: list[Embed] = field(default_factory=list)
    elements: list[Tag] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def render_slide(self) -> Slide:
        title = self._resolve_line(self.source.title, self.source.line_number, is_title=True)
        lines = [
            self._resolve_line(line, line_number, is_title=False)
            for line_number, line in enumerate(
                self.source.body.splitlines(), self.source.line_number + 1
            )
        ]
        body = MARKDOWN_RENDERER.render("\n".join(lines))
        for embed in self.embeds:
            body = body.replace(EMBED_PLACEHOLDER, embed.html, 1)
        slide = _create_slide(
            self.page,
            title=Markup(MARKDOWN_RENDERER.renderInline(title)),
            body=Markup(body),
            embeds=self.embeds,
            element=self.elements[-1] if self.elements else None,
        )
        return replace(slide, is_optional=self.source.is_optional)

    def _resolve_line(self, line: str, line_number: int, *, is_title: bool) -> str:
        def resolve_match(match: re.Match[str]) -> str:
            try:
                return self._resolve_reference(
                    match, is_block=not is_title and match[0] == line.strip()
                )
            except UserError as error:
                self.errors.append(f"{line_number}: {match[0]}: {error}")
                return ""

        return REFERENCE_PATTERN.sub(resolve_match, line)

    def _resolve_reference(self, match: re.Match[str], *, is_block: bool) -> str:
        role, selector = match["role"], match["selector"].strip()
        if role != "value" and role not in BLOCK_RESOLVERS:
            raise UserError("a slide supports only the roles `embed`, `source` and `value`.")
        element = self.page.get_element(match["label"].strip())
        if role == "value":
            self.elements.insert(0, element)  # An embed takes precedence as the slide's section.
            return re.sub("^-", "−", resolve_value(element, selector))
        if not is_block:
            raise UserError(f"`{role}` must be alone on a line of the slide's body.")
        embeds = BLOCK_RESOLVERS[role](element, selector)
        self.elements.append(element)
        self.embeds += embeds
        return f"\n{EMBED_PLACEHOLDER}\n" * len(embeds)


def _render_default_slides(page: LessonPage) -> list[Slide]:
    """Return a slide for each figure, then for each quiz, then for the recap."""
    titled_elements = [
        (get_section_title(image.find_parent("section") or page.root), image)
        for image in page.root.select("img:not(.practice img)")
    ]
    titled_elements += [(DEFAULT_QUIZ_TITLE, quiz) for quiz in page.root.select(".practice.quiz")]
    contents = [(title, element, [render_element(element)]) for title, element in titled_elements]
    recap = page.elements_by_label.get(RECAP_LABEL)
    if recap and (recap_blocks := recap.css.filter(NOTES_SELECTOR)):
        embeds = [render_element(element) for element in recap_blocks]
        contents.append((get_section_title(recap), recap, embeds))
    return [
        _create_slide(
            page,
            title=title,
            body=Markup().join(embed.html for embed in embeds),
            embeds=embeds,
            element=element,
        )
        for title, element, embeds in contents
    ]


def _create_slide(
    page: LessonPage,
    *,
    title: Markup,
    body: Markup,
    embeds: Sequence[Embed],
    element: Tag | None = None,
) -> Slide:
    """Create a slide whose link and default notes come from the section containing `element`."""
    section = (element and element.css.closest("section")) or page.root.find_all(
        "section", limit=1
    )[0]
    notes = [note for embed in embeds for note in embed.notes]
    return Slide(
        title=title,
        body=body,
        layout=" ".join(dict.fromkeys(embed.layout for embed in embeds if embed.layout)),
        url=f"../{page.name}.html#{section['id']}",
        notes=notes or [Markup(tag.decode()) for tag in section.css.filter(NOTES_SELECTOR)],
    )
