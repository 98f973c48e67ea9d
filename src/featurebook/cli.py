"""The `featurebook` command. Each module in `commands/` defines one subcommand."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from featurebook import commands
from featurebook.errors import UserError


class _CommandGroup(click.Group):
    """Applies the output and error handling that all subcommands share."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Redirected output on Windows is cp1252, which cannot encode every student or file name.
        # Python already gives stderr this error handler.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            raise click.ClickException(f"{error}. Fix this and run the command again.") from error
        finally:
            gc.freeze()  # Skips the garbage collection at exit, which takes 0.1 s with pandas.


@click.group(
    cls=_CommandGroup,
    epilog=commands.format_examples("featurebook init my-course", "featurebook grade --help"),
)
@click.version_option(package_name="featurebook")
def main() -> None:
    """Serve, release and grade a course.

    Commands use the course that contains the working directory, or else the built-in course.
    """
    # The matrices are small, and idle BLAS threads busy-wait on cores that grading needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for module_info in pkgutil.iter_modules(commands.__path__):
    module = importlib.import_module(f"{commands.__name__}.{module_info.name}")
    main.add_command(getattr(module, module_info.name))
