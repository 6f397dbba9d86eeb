"""Deriving one slot's secret from another's root: the KDF of SP 800-108r1, section 4.4.

The names are those of SP 800-185.
"""

from ..isa.instructions import Function
from ..language.strings import Hash
from ..machine.program import Program
from ..parameters import SHAKE256, HashParameters, Parameters
from ..protocol import ROOT_SIZE


def _digits(x: int) -> bytes:
    return x.to_bytes(max(1, -(-x.bit_length() // 8)), "big")


def left_encode(x: int) -> bytes:
    return bytes([len(_digits(x))]) + _digits(x)


def right_encode(x: int) -> bytes:
    return _digits(x) + bytes([len(_digits(x))])


def encode_string(s: bytes) -> bytes:
    return left_encode(8 * len(s)) + s


def derive(p: Program, ps: Parameters | HashParameters) -> None:
    """KMAC256(root, algorithm || label, L, "derive"), by section 4.3."""
    w = SHAKE256.rate
    names = left_encode(w) + encode_string(b"KMAC") + encode_string(b"derive")
    before_key = left_encode(w) + left_encode(8 * ROOT_SIZE)

    kmac = Hash(p, Function.SHAKE256, customized=True)
    kmac.absorb_constant(names.ljust(w, b"\0") + before_key)
    kmac.receive(ROOT_SIZE, closes=True, secret=True)
    kmac.absorb_constant(bytes(w - len(before_key) - ROOT_SIZE) + bytes([ps.algorithm.value]))
    kmac.absorb_field().absorb_constant(right_encode(8 * ps.slot_size))
    kmac.send(ps.slot_size)
    p.finish()
