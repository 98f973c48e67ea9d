"""Reads a student's variable or calls their function, in the student's process."""

import contextlib
import copy
import dis
import inspect
import io
import linecache
import sys
import traceback
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from .json_codec import is_identical_value
from .model import Formula, Outcome, TestCall, View
from .serialization import MAX_MESSAGE_LENGTH, serialize_value
from .views import InvalidAnswerError

# The opcodes that Python 3.10 to 3.14 emit for a body of `...`, `pass` or `return ...`.
_EMPTY_BODY_OPCODES = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}


def evaluate_answer(env: Any, call: TestCall, *, suppress_stdout: bool = False) -> Outcome:
    """Return the outcome of `call`.

    `env` is the student's namespace, or a proxy that forwards the call to another process.
    """
    if not isinstance(env, dict):
        outcome: Outcome = env.evaluate_answer(call.name, call.arguments, call.view)
        return outcome
    with contextlib.redirect_stdout(io.StringIO()) if suppress_stdout else contextlib.nullcontext():
        return evaluate_in_namespace(env, call.name, call.arguments, call.view)


def evaluate_in_namespace(
    namespace: dict[str, Any], name: str, arguments: dict[str, Any] | None, view: View | None = None
) -> Outcome:
    """Call `name` with `arguments` or, if they are None, read it. Apply `view` to the result.

    `name` can include a method, as in `model.predict`.
    """
    name, _, method = name.partition(".")
    if name not in namespace:
        return Outcome("missing")
    answer = namespace[name]
    if answer is ...:
        return Outcome("stub")
    if arguments is not None and not method and not callable(answer):
        text = f"{name} is not a function. Does a later line store a result under that name?"
        return Outcome("error", error_types=("TypeError",), text=text)

    referenced_names = find_referenced_names(namespace, name)
    function, changed_arguments = None, False
    try:
        with _isolate_figures() if view else contextlib.nullcontext():
            if arguments is not None:
                function = getattr(answer, method) if method else answer
                answer, changed_arguments = _call_with_copied_arguments(
                    function, list(arguments.values())
                )
                if (answer is None or answer is ...) and _has_empty_body(function):
                    return Outcome("stub")
            value = serialize_value(_apply_view(view, answer) if view else answer)
    except (Exception, SystemExit) as error:
        if isinstance(error, NotImplementedError) and _is_placeholder(function):
            return Outcome("stub")
        return Outcome(
            "error",
            error_types=tuple(error_type.__name__ for error_type in type(error).__mro__),
            text=str(error)[:MAX_MESSAGE_LENGTH],
            line=_describe_error_line(error, namespace),
            undefined_name=(error.name or "") if isinstance(error, NameError) else "",
            referenced_names=referenced_names,
        )
    return Outcome(
        "value",
        value,
        text=type(answer).__name__,
        changed_arguments=changed_arguments,
        referenced_names=referenced_names,
    )


def find_referenced_names(namespace: dict[str, Any], name: str) -> tuple[str, ...]:
    """Return the global names that `name` uses, directly or through the student's other code."""
    names: set[str] = set()
    pending, visited_ids = [namespace.get(name)], set()
    while pending:
        item = pending.pop()
        if id(item) in visited_ids:
            continue
        visited_ids.add(id(item))
        pending += _get_nested_objects(item, namespace)
        if isinstance(item, FunctionType) and item.__globals__ is namespace:
            pending.append(item.__code__)
        elif isinstance(item, CodeType):
            pending += [namespace.get(new_name) for new_name in set(item.co_names) - names]
            pending += filter(inspect.iscode, item.co_consts)
            names.update(item.co_names)
    return tuple(sorted(names))


def _get_nested_objects(item: Any, namespace: dict[str, Any]) -> list[Any]:
    """Return the objects in a closure, behind a decorator, or in one of the student's classes."""
    item_type, student_module = type(item), namespace.get("__name__")
    if item_type is FunctionType and item.__globals__ is namespace:
        with contextlib.suppress(ValueError):  # Raised by an empty closure cell.
            return [cell.cell_contents for cell in item.__closure__ or ()]
    if issubclass(item_type, type) and item.__module__ == student_module:
        return [*vars(item).values(), *item.__bases__]
    if item_type in (staticmethod, classmethod, MethodType):
        return [item.__func__]
    nested = []
    if callable(item):
        nested.append(inspect.getattr_static(item, "__wrapped__", None))
    if item_type.__module__ == student_module:
        nested.append(item_type)
    return nested


def _call_with_copied_arguments(function: Any, arguments: list[Any]) -> tuple[Any, bool]:
    """Call `function` with copies of `arguments`. Return its result, and whether it mutated any."""
    copies = copy.deepcopy(arguments)
    result = function(
        *(item.to_function() if isinstance(item, Formula) else item for item in copies)
    )
    return result, not is_identical_value(arguments, copies)


def _apply_view(view: View, answer: Any) -> Any:
    """Return `view(answer)`. A view raises exactly `ValueError` to reject the answer."""
    try:
        return view(answer)
    except ValueError as error:
        if type(error) is ValueError:
            raise InvalidAnswerError(error) from None
        raise


@contextlib.contextmanager
def _isolate_figures() -> Iterator[None]:
    """Prevent the block from drawing on an open figure, and close the figures that it opens."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    open_figures = pyplot.get_fignums() if pyplot else []
    if pyplot and open_figures:
        pyplot.figure()
    try:
        yield
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):  # The block may have imported it.
            for figure_number in set(pyplot.get_fignums()).difference(open_figures):
                pyplot.close(figure_number)


def _has_empty_body(function: object) -> bool:
    return isinstance(function, FunctionType) and all(
        instruction.opname in _EMPTY_BODY_OPCODES for instruction in dis.get_instructions(function)
    )


def _is_placeholder(function: object) -> bool:
    """Return whether the body of `function` is only `raise NotImplementedError`.

    Libraries raise that exception too, in which case it is an ordinary error.
    """
    return (
        isinstance(function, FunctionType)
        and set(function.__code__.co_names) <= {"NotImplementedError"}
        and not any("FAST" in instruction.opname for instruction in dis.get_instructions(function))
    )


def _describe_error_line(error: BaseException, namespace: dict[str, Any]) -> str:
    """Describe the innermost traceback line that is in the student's code."""
    if isinstance(error, InvalidAnswerError):
        return ""
    for frame, line_number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals is namespace:
            code = frame.f_code
            source = linecache.getline(code.co_filename, line_number).strip()[:MAX_MESSAGE_LENGTH]
            location = f"line {line_number} of its cell"
            if code.co_name.isidentifier():
                location += f", in {code.co_name}"
            return f"{location}: {source}"
    return ""
