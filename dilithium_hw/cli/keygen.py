"""Make a key pair."""

import argparse
from pathlib import Path

from ..host.keys import PublicKey, SecretKey
from ..parameters import ROUND3
from .console import SUCCESS, report
from .device import add_device_options, open_client
from .options import (
    add_algorithm_option,
    add_force_option,
    add_format_option,
    hex_bytes,
    key_format,
    parsed_by,
)
from .outputs import Output, check_outputs, write_outputs


def configure(parser: argparse.ArgumentParser) -> None:
    add_algorithm_option(parser, "the parameter set, such as ML-DSA-65", required=True)
    parser.add_argument(
        "--seed",
        type=parsed_by(hex_bytes),
        metavar="HEX",
        help="32 bytes, or 64 for ML-KEM (default: from the operating system)",
    )
    parser.add_argument("--key", type=Path, required=True, help="the secret key's file")
    parser.add_argument("--public", type=Path, required=True, help="the public key's file")
    add_format_option(parser)
    parser.add_argument(
        "--form",
        type=str.lower,
        choices=("seed", "expanded", "both"),
        help="what the secret key's file holds (default: seed, or expanded for Round 3.1)",
    )
    add_force_option(parser)
    add_device_options(parser)


def run(args: argparse.Namespace) -> int:
    ps = args.algorithm
    format = key_format(args, ps)
    form = args.form or ("expanded" if ps in ROUND3 else "seed")

    def encode_secret(seed: bytes, expanded: bytes) -> bytes:
        key = SecretKey(
            ps, None if form == "expanded" else seed, None if form == "seed" else expanded
        )
        return key.encode(format)

    # Blank keys show, before the slow part, whether the seed and the choices can be used.
    if args.seed is not None:
        SecretKey(ps, args.seed)
    encode_secret(bytes(ps.seed_size), bytes(ps.secret_key_size))
    secret, public = Output(args.key, args.force, secret=True), Output(args.public, args.force)
    check_outputs([secret, public])

    with open_client(args, ps, "keygen") as client:
        keys = client.keygen(ps, args.seed)
    write_outputs(
        {
            secret: encode_secret(keys.seed, keys.secret_key),
            public: PublicKey(ps, keys.public_key).encode(format),
        }
    )
    report(f"{ps.name} keys written to {args.key} and {args.public}", keys)
    return SUCCESS
