"""A model of `Transfer`."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from Cryptodome.Hash.cSHAKE128 import cSHAKE_XOF

from ...isa.instructions import (
    BLOCK_BYTES,
    EMPTY_CELL,
    Bank,
    Extent,
    Function,
    Outlet,
    Sampling,
    Source,
    Suffix,
)
from ...parameters import KEM_Q, N, Q
from .machine import BadLength, Machine, Undefined, pick, unpack

FIELDS = (
    "when begin function seed_blocks other suffix nonce_low nonce_high end"
    " source extent size closes target to_memory to_sponge to_output sampling weight"
    " masked secret_seed secret outlet vital"
)

_FUNCTIONS = {
    Function.SHAKE128: hashlib.shake_128,
    Function.SHAKE256: hashlib.shake_256,
    Function.SHA3_256: hashlib.sha3_256,
    Function.SHA3_512: hashlib.sha3_512,
}

_LEAVES = {Outlet.PORT: True, Outlet.NOWHERE: False, Outlet.KEY: True}


class _Sponge:
    """Keeps its message, and leaves the padding to a library."""

    def __init__(self, function: Function) -> None:
        self._hash = pick(_FUNCTIONS, function)
        self.message = b""
        self.customized = False

    def digest(self, size: int) -> bytes:
        if self.customized:
            return self._cshake().read(size)
        state: Any = self._hash(self.message)
        return state.digest() if state.digest_size else state.digest(size)

    def _cshake(self) -> Any:
        """The library makes the first block itself, from the two names in it."""
        rate = self._hash().block_size
        block = self.message[:rate].ljust(rate, b"\xff")
        function = block[4:][: block[3] // 8]
        custom = block[6 + len(function) :][: block[5 + len(function)] // 8]
        names = (bytes([1, 8 * len(name)]) + name for name in (function, custom))
        if not (function or custom) or block != bytes([1, rate, *b"".join(names)]).ljust(
            rate, b"\0"
        ):
            raise Undefined("cSHAKE starts with a block of two names, here under 32 bytes each")
        xof: Any = cSHAKE_XOF  # Its stub leaves out the capacity and the function's name.
        return xof(self.message[rate:], custom, 1600 - 8 * rate, function)


class Hashing:
    """A unit with a sponge of its own, for which `end` leaves nothing to do."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._sponge: Any = None
        self._squeezed = 0
        #: The output field so far.
        self._field = b""

    def execute(self, t: Any) -> None:
        machine = self._machine
        if t.begin:
            self._sponge, self._squeezed = _Sponge(t.function), 0
        suffixes = {
            Suffix.NONE: b"",
            Suffix.BYTE: bytes([t.nonce_low]),
            Suffix.PAIR: bytes([t.nonce_low, t.nonce_high]),
            Suffix.COUNTER: (machine.counter + t.nonce_low).to_bytes(2, "little"),
            Suffix.CONTEXT: bytes([0, machine.length % 256]),
            Suffix.CUSTOMIZED: b"",
        }
        if t.suffix is Suffix.CUSTOMIZED:
            self._sponge.customized = True
        if prelude := machine.read(t.other, BLOCK_BYTES * t.seed_blocks) + pick(suffixes, t.suffix):
            self._sponge.message += prelude

        # The samplers that reject: a candidate's bits, its bound and its coefficient.
        steps: dict[Sampling, Callable[[Any], None]] = {
            Sampling.NONE: self._move,
            Sampling.UNIFORM: partial(self._sample, 24, Q, int),
            Sampling.ETA2: partial(self._sample, 4, 15, lambda b: (2 - b % 5) % Q),
            Sampling.ETA4: partial(self._sample, 4, 9, lambda b: (4 - b) % Q),
            Sampling.KEM_UNIFORM: partial(self._sample, 12, KEM_Q, int),
            Sampling.BALL: self._sample_in_ball,
            Sampling.HINTS: self._read_hints,
            Sampling.KEM_DECODE: self._decode,
        }
        pick(steps, t.sampling)(t)

    def _move(self, t: Any) -> None:
        machine = self._machine
        whole = len(machine.inputs[0]) if machine.inputs else 0
        sizes = {Extent.FIXED: t.size, Extent.COMMAND: machine.length, Extent.FIELD: whole}
        size = pick(sizes, t.extent)
        sources: dict[Source, Callable[[], bytes]] = {
            Source.NONE: bytes,
            Source.INPUT: lambda: self._receive(size, t.closes),
            Source.MEMORY: lambda: machine.read(t.target, size),
            Source.SPONGE: lambda: self._squeeze(size),
            Source.EMPTY: lambda: bytes([EMPTY_CELL]) * size,
            Source.COMPARE: lambda: self._compare(t),
            Source.SELECT: lambda: machine.read(t.other if machine.failed else t.target, size),
            Source.FILL: lambda: bytes([t.target]) * size,
        }
        string = pick(sources, t.source)()
        if t.to_memory:
            machine.write(t.target, string)
        if t.to_sponge:
            self._sponge.message += string
        if t.to_output and pick(_LEAVES, t.outlet):
            self._field += string
            if t.closes:
                machine.outputs.append(self._field)
                self._field = b""

    def _receive(self, size: int, closes: bool) -> bytes:
        field = self._machine.inputs.popleft()
        if len(field) != size if closes else len(field) <= size:
            raise BadLength
        if not closes:
            self._machine.inputs.appendleft(field[size:])
        return field[:size]

    def _compare(self, t: Any) -> bytes:
        machine = self._machine
        machine.check(t, machine.read(t.target, t.size) == machine.read(t.other, t.size))
        return b""

    def _squeeze(self, size: int) -> bytes:
        start, self._squeezed = self._squeezed, self._squeezed + size
        return self._sponge.digest(self._squeezed)[start : self._squeezed]

    def _candidates(self, bits: int) -> Iterator[int]:
        while True:
            yield from unpack(self._squeeze(BLOCK_BYTES * bits), bits)

    def _sample(self, bits: int, bound: int, coefficient: Callable[[int], int], t: Any) -> None:
        candidates = (b % 2 ** Q.bit_length() for b in self._candidates(bits))
        kept = (coefficient(b) for b in candidates if b < bound)
        self._machine.slots[Bank.S, t.target] = list(islice(kept, N))

    def _sample_in_ball(self, t: Any) -> None:
        """FIPS 204, Algorithm 29."""
        cells = bytearray(self._machine.read(t.target, N))
        signs, candidates = unpack(self._squeeze(8), 1), self._candidates(8)
        for i, sign in zip(range(N - t.weight, N), signs, strict=False):
            j = next(j for j in candidates if j <= i)
            cells[i], cells[j] = cells[j], EMPTY_CELL - (-1) ** sign
        self._machine.write(t.target, bytes(cells))

    def _read_hints(self, t: Any) -> None:
        """FIPS 204, Algorithm 21. The gateware may find a fault at a later row than this does."""
        machine, omega = self._machine, t.weight
        field = machine.read(t.other, t.size)
        indices, counts = field[:omega], [0, *field[omega:]]
        machine.failed |= counts != sorted(counts) or counts[-1] > omega
        machine.failed |= any(indices[counts[-1] :])
        if t.nonce_low:
            row = list(indices[counts[t.nonce_low - 1] : counts[t.nonce_low]])
            machine.failed |= row != sorted(set(row))
            cells = bytearray(machine.read(t.target, N))
            for index in row:
                cells[index] = EMPTY_CELL - 1
            machine.write(t.target, bytes(cells))

    def _decode(self, t: Any) -> None:
        """FIPS 203, Algorithm 6."""
        machine = self._machine
        machine.slots[Bank.S, t.target] = values = unpack(machine.read(t.other, t.size), 12)
        machine.failed |= max(values) >= KEM_Q
