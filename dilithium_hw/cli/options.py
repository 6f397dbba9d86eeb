"""Arguments that several commands share."""

import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..bus import BUSES
from ..core import Configuration
from ..features import OPERATIONS
from ..host import Slot
from ..host.encodings import from_hex
from ..host.keys import FORMATS
from ..host.prehash import PREHASHES, prehash_function
from ..link.format import DEFAULT_BAUD, MAX_BAUD, check_baud
from ..parameters import ROUND3, Parameters, parameter_set
from ..profiles import PROFILES
from ..protocol import MAX_CONTEXT, MAX_SLOTS, MU_SIZE

T = TypeVar("T")


class _OneSlot(argparse.Action):
    """By default the last would win, and `erase --slot 0 --slot 1` would leave a secret behind."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            raise argparse.ArgumentError(self, "names two slots; run the command once for each")
        setattr(namespace, self.dest, values)


def parsed_by(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An argument type that shows the message of a `ValueError`, which argparse would hide."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def hex_bytes(text: str) -> bytes:
    data = from_hex(text) if text else b""
    if data is None:
        raise ValueError("not hex")
    return data


def add_core_options(parser: argparse.ArgumentParser) -> None:
    """What to build a core with. `core_configuration` reads them."""
    parser.add_argument(
        "-a",
        "--algorithm",
        dest="algorithms",
        action="extend",
        type=_names,
        metavar="NAME",
        help="a parameter set to build in; repeat for more (default: the three of ML-DSA)",
    )
    parser.add_argument(
        "--operations",
        action="extend",
        type=_names,
        metavar="NAME,...",
        help=f"from {', '.join(OPERATIONS)} (default: all that the algorithms have, "
        "but recover only on a board)",
    )
    add_profile_option(parser)
    parser.add_argument(
        "--slots",
        type=parsed_by(_slot_count),
        default=0,
        metavar="N",
        help=f"build this many key slots, up to {MAX_SLOTS}; they need load (default: none)",
    )


def core_configuration(args: argparse.Namespace) -> Configuration:
    return Configuration.parse(args.algorithms, args.operations, args.profile, args.slots)


def board_configuration(args: argparse.Namespace) -> Configuration:
    """As `core_configuration`, with RECOVER by default: a board is handed users' key files."""
    configuration = core_configuration(args)
    return configuration.with_recover() if args.operations is None else configuration


def add_top_options(parser: argparse.ArgumentParser) -> None:
    """What goes around a core in an exported top module."""
    parser.add_argument(
        "--bus", type=str.lower, choices=BUSES, help="put it behind this bus (default: bare)"
    )
    parser.add_argument(
        "--name", default="dilithium_core", help="the top module's name (default: %(default)s)"
    )
    for flag, help in {
        "--seed-port": "with --bus: a port for fuses or a PUF, which only LOAD and STORE can use",
        "--entropy-port": "with --bus: a port that supplies rnd and m",
    }.items():
        parser.add_argument(flag, action="store_true", help=help)


def add_profile_option(parser: argparse._ActionsContainer, help: str = "which machine") -> None:
    parser.add_argument(
        "--profile",
        type=str.lower,
        choices=PROFILES,
        default=next(iter(PROFILES)),
        help=f"{help} (default: %(default)s)",
    )


def add_baud_option(
    parser: argparse._ActionsContainer, help: str, *, default: int | None = DEFAULT_BAUD
) -> None:
    parser.add_argument(
        "--baud",
        type=parsed_by(_baud),
        default=default,
        metavar="RATE",
        help=f"{help}, up to {MAX_BAUD} (default: {DEFAULT_BAUD})",
    )


def add_algorithm_option(
    parser: argparse.ArgumentParser,
    help: str = "the parameter set, where a raw key does not tell",
    *,
    default: str | None = None,
    required: bool = False,
) -> None:
    """One parameter set, as `args.algorithm`."""
    parser.add_argument(
        "-a",
        "--algorithm",
        type=parsed_by(parameter_set),
        default=default,
        required=required,
        metavar="NAME",
        help=help,
    )


def add_slot_option(
    parser: argparse._ActionsContainer, help: str, *, flag: str = "--slot", required: bool = False
) -> None:
    parser.add_argument(
        flag, action=_OneSlot, type=parsed_by(_slot), required=required, metavar="N", help=help
    )


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-f", "--force", action="store_true", help="replace files that exist")


def add_format_option(parser: argparse.ArgumentParser) -> None:
    """How keys are written. `key_format` reads it."""
    parser.add_argument(
        "--format", type=str.lower, choices=FORMATS, help="default: pem, or raw for Round 3.1"
    )


def key_format(args: argparse.Namespace, ps: Parameters) -> str:
    return args.format or ("raw" if ps in ROUND3 else "pem")


def add_public_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--public", type=Path, required=True, help="the public key's file, or a certificate"
    )


def add_shared_key_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shared-key",
        type=Path,
        metavar="FILE",
        help="the file for the 32-byte shared key (default: print it as hex)",
    )


def add_message_options(parser: argparse.ArgumentParser) -> None:
    """What `sign` and `verify` must agree on. `open_signed` reads them."""
    parser.add_argument("file", metavar="FILE", help="the message; - is standard input")
    context = parser.add_mutually_exclusive_group()
    context.add_argument(
        "--context",
        type=parsed_by(lambda text: _context(os.fsencode(text))),
        default=b"",
        metavar="TEXT",
        help=f"what the signature is for, in up to {MAX_CONTEXT} bytes",
    )
    context.add_argument(
        "--context-hex",
        dest="context",
        type=parsed_by(lambda text: _context(hex_bytes(text))),
        default=b"",
        metavar="HEX",
        help="the context, as hex",
    )
    parser.add_argument(
        "--prehash",
        type=parsed_by(lambda name: prehash_function(name).name),
        metavar="NAME",
        help="HashML-DSA: hash the file here, and send only its digest to the core; one of "
        + ", ".join(function.name for function in PREHASHES),
    )
    parser.add_argument(
        "--mu",
        action="store_true",
        help=f"FILE is not the message, but the {MU_SIZE} bytes of its mu, computed elsewhere",
    )


def _baud(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"a rate is a whole number, such as {DEFAULT_BAUD}")
    return check_baud(int(text))


def _slot(text: str) -> Slot:
    if not re.fullmatch(r"[0-9]{1,3}", text):
        raise ValueError(f"a slot's number is from 0 to {MAX_SLOTS - 1}")
    return Slot(int(text))


def _slot_count(text: str) -> int:
    if not text.isdecimal() or int(text) > MAX_SLOTS:
        raise ValueError(f"a core has from 1 to {MAX_SLOTS} slots, or 0 for none")
    return int(text)


def _context(context: bytes) -> bytes:
    if len(context) > MAX_CONTEXT:
        raise ValueError(f"a context has at most {MAX_CONTEXT} bytes, and this has {len(context)}")
    return context


def _names(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)
