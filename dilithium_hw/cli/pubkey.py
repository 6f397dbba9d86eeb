"""Check a secret key, and write its public key."""

import argparse
import sys
import warnings
from pathlib import Path

from ..host.keys import PublicKey
from ..parameters import PARAMETER_SETS
from .console import SUCCESS
from .device import add_device_options, open_client
from .inputs import about
from .options import add_algorithm_option, add_force_option, add_format_option, key_format
from .outputs import Output, check_outputs, write_outputs
from .secret_key import add_key_options, find_key, key_files


def configure(parser: argparse.ArgumentParser) -> None:
    add_key_options(parser)
    parser.add_argument("--public", type=Path, required=True, help="the file to write")
    add_format_option(parser)
    add_algorithm_option(parser)
    add_force_option(parser)
    add_device_options(parser)


def run(args: argparse.Namespace) -> int:
    key = find_key(args, PARAMETER_SETS)
    ps = key.parameters
    format = key_format(args, ps)
    # A blank key shows, before the slow part, whether the set has this format.
    PublicKey(ps, bytes(ps.public_key_size)).encode(format)
    output = Output(args.public, args.force)
    check_outputs([output], key_files(args))
    with open_client(args, ps, "keygen") as client, about(args.key):
        public = key.public_key(client)
    write_outputs({output: public.encode(format)})
    if public.prehash and format in ("raw", "hex"):
        warnings.warn(
            f"a {format} key does not tell that it is for HashML-DSA: "
            f"verify with --prehash {public.prehash}",
            stacklevel=1,
        )
    print(f"{ps.name} public key written to {args.public}", file=sys.stderr)
    return SUCCESS
