"""The package's layering and start-up imports."""

import ast
import os

from submission_builders import ROOT, run_featurebook

PACKAGE = ROOT / "src" / "featurebook"
# Each top-level module may import only itself and the modules listed after it.
LAYERS = """
    __main__ cli commands server manual_grading class_grading demo container scaffold migrations
    reports gradebook lms exams book release course authoring grading sandbox submissions checks
    limits loopback templating file_io digest errors
""".split()  # noqa: SIM905


def find_imported_parts(source):
    """Return the top-level featurebook modules that `source` imports."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("featurebook.")}


def test_every_form_of_import_is_found():
    source = "import featurebook.cli\nfrom featurebook import lms\nfrom featurebook.book.x import y"
    assert find_imported_parts(source) == {"cli", "lms", "book"}


def test_no_part_imports_a_higher_layer():
    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in find_imported_parts(path.read_text("utf-8"))
    }
    upward = [pair for pair in imports if LAYERS.index(pair[0]) > LAYERS.index(pair[1])]
    assert upward == []


def test_help_imports_no_slow_library():
    process = run_featurebook("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"numpy", "pandas", "otter", "sphinx", "flask", "yaml"})
