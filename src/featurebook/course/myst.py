"""Parses MyST with markdown-it, without Sphinx."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors.index import slugify, unique_slug
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

SLIDE_DIRECTIVE = "{slide}"


class _VerbatimLinkParser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # Not normalized, so that `url` matches the source text.


def _create_parser() -> MarkdownIt:
    parser = _VerbatimLinkParser("commonmark").enable("table")
    for plugin in (colon_fence_plugin, dollarmath_plugin, myst_block_plugin, myst_role_plugin):
        parser.use(plugin)
    return parser


MYST_PARSER = _create_parser()
# Skips inline parsing, which dominates the run time. `grade` reads headings on every start.
BLOCK_PARSER = _create_parser().use(front_matter_plugin).disable("inline")


@dataclass(frozen=True)
class Heading:
    """A heading of level 1 to 3."""

    title: str
    slug: str  # MyST's anchor, which links between pages use: `galtons-line`.


def is_slide_directive(token: Token) -> bool:
    """Return whether `token` is a `slide` directive, which only the slide decks show."""
    return token.info.strip().startswith(SLIDE_DIRECTIVE)


@cache
def parse_headings(text: str) -> list[Heading]:
    """Return the headings of a MyST page, in order."""
    tokens = BLOCK_PARSER.parse(text)
    headings, used_slugs = [], set[str]()
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.tag <= "h3":
            children = MYST_PARSER.parseInline(inline.content)[0].children or []
            plain_text = "".join(
                child.content for child in children if child.type in ("text", "code_inline")
            )
            headings.append(Heading(inline.content, unique_slug(slugify(plain_text), used_slugs)))
    return headings
