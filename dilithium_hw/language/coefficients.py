"""Packing, rounding, hints and checks: the codec's instructions.

The codec forms one sum or difference for each coefficient, may check it, and keeps one result.
So a `Sum` here is only a description, and costs nothing until a function below consumes it.
"""

from dataclasses import dataclass, replace
from typing import Any

from ..isa.instructions import BLOCK_BYTES, X_BANKS, Check, Coding, Left, Result, Right
from ..machine.program import Bytes, Polynomial, Program, ProgramError, Value, origin
from ..parameters import D, Q, SignatureParameters
from .ring import accumulator, operand


@dataclass(frozen=True)
class Term:
    """A polynomial, or the fields packed in a string, as the codec is to read them."""

    value: Value
    reading: Right


def fields_of(string: Bytes, reading: Right = Right.FIELD) -> Term:
    """The 256 fields of equal width in a string."""
    return Term(string, reading)


def _term(x: Polynomial | Term) -> Term:
    if not isinstance(x, Polynomial | Term):
        raise ProgramError(
            f"the codec reads a polynomial or fields_of a string, not {type(x).__name__}"
        )
    return x if isinstance(x, Term) else Term(x, Right.X)


@dataclass(frozen=True, eq=False)
class Sum:
    """left + right or left - right, modulo q, and the range that it must lie in."""

    left: int | Polynomial | Term
    right: Term
    subtract: bool = False
    check: Check = Check.NONE
    low: int = 0
    high: int = 0
    fine: bool = False

    def within(self, low: int, high: int) -> "Sum":
        """Fail unless every coefficient is from `low` to `high`."""
        return self._checked(check=Check.VALUE, low=low, high=high)

    def beyond(self, low: int, high: int) -> "Sum":
        """Fail if every coefficient is from `low` to `high`."""
        return self._checked(check=Check.BEYOND, low=low, high=high)

    def with_low_bits_below(self, bound: int, ps: SignatureParameters) -> "Sum":
        """Fail unless the infinity norm of LowBits is under `bound`."""
        low, high = ps.gamma2 - bound + 1, ps.gamma2 + bound - 1
        return self._checked(check=Check.LOW_BITS, low=low, high=high, fine=is_fine(ps))

    def _checked(self, **fields: Any) -> "Sum":
        if self.check is not Check.NONE:
            raise ProgramError("a sum has one check at most")
        checked = replace(self, **fields)
        reason = "this check is never made: give its sum to check, store or pack"
        _program(self).loose_ends[checked] = reason, origin()
        return checked


Operand = Polynomial | Term | Sum


def add(left: int | Polynomial | Term, right: Polynomial | Term) -> Sum:
    return Sum(left, _term(right))


def subtract(left: int | Polynomial | Term, right: Polynomial | Term) -> Sum:
    return Sum(left, _term(right), subtract=True)


def _sum(x: Operand) -> Sum:
    return x if isinstance(x, Sum) else add(0, x)


def is_fine(ps: SignatureParameters) -> bool:
    return ps.gamma2 == (Q - 1) // 88


def _program(x: Operand) -> Program:
    return _sum(x).right.value.program


def _source(string: Value) -> dict[str, Any]:
    if not isinstance(string, Bytes):
        raise ProgramError("only a string has fields")
    return {"source": string, "in_bits": string.size // BLOCK_BYTES}


def _operand_fields(s: Sum) -> dict[str, Any]:
    fields: dict[str, Any] = {"right": s.right.reading, "subtract": s.subtract}
    if isinstance(s.right.value, Polynomial):
        fields["x"] = operand(s.right.value, X_BANKS)
    else:
        fields |= _source(s.right.value)
    if isinstance(s.left, int):
        return fields | {"left": Left.CONSTANT, "constant": s.left}
    if isinstance(s.left, Polynomial):
        return fields | {"left": Left.Z, "z": accumulator(s.left)}
    if _term(s.left).reading is not Right.FIELD:
        raise ProgramError("only the right operand can be read other than as it is")
    if "source" in fields:
        raise ProgramError("the codec unpacks one string at a time")
    return fields | {"left": Left.FIELD} | _source(s.left.value)


def _code(name: str, x: Operand, result: Result, writes: list[Value | str], **more: Any) -> None:
    s, p = _sum(x), _program(x)
    fields: dict[str, Any] = {
        "kem": p.kem,
        "check": s.check,
        "low": s.low,
        "high": s.high,
        "fine": s.fine,
    }
    fields |= _operand_fields(s)
    if "source" in fields and "source" in more:
        raise ProgramError("the codec unpacks one string at a time")
    if s.check is Check.LOW_BITS and more.get("fine", s.fine) != s.fine:
        raise ProgramError("a check and a result round by the same gamma2")
    fields |= more
    p.loose_ends.pop(s, None)
    reads = [fields[operand] for operand in ("x", "z", "source") if operand in fields]
    can_fail = s.check is not Check.NONE or result is Result.MAKE_HINT
    p.emit(
        name, Coding, [*reads, "verdict"] if can_fail else reads, writes, result=result, **fields
    )


def _pack(name: str, x: Operand, result: Result, into: Bytes | int, **more: Any) -> Bytes:
    target = _program(x).buffer(BLOCK_BYTES * into) if isinstance(into, int) else into
    _code(name, x, result, [target], target=target, out_bits=target.size // BLOCK_BYTES, **more)
    return target


def check(x: Sum) -> None:
    """Only check the range."""
    _code("check", x, Result.NONE, [])


def store(x: Operand, into: Polynomial | None = None) -> Polynomial:
    """Keep the value as a polynomial: a new one, or the given one, which may be an operand."""
    s = _sum(x)
    target = into or _program(x).polynomial()
    name = "add" if isinstance(s.right.value, Polynomial) else "unpack"
    # The old polynomial is gone only once it has served as an operand.
    stored = target if target.storage.held else replace(target, version=target.storage.version + 1)
    _code(name, s, Result.STORE, [stored], target=stored, bank=stored)
    target.storage.version = stored.version
    return stored


def pack(x: Operand, into: Bytes | int) -> Bytes:
    """Pack the value so many bits wide, or so as to fill a string, which may be an operand."""
    return _pack("pack", x, Result.VALUE, into)


def power2round_high(t: Polynomial) -> Bytes:
    """t1 of Power2Round (FIPS 204, Algorithm 35), packed as in a public key."""
    return _pack("pack", add(2 ** (D - 1) - 1, t), Result.T1, Q.bit_length() - D)


def power2round_low(t: Polynomial) -> Bytes:
    """t0 of Power2Round, packed as in a secret key."""
    return _pack("pack", add(2 ** (D - 1) - 1, t), Result.T0, D)


def high_bits(w: Polynomial | Sum, ps: SignatureParameters) -> Bytes:
    """FIPS 204, Algorithm 37, packed as w1Encode does."""
    return _pack("round", w, Result.HIGH_BITS, ps.w1_bits, fine=is_fine(ps))


def use_hint(cells: Bytes, w: Polynomial, ps: SignatureParameters) -> Bytes:
    """FIPS 204, Algorithm 40, packed likewise."""
    return _pack("round", w, Result.USE_HINT, ps.w1_bits, fine=is_fine(ps), **_source(cells))


class HintWriter:
    """MakeHint and HintBitPack (FIPS 204, Algorithms 39 and 20). Fails past omega hints."""

    def __init__(self, p: Program, ps: SignatureParameters) -> None:
        self._ps = ps
        self._bits = p.buffer(BLOCK_BYTES * ps.k)
        self._rows = self._bits.split(*[BLOCK_BYTES] * ps.k)

    def add_row(self, w: Sum, w1: Bytes) -> None:
        """Mark the coefficients whose high bits are not those packed in `w1`."""
        if not self._rows:
            raise ProgramError(f"a hint has only {self._ps.k} rows")
        first, row = len(self._rows) == self._ps.k, self._rows.pop(0)
        _code(
            "hints", w, Result.MAKE_HINT, [row, "hint count"], target=row, out_bits=1,
            first=first, high=self._ps.omega, fine=is_fine(self._ps), **_source(w1),
        )  # fmt: skip

    def encode(self) -> Bytes:
        ps, p = self._ps, self._bits.program
        target = p.buffer(ps.omega + ps.k)
        p.emit(
            "hints", Coding, [self._bits, "verdict"], [target], result=Result.HINT_LIST,
            source=self._bits, in_bits=1, low=ps.k, high=ps.omega, target=target,
        )  # fmt: skip
        return target


def compress(x: Operand, bits: int) -> Bytes:
    """ByteEncode(Compress(x)) of FIPS 203."""
    return _pack("pack", x, Result.COMPRESSED, bits)
