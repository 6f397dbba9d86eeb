"""What the models of the units share: the memories, the ports and the sequencer's registers."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

from amaranth.lib import data

from ...isa.geometry import Geometry
from ...isa.instructions import BLOCK_BYTES, Bank
from ...parameters import Q

Choice = TypeVar("Choice")

#: A bank, and an index in it.
Place = tuple[Bank, int]


class BadLength(Exception):
    """An input field is not as long as the program expects."""


class Undefined(Exception):
    """The gateware could give anything here."""


def pick(choices: Mapping[Any, Choice], value: Any) -> Choice:
    if value not in choices:
        raise NotImplementedError(f"the interpreter has no {value}")
    return choices[value]


def fields_in(instruction: data.Const, known: str) -> Any:
    """The fields as attributes, which are far quicker to read. A slot becomes a `Place`."""
    fields = {}
    for name, field in data.Layout.cast(instruction.shape()):
        if name in known.split():
            value = instruction[name]
            fields[name] = (value.bank, value.index) if isinstance(value, data.Const) else value
        elif instruction.as_bits() >> field.offset & (1 << field.width) - 1:
            raise NotImplementedError(f"the interpreter has no field {name}")
    return SimpleNamespace(**fields)


def unpack(string: bytes, bits: int) -> list[int]:
    number = int.from_bytes(string, "little")
    return [number >> bits * n & (1 << bits) - 1 for n in range(8 * len(string) // bits)]


def pack(values: Sequence[int], bits: int) -> bytes:
    number = sum(value % (1 << bits) << bits * n for n, value in enumerate(values))
    return number.to_bytes(bits * len(values) // 8, "little")


def decompose(r: int, gamma2: int) -> tuple[int, int]:
    """FIPS 204, Algorithm 36."""
    r0 = (r + gamma2 - 1) % (2 * gamma2) - gamma2 + 1
    return (0, r0 - 1) if r - r0 == Q - 1 else ((r - r0) // (2 * gamma2), r0)


class Machine:
    def __init__(self, geometry: Geometry) -> None:
        #: A twisted ML-KEM polynomial has its product with X behind it.
        self.slots: dict[Place, list[int]] = {}
        self._bytes = bytearray(BLOCK_BYTES * geometry.blocks)
        self._written: set[int] = set()
        self.start((), 0)

    def start(self, fields: Iterable[bytes], length: int) -> None:
        self.inputs = deque(bytes(field) for field in fields)
        self.outputs: list[bytes] = []
        self.length, self.counter, self.failed = length, 0, False

    def check(self, instruction: Any, holds: bool) -> None:
        if instruction.vital and not holds:
            raise Undefined("a vital check fails, with no fault")
        self.failed |= not holds

    def polynomial(self, place: Place) -> list[int]:
        if place not in self.slots:
            raise Undefined(f"slot {place[1]} of {place[0]} holds nothing")
        return self.slots[place]

    def read(self, block: int, size: int) -> bytes:
        if not self._written.issuperset(self._blocks(block, size)):
            raise Undefined(f"the {size} bytes at block {block} were never written")
        return bytes(self._bytes[BLOCK_BYTES * block : BLOCK_BYTES * block + size])

    def write(self, block: int, string: bytes) -> None:
        self._written.update(self._blocks(block, len(string)))
        start = BLOCK_BYTES * block
        memoryview(self._bytes)[start : start + len(string)] = string

    @staticmethod
    def _blocks(first: int, size: int) -> range:
        return range(first, first - -size // BLOCK_BYTES)
