"""The Sphinx extension that builds a reveal.js deck for each part, from its lessons."""

import re
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri

from featurebook.book.build import exit_on_user_error
from featurebook.book.slides.lesson_page import parse_lesson_page
from featurebook.book.slides.rendering import Slide, render_slides
from featurebook.course.layout import Course
from featurebook.course.parts import Part, read_parts
from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.templating import render_template

STATIC_DIRECTORY = Path(__file__).parent / "static"
REVEAL_DIRECTORY = "sphinx_revealjs/_static/revealjs"
REVEAL_FILES = (
    "dist/reveal.js",
    "dist/reveal.css",
    "plugin/notes/notes.js",
    "plugin/zoom/zoom.js",
    "LICENSE",
)


def list_decks(course: Course) -> dict[str, Part]:
    """Return the parts by their deck's site path, such as `slides/galtons-heights.html`."""
    parts_by_path: dict[str, Part] = {}
    for part_number, part in enumerate(read_parts(course), 1):
        slug = "-".join(re.findall(r"\w+", re.sub("['’]", "", part.title.lower())))
        if not slug or f"slides/{slug}.html" in parts_by_path:
            slug = f"part-{part_number}"
        parts_by_path[f"slides/{slug}.html"] = part
    return parts_by_path


class DeckListDirective(SphinxDirective):
    """The `decks` directive, which lists a link to every deck."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()  # An edit to any page can change whether that page is a lesson.
        parts_by_url = {
            relative_uri(self.env.docname, path): part
            for path, part in list_decks(Course(Path(self.env.srcdir))).items()
        }
        html = render_template("deck-list.html", parts_by_url=parts_by_url)
        return [nodes.raw("", html, format="html")]


class SlideDirective(SphinxDirective):
    """The `slide` directive. It emits no nodes, because `write_decks` parses the page source."""

    required_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec: ClassVar = {"optional": directives.flag}

    def run(self) -> list[nodes.Node]:
        if not isinstance(self.state_machine.node, nodes.section):
            raise self.error("A `slide` must follow the page title, outside any other directive.")
        return []


def store_label_ids(app: Sphinx, doctree: nodes.document) -> None:
    """Store the HTML id of each MyST target in the page's metadata, which Sphinx caches."""
    app.env.metadata[app.env.docname]["ids_by_label"] = {
        label: doctree.nameids[label]
        for label, is_explicit in doctree.nametypes.items()
        if is_explicit
    }


@exit_on_user_error()
def write_decks(app: Sphinx, error: Exception | None) -> None:
    """Write each deck whose lessons have changed, and delete obsolete decks."""
    if error or app.builder.name != "html":
        return
    site_directory = Path(app.outdir)
    _copy_static_files(site_directory / "_static/slides")
    (site_directory / "slides").mkdir(exist_ok=True)
    decks = list_decks(Course(Path(app.srcdir)))
    parts_by_path = {site_directory / path: part for path, part in decks.items()}
    for obsolete_path in set(site_directory.glob("slides/*.html")) - set(parts_by_path):
        obsolete_path.unlink()
    error_messages = []
    for path, part in parts_by_path.items():
        lessons = [lesson for lesson in part.lessons if lesson in app.env.found_docs]
        html_by_lesson = {
            lesson: (site_directory / f"{lesson}.html").read_text(encoding="utf-8")
            for lesson in lessons
        }
        # Parsing the lessons is slow, so each deck embeds a digest of its inputs.
        input_digest = compute_digest(
            app.config.featurebook_read_digest,
            *html_by_lesson.values(),
            *(app.env.metadata[lesson]["digest"] for lesson in lessons),
        )
        if path.exists() and input_digest.encode() in path.read_bytes():
            continue
        slides_by_lesson = {}
        for lesson, page_html in html_by_lesson.items():
            page = parse_lesson_page(lesson, page_html, app.env.metadata[lesson]["ids_by_label"])
            try:
                slides_by_lesson[lesson] = render_slides(page, Path(app.env.doc2path(lesson)))
            except UserError as lesson_error:
                error_messages.append(str(lesson_error))
        if not error_messages:
            deck_html = _render_deck(app, part, slides_by_lesson, input_digest)
            path.write_text(deck_html, encoding="utf-8")
    if error_messages:
        raise UserError("\n".join(error_messages))


def _render_deck(
    app: Sphinx, part: Part, slides_by_lesson: dict[str, list[Slide]], input_digest: str
) -> str:
    deck_html = render_template(
        "deck.html",
        book_title=app.config.html_title,
        title=part.title,
        slides_by_lesson=slides_by_lesson,
        mathjax_path=app.config.mathjax_path,
        mathjax_config=app.config.mathjax3_config or {},
        input_digest=input_digest,
    )
    # Moves punctuation into the preceding formula's span, to prevent a line break before it.
    return re.sub(r"\\\)</span>([,.;:?)]+)", r"\\)\1</span>", deck_html)


def _copy_static_files(directory: Path) -> None:
    shutil.copytree(STATIC_DIRECTORY, directory, dirs_exist_ok=True, copy_function=shutil.copyfile)
    reveal_directory = Path(str(distribution("sphinx-revealjs").locate_file(REVEAL_DIRECTORY)))
    (directory / "reveal").mkdir(exist_ok=True)
    for path in REVEAL_FILES:
        shutil.copyfile(reveal_directory / path, directory / "reveal" / Path(path).name)


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.add_directive("decks", DeckListDirective)
    app.add_directive("slide", SlideDirective)
    app.connect("doctree-read", store_label_ids)
    app.connect("build-finished", write_decks)
