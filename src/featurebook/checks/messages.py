"""Formats calls and outcomes as feedback for students.

Only `describe_hidden_failure` is safe to show for a hidden case. The other functions quote the
inputs and the student's output.
"""

import textwrap

import pandas as pd

from .comparison import is_equal_value, reorder_columns
from .model import AnswerFormat, Formula, Mistake, Outcome, TestCall
from .serialization import (
    MAX_MESSAGE_LENGTH,
    SerializedValue,
    get_kind,
    get_labelled_items,
    serialize_value,
    strip_labels,
)
from .views import InvalidAnswerError

MAX_ITEMS_SHOWN = 12
MAX_CELL_WIDTH = 24
MAX_LINE_LENGTH = 88
LABEL_WIDTH = 14


def describe_failed_call(call: TestCall, actual: Outcome) -> str:
    """Describe the call, its actual and expected outcomes, and how they differ."""
    expected = call.expected
    if actual.cause or actual.is_unanswered:
        return describe_missing_value(call.name, actual)
    if isinstance(expected, AnswerFormat):
        if actual.kind != "value":
            return describe_missing_value(call.name, actual)
        return _describe_wrong_format(call.name, expected, actual)
    value = actual.value
    if get_kind(value) == get_kind(expected.value) == "DataFrame" and "column order" in call.ignore:
        value = reorder_columns(value, expected.value)
    paragraphs = [
        _format_call(call),
        _format_comparison(call, actual, value, expected),
        _describe_difference(call, actual, value, expected),
    ]
    return "\n".join(filter(None, paragraphs))


def describe_missing_value(name: str, actual: Outcome) -> str:
    """Explain why evaluating `name` produced no value."""
    if actual.cause:
        return f"{name} could not be checked, because of an earlier problem.\n{actual.cause}"
    if actual.kind == "stub":
        return f"{name} is not answered yet. Write your answer, run its cell and check again."
    if actual.kind == "missing":
        return f"{name} is not defined. Run its cell, and keep the name as it was given."
    if actual.kind == "stopped":
        return f"{name} was stopped. {actual.text}"
    if actual.error_types[0] == InvalidAnswerError.__name__:
        return f"The answer from {name} cannot be used: {actual.text}"
    location = f"\n  at {actual.line}" if actual.line else ""
    return f"Checking {name} raised {actual.error_types[0]}: {actual.text}{location}"


def describe_hidden_failure(actual: Outcome, hint: str = "") -> str:
    """Describe a failed hidden case without any text that the student's code produced."""
    if actual.cause or actual.kind == "missing":
        return "This could not be checked. The public check says why."
    if actual.kind == "stub":
        return "This is not answered yet."
    summary = ""
    if actual.error_types[:1] == (InvalidAnswerError.__name__,):
        summary = "Your answer is not of the kind that was asked for."
    elif actual.kind == "error":
        summary = "Your code raised an error."
    elif actual.kind == "stopped":
        summary = actual.text  # Written by the grader.
    return f"{summary} {hint}".strip()


def describe_mistake(mistake: Mistake) -> str:
    """Return the title and the hint of a known mistake."""
    return f"Likely mistake: {mistake.title}.\n{mistake.hint}"


def _format_value(value: SerializedValue) -> str:
    match get_kind(value):
        case "" if isinstance(value, list):
            items = list(map(_format_value, value[:MAX_ITEMS_SHOWN]))
            return f"[{_join_items(items, len(value))}]"
        case "" if isinstance(value, float):
            return f"{value + 0:.7g}"  # Adding 0 turns -0.0 into 0.0.
        case "":
            return repr(value)[:MAX_MESSAGE_LENGTH]
        case "DataFrame":
            return _format_table(value)
        case "set":
            return f"{{{_format_value(value['items'])[1:-1]}}}"
        case "dict" | "Series" as kind:
            items = [
                f"{_format_value(label)}: {_format_value(item)}"
                for label, item in get_labelled_items(value)[:MAX_ITEMS_SHOWN]
            ]
            text = f"{{{_join_items(items, len(value['items']))}}}"
            return text if kind == "dict" else f"Series({text})"
        case "other":
            return f"an object of type {value['text'][:MAX_MESSAGE_LENGTH]}"
    return str(value["text"][:MAX_MESSAGE_LENGTH])


def _join_items(items: list[str], total_count: int) -> str:
    if total_count > len(items):
        items = [*items, f"and {total_count - len(items)} more"]
    return ", ".join(items)


def _format_table(table: SerializedValue) -> str:
    header = [name if isinstance(name, str) else _format_value(name) for name in table["columns"]]
    rows = [header[:MAX_ITEMS_SHOWN]]
    for row in table["items"][:MAX_ITEMS_SHOWN]:
        rows.append(list(map(_format_value, row[:MAX_ITEMS_SHOWN])))
    rows = [[cell[:MAX_CELL_WIDTH] for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [" ".join(map(str.rjust, row, widths)) for row in rows]
    row_count, column_count = _get_matrix_shape(table)
    if max(row_count, column_count) > MAX_ITEMS_SHOWN:
        lines.append(f"(a part of its {row_count} rows and {column_count} columns)")
    if table["labels"]:
        lines.append(f"(its index is {_format_value(table['labels'])})")
    return "\n".join(lines)


def _describe_wrong_format(name: str, answer_format: AnswerFormat, actual: Outcome) -> str:
    if answer_format.kind == "id":
        return (
            f"{name} is blank. Put your id in it, near the top, and run all the cells again: "
            "this question uses numbers of your own."
        )
    if answer_format.kind == "figure":
        return (
            f"{name} is not answered yet: it is blank. Keep the fig that you drew on. After "
            "plt.show(), plt.gcf() gives a new, empty one."
        )
    if answer_format.kind == "text" and isinstance(actual.value, str):
        return f"{name} is not answered yet: it is blank. Fill it in, run its cell and check again."
    requirement = {
        "number": "one number, without quotes, such as 2.5 or 7 / 4",
        "choice": "one of " + ", ".join(f'"{choice}"' for choice in answer_format.choices),
        "table": "a DataFrame",
        "text": "text, between the triple quotes",
        "any": "what the question asks for",
    }[answer_format.kind]
    items = strip_labels(actual.value)
    if actual.text == "tuple" and isinstance(actual.value, list):
        requirement += ". A comma makes a tuple, so take out any stray one"
    elif answer_format.kind == "number" and isinstance(items, list) and len(items) == 1:
        indexer = ".iloc[0]" if get_kind(actual.value) else "[0]"
        requirement = f"the number itself, which {indexer} takes out"
    return f"{name} is {_format_value(actual.value)}, but it should be {requirement}."


def _format_call(call: TestCall) -> str:
    if call.arguments is None:
        return call.name
    arguments = [f"{name}={_format_argument(value)}" for name, value in call.arguments.items()]
    single_line = f"{call.name}({', '.join(arguments)})"
    if len(single_line) <= MAX_LINE_LENGTH and "\n" not in single_line:
        return single_line
    indented = textwrap.indent("\n".join(arguments), "    ")
    return f"{call.name}(\n{indented}\n)"


def _format_argument(argument: object) -> str:
    if isinstance(argument, Formula):
        return argument.name
    text = _format_value(serialize_value(argument))
    return f"\n{textwrap.indent(text, '    ')}" if isinstance(argument, pd.DataFrame) else text


def _format_comparison(
    call: TestCall, actual: Outcome, value: SerializedValue, expected: Outcome
) -> str:
    """Format the actual and expected outcomes in aligned rows. `value` replaces `actual.value`."""
    if actual.kind == "error":
        rows = {"it raised": f"{actual.error_types[0]}: {actual.text}", "at": actual.line}
    elif actual.kind != "value":
        rows = {"stopped": actual.text}
    elif call.view:
        rows = {"yours shows": _format_value(value)}
    else:
        rows = {"you gave" if call.is_variable else "you returned": _format_value(value)}
    if expected.kind == "error":
        rows["expected"] = expected.error_types[0]
    else:
        rows["expected"] = _format_value(expected.value)
    line_break = "\n  " + " " * LABEL_WIDTH
    return "\n".join(
        f"  {label:<{LABEL_WIDTH}}{line_break.join(text.splitlines())}"
        for label, text in rows.items()
        if text
    )


def _describe_difference(
    call: TestCall, actual: Outcome, value: SerializedValue, expected: Outcome
) -> str:
    """Describe an operator, mutation, shape, letter-case or label mismatch, or return ""."""
    if actual.kind != "value":
        if "'bitwise_xor'" in actual.text or "for ^" in actual.text:
            return "In Python a power is written with **, as in x**2, and not with ^."
        return ""
    if expected.kind == "error":
        is_returned = actual.text == expected.error_types[0]
        return "Use raise for an error, not return." if is_returned else ""
    if call.keeps_arguments and actual.changed_arguments:
        return "Your function changed its argument. Leave the argument as it came."
    if value is None:
        return "None is what a function gives when it reaches no return. Printing is not returning."
    if _describe_shape(value) != _describe_shape(expected.value):
        return _describe_wrong_shape(value, expected.value)
    caseless_call = TestCall(call.name, expected, ignore=(*call.ignore, "case"))
    if is_equal_value(caseless_call, value, expected.value):
        return "Only letter case or spaces differ, and here they count."
    return _describe_wrong_labels(call, value, expected.value) or _describe_wrong_item(
        value, expected.value
    )


def _describe_wrong_shape(actual: SerializedValue, expected: SerializedValue) -> str:
    text = (
        f"You returned {_describe_shape(actual)}, and the question asks for "
        f"{_describe_shape(expected)}."
    )
    shape, expected_shape = _get_matrix_shape(actual), _get_matrix_shape(expected)
    if shape != expected_shape and shape[::-1] == expected_shape:
        text += " Are its rows and columns swapped?"
    return text


def _describe_wrong_labels(
    call: TestCall, actual: SerializedValue, expected: SerializedValue
) -> str:
    if get_kind(expected) not in ("Series", "DataFrame") or get_kind(actual) != get_kind(expected):
        return ""
    columns, expected_columns = actual.get("columns", []), expected.get("columns", [])
    if missing := [name for name in expected_columns if name not in columns]:
        extra = [name for name in columns if name not in expected_columns]
        instead = f", and has {_format_value(extra[0])} instead" if extra else ""
        return f"Your table has no column named {_format_value(missing[0])}{instead}."
    if columns != expected_columns:
        return "Your columns are in another order."
    for dtype, expected_dtype in zip(actual["dtypes"], expected["dtypes"], strict=True):
        if expected_dtype not in ("", dtype) and "dtype" not in call.ignore:
            return f"The question asks for this dtype: {expected_dtype}."
    if is_equal_value(call, actual["items"], expected["items"]):
        return "The values are right, but the index differs."
    return ""


def _describe_wrong_item(actual: SerializedValue, expected: SerializedValue) -> str:
    if not isinstance(actual, list) or not isinstance(expected, list):
        return ""
    for position, (item, expected_item) in enumerate(zip(actual, expected, strict=True), 1):
        shape, expected_shape = _describe_shape(item), _describe_shape(expected_item)
        if shape != expected_shape:
            return f"Your item {position} is {shape}, and it should be {expected_shape}."
    return ""


def _get_matrix_shape(value: SerializedValue) -> tuple[int, ...]:
    """Return (row count, column count), or () unless `value` is two-dimensional."""
    if get_kind(value) == "DataFrame":
        return len(value["items"]), len(value["columns"])
    if isinstance(value, list) and all(isinstance(row, list) for row in value):
        row_lengths = set(map(len, value))
        if len(row_lengths) == 1:
            return len(value), row_lengths.pop()
    return ()


def _describe_shape(value: SerializedValue) -> str:
    kind, items = get_kind(value), strip_labels(value)
    if shape := _get_matrix_shape(value):
        return f"{'a DataFrame' if kind else 'an array'} of shape {shape}"
    if isinstance(items, list):
        return f"a sequence of length {len(items)}"
    if kind in ("dict", "set"):
        return f"a {kind} of length {len(value['items'])}"
    return _format_value(value) if kind == "other" else "a single value"
