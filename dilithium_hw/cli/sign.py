"""Sign a file."""

import argparse
from pathlib import Path

from ..parameters import ML_DSA, ROUND3
from .console import SUCCESS, report
from .device import add_device_options, open_client
from .inputs import about
from .message import open_signed
from .options import add_algorithm_option, add_force_option, add_message_options
from .outputs import Output, check_outputs, write_outputs
from .secret_key import add_key_options, find_key, key_files

_SETS = (*ML_DSA, *ROUND3)


def configure(parser: argparse.ArgumentParser) -> None:
    add_key_options(parser)
    parser.add_argument("--signature", type=Path, required=True, help="the file to write")
    add_message_options(parser)
    parser.add_argument(
        "--deterministic", action="store_true", help="use no randomness: same input, same signature"
    )
    add_algorithm_option(parser)
    add_force_option(parser)
    add_device_options(parser)


def run(args: argparse.Namespace) -> int:
    key = find_key(args, _SETS)
    ps = key.parameters
    output = Output(args.signature, args.force or _is_spent(args.signature))
    check_outputs([output], [*key_files(args), args.file])
    with open_signed(args, key) as message, open_client(args, ps, "sign") as client:
        with about(args.key):
            secret = key.checked(client)
        signed = client.sign(ps, secret, deterministic=args.deterministic, **message)
    write_outputs({output: signed.signature})
    report(f"{ps.name} signature written to {args.signature}", signed)
    return SUCCESS


def _is_spent(path: Path) -> bool:
    """Whether a file is empty or an earlier signature, which signing again is meant to replace."""
    return path.is_file() and path.stat().st_size in (0, *(ps.signature_size for ps in _SETS))
