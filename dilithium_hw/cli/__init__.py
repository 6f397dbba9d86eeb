"""The `dilithium-hw` command.

Each subcommand is a module named after it, and listed in `COMMANDS`. The first line of its
docstring is its help; `configure(parser)` declares its arguments; `run(args)` returns the exit
status, and reports bad input by raising one of `_USER_ERRORS`. Statuses 0 and 1 are verdicts, so
no other way out of `main` gives them.
"""

import argparse
import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from ..host import AlertError, CoreError, TransportError
from ..tools.errors import ToolError
from . import (
    assess,
    build,
    decaps,
    demo,
    emulate,
    encaps,
    generate,
    harden,
    kat,
    keygen,
    pubkey,
    report,
    serve,
    sign,
    slot,
    verify,
)
from .console import ALERT, INTERRUPTED, MISUSE, UNFORESEEN, complain
from .named_files import check_named_files

COMMANDS = (
    demo,
    keygen,
    pubkey,
    sign,
    verify,
    encaps,
    decaps,
    slot,
    kat,
    generate,
    report,
    assess,
    build,
    harden,
    emulate,
    serve,
)

_USER_ERRORS = (ValueError, OSError, CoreError, TransportError, ToolError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSE, f"{self.prog}: {message} (see --help)\n")

    def _print_message(self, message: str, file: Any = None) -> None:
        # argparse's own hides a failure, and `--version` then exits with 0.
        print(message, end="", file=file or sys.stderr, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stderr is None:
        return MISUSE  # `print` would send complaints to standard output, which may be a key.
    args = None
    try:
        _check_standard_output()
        parser = _parser()
        arguments = sys.argv[1:] if argv is None else argv
        if not arguments:
            parser.print_help(sys.stderr)
            return MISUSE
        args = parser.parse_args(arguments)
        return _run(args)
    except BaseException as error:
        if isinstance(error, SystemExit) and args is None:
            raise  # The parser's.
        return _fail(error)


def _parser() -> _Parser:
    parser = _Parser(
        prog="dilithium-hw", description="Post-quantum signatures and key agreement in gateware."
    )
    parser.add_argument("--version", action="version", version=metadata.version("dilithium-hw"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        summary = (module.__doc__ or "").partition("\n")[0]
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=module.run)
        module.configure(command)
    return parser


def _check_standard_output() -> None:
    if sys.stdout is None:
        raise ValueError("standard output is closed; to discard it, send it to /dev/null")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name may be any bytes.


def _run(args: argparse.Namespace) -> int:
    check_named_files(args)
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        status = args.run(args)
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    """One line, without the place in our source, which means nothing to the user of a command."""
    print("warning:", *str(message).splitlines(), file=sys.stderr)


def _fail(error: BaseException) -> int:
    """Say why, if that can still be done, and give the exit status."""
    if isinstance(error, KeyboardInterrupt):
        status = INTERRUPTED
    elif isinstance(error, AlertError):
        status = ALERT
    else:
        status = MISUSE if isinstance(error, (*_USER_ERRORS, MemoryError)) else UNFORESEEN
    with suppress(Exception):
        if sys.flags.dev_mode:
            traceback.print_exception(error)
        complain(_explain(error))
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):
            # Python would try again as it exits, and then change the status.
            with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())
    return status


def _explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "; ".join(["interrupted", *getattr(error, "__notes__", ())])
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, BrokenPipeError):
        return "the reader of the output has gone (broken pipe)"
    if isinstance(error, _USER_ERRORS):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"unforeseen {type(error).__name__} at {Path(place.filename).name}:{place.lineno}: "
        f"{error} (PYTHONDEVMODE=1 shows more)"
    )
