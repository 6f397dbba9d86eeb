"""The rules that one instruction can break alone: what its unit is built to do."""

from collections.abc import Iterable
from enum import Enum
from functools import cache
from typing import Any

from amaranth.lib import data

from ...isa.instructions import (
    BLOCK_BYTES,
    S2_SHIFT,
    X_BANKS,
    Y_BANKS,
    Z_BANKS,
    Action,
    Arithmetic,
    Bank,
    Calculation,
    Check,
    Coding,
    Condition,
    Control,
    Extent,
    Function,
    Gadget,
    Left,
    Result,
    Right,
    Sampling,
    Source,
    Suffix,
    Transfer,
)
from ...isa.ports import ROW_BYTES
from ...isa.units import Unit
from ...parameters import KEM_Q, D, KemParameters, N, Q
from ...protocol import Status
from ..program import Bytes, Label, Polynomial, Program, Step, is_straight
from .states import can_fail, is_check, uses_sponge

_KEM_BITS = KEM_Q.bit_length()

#: What works with ML-KEM's modulus alone, and with the other alone.
_KEM_ONLY = {Sampling.KEM_UNIFORM, Sampling.KEM_DECODE, Arithmetic.TWIST}
_KEM_ONLY |= {Right.BINOMIAL, Right.DECOMPRESSED, Result.COMPRESSED}
_NOT_KEM = {Sampling.UNIFORM, Sampling.ETA2, Sampling.ETA4, Check.LOW_BITS}
_NOT_KEM |= {Right.X_LOW, Right.X_HIGH, Right.FIELD_HIGH, Right.FIELD_T1}
_NOT_KEM |= {Result.T1, Result.T0, Result.HIGH_BITS}
_NOT_KEM |= {Result.USE_HINT, Result.MAKE_HINT, Result.HINT_LIST}

_FROM_X = (Right.X, Right.X_LOW, Right.X_HIGH)
_FROM_MEMORY = (Source.MEMORY, Source.COMPARE, Source.SELECT)

#: Fields that a masked profile alone has.
_MODES = {"masked", "secret_seed", "secret", "outlet", "vital", "gadget"}

#: SampleInBall takes its signs from one limb.
_MOST_TAU = 64

#: Values of LowBits that each bound of a check may exclude: the codec looks at one byte.
_MOST_EXCLUDED = 256


def check_step(p: Program, step: Step) -> None:
    _check_fields(p, step)
    for value in step.values:
        step.require(value.program is p, "this uses a value of another program")
    t = step.instruction
    if not p.profile.masked:
        for name in _MODES & step.fields.keys():
            step.require(False, f"the {p.profile.name} profile is not masked, and has no {name}")
    is_gadget = step.layout is Coding and t.gadget is not Gadget.NONE
    (_gadget if is_gadget else _RULES[step.layout])(p, step, t)
    if step.fields.get("vital"):
        step.require(is_check(step), "only a check can be vital")
        _names(step, reads=["ports"])
    if can_fail(step):
        _names(step, reads=["verdict"])


@cache
def _choices(layout: Any) -> dict[str, Any]:
    """For each field, its enum or the numbers that it holds."""
    choices = {}
    for name, field in data.Layout.cast(layout):
        is_enum = isinstance(field.shape, type) and issubclass(field.shape, Enum)
        is_listed = is_enum or isinstance(field.shape, range)
        choices[name] = field.shape if is_listed else range(1 << field.width)
    return choices


def _check_fields(p: Program, step: Step) -> None:
    choices = _choices(step.layout)
    for name, value in step.fields.items():
        if name not in choices:
            step.require(False, f"there is no field {name}")
        if isinstance(value, Polynomial | Bytes | Label):
            continue
        if isinstance(choices[name], range):
            fits = isinstance(value, int) and value in choices[name]
        else:
            fits = isinstance(value, choices[name])
        if not fits:
            step.require(False, f"{value!r} does not fit in field {name}")
        if value in (_NOT_KEM if p.kem else _KEM_ONLY):
            step.require(False, f"{value} needs a Program with kem={not p.kem}")
    if p.kem:
        has_kem = any(isinstance(ps, KemParameters) for ps in p.profile.sets)
        step.require(has_kem, f"the {p.profile.name} profile has no ML-KEM")
    if "kem" in choices:
        step.require(
            step.instruction.kem == p.kem, "this works by another modulus than its program"
        )


def _names(step: Step, reads: Iterable[Any] = (), writes: Iterable[Any] = ()) -> None:
    """The scheduler and the checker know of no other hazards than those that a step names."""
    for things, named, verb in (reads, step.reads, "reads"), (writes, step.writes, "writes"):
        for thing in things:
            if thing not in named:
                what = repr(thing) if isinstance(thing, str) else "a value"
                step.require(False, f"this does not name {what} among its {verb}")


def _string(step: Step, value: Any, size: int) -> Bytes:
    step.require(isinstance(value, Bytes), "this needs a string")
    if value.size != size:
        step.require(False, f"this needs a string of {size} bytes, not {value.size}")
    return value


def _banks(step: Step, reads: Iterable[tuple[Any, tuple[Bank, ...]]], target: Any = None) -> None:
    """Each bank has one read port. `accumulator` may have moved a value since it was read."""
    banks = []
    for value, reach in reads:
        step.require(isinstance(value, Polynomial), "this needs a polynomial")
        bank = value.storage.bank
        if bank not in reach:
            step.require(False, f"a polynomial in {bank} is out of this port's reach")
        if bank in banks:
            step.require(False, f"two operands are in one bank, {bank}")
        banks.append(bank)
    if target is not None:
        step.require(isinstance(target, Polynomial), "this needs a polynomial")
        step.require(target.storage.bank is not Bank.S, "only a sampler writes to bank S")
        _names(step, writes=[target])


def _transfer(p: Program, step: Step, t: Any) -> None:
    require = step.require
    require(t.when is not Condition.FAILED, "only a jump, a retry or a finish can test the flag")
    if uses_sponge(t):
        _names(step, writes=["sponge"])
    if t.seed_blocks:
        _names(step, reads=[_string(step, t.other, BLOCK_BYTES * t.seed_blocks)])
    if t.suffix is Suffix.CONTEXT:
        require(not (t.nonce_low or t.nonce_high), "a context has no nonce")
    if t.suffix is Suffix.CUSTOMIZED:
        require(t.end and t.source is Source.SPONGE, "cSHAKE is padded by the step that squeezes")
    if t.source is Source.FILL:
        is_byte = isinstance(t.target, int) and t.target in range(256)
        alone = t.to_sponge and not (t.to_memory or t.to_output)
        require(is_byte and alone, "a constant is one byte, and goes to the sponge alone")
    has_sink = t.to_memory or t.to_sponge or t.to_output
    if t.sampling is not Sampling.NONE:
        require(
            not has_sink and t.extent is Extent.FIXED, "a sampler shares its bytes with nothing"
        )
        _sampling(p, step, t)
    elif t.source is Source.NONE:
        require(not has_sink, "this has a sink and no source")
    else:
        _move(step, t)


def _move(step: Step, t: Any) -> None:
    require = step.require
    is_joined = not (
        (t.to_memory and t.source in _FROM_MEMORY)
        or (t.to_output and t.source in (Source.INPUT, Source.COMPARE))
        or (t.to_sponge and (t.end or t.source in (Source.SPONGE, Source.COMPARE)))
    )
    require(is_joined, "there is no way from this source to this sink")
    at_port = t.source is Source.INPUT or t.to_output
    if at_port:
        _names(step, writes=["ports"])

    if t.extent is not Extent.FIXED:
        sources = (Source.INPUT, Source.SPONGE) if t.extent is Extent.COMMAND else (Source.INPUT,)
        is_streamed = t.source in sources and not t.to_memory and at_port and t.closes
        require(is_streamed, "bytes of unknown number end a field, and are never in the memory")
        return
    require(t.size or (at_port and t.closes), "this moves no byte, and closes no field")
    if t.size % ROW_BYTES:
        require(t.closes or not at_port, "only a field's last bytes may be no multiple of eight")
        require(t.source is not Source.COMPARE, "strings are compared eight bytes at a time")
    if t.to_memory:
        _names(step, writes=[_string(step, t.target, t.size)])
    if t.source in _FROM_MEMORY:
        _names(step, reads=[_string(step, t.target, t.size)])
    if t.source in (Source.COMPARE, Source.SELECT):
        _names(step, reads=[_string(step, t.other, t.size)])
    if t.source is Source.SELECT:
        _names(step, writes=["verdict"])


def _sampling(p: Program, step: Step, t: Any) -> None:
    require = step.require
    if t.sampling in (Sampling.HINTS, Sampling.KEM_DECODE):
        require(t.source is Source.MEMORY, "this sampler reads the memory")
        size = t.size if t.sampling is Sampling.HINTS else BLOCK_BYTES * _KEM_BITS
        _names(step, reads=[_string(step, t.other, size), _string(step, t.other, t.size)])
    else:
        require(t.source is Source.SPONGE, "this sampler reads the sponge")

    if t.sampling is Sampling.HINTS:
        require(0 < t.weight < t.size, "a hint has omega indices, then a count for each row")
        require(t.nonce_low <= t.size - t.weight, f"this hint has only {t.size - t.weight} rows")
        _names(step, writes=["hint reader"])
        if not t.nonce_low:
            return
    if t.sampling is Sampling.BALL:
        require(0 < t.weight <= _MOST_TAU, f"tau is from 1 to {_MOST_TAU}")
    if t.sampling in (Sampling.BALL, Sampling.HINTS):
        _names(step, reads=[_string(step, t.target, N)], writes=[t.target])
        return
    in_s = isinstance(t.target, Polynomial) and t.target.storage.bank is Bank.S
    require(in_s, "a sampled polynomial goes to bank S")
    _names(step, writes=[t.target])

    if p.profile.unit_for(Transfer, t.sampling) is Unit.SAMPLING:
        uniform = t.sampling is Sampling.UNIFORM
        function, blocks = (Function.SHAKE128, 1) if uniform else (Function.SHAKE256, 2)
        form = t.when, t.begin, t.function, t.seed_blocks, t.suffix
        if form != (Condition.ALWAYS, 1, function, blocks, Suffix.PAIR):
            require(
                False,
                f"the {p.profile.name} profile samples {t.sampling.name} only from {function.name} "
                f"of {BLOCK_BYTES * blocks} bytes and two numbers, under no condition",
            )


def _calculation(p: Program, step: Step, t: Any) -> None:
    reads: list[tuple[Any, tuple[Bank, ...]]] = [(t.x, X_BANKS)]
    is_product = t.operation in (Arithmetic.MULTIPLY, Arithmetic.ACCUMULATE)
    adds = t.operation in (Arithmetic.ACCUMULATE, Arithmetic.ADD, Arithmetic.SUBTRACT)
    if is_product:
        reads.append((t.y, Y_BANKS))
    # The second pass of an ML-KEM product adds to what the first wrote.
    _banks(
        step, [*reads, (t.target, Z_BANKS)] if adds or (is_product and t.kem) else reads, t.target
    )
    _names(step, reads=[value for value, _ in reads])
    if adds:
        in_place = any(value.storage is t.target.storage for value in step.values_read)
        step.require(in_place, "this does not name its target among its reads")
    if t.operation in (Arithmetic.NTT, Arithmetic.INTT):
        _banks(step, [(t.y, X_BANKS)], t.y)
    if t.operation is Arithmetic.TWIST:
        step.require(t.x.storage is t.target.storage, "a twist works in place")


def _coding(p: Program, step: Step, t: Any) -> None:
    require = step.require
    if t.result is Result.HINT_LIST:
        require(t.low and 0 < t.high < N and t.in_bits == 1, "a hint has rows, and omega is a byte")
        source = _string(step, t.source, BLOCK_BYTES * t.low)
        _names(step, reads=[source], writes=[_string(step, t.target, t.high + t.low)])
        require(not source.overlaps(t.target), "a hint list cannot write over its source")
        return

    reads = [(t.x, X_BANKS)] * (t.right in _FROM_X) + [(t.z, Z_BANKS)] * (t.left is Left.Z)
    _banks(step, reads, t.target if t.result is Result.STORE else None)
    _names(step, reads=[value for value, _ in reads])
    judges_field = t.result in (Result.USE_HINT, Result.MAKE_HINT)
    if t.in_bits or t.left is Left.FIELD or t.right not in _FROM_X or judges_field:
        _names(step, reads=[_fields(step, t.source, t.in_bits)])
    if t.result is Result.STORE:
        require(t.bank == t.target, "a store names its target as its bank too")
    elif t.result is not Result.NONE:
        _names(step, writes=[_fields(step, t.target, t.out_bits)])
        if t.in_bits and t.source.overlaps(t.target):
            is_behind = t.target.first_block <= t.source.first_block and t.out_bits <= t.in_bits
            require(is_behind, "this would write over fields that it has yet to read")

    if t.kem:
        widest = max(t.constant.bit_length(), t.in_bits, t.out_bits)
        require(widest <= _KEM_BITS, f"ML-KEM's constants and fields have at most {_KEM_BITS} bits")
    if t.right is Right.BINOMIAL:
        require(t.in_bits in (2, 4, 6), "a binomial field has 2, 4 or 6 bits")
    if t.right is Right.DECOMPRESSED:
        require(t.in_bits < _KEM_BITS, f"a compressed field has under {_KEM_BITS} bits")
    if t.result is Result.COMPRESSED:
        require(t.out_bits < _KEM_BITS, f"a compressed field has under {_KEM_BITS} bits")
    if t.result is Result.USE_HINT:
        require(t.in_bits == 8, f"a row of hints is {N} cells")
    if t.result is Result.MAKE_HINT:
        _names(step, writes=["hint count"])
    _check_sum(step, t)
    _check_bounds(step, t)


def _gadget(p: Program, step: Step, t: Any) -> None:
    require, gadget = step.require, t.gadget
    require(t.check is Check.NONE and not t.in_bits, "a gadget reads and checks no fields")
    if gadget in (Gadget.WITHIN, Gadget.VERDICT):
        _names(step, **{"reads" if gadget is Gadget.WITHIN else "writes": ["tally"]})
    if gadget is Gadget.VERDICT:
        require(t.result is Result.NONE, "a verdict has no result")
        return
    both = t.left is Left.Z
    reach = tuple(bank for bank in (*Y_BANKS, *Z_BANKS * (not both)) if bank is not Bank.S)
    reads = [(t.x, reach)] + [(t.z, Z_BANKS)] * both
    _banks(step, reads, t.target if t.result is Result.STORE else None)
    _names(step, reads=[value for value, _ in reads])
    require(t.right is Right.X and (both or not t.subtract), "a gadget takes x, z + x or z - x")
    if gadget is Gadget.ROUND:
        in_place = any(getattr(value, "storage", None) is t.x.storage for value in step.writes)
        require(t.result is Result.HIGH_BITS and in_place, "this packs w1, and writes over its x")
        _names(step, writes=[_fields(step, t.target, t.out_bits)])
    elif t.result is Result.STORE:
        require(t.bank == t.target, "a store names its target as its bank too")
    else:
        require(t.result is Result.NONE and gadget is Gadget.WITHIN, "this stores its result")
    if gadget in (Gadget.ETA2, Gadget.ETA4):
        require(t.target.storage is not t.x.storage, "this would write over nibbles yet to be read")
    if gadget is Gadget.WITHIN:
        require(t.constant > 1, "a masked bound is at least 2")


def _fields(step: Step, value: Any, bits: int) -> Bytes:
    step.require(isinstance(value, Bytes), "this needs a string")
    if value.size != BLOCK_BYTES * bits:
        step.require(False, f"{value.size} bytes are not {N} fields of a whole number of bits")
    return value


def _check_sum(step: Step, t: Any) -> None:
    """The codec reduces by adding or subtracting the modulus once."""
    q, field, half = KEM_Q if t.kem else Q, (1 << t.in_bits) - 1, 1 << S2_SHIFT - 1
    left = {Left.CONSTANT: (t.constant,) * 2, Left.Z: (0, q - 1), Left.FIELD: (0, field)}[t.left]
    least, most = {
        Right.X_LOW: (-half, half),
        Right.X_HIGH: (-half, half),
        Right.FIELD: (0, field),
        Right.FIELD_HIGH: (0, field << S2_SHIFT),
        Right.FIELD_T1: (0, field << D),
        Right.BINOMIAL: (-t.in_bits // 2, t.in_bits // 2),
    }.get(t.right, (0, q - 1))
    right = (-most, -least) if t.subtract else (least, most)
    least, most = left[0] + right[0], left[1] + right[1]
    if t.result in (Result.T1, Result.T0):
        is_rounding = least >= 0 and most < 1 << Q.bit_length() and t.check is Check.NONE
        step.require(is_rounding, "Power2Round takes a polynomial, and checks nothing")
    elif least < -q or most >= 2 * q:
        step.require(False, f"the sum may be from {least} to {most}, too far from 0 to {q - 1}")


def _check_bounds(step: Step, t: Any) -> None:
    if t.check is Check.NONE:
        step.require(t.result is not Result.NONE, "this has no bounds to check; see within")
        return
    step.require(t.result is not Result.MAKE_HINT, "a row of hints cannot check a range too")
    step.require(t.low <= t.high, "no value is within these bounds")
    if t.check is Check.LOW_BITS:
        excluded = (Q - 1) // (44 if t.fine else 16) - t.high
        step.require(
            t.low and 0 < excluded <= _MOST_EXCLUDED,
            f"a bound on LowBits must exclude from 1 to {_MOST_EXCLUDED} values at each end",
        )


def _control(p: Program, step: Step, t: Any) -> None:
    if t.action is Action.FINISH:
        early_ok = is_straight(step) and t.operand == Status.OK.value
        step.require(not early_ok, "OK cannot be a refusal: work may still be under way")
        return
    step.require(t.operand in p.lines, "this goes to a label that has no place in its program")
    goes_back = p.lines.index(t.operand) < p.lines.index(step)
    if t.action is Action.RETRY:
        step.require(goes_back and t.when is Condition.FAILED, "a retry goes back, on a failure")
        if later := t.operand.splits_hash:
            step.require(False, f"a retry would repeat the start of the hash of {later}")
    else:
        step.require(not goes_back, "a jump goes forward: only retry_if_failed bounds a loop")


_RULES = {Transfer: _transfer, Calculation: _calculation, Coding: _coding, Control: _control}
