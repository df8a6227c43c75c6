"""Highlighted output on a terminal and plain text in a pipe; errors without our own frames."""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import typer

from s2sad.errors import S2sadError

FAILURE = 1  # a check did not pass
ERROR = 2  # the command could not do its work


def emit(text: str, language: str = "text") -> None:
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.syntax import Syntax

        highlighted = Syntax("", language, theme="ansi_dark").highlight(text.rstrip("\n"))
        Console().print(highlighted, soft_wrap=True, end="")
    else:
        sys.stdout.buffer.write(text.rstrip("\n").encode() + b"\n")
        sys.stdout.buffer.flush()


def note(text: str) -> None:
    typer.echo(text, err=True)


def _explained(error: BaseException) -> str:
    """An error of the user's program, with its last line of their own code."""
    if isinstance(error, S2sadError):
        return "\n".join([str(error), *getattr(error, "__notes__", ())])
    ours = (str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<")
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{f.filename}:{f.lineno}: {f.line}" for f in frames if not f.filename.startswith(ours)]
    message = "".join(traceback.format_exception_only(error)).strip()
    return "\n".join([message, *own[-1:]])


@contextlib.contextmanager
def working() -> Iterator[Callable[[str], None]]:
    """Shows progress, keeps the user's own prints off standard output, and reports errors."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    task = progress.add_task("Loading", total=None)
    display = progress if sys.stderr.isatty() else contextlib.nullcontext()
    try:
        with contextlib.redirect_stdout(sys.stderr), display:
            yield lambda step: progress.update(task, description=step)
    except Exception as error:
        typer.secho("error: ", err=True, fg="red", bold=True, nl=False)
        note(_explained(error))
        raise typer.Exit(ERROR) from None
