"""Serve a local page for making keys, signing and verifying."""

import argparse
import sys
import webbrowser
from contextlib import suppress

from ..host import Client, simulate
from ..host.page import Devices, PageServer
from ..parameters import Parameters
from ..profiles import PROFILES
from .console import SUCCESS
from .device import family_core
from .options import add_baud_option, add_profile_option, parsed_by

_TCP_PORTS = range(2**16)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        dest="ports",
        action="append",
        default=[],
        type=parsed_by(_serial_port),
        help="a board's serial port; repeat for more (default: offer every USB serial port)",
    )
    add_baud_option(parser, "the rate that the boards were built for")
    add_profile_option(parser)
    parser.add_argument(
        "--listen",
        type=parsed_by(_tcp_port),
        default=0,
        metavar="NUMBER",
        help="the page's TCP port, always on 127.0.0.1 (default: any free one)",
    )
    parser.add_argument("--open", action="store_true", help="open the page in a browser")


def run(args: argparse.Namespace) -> int:
    def simulated(ps: Parameters, profile: str) -> Client:
        return Client(simulate(family_core(ps, profile)))

    devices = Devices(simulated, args.ports, args.baud, PROFILES[args.profile])
    try:
        server = PageServer(devices, args.listen)
    except OSError as error:
        raise ValueError(f"cannot listen on port {args.listen}: {error.strerror}") from None
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        print("Open this address in a browser. Ctrl-C stops.", file=sys.stderr)
        if args.open:
            webbrowser.open(server.url)
        server.serve_forever()
    return SUCCESS


def _serial_port(text: str) -> str:
    if text.isdecimal():
        raise ValueError(f"this names a serial port; for the page's TCP port, use --listen {text}")
    return text


def _tcp_port(text: str) -> int:
    if not text.isdecimal() or int(text) not in _TCP_PORTS:
        raise ValueError(f"a TCP port is a number up to {_TCP_PORTS[-1]}")
    return int(text)
