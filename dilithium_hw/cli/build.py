"""Build a bitstream: a core and a serial link, on a board."""

import argparse
import re
import sys
from pathlib import Path

from ..flow.boards import BOARDS, TOOLCHAINS, find_board, prepare
from ..flow.boards.clocks import MHZ
from ..flow.boards.project import SCRIPT, is_replaceable
from ..link.format import DEFAULT_BAUD
from .console import SUCCESS
from .demo import DEFAULT_ALGORITHM
from .options import (
    add_baud_option,
    add_core_options,
    add_force_option,
    board_configuration,
    parsed_by,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--board",
        required=True,
        metavar="NAME",
        help=f"one of {', '.join(BOARDS)}; or a .py file that defines your own",
    )
    parser.add_argument(
        "--toolchain",
        type=str.lower,
        choices=TOOLCHAINS,
        help="default: vivado for Artix-7, open for ECP5",
    )
    add_core_options(parser)
    parser.add_argument(
        "--clock",
        type=parsed_by(_hertz),
        metavar="MHZ",
        help="the core's clock (default: one that the part meets)",
    )
    add_baud_option(parser, "the link's rate")
    parser.add_argument(
        "--no-dsp", dest="dsp", action="store_false", help="make multipliers of LUTs"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="where to work (default: build/NAME)"
    )
    add_force_option(parser)
    then = parser.add_mutually_exclusive_group()
    then.add_argument("--program", action="store_true", help="load the bitstream into the board")
    then.add_argument(
        "--no-run", action="store_true", help="only write the project, to build it elsewhere"
    )


def run(args: argparse.Namespace) -> int:
    board, configuration = find_board(args.board), board_configuration(args)
    project = prepare(
        board,
        configuration,
        toolchain=args.toolchain,
        clock=args.clock,
        baud=args.baud,
        dsp=args.dsp,
    )
    folder = args.output or Path("build", re.sub(r"[^\w-]", "_", board.name))
    if not (args.force or is_replaceable(folder)):
        raise ValueError(f"{folder} holds other files; choose another folder, or use --force")
    if not args.no_run:
        project.check_tools(program=args.program)

    _say(project.summary)
    project.write(folder)
    if args.no_run:
        _say(f"Project written to {folder}. Build it with `sh {SCRIPT}`.")
        return SUCCESS
    _say(f"Bitstream written to {project.run(folder, _say)}")
    if args.program:
        project.program(folder)
        rate = "" if args.baud == DEFAULT_BAUD else f" --baud {args.baud}"
        names = configuration.algorithm_names
        which = "" if DEFAULT_ALGORITHM in names else f" -a {names[0]}"
        _say(f"The board is programmed. Try `dilithium-hw demo --port PORT{rate}{which}`.")
    return SUCCESS


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _hertz(text: str) -> int:
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", text):
        raise ValueError("a clock is a number of MHz, such as 50 or 62.5")
    return round(float(text) * MHZ)
