"""Orders the random draws of one question, so that the first N are its N versions."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import Generic, TypeVar

# The target count of distinct draws in the selected form. It is independent of --versions, so that
# adding a version changes no earlier paper.
MIN_FORM_SIZE = 30
# Each version is selected from this many candidates.
CANDIDATE_COUNT = 12

ContentT = TypeVar("ContentT")


@dataclass(frozen=True)
class Candidate(Generic[ContentT]):
    """One random draw of a question."""

    content: ContentT
    form: Hashable
    parameter_key: Hashable
    """The deduplication key: draws with equal keys are duplicates."""
    answers: Sequence[float | str]
    """The correct answers. A string denotes a multiple-choice option."""


def order_candidates(candidates: Iterator[Candidate[ContentT]]) -> Iterator[Candidate[ContentT]]:
    """Yield the distinct candidates of the selected form, then the candidates of other forms."""
    sample, first_pass, second_pass = tee(candidates, 3)
    form = _select_form(sample)
    used_keys: set[Hashable] = set()

    def skip_duplicates(items: Iterable[Candidate[ContentT]]) -> Iterator[Candidate[ContentT]]:
        for item in items:
            if item.parameter_key not in used_keys:
                used_keys.add(item.parameter_key)
                yield item

    return chain(
        _minimize_shared_answers(skip_duplicates(item for item in first_pass if item.form == form)),
        _minimize_shared_answers(skip_duplicates(second_pass)),
    )


def count_constant_answers(candidates: Iterable[Candidate[ContentT]]) -> int:
    """Return the number of answers that are equal in all `candidates`."""
    answer_columns = zip(*(candidate.answers for candidate in candidates), strict=False)
    return sum(len(set(column)) == 1 for column in answer_columns)


def _select_form(candidates: Iterator[Candidate[ContentT]]) -> Hashable:
    """Return the first form with MIN_FORM_SIZE draws and no constant answer, or the largest."""
    groups: dict[Hashable, dict[Hashable, Candidate[ContentT]]] = defaultdict(dict)
    for candidate in candidates:
        group = groups[candidate.form]
        group.setdefault(candidate.parameter_key, candidate)
        if len(group) == MIN_FORM_SIZE and not count_constant_answers(group.values()):
            return candidate.form
    return max(groups, key=lambda form: len(groups[form]), default=None)


def _minimize_shared_answers(
    candidates: Iterator[Candidate[ContentT]],
) -> Iterator[Candidate[ContentT]]:
    """Greedily reorder `candidates`, to minimize the answers shared with earlier candidates."""
    selected: list[Candidate[ContentT]] = []

    def compute_cost(candidate: Candidate[ContentT]) -> tuple[int, int]:
        # String answers add cost only while constant. Otherwise they would alternate by version.
        shared_number_count = sum(
            answer == earlier_answer and not isinstance(answer, str)
            for earlier in selected
            for answer, earlier_answer in zip(candidate.answers, earlier.answers, strict=False)
        )
        constant_count = count_constant_answers([*selected, candidate]) if selected else 0
        return constant_count, shared_number_count

    pool = list(islice(candidates, CANDIDATE_COUNT))
    while pool:
        index = min(range(len(pool)), key=lambda index: compute_cost(pool[index]))
        selected.append(pool.pop(index))
        pool.extend(islice(candidates, 1))
        yield selected[-1]
