"""Finds an exam's questions, and selects them by topic: a part, lesson, bank file or question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from random import Random

from featurebook.course.layout import Course, read_text_file
from featurebook.course.myst import MYST_PARSER
from featurebook.course.parts import read_parts
from featurebook.errors import UserError
from featurebook.exams.bank import BANK_DIRECTORY, BankEntry, load_bank


@dataclass(frozen=True)
class QuestionSource:
    """A `drill` directive or a bank entry, with the part and lesson that it examines."""

    part_title: str
    lesson: str
    name: str
    bank_entry: BankEntry | None = None

    @property
    def kind(self) -> str:
        return "judgement" if self.bank_entry else "calculation"

    def is_in_topic(self, topic: str) -> bool:
        """Return whether `topic` names this question, its lesson, its part or its bank file."""
        names = [self.part_title, self.name]
        if self.bank_entry:
            names += [self.bank_entry.path.stem, self.bank_entry.path.name]
        is_named = _normalize_name(topic) in map(_normalize_name, names)
        return is_named or _is_lesson_name(topic, self.lesson)


def find_question_sources(
    course: Course, kind: str = "all"
) -> tuple[list[QuestionSource], list[str]]:
    """Return the sources of `kind` in the book's order, and a warning per omitted bank entry."""
    entries = [] if kind == "calculation" else load_bank(course)
    unmatched_entries = {entry: entry.generate_question(Random(0)).lesson for entry in entries}
    sources = []
    for part in read_parts(course):
        for lesson in part.lessons:
            if kind != "judgement":
                sources += [
                    QuestionSource(part_title=part.title, lesson=lesson, name=name)
                    for name in _parse_drill_names(read_text_file(course.root / f"{lesson}.md"))
                ]
            for entry, lesson_name in list(unmatched_entries.items()):
                if _is_lesson_name(lesson_name, lesson):
                    del unmatched_entries[entry]
                    sources.append(
                        QuestionSource(
                            part_title=part.title, lesson=lesson, name=entry.name, bank_entry=entry
                        )
                    )
    # This is not an error, because a course may drop a lesson and keep the bundled bank.
    warnings = [
        f"{entry.source_location}: `{entry.name}` is omitted, because its lesson "
        f"'{lesson_name}' is not in _toc.yml."
        for entry, lesson_name in unmatched_entries.items()
    ]
    if not sources:
        message = (
            f"There are no questions for --kind {kind}. Add a `drill` directive to a lesson in "
            f"_toc.yml for calculation, or a question to {BANK_DIRECTORY}/ for judgement."
        )
        raise UserError("\n".join([message, *warnings]))
    return sources, warnings


def select_sources(
    sources: Sequence[QuestionSource], topics: Sequence[str]
) -> list[QuestionSource]:
    """Return the distinct sources that match any of `topics`, or all if `topics` is empty."""
    for topic in topics:
        if not any(source.is_in_topic(topic) for source in sources):
            raise UserError(
                f"--topic '{topic}' is not a question, or a part or lesson that has one. "
                f"Choose from:\n{format_topic_table(sources)}"
            )
    selected = {
        (source.kind, source.name): source
        for source in sources
        if not topics or any(map(source.is_in_topic, topics))
    }
    return list(selected.values())


def format_topic_table(sources: Sequence[QuestionSource]) -> str:
    """Return a plain-text table of parts, lessons and questions."""
    rows = [("Part", "Lesson", "Question", "Kind")]
    for source in sources:
        lesson_file_name = f"{PurePosixPath(source.lesson).name}.md"
        rows.append((source.part_title, lesson_file_name, source.name, source.kind))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _is_lesson_name(name: str, lesson: str) -> bool:
    """Return whether `name` is the lesson's path or file name, with or without `.md`."""
    stems = (lesson, PurePosixPath(lesson).name)
    names = (*stems, *(f"{stem}.md" for stem in stems))
    return _normalize_name(name) in map(_normalize_name, names)


def _parse_drill_names(myst_text: str) -> Iterator[str]:
    for token in MYST_PARSER.parse(myst_text):
        match token.info.split():
            case ["{drill}", name]:
                yield name
            case [directive, *_] if directive.startswith("{") and "code" not in directive:
                yield from _parse_drill_names(token.content)


def _normalize_name(name: str) -> str:
    """Drop case and punctuation, so that `Galton's heights` equals `galtons-heights`."""
    return "".join(filter(str.isalnum, name.casefold()))
