"""Monkeypatches other libraries, and raises `AttributeError` if a patched name no longer exists."""

import sys
from collections.abc import Mapping
from typing import Any

# The import system calls these modules' functions directly, so they must stay unpatched.
BUILT_IN_MODULES = ("posix", "nt", "_io")


def patch_attribute(owner: object, name: str, replacement: object) -> Any:
    """Set an attribute and return its previous value. Raises `AttributeError` if it is absent."""
    original = getattr(owner, name)
    setattr(owner, name, replacement)
    return original


def patch_every_reference(replacements: Mapping[object, object]) -> None:
    """Replace functions in every imported module, including copies made by `from os import x`."""
    by_id = {id(original): replacement for original, replacement in replacements.items()}
    for module_name, module in list(sys.modules.items()):
        if module_name not in BUILT_IN_MODULES:
            namespace = getattr(module, "__dict__", {})
            for name in [name for name, value in namespace.items() if id(value) in by_id]:
                namespace[name] = by_id[id(namespace[name])]


def do_nothing(*_args: object, **_kwargs: object) -> None:
    """Accept any arguments, and return `None`."""
