"""Putting a secret in a key slot."""

from ..language.strings import receive, send
from ..machine.program import Program
from ..parameters import HashParameters, Parameters


def store(p: Program, ps: Parameters | HashParameters) -> None:
    """The secret waits in the byte memory, so that one of the wrong length changes no slot."""
    send(receive(p, ps.slot_size, closes=True, secret=True), closes=True)
    p.finish()
