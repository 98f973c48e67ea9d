"""Converts a page's MyST to Markdown that JupyterLab, Colab and VS Code all render.

The parser's tokens locate the lines to rewrite. All other lines are copied unchanged.
"""

import hashlib
import html
import posixpath
import re
from dataclasses import dataclass
from itertools import dropwhile
from textwrap import indent
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from bs4 import BeautifulSoup
from docutils.parsers.rst.directives.images import Figure
from markdown_it.common.html_re import open_tag as START_TAG_PATTERN
from markdown_it.token import Token
from myst_parser.parsers.directives import parse_directive_text

from featurebook.course.layout import Course
from featurebook.course.myst import MYST_PARSER, is_slide_directive
from featurebook.errors import UserError
from featurebook.release.images import create_data_uri
from featurebook.release.practice_markdown import format_details_element, format_practice_directive

# The suffix of JupyterLab's `alert-*` CSS class for each admonition directive.
ALERT_STYLES = {"note": "info", "admonition": "info", "tip": "success", "warning": "warning"}
IMAGE_DIRECTIVES = ("figure", "image")
PRACTICE_DIRECTIVES = ("quiz", "drill", "explorer")
SUPPORTED_DIRECTIVES = sorted([*ALERT_STYLES, *IMAGE_DIRECTIVES, *PRACTICE_DIRECTIVES, "dropdown"])
DIRECTIVE_OPTION_PATTERN = re.compile(r":[\w-]+:(\s|$)")
# The lengths that an HTML `width` or `height` attribute can express.
HTML_LENGTH_PATTERN = re.compile(r"[\d.]+(px|%)?")


def convert_myst_to_markdown(text: str, page: str, course: Course) -> str:
    """Convert one Markdown cell of `page`, such as `chapters/rmse`.

    The result has no directives or relative links, and its images are embedded.
    """
    return _MarkdownConverter(course=course, page=page).convert_text(text)


@dataclass(frozen=True)
class _MarkdownConverter:
    course: Course
    page: str

    def convert_text(self, text: str) -> str:
        parser_environment: dict[str, Any] = {}
        tokens = MYST_PARSER.parse(text, parser_environment)
        lines = text.splitlines(keepends=True)
        image_targets = {
            child.attrs["src"]
            for token in tokens
            for child in token.children or []
            if child.type == "image"
        }
        for definition in parser_environment.get("references", {}).values():
            line_index, target = definition["map"][0], definition["href"]
            resolve = self._embed_image if target in image_targets else self._resolve_link
            lines[line_index] = _replace_link_target(lines[line_index], target, resolve(target))
        # Reverse order keeps the line ranges of the remaining tokens valid.
        for token in reversed(tokens):
            line_range = slice(*token.map or (0, 0))
            source = "".join(lines[line_range])
            if token.type == "inline":
                lines[line_range] = self._convert_inline(token, source).splitlines(keepends=True)
            elif token.type == "html_block":
                lines[line_range] = [self._convert_html(source)]
            elif token.type in ("myst_target", "myst_line_comment") or is_slide_directive(token):
                lines[line_range] = []
            elif token.type in ("fence", "colon_fence") and token.info.startswith("{"):
                indentation = " " * source.index(token.markup)
                markdown = self.convert_text(self._expand_directive(token).strip("\n"))
                lines[line_range] = [indent(markdown, indentation) + "\n\n"]
        return "".join(lines)

    def _expand_directive(self, token: Token) -> str:
        """Return the directive as MyST text, which may contain nested directives."""
        name, _, argument = (part.strip() for part in token.info[1:].partition("}"))
        if name in IMAGE_DIRECTIVES:
            return self._expand_image_directive(argument, token.content)
        body_lines = dropwhile(DIRECTIVE_OPTION_PATTERN.match, token.content.splitlines())
        body = "\n".join(body_lines).strip("\n")
        if name in PRACTICE_DIRECTIVES:
            return format_practice_directive(name, argument, body, self.page, self.course)
        if name == "dropdown":
            summary = re.sub(r"`(.+?)`", r"<code>\1</code>", html.escape(argument, quote=False))
            return format_details_element(summary, body)
        if name in ALERT_STYLES:
            # Uses a <div>, because JupyterLab copies a block quote's `>` into display equations.
            title = f"**{argument}**" if name == "admonition" else f"**{name.title()}** {argument}"
            start_tag = f'<div class="alert alert-{ALERT_STYLES[name]}">'
            return f"{start_tag}\n\n{title.strip()}\n\n{body}\n\n</div>"
        raise UserError(
            f"{self.page}.md: the directive `{{{name}}}` is not supported in a downloaded "
            f"notebook. Use one of: {', '.join(SUPPORTED_DIRECTIVES)}."
        )

    def _expand_image_directive(self, target: str, content: str) -> str:
        """Return an `<img>` tag, followed by the caption if the directive has one."""
        if not target:
            raise UserError(f"{self.page}.md: a `{{figure}}` or `{{image}}` has no file name.")
        directive = parse_directive_text(Figure, target, content)
        attributes = {"src": target, "alt": " ".join((directive.options.get("alt") or "").split())}
        for dimension in ("width", "height"):
            length = directive.options.get(dimension, "")
            if HTML_LENGTH_PATTERN.fullmatch(length):
                attributes[dimension] = length.removesuffix("px")
        return "\n".join([_format_start_tag("img", attributes), "", *directive.body])

    def _convert_inline(self, token: Token, source: str) -> str:
        for child in token.children or []:
            if child.type == "link_open":
                target = str(child.attrs["href"])
                source = _replace_link_target(source, target, self._resolve_link(target))
            elif child.type == "image":
                target = str(child.attrs["src"])
                source = _replace_link_target(source, target, self._embed_image(target))
            elif child.type == "html_inline":
                source = _replace_wrapped_text(
                    source, child.content, self._convert_html(child.content)
                )
            elif child.type == "myst_role":
                # A role such as {term}`label <entry>` is reduced to its label.
                role, label = child.meta["name"], child.content.partition(" <")[0]
                replacement = f"${child.content}$" if role == "math" else label
                source = source.replace(f"{{{role}}}`{child.content}`", replacement)
        return source

    def _convert_html(self, source: str) -> str:
        """Rewrite the `<img>` and `<a>` start tags in raw HTML, except inside comments."""
        return re.sub(rf"(?s)<!--.*?-->|{START_TAG_PATTERN}", self._convert_start_tag, source)

    def _convert_start_tag(self, match: re.Match[str]) -> str:
        soup = BeautifulSoup(match[0], "html.parser", multi_valued_attributes=None)
        tag = soup.select_one("img[src], a[href]")
        if tag is None:
            return match[0]
        attributes = {name: str(value) for name, value in tag.attrs.items()}
        if tag.name == "img":
            attributes["src"] = self._embed_image(attributes["src"])
        else:
            # Sphinx copies a raw link unchanged, so it is relative to the published page.
            attributes["href"] = urljoin(self.course.get_page_url(self.page), attributes["href"])
        return _format_start_tag(tag.name, attributes)

    def _resolve_path(self, url_path: str) -> str:
        """Return a link's path relative to the course root."""
        joined_path = posixpath.join(posixpath.dirname(self.page), unquote(url_path))
        return posixpath.normpath(joined_path).lstrip("/")

    def _resolve_link(self, target: str) -> str:
        """Return the absolute URL of a link target on the published site."""
        url = urlsplit(target)
        if url.scheme:
            return target
        path = self._resolve_path(url.path).removesuffix(".md") if url.path else self.page
        if (self.course.root / path).is_file():
            # Sphinx publishes a linked file that is not a page under the MD5 of its path.
            path_hash = hashlib.md5(path.encode(), usedforsecurity=False).hexdigest()
            return f"{self.course.base_url}_downloads/{path_hash}/{posixpath.basename(url.path)}"
        return self.course.get_page_url(path, url.fragment)

    def _embed_image(self, target: str) -> str:
        """Return a data URI for a local image, or `target` itself for a remote one."""
        url = urlsplit(target)
        if url.scheme or url.netloc:
            return target
        image_path = self.course.root / self._resolve_path(target)
        if not image_path.is_file():
            raise UserError(f"{self.page}.md: the image {target} was not found at {image_path}.")
        return create_data_uri(image_path)


def _replace_link_target(source: str, old_target: str, new_target: str) -> str:
    """Replace the target in `[text](target)` and in `[label]: target`."""
    pattern = rf"(\][(:]\s*<?){re.escape(old_target)}(?![^\s>)])"
    return re.sub(pattern, lambda match: match[1] + new_target, source)


def _replace_wrapped_text(source: str, old_text: str, new_text: str) -> str:
    """Replace token text, whose continuation lines lack the source's list or quote prefix."""
    if old_text == new_text:
        return source
    pattern = r"\n[\s>]*".join(re.escape(line.lstrip()) for line in old_text.split("\n"))
    return re.sub(pattern, lambda match: new_text, source)


def _format_start_tag(name: str, attributes: dict[str, str]) -> str:
    formatted = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<{name}{formatted}>"
