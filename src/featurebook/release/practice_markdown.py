"""Formats quizzes, drills and explorers as static Markdown for downloaded notebooks."""

from featurebook.course.layout import Course
from featurebook.course.practice_functions import draw_published_problems, load_practice_function
from featurebook.course.quizzes import Quiz, parse_quiz
from featurebook.errors import UserError
from featurebook.release.practice import Problem

PROBLEMS_PER_DOWNLOAD = 3


def format_practice_directive(
    directive: str, argument: str, body: str, page: str, course: Course
) -> str:
    """Return the Markdown that replaces a `quiz`, `drill` or `explorer` directive on `page`."""
    try:
        if directive == "quiz":
            return _format_quiz(parse_quiz(f"{argument}\n{body}"))
        title, function = load_practice_function(directive, argument, course)
        url = course.get_page_url(page, f"{directive}-{argument}")
        if directive == "explorer":
            return f"**Explore on the course site:** [{title}]({url})"
        problems = draw_published_problems(argument, function)[:PROBLEMS_PER_DOWNLOAD]
    except UserError as error:
        raise UserError(f"{page}.md: {error}") from error
    heading = f"**Drill: {title}.** [The course site]({url}) has more, and checks your answers."
    sections = [_format_problem(number, problem) for number, problem in enumerate(problems, 1)]
    return "\n\n".join([heading, *sections])


def format_details_element(summary_html: str, markdown: str) -> str:
    """Return a collapsed `<details>` element that contains `markdown`."""
    # Without the empty paragraph, JupyterLab leaves no margin below the element.
    return f"<details>\n<summary>{summary_html}</summary>\n\n{markdown}\n\n</details>\n<p></p>"


def _format_quiz(quiz: Quiz) -> str:
    choice_list = "\n".join(f"- **{choice.letter}.** {choice.text}" for choice in quiz.choices)
    explanations = "\n\n".join(
        f"**{choice.letter} is {'right' if choice.is_correct else 'wrong'}.**\n{choice.explanation}"
        for choice in sorted(quiz.choices, key=lambda choice: not choice.is_correct)
    )
    answer = format_details_element("Answer", explanations)
    return f"**Check yourself**\n\n{quiz.question}\n\n{choice_list}\n\n{answer}"


def _format_problem(number: int, problem: Problem) -> str:
    blank_list = "\n".join(
        f"- {blank.label} {' / '.join(blank.options)}".rstrip() for blank in problem.blanks
    )
    solution = format_details_element("Worked solution", problem.solution)
    return f"**Problem {number}.** {problem.question}\n\n{blank_list}\n\n{solution}"
