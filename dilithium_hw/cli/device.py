"""The one place where a command gets a core to run on."""

import argparse
import sys
from pathlib import Path

from ..core import Configuration
from ..features import OPERATIONS, lacking_in
from ..host import Client, SerialTransport, Transport, simulate
from ..host.simulation import SIMULATORS
from ..host.uart import require_masks
from ..link.format import DEFAULT_BAUD
from ..parameters import HASHES, ML_DSA, ML_KEM, ROUND3, HashParameters, Parameters
from ..profiles import COMPACT, PROFILES
from ..tools.writing import Output
from .options import add_baud_option, add_profile_option


def add_device_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the core that does the work")
    add_board_options(
        group, "a board's serial port, such as /dev/ttyUSB1 (default: simulate a core)"
    )
    group.add_argument(
        "--simulator",
        type=str.lower,
        choices=SIMULATORS,
        help="default: cxxrtl if a C++ compiler is found",
    )
    group.add_argument(
        "--waveform", type=_vcd_path, metavar="FILE.vcd", help="record every signal in this file"
    )


def add_board_options(parser: argparse._ActionsContainer, port_help: str) -> None:
    parser.add_argument("--port", help=port_help)
    add_baud_option(parser, "the rate that the board was built for", default=None)
    add_profile_option(parser, "which machine; with --port, hardened refuses any other board")


def family(ps: Parameters | HashParameters) -> tuple[Parameters | HashParameters, ...]:
    """The algorithms that share a simulated core, so that it is compiled only once."""
    return next(sets for sets in (ML_DSA, ROUND3, ML_KEM, HASHES) if ps in sets)


def family_core(ps: Parameters | HashParameters, profile: str) -> Configuration:
    """The core that is simulated for `ps`."""
    if ps in HASHES:  # Any core would do, but one that only hashes simulates six times as fast.
        return Configuration.parse(operations=["hash"], profile=profile)
    names = [member.name for member in family(ps)]
    return Configuration.parse(names, profile=profile).with_recover()


def open_client(
    args: argparse.Namespace, ps: Parameters | HashParameters, needs: str | None = None
) -> Client:
    """A client of a core that has `ps` and the rest of its family.

    A profile that lacks the operation `needs` is refused before its simulator is compiled.
    """
    if needs and args.port is None and OPERATIONS[needs] not in PROFILES[args.profile].operations:
        raise lacking_in(args.profile, [needs])
    return Client(open_transport(args, family_core(ps, args.profile)))


def open_signer(args: argparse.Namespace, ps: Parameters) -> Client:
    """A simulated core that makes keys and signatures, for a device that only checks them."""
    plain = argparse.Namespace(port=None, baud=None, simulator=args.simulator, waveform=None)
    return Client(open_transport(plain, family_core(ps, COMPACT.name)))


def open_transport(args: argparse.Namespace, configuration: Configuration) -> Transport:
    """A board has the core that it was built with, whatever `configuration` is."""
    if args.port is None:
        if args.baud:
            raise ValueError("--baud is for a board: give its --port too")
        return simulate(configuration, simulator=args.simulator, waveform=args.waveform)
    return open_board(args)


def require_board(args: argparse.Namespace) -> None:
    if args.port is None:
        raise ValueError(
            "key slots need a board's --port, since a simulated core forgets them when the command "
            "ends; `dilithium-hw emulate --slots N` serves one that remembers"
        )


def open_board(args: argparse.Namespace, *, quiet: bool = False) -> SerialTransport:
    """Connecting leaves the core's held key and its slots as they are."""
    if getattr(args, "simulator", None) or getattr(args, "waveform", None):
        raise ValueError("--simulator and --waveform are for a simulated core, not for --port")
    transport = SerialTransport(args.port, args.baud or DEFAULT_BAUD)
    if not quiet:
        print(f"{args.port}: {transport.identity}", file=sys.stderr)
    try:
        require_masks(PROFILES[args.profile], transport.configuration, args.port)
    except ValueError:
        transport.close()
        raise
    return transport


def can_open_many(args: argparse.Namespace) -> bool:
    """Whether several cores can usefully run side by side, each in a thread."""
    return args.port is None and args.waveform is None and args.simulator != "amaranth"


def _vcd_path(text: str) -> Path:
    # A waveform replaces the last one, and must not replace a key that was named by mistake.
    output = Output(Path(text))
    if not (output.is_stream or output.target.name.lower().endswith(".vcd")):
        link = f", and this is a link to {output.target}" if output.path.is_symlink() else ""
        raise argparse.ArgumentTypeError(f"a waveform's name must end in .vcd{link}")
    return output.path
