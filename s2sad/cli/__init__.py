"""The `s2sad` command."""

from s2sad.cli.commands import app


def main() -> None:
    app(prog_name="s2sad")
