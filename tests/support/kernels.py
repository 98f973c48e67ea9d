"""Executes a notebook in a real Jupyter kernel, as a student does before submitting it."""

import json
import os
import tempfile

import nbformat
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient

KERNEL_VARIABLES = {"PLOTLY_RENDERER": "plotly_mimetype", "PYDEVD_DISABLE_FILE_VALIDATION": "1"}


def execute_notebook(notebook, python, *kernel_arguments):
    """Return an executed copy of `notebook`. Raises `CellExecutionError` if a cell fails."""
    executed = nbformat.reads(json.dumps(notebook), 4)
    client = NotebookClient(executed, extra_arguments=list(kernel_arguments), startup_timeout=120)
    command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    client.create_kernel_manager()._kernel_spec = KernelSpec(argv=command)
    with tempfile.TemporaryDirectory() as directory:
        client.execute(cwd=directory, env=os.environ | KERNEL_VARIABLES)
    return executed
