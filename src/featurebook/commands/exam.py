"""`featurebook exam`."""

from collections.abc import Iterable
from pathlib import Path

import click

from featurebook.commands import DIRECTORY_PATH, format_examples
from featurebook.errors import UserError


def _list_topics(context: click.Context, option: click.Parameter, is_requested: bool) -> None:
    if is_requested:
        from featurebook.course.layout import find_course
        from featurebook.exams.topics import find_question_sources, format_topic_table

        sources, warnings = find_question_sources(find_course())
        click.echo(format_topic_table(sources))
        _print_warnings(warnings)
        context.exit()


def _print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


@click.command(
    epilog=format_examples(
        "featurebook exam --list-topics",
        'featurebook exam --out exam --versions 4 --topic rmse --title "Quiz 1"',
        'featurebook exam --out exam --kind judgement --minutes 50 --aids "One page of notes"',
    )
)
@click.option(
    "--versions",
    "version_count",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Number of papers, each with different numbers.",
)
@click.option(
    "--out",
    "output_directory",
    type=DIRECTORY_PATH,
    required=True,
    help="Output directory for papers/ and keys/.",
)
@click.option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME",
    help="A part, lesson, question or bank file to include. Repeatable.  [default: all]",
)
@click.option(
    "--kind",
    type=click.Choice(["all", "calculation", "judgement"]),
    default="all",
    help="Include the drills (calculation), the exam bank (judgement) or both.",
)
@click.option(
    "--minutes",
    type=click.IntRange(1),
    metavar="N",
    help="The time allowed, for the cover.  [default: 2 for each point]",
)
@click.option(
    "--aids",
    default="A calculator. No notes, books or other devices.",
    help="The permitted aids, for the cover.",
)
@click.option("--title", default="Exam", help="The heading. Each title gives different numbers.")
@click.option(
    "--list-topics",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_topics,
    help="List the parts, lessons and questions, and exit.",
)
def exam(
    version_count: int,
    output_directory: Path,
    topics: tuple[str, ...],
    kind: str,
    minutes: int | None,
    aids: str,
    title: str,
) -> None:
    """Generate printable exam papers, and keys with worked solutions and rubrics."""
    from featurebook.course.layout import find_course, read_yaml
    from featurebook.exams.output import write_exam
    from featurebook.exams.papers import generate_exam
    from featurebook.exams.rendering import create_renderers
    from featurebook.exams.topics import find_question_sources, select_sources

    course = find_course()
    for public_directory in (course.root / "_build", course.root / "_static"):
        if output_directory.resolve().is_relative_to(public_directory.resolve()):
            raise UserError(
                f"Files in {public_directory} are published with the site. Choose another --out."
            )
    all_sources, source_warnings = find_question_sources(course, kind)
    _print_warnings(source_warnings)
    sources = select_sources(all_sources, topics)
    generated_exam = generate_exam(course, sources, version_count=version_count, title=title)
    _print_warnings(generated_exam.warnings)
    papers = generated_exam.papers
    minutes = minutes or papers[0].default_minutes
    book_title = read_yaml(course.root / "_config.yml").get("title", "")
    renderers = create_renderers(
        papers, book_title=book_title, title=title, minutes=minutes, aids=aids
    )
    write_exam(output_directory, renderers)
    click.echo(
        f"Questions: {', '.join(source.name for source in sources)}. "
        f"Points: {papers[0].points:g}. Minutes: {minutes}. Versions: {version_count}."
    )
    click.echo(
        f"Print the papers in {output_directory / 'papers'} from a browser. "
        f"Keep {output_directory / 'keys'} private."
    )
    if course.is_installed:
        click.echo(
            "The built-in course has a public seed, so anyone can generate these papers. "
            "For a real exam, run this command in a course created by `featurebook init`."
        )
