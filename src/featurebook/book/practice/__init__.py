"""The Sphinx extension for the `quiz`, `drill` and `explorer` directives."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective

from featurebook.book.practice.figures import render_inline_svg, use_figure_style
from featurebook.course.layout import Course
from featurebook.course.practice_functions import (
    PRACTICE_DIRECTORY,
    draw_published_problems,
    load_practice_function,
)
from featurebook.course.quizzes import parse_quiz
from featurebook.errors import UserError
from featurebook.templating import render_template

STATIC_DIRECTORY = Path(__file__).parent / "static"
# Marks each position in a rendered template where parsed Markdown nodes are inserted.
MARKDOWN_PLACEHOLDER = "\0"


class PracticeDirective(SphinxDirective):
    """Base class for a directive that renders the template `{self.name}.html`."""

    def run(self) -> list[nodes.Node]:
        """Wrap the directive's nodes in a container, and report a UserError at its source line."""
        try:
            return [nodes.container("", *self.build_nodes(), classes=["practice", self.name])]
        except UserError as error:
            raise self.error(str(error)) from error

    def build_nodes(self) -> list[nodes.Node]:
        """Return the docutils nodes that the directive's container wraps."""
        raise NotImplementedError

    def render_nodes(self, **context: Any) -> list[nodes.Node]:
        """Render the template as raw HTML nodes, interleaved with the nodes of its Markdown.

        Sphinx parses the Markdown, so that its links and math render as in the rest of the page.
        """
        markdown_node_lists: list[list[nodes.Node]] = []

        def parse_markdown(text: str, inline: bool = False) -> str:
            parsed_nodes = self.parse_inline(text)[0] if inline else self.parse_text_to_nodes(text)
            markdown_node_lists.append(parsed_nodes)
            return MARKDOWN_PLACEHOLDER

        html = render_template(
            f"{self.name}.html",
            id_prefix=f"{self.name}-{self.env.new_serialno(self.name)}",
            parse_markdown=parse_markdown,
            render_svg=render_inline_svg,
            **context,
        )
        first_fragment, *fragments = html.split(MARKDOWN_PLACEHOLDER)
        result: list[nodes.Node] = [nodes.raw("", first_fragment, format="html")]
        for markdown_nodes, fragment in zip(markdown_node_lists, fragments, strict=True):
            result += [*markdown_nodes, nodes.raw("", fragment, format="html")]
        return result

    def load_function(self) -> tuple[str, Callable[..., Any]]:
        """Return the title and function that the argument names, and register its dependencies."""
        root = Path(self.env.srcdir)
        for path in [*(root / PRACTICE_DIRECTORY).glob("*.py"), *root.glob("data/**/*.*")]:
            self.env.note_dependency(str(path))
        return load_practice_function(self.name, self.arguments[0], Course(root))


class QuizDirective(PracticeDirective):
    """A multiple-choice question with an explanation for each choice."""

    has_content = True

    def build_nodes(self) -> list[nodes.Node]:
        return self.render_nodes(quiz=parse_quiz("\n".join(self.content)))


class DrillDirective(PracticeDirective):
    """A calculation exercise whose variants are generated at build time."""

    required_arguments = 1

    def build_nodes(self) -> list[nodes.Node]:
        name = self.arguments[0]
        title, generate_problem = self.load_function()
        problems = draw_published_problems(name, generate_problem)
        return self.render_nodes(name=name, title=title, problems=problems)


class ExplorerDirective(PracticeDirective):
    """An interactive view, pre-rendered for every combination of its controls' options."""

    required_arguments = 1

    def build_nodes(self) -> list[nodes.Node]:
        name = self.arguments[0]
        title, create_explorer = self.load_function()
        with use_figure_style():
            explorer = create_explorer()
            controls = explorer.controls
            combinations = product(*(control.options for control in controls))
            states = {values: explorer.show(*values) for values in combinations}
            initial_values = tuple(control.start for control in controls)
            if initial_values not in states:
                raise UserError(
                    f"Explorer `{name}`: each control's `start` must be one of its `options`. "
                    f"Found start values {initial_values}."
                )
            return self.render_nodes(
                name=name,
                title=title,
                controls=controls,
                states=states,
                initial_state=states[initial_values],
            )


def add_static_directory(app: Sphinx, config: Config) -> None:
    """Register this package's static files."""
    config.html_static_path = [str(STATIC_DIRECTORY), *config.html_static_path]


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    app.add_directive("quiz", QuizDirective)
    app.add_directive("drill", DrillDirective)
    app.add_directive("explorer", ExplorerDirective)
    app.add_css_file("practice.css", priority=800)
    app.add_js_file("practice.js", loading_method="defer")
    app.connect("config-inited", add_static_directory)
