"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import s2sad
from s2sad.cli import terminal
from s2sad.standalone import files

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


class Format(StrEnum):
    dot = "dot"
    mermaid = "mermaid"
    svg = "svg"


class Action(StrEnum):
    show = "show"
    clear = "clear"


_SUFFIXES = {
    **dict.fromkeys(("", ".dot", ".gv"), Format.dot),
    **dict.fromkeys((".mmd", ".mermaid"), Format.mermaid),
    ".svg": Format.svg,
}
_FUNCTION = "path/to/file.py:name or package.module:name"
_KINDS = f"One of {', '.join(Kind)}."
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
    Option(
        "--derivative",
        "-d",
        metavar="KIND",
        help=f"{_KINDS} Can be repeated. Default: the first two.",
    ),
]
OneKind = Annotated[Kind, Option("--derivative", "-d", metavar="KIND", help=_KINDS)]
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


def _deliver(text: str, language: str, output: Path | None, force: bool) -> None:
    if output is None:
        terminal.emit(text, language)
        return
    with terminal.working():
        files.write(output, text, force)
    terminal.note(f"wrote {output}")


@app.command(
    epilog=_examples(
        'generate model.py:loss --signature "float64[:], float64[:, 3], int" -o loss_grad.py',
        "generate model.py:loss --example ARGS --wrt w,b --derivative hvp -o loss_hvp.py",
        "generate package.model:loss -o package/loss_grad.py --check",
    )
)
def generate(
    functions: Annotated[list[str], Argument(metavar="FUNCTION", help=_FUNCTION)],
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
    if check and output is None:
        raise typer.BadParameter("it needs the file to check, given with -o", param_hint="--check")
    with terminal.working() as progress:
        request = _request(functions, signature, example, wrt, has_aux, derivative, target)
        text = request.module(output, progress)
        is_current = bool(check and output and files.is_current(output, text))
    if not (check and output):
        _deliver(text, "python", output, force)
    elif is_current:
        terminal.note(f"{output} is current")
    else:
        terminal.note(f"{output} is {'out of date' if output.exists() else 'missing'}")
        raise typer.Exit(terminal.FAILURE)


@app.command(
    epilog=_examples(
        'show model.py:loss --signature "float64[:], float64[:, 3]"',
        "show model.py:loss --example ARGS --latex",
    )
)
def show(
    function: Function,
    signature: Signature = None,
    example: Example = None,
    wrt: Wrt = None,
    has_aux: HasAux = False,
    derivative: Kinds = None,
    target: Machine = Target.cpu,
    latex: Annotated[bool, Option("--latex", help="Print formulas instead of code.")] = False,
    support: Annotated[
        bool | None, Option(help="Include imports and support code. Default: only in a pipe.")
    ] = None,
) -> None:
    """Print the generated code, or the formulas."""
    with terminal.working() as progress:
        request = _request([function], signature, example, wrt, has_aux, derivative, target)
        text = request.latex(progress) if latex else request.module(None, progress)
    if not latex and not (support if support is not None else not sys.stdout.isatty()):
        from s2sad.standalone.module import without_support

        text = without_support(text)
    terminal.emit(text, "tex" if latex else "python")


@app.command(
    epilog=_examples(
        "graph model.py:loss --example ARGS -o loss.svg",
        "graph model.py:loss --example ARGS --format mermaid",
    )
)
def graph(
    function: Function,
    output: Output = None,
    form: Annotated[
        Format | None, Option("--format", "-f", help="Default: by FILE's suffix, or else dot.")
    ] = None,
    signature: Signature = None,
    example: Example = None,
    wrt: Wrt = None,
    has_aux: HasAux = False,
    derivative: OneKind = Kind.grad,
    target: Machine = Target.cpu,
    force: Force = False,
) -> None:
    """Write the computational graph as DOT, Mermaid or SVG."""
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "")
    if form is None:
        raise typer.BadParameter(
            f"end it in one of {' '.join(_SUFFIXES)} or give --format", param_hint="-o"
        )
    with terminal.working() as progress:
        from s2sad.inspection.graph import graph_of

        request = _request([function], signature, example, wrt, has_aux, [derivative], target)
        text = getattr(request.inspect(graph_of, progress), f"to_{form}")()
    _deliver(text, "dot" if form is Format.dot else "text", output, force)


@app.command(epilog=_examples("report model.py:loss --example ARGS -o loss.html"))
def report(
    function: Function,
    output: Output = None,
    signature: Signature = None,
    example: Example = None,
    wrt: Wrt = None,
    has_aux: HasAux = False,
    derivative: OneKind = Kind.grad,
    target: Machine = Target.cpu,
    force: Force = False,
) -> None:
    """Write a page with source, generated code, graph and costs."""
    with terminal.working() as progress:
        from s2sad.inspection.report import page

        request = _request([function], signature, example, wrt, has_aux, [derivative], target)
        text = request.inspect(page, progress)
    _deliver(text, "html", output, force)


@app.command(epilog=_examples("check model.py:loss --example ARGS --wrt w,b"))
def check(
    function: Function,
    signature: Signature = None,
    example: Example = None,
    wrt: Wrt = None,
    target: Machine = Target.cpu,
    tolerance: Annotated[
        float | None, Option(min=0, help="Relative. Default: 1e-5, or 1e-3 for float32.")
    ] = None,
) -> None:
    """Compare the derivative with finite differences."""
    with terminal.working() as progress:
        request = _request([function], signature, example, wrt, False, None, target)
        agrees, text = request.check(tolerance, progress)
    terminal.emit(text)
    raise typer.Exit(0 if agrees else terminal.FAILURE)


@app.command(epilog=_examples("cache", "cache clear"))
def cache(
    action: Annotated[Action, Argument(help="What to do.")] = Action.show,
    clear: Annotated[bool, Option("--clear", help="The same as `cache clear`.")] = False,
) -> None:
    """Show or clear the cache of compiled code."""
    with terminal.working():
        from rich.filesize import decimal

        from s2sad import cache as store

        if clear or action is Action.clear:
            store.clear()
        sizes = [path.stat().st_size for path in store.directory().rglob("*") if path.is_file()]
    terminal.emit(f"{store.directory()}\n{len(sizes)} files, {decimal(sum(sizes))}")
