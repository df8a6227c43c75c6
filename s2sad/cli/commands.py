"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import s2sad
from s2sad.cli import terminal

if TYPE_CHECKING:
    from s2sad.cli.request import Request


class Kind(StrEnum):
    grad = "grad"
    value_and_grad = "value_and_grad"
    jvp = "jvp"
    vjp = "vjp"
    hvp = "hvp"
    jacobian = "jacobian"
    hessian = "hessian"


class Target(StrEnum):
    cpu = "cpu"
    cuda = "cuda"
    python = "python"


_FUNCTION = "path/to/file.py:name or package.module:name"
_EACH = "With several functions, give it once or once for each."

Function = Annotated[str, Argument(metavar="FUNCTION", help=_FUNCTION)]
Signature = Annotated[
    list[str] | None,
    Option("--signature", "-s", metavar="TYPES", help=f'As in "float64[:, 3], int". {_EACH}'),
]
Example = Annotated[
    list[str] | None,
    Option("--example", "-e", metavar="NAME", help=f"A tuple of arguments in the module. {_EACH}"),
]
Wrt = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="What to differentiate, as in x or 0,2. Default: the first."),
]
HasAux = Annotated[bool, Option("--has-aux", help="The function returns (result, aux).")]
Kinds = Annotated[
    list[Kind] | None,
    Option("--derivative", "-d", help="Can be repeated. Default: grad and value_and_grad."),
]
Machine = Annotated[Target, Option("--target", help="Where the code runs.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
]
Force = Annotated[bool, Option("--force", help="Replace a file that s2sad did not generate.")]


def _examples(*lines: str) -> str:
    return "\n".join(["\b", "Examples:", *(f"  s2sad {line}" for line in lines)])


app = typer.Typer(
    help="Readable, compiled gradients of ordinary Python and NumPy code.",
    epilog=_examples(
        'generate model.py:loss --signature "float64[:], float64[:, 3]" -o loss_grad.py',
        "check model.py:loss --example ARGS",
        "report model.py:loss --example ARGS -o loss.html",
    ),
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing Rich would double the time of `--help`
)


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.emit(f"s2sad {s2sad.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _request(
    functions: list[str],
    signature: Signature,
    example: Example,
    wrt: Wrt,
    has_aux: bool,
    kinds: Kinds = None,
    target: Target = Target.cpu,
) -> "Request":
    from s2sad.cli.request import Request

    names = [kind.value for kind in kinds or ()]
    return Request(
        functions, signature or (), example or (), wrt or (), has_aux, names, target.value
    )


@app.command(
    epilog=_examples(
        'generate model.py:loss --signature "float64[:], float64[:, 3], int" -o loss_grad.py',
        "generate model.py:loss --example ARGS --wrt w,b --derivative hvp -o loss_hvp.py",
        "generate package.model:loss -o package/loss_grad.py --check",
    )
)
def generate(
    functions: Annotated[list[str], Argument(metavar="FUNCTION...", help=_FUNCTION)],
    output: Output = None,
    signature: Signature = None,
    example: Example = None,
    wrt: Wrt = None,
    has_aux: HasAux = False,
    derivative: Kinds = None,
    target: Machine = Target.cpu,
    check: Annotated[bool, Option("--check", help="Only say whether FILE is current.")] = False,
    force: Force = False,
) -> None:
    """Write a module of derivatives that runs without s2sad."""
    from s2sad.standalone import files

    if check and output is None:
        raise typer.BadParameter("it needs the file to check, given with -o", param_hint="--check")
    with terminal.working() as progress:
        request = _request(functions, signature, example, wrt, has_aux, derivative, target)
        text = request.module(output, progress)
        if output and not check:
            files.write(output, text, force)
        is_stale = bool(check and output and not files.is_current(output, text))
    if output is None:
        terminal.emit(text, "python")
    elif is_stale:
        terminal.note(f"{output} is {'out of date' if output.exists() else 'missing'}")
        raise typer.Exit(terminal.FAILURE)
    else:
        terminal.note(f"{output} is current" if check else f"wrote {output}")
