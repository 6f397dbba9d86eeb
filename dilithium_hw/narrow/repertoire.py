"""The part of the instruction set that the narrow units have: what VERIFY and HASH need."""

from collections.abc import Iterator
from typing import Any

from amaranth.lib import data

from ..isa.instructions import (
    Arithmetic,
    Bank,
    Calculation,
    Check,
    Coding,
    Extent,
    Left,
    Result,
    Right,
    Sampling,
    Source,
    Suffix,
    Transfer,
)
from ..parameters import D, Q
from .packing import GRAIN, MOST_UNPACKED

_VALUES: dict[Any, dict[str, set[Any]]] = {
    Transfer: {
        "suffix": {Suffix.NONE, Suffix.PAIR, Suffix.CONTEXT},
        "source": {*Source} - {Source.SELECT, Source.FILL},
        "sampling": {Sampling.NONE, Sampling.UNIFORM, Sampling.BALL, Sampling.HINTS},
    },
    Calculation: {
        "operation": {Arithmetic.NTT, Arithmetic.INTT, Arithmetic.MULTIPLY, Arithmetic.ACCUMULATE}
    },
    Coding: {"left": {Left.CONSTANT}, "result": {Result.STORE, Result.NONE, Result.USE_HINT}},
}

_T1_BITS = Q.bit_length() - D

#: The most bytes of an encoded hint.
_HINT_BYTES = 127


def lacks(layout: Any, t: data.Const) -> Iterator[str]:
    """What an instruction asks for that the units do not have."""
    for name, values in _VALUES.get(layout, {}).items():
        if t[name] not in values:
            yield str(t[name])
    rules = {Transfer: _transfer, Calculation: _calculation, Coding: _coding}
    if layout in rules:
        yield from (what for what, is_asked in rules[layout](t).items() if is_asked)


def _transfer(t: Any) -> dict[str, Any]:
    return {
        "output but a whole digest": t.to_output
        and (t.source is not Source.SPONGE or t.to_memory or not t.closes),
        "size on a transfer that does not count by it": t.size
        and (t.extent is Extent.FIELD or t.source is Source.NONE),
        f"hint of over {_HINT_BYTES} bytes": t.sampling is Sampling.HINTS and t.size > _HINT_BYTES,
    }


def _calculation(t: Any) -> dict[str, Any]:
    transforms = t.operation in (Arithmetic.NTT, Arithmetic.INTT)
    streams = t.operation is Arithmetic.ACCUMULATE
    return {
        "transform that is not in place": transforms and not t.x == t.y == t.target,
        "sum of products whose first factor is not sampled": streams and t.y.bank is not Bank.S,
        "other use for a sampled polynomial than as that factor": t.x.bank is Bank.S
        or (t.y.bank is Bank.S and not streams),
    }


def _coding(t: Any) -> dict[str, Any]:
    is_t1 = t.in_bits == _T1_BITS
    form = t.right, bool(t.subtract), t.check
    forms = {
        Result.STORE: (Right.FIELD_T1 if is_t1 else Right.FIELD, True, Check.NONE),
        Result.NONE: (Right.FIELD, False, Check.VALUE),
        Result.USE_HINT: (Right.X, False, Check.NONE),
    }
    return {
        "codec step but bit_unpack, 0 - t1, a check of fields and use_hint": form
        != forms.get(t.result)
        or (t.constant and t.result is not Result.STORE)
        or t.x.bank is Bank.S,
        f"fields but of 8 to {MOST_UNPACKED} bits, and even": t.in_bits < 8 or t.in_bits % GRAIN,
    }
