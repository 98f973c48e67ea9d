"""Parses a built lesson's HTML, and finds the elements that slides refer to."""

import html
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from markupsafe import Markup

from featurebook.errors import UserError

RECAP_LABEL = "recap"
HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6"
PRACTICE_FORM_PATTERN = re.compile(
    r'<form id="(?:drill|explorer)-(?P<name>[^"]+)".*?</form>', re.DOTALL
)
# Matches the text that precedes an element id, or a reference to one.
ID_POSITION_PATTERN = re.compile(r'(\b(?:id|for|aria-labelledby)="|href="#|url\(#)')


@dataclass(frozen=True)
class LessonPage:
    """A built lesson, such as `chapters/rmse`. Its URLs are relative to `slides/`."""

    name: str
    root: Tag
    elements_by_label: Mapping[str, Tag]

    @property
    def title(self) -> Markup:
        return get_section_title(self.root)

    def get_element(self, label: str) -> Tag:
        """Return the element for `label`. Raise UserError if `label` is undefined."""
        if label.lower() not in self.elements_by_label:
            raise UserError(
                f"the lesson has no label `{label}`. Write `({label})=` on the line before the "
                f"block, or use one of: {', '.join(self.elements_by_label)}."
            )
        return self.elements_by_label[label.lower()]


def parse_lesson_page(name: str, page_html: str, ids_by_label: Mapping[str, str]) -> LessonPage:
    """Parse `page_html`. `ids_by_label` maps each MyST target to its HTML id."""

    # Forms contain most of a page's tags, so they are escaped to skip parsing. Their ids get a
    # prefix, because a deck combines several pages.
    def escape_form(match: re.Match[str]) -> str:
        form_html = ID_POSITION_PATTERN.sub(rf"\g<1>{name.replace('/', '-')}-", match[0])
        return f'<data value="{match["name"]}">{html.escape(form_html)}</data>'

    article_html = page_html[page_html.find("<section") : page_html.rfind("</section>")]
    soup = BeautifulSoup(PRACTICE_FORM_PATTERN.sub(escape_form, article_html), "html.parser")
    for tag in soup.select(".headerlink, script, style"):
        tag.extract()
    for tag_name, attribute in (("a", "href"), ("img", "src")):
        for tag in soup.find_all(tag_name, {attribute: True}):
            tag[attribute] = _rebase_url(name, str(tag[attribute]))
    elements_by_label = _find_predefined_labels(soup)
    elements_by_id = {tag["id"]: tag for tag in soup.find_all(id=True)}
    for label, element_id in ids_by_label.items():
        if element := elements_by_id.get(element_id):
            # Sphinx writes each id after an element's first as an empty child span.
            is_anchor = element.name == "span" and not element.contents
            elements_by_label[label] = (element.parent or element) if is_anchor else element
    return LessonPage(name=name, root=soup, elements_by_label=elements_by_label)


def get_section_title(section: Tag) -> Markup:
    """Return the content of the first heading in `section`."""
    heading = section.select_one(HEADING_SELECTOR)
    return Markup(heading.decode_contents() if heading else "")


def _rebase_url(page_name: str, url: str) -> str:
    """Convert `url` from relative to `page_name` to relative to `slides/`."""
    if urlsplit(url).scheme or url.startswith("/"):
        return url
    return posixpath.join("..", urljoin(f"{page_name}.html", url))


def _find_predefined_labels(root: Tag) -> dict[str, Tag]:
    quizzes = root.find_all("div", class_="quiz")
    elements_by_label = {f"quiz-{number}": quiz for number, quiz in enumerate(quizzes, 1)}
    for explorer in root.find_all("div", class_="explorer"):
        elements_by_label[str(explorer.select("data")[0]["value"])] = explorer
    for section in root.find_all("section"):
        if get_section_title(section).lower() == RECAP_LABEL:
            elements_by_label[RECAP_LABEL] = section
    return elements_by_label
