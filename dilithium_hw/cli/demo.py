"""Make a key, sign and verify on the simulated core, and show the cycles."""

import argparse
from contextlib import ExitStack

from ..host import Client
from ..host.results import Result
from ..parameters import KemParameters, Parameters
from ..protocol import Operation
from .console import FAILURE, SUCCESS, complain
from .device import add_device_options, open_client, open_signer
from .options import add_algorithm_option

DEFAULT_ALGORITHM = "ML-DSA-65"

_MESSAGE = b"Pay Alice 10 coins"
_TAMPERED = b"Pay Alice 90 coins"


def configure(parser: argparse.ArgumentParser) -> None:
    add_algorithm_option(
        parser, "the parameter set (default: %(default)s)", default=DEFAULT_ALGORITHM
    )
    add_device_options(parser)


def run(args: argparse.Namespace) -> int:
    ps = args.algorithm
    with ExitStack() as stack:
        signer = client = stack.enter_context(open_client(args, ps))
        print(f"{ps.name} on the {client.transport.configuration.profile} core", flush=True)
        if _only_checks(client, ps):
            print("The key and the signature come from a simulated compact core.", flush=True)
            signer = stack.enter_context(open_signer(args, ps))
        right = _agree(client, ps) if isinstance(ps, KemParameters) else _sign(signer, client, ps)
    if not right:
        complain("the core gave a wrong answer")
    return SUCCESS if right else FAILURE


def _only_checks(client: Client, ps: Parameters) -> bool:
    """Whether it verifies signatures, and cannot make one with a key of its own."""
    keygen, sign, verify = (
        client.transport.configuration.supports(operation, ps.algorithm)
        for operation in (Operation.KEYGEN, Operation.SIGN, Operation.VERIFY)
    )
    return verify and not (keygen and sign)


def _sign(signer: Client, client: Client, ps: Parameters) -> bool:
    keys = signer.keygen(ps)
    _show("keygen", keys, f"public key {_glimpse(keys.public_key)}")
    signed = signer.sign(ps, keys.secret_key, _MESSAGE)
    _show("sign", signed, f'"{_MESSAGE.decode()}": signature {_glimpse(signed.signature)}')
    verdicts = []
    for message, note in ((_MESSAGE, ""), (_TAMPERED, " (tampered)")):
        verdict = client.verify(ps, keys.public_key, message, signed.signature)
        _show(
            "verify", verdict, f'"{message.decode()}"{note}: {"valid" if verdict else "rejected"}'
        )
        verdicts.append(verdict.valid)
    return verdicts == [True, False]


def _agree(client: Client, ps: Parameters) -> bool:
    keys = client.keygen(ps)
    _show("keygen", keys, f"public key {_glimpse(keys.public_key)}")
    sent = client.encaps(ps, keys.public_key)
    _show("encaps", sent, f"ciphertext {_glimpse(sent.ciphertext)}")
    tampered = bytes([sent.ciphertext[0] ^ 1]) + sent.ciphertext[1:]
    matches = []
    for ciphertext, note in ((sent.ciphertext, "as sent"), (tampered, "tampered")):
        received = client.decaps(ps, keys.secret_key, ciphertext)
        matches.append(received.shared_key == sent.shared_key)
        _show("decaps", received, f"{note}: {'the same' if matches[-1] else 'another'} shared key")
    return matches == [True, False]


def _show(operation: str, result: Result, text: str) -> None:
    print(f"  {operation:<7}{result.cycles:>9,} cycles  {text}", flush=True)


def _glimpse(data: bytes) -> str:
    return f"{data[:6].hex()}... ({len(data):,} bytes)"
