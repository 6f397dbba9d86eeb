"""What a masked program needs beyond the other words: gadgets, doors and checks for faults.

A secret is declared where it is received. Strings and the fields unpacked from them are then XOR
shares; `convert` makes additive ones, on which transforms and public factors work as they are.
Each function whose name starts with `open`, and `decompose`, is a door.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..isa.instructions import (
    BLOCK_BYTES,
    ETA_NIBBLES,
    HELD_BANKS,
    Bank,
    Check,
    Coding,
    Gadget,
    Left,
    Outlet,
    Result,
    Right,
)
from ..machine.checker.states import is_check
from ..machine.program import Bytes, Polynomial, Program, ProgramError, origin
from ..parameters import SignatureParameters
from .coefficients import Sum, fields_of, is_fine, pack, store
from .ring import accumulator, operand
from .strings import Hash, send

_REACH = (Bank.V, Bank.W, *HELD_BANKS)


def _operands(x: Polynomial | Sum) -> dict[str, Any]:
    if not isinstance(x, Sum):
        return {"x": operand(x, _REACH)}
    term = x.right
    is_plain = term.reading is Right.X and x.check is Check.NONE
    if not (is_plain and isinstance(x.left, Polynomial) and isinstance(term.value, Polynomial)):
        raise ProgramError("a gadget takes a polynomial, or the sum or difference of two")
    fields = {"left": Left.Z, "z": accumulator(x.left), "subtract": x.subtract}
    return fields | _operands(term.value)


def _walk(
    gadget: Gadget, x: Polynomial | Sum, into: Polynomial | None, *states: str, **more: Any
) -> Any:
    """Returns what is stored `into`, if anything is. `states` are read too."""
    fields = _operands(x) | more
    reads = [*(fields[name] for name in "xz" if name in fields), *states]
    stored = into
    if into is not None:
        stored = into if into.storage.held else into.overwritten()
        fields |= {"result": Result.STORE, "target": stored, "bank": stored}
    name = gadget.name.lower()
    fields["x"].program.emit(name, Coding, reads, [stored] * bool(into), gadget=gadget, **fields)
    return stored


def convert(packed: Bytes, b: int) -> Polynomial:
    """BitUnpack (FIPS 204, Algorithm 19) of a secret: b less each field, in additive shares."""
    fields = store(fields_of(packed))
    return _walk(Gadget.CONVERT, fields, fields, constant=b)


def sample_eta(xof: Hash, ps: SignatureParameters, into: Bytes) -> None:
    """RejBoundedPoly (Algorithm 31) on a secret hash, packed as in a secret key. It shows which
    nibbles were dropped."""
    nibbles = store(fields_of(xof.squeeze(BLOCK_BYTES * 4 * ETA_NIBBLES)))
    gadget = Gadget.ETA2 if ps.eta == 2 else Gadget.ETA4
    pack(_walk(gadget, nibbles, into.program.polynomial()), into=into)


def tally_large(x: Polynomial | Sum, bound: int, into: Polynomial | None = None) -> Any:
    """Count the coefficients of size `bound` or more, for `open_verdict`. With `into`, which may
    be an operand, the value is kept too."""
    reason = "nothing looks at this tally: see open_verdict"
    _operands(x)["x"].program.loose_ends["tally"] = reason, origin()
    return _walk(Gadget.WITHIN, x, into, "tally", constant=bound)


def open_verdict(p: Program) -> None:
    """Fail if any coefficient has been counted since the last verdict. Nothing shows which."""
    p.loose_ends.pop("tally", None)
    p.emit("verdict", Coding, ["verdict"], ["tally"], gadget=Gadget.VERDICT)


def decompose(w: Polynomial, ps: SignatureParameters) -> tuple[Bytes, Polynomial]:
    """Decompose (Algorithm 36): the high bits, packed and public, and the low ones in w's place."""
    p, fields = w.program, _operands(w)
    w1, w0 = p.buffer(BLOCK_BYTES * ps.w1_bits), w.overwritten()
    p.emit(
        "round", Coding, [w], [w1, w0], gadget=Gadget.ROUND, result=Result.HIGH_BITS,
        target=w1, out_bits=ps.w1_bits, fine=is_fine(ps), **fields,
    )  # fmt: skip
    return w1, w0


def open_polynomial(x: Polynomial | Sum, into: Polynomial) -> Polynomial:
    """Make a secret public, in a place that may be an operand's."""
    return _walk(Gadget.OPEN, x, into)


def _through_bits(gadget: Gadget, block: Bytes, into: Bytes) -> None:
    if (block.size, into.size) != (BLOCK_BYTES, BLOCK_BYTES):
        raise ProgramError(f"this takes strings of {BLOCK_BYTES} bytes")
    bits = store(fields_of(block))
    pack(_walk(gadget, bits, bits), into=into)


def open_block(block: Bytes, into: Bytes) -> None:
    """Make 32 secret bytes public."""
    _through_bits(Gadget.OPEN_BITS, block, into)


def open_key(*strings: Bytes) -> None:
    """Give out secret bytes, in a field that the table of commands knows as a secret key."""
    for string in strings:
        send(string)
        string.program.steps[-1].set(outlet=Outlet.KEY)


def compare_copies(*strings: Bytes) -> None:
    """Raise the alert unless the two copies have the same public bytes."""
    for string in strings:
        send(string, closes=True)
        string.program.steps[-1].set(outlet=Outlet.NOWHERE)


def refresh(secret: Polynomial | Bytes) -> None:
    """New shares for a part of the held key: a polynomial, or 32 bytes."""
    if not secret.storage.held:
        raise ProgramError("only a held key's shares last long enough to need this")
    if isinstance(secret, Bytes):
        _through_bits(Gadget.REFRESH_BITS, secret, secret)
    else:
        _walk(Gadget.REFRESH, secret, secret)
    secret.program.steps[-1].writes.append("shares")


@contextmanager
def checking_for_faults(p: Program) -> Iterator[None]:
    """A check within this block can fail only through a fault. It raises the alert if it does,
    before any later output."""
    start = len(p.steps)
    yield
    for step in filter(is_check, p.steps[start:]):
        step.set(vital=1)
        step.reads.append("ports")
