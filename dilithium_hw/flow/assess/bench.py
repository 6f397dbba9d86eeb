"""A simulated core that can go back to a saved state, have a bit flipped, and count its toggles."""

import ctypes
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_uint32, c_uint64, c_void_p
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from ...host.packets import to_beats
from ...host.simulation import Harness, Recipe
from ...host.simulation.harness import DRIVER, _Event
from ...host.transport import ProtocolError, command_word
from ...protocol import Algorithm, KeyForm, Operation, Status
from .bits import join
from .designs import REGISTER, SET

#: Cycles with no transfer that make a hang: over 100 attempts at a signature.
_PATIENCE = 2**21


class Request(NamedTuple):
    """A command word and its input fields."""

    command: int
    fields: Sequence[bytes]

    @classmethod
    def of(
        cls,
        operation: Operation,
        *fields: bytes,
        key: KeyForm = KeyForm.EXPANDED,
        algorithm: Algorithm = SET.algorithm,
    ) -> "Request":
        return cls(command_word(operation, algorithm, key=key), fields)


def signing(message: bytes, rnd: bytes = bytes(32)) -> Request:
    """With the held key and no context."""
    return Request.of(Operation.SIGN, rnd, b"", message, key=KeyForm.HELD)


class Store(NamedTuple):
    """A register or a memory, under the gateware's name for it."""

    name: str
    #: For each bit of a row that is built, which item of the simulator has it, and where.
    bits: dict[int, tuple[int, int]]
    depth: int = 1
    is_memory: bool = False


class Sums(NamedTuple):
    """Of a channel's toggles at one point of the traces of one group."""

    samples: float
    total: float
    squares: float


class Bench(Harness):
    """`copies` has the start of each copy's names; a core that is not hardened has one."""

    def __init__(self, design: Recipe) -> None:
        sources = DRIVER, Path(__file__).with_suffix(".cc")
        with tempfile.TemporaryDirectory() as folder:
            driver = Path(folder, "driver.cc")
            driver.write_text("".join(path.read_text("utf-8") for path in sources), "utf-8")
            super().__init__(design, driver=driver)
        self._shared = self.function("bench_attach", POINTER(type(self._shared)))().contents
        self.copies = ("copy0.", "copy1.") if "alert" in self.names else ("",)
        self._channels = 0

    @cached_property
    def stores(self) -> dict[str, Store]:
        """All the state there is. Registers that always have equal inputs may be one here."""
        stores = [Store(name, bits) for name, bits in self._register_bits().items() if bits]
        for name, item in self._named():
            if item.is_memory:
                bits = {bit: (self._index[name], bit) for bit in range(item.width)}
                stores.append(Store(name, bits, item.depth, is_memory=True))
        return {store.name: store for store in sorted(stores)}

    def parts(self, name: str) -> list[str]:
        """The simulator's names for the parts of a register, which `get` and `trace` take."""
        indices = {index for index, _ in self.stores[name].bits.values()}
        return [part for part, index in self._index.items() if index in indices]

    def marked(self, attribute: str) -> dict[str, int]:
        """The simulator's item for each signal that has this attribute of `designs`."""
        read = self.function("bench_attribute", c_char_p, c_uint64, c_char_p)
        found = ((read(index, attribute.encode()), index) for index in self._index.values())
        return {name.decode(): index for name, index in found if name}

    def _register_bits(self) -> dict[str, dict[int, tuple[int, int]]]:
        """The simulator's flip-flops are numbered, and show their numbers one binary digit at a
        time. The marked signals then spell out which they are made of."""
        parts = {name: item for name, item in self._named() if item.is_register}
        flops = [(self._index[name], bit) for name in parts for bit in range(parts[name].width)]
        signals, before = self.marked(REGISTER), self.save()

        refresh = self.function("model_refresh", None, c_uint64)
        # Refreshing one signal that lies in no flip-flop's own storage refreshes all of them.
        stored = {item.data for item in parts.values()}
        computed = next(i for i in signals.values() if self._items[i].data not in stored)

        def shown(digit: int) -> list[int]:
            levels = (number >> digit & 1 for number in count(1))
            self.restore({name: join(islice(levels, parts[name].width), 1) for name in parts})
            refresh(computed)
            return [self._items[index].read() for index in signals.values()]

        # In the last of these every flip-flop is zero, which tells a constant bit from the others.
        *digits, constants = map(shown, range(len(flops).bit_length() + 1))
        self.load(before)
        found: dict[str, dict[int, tuple[int, int]]] = {}
        readings = zip(signals.items(), constants, *digits, strict=True)
        for (name, index), constant, *values in readings:
            numbers = (
                join(((value ^ constant) >> bit & 1 for value in values), 1)
                for bit in range(self._items[index].width)
            )
            found[name] = {bit: flops[number - 1] for bit, number in enumerate(numbers) if number}
        if lost := set(flops) - {flop for bits in found.values() for flop in bits.values()}:
            raise LookupError(f"no register has {self._items[min(lost)[0]].name.decode()}")
        return found

    @property
    def status(self) -> int:
        """Of the command that was begun, or zero until it has one."""
        return self._shared.status

    def ask(self, request: Request) -> tuple[bytes, ...]:
        """The output of a command that must succeed."""
        response = self.execute(*request)
        if response.status is not Status.OK:
            raise ProtocolError(f"a command of the assessment gave {response.status.name}")
        return response.fields

    def begin(self, request: Request) -> None:
        """Run a command's first cycle. All its input is then part of the state that is saved."""
        beats = [beat for field in request.fields for beat in to_beats(field)]
        self.start(request.command, beats, patience=_PATIENCE)
        self._shared.status = 0
        self.step()

    def save(self) -> int:
        """Keep the state of the core and of its streams, under the number that is returned."""
        return self.function("bench_save", c_uint64)()

    def load(self, saved: int) -> None:
        self.function("bench_load", None, c_uint64)(saved)

    def matches(self, saved: int) -> bool:
        return self.function("bench_matches", c_bool, c_uint64)(saved)

    def flip(self, name: str, row: int, bit: int) -> None:
        store = self.stores[name]
        if row not in range(store.depth) or bit not in store.bits:
            raise ValueError(f"{name} has no bit {bit} in row {row}")
        index, place = store.bits[bit]
        self.function("bench_flip", None, c_uint64, c_uint64, c_uint64)(index, row, place)

    def watch(self, channels: Sequence[Iterable[int]]) -> None:
        """Start new sums, of the toggles of each list of items and lastly of them all."""
        pc = self._find(f"{self.copies[0]}datapath.sequencer.pc")
        self.function("bench_clear_toggles", None, c_uint64, c_uint64)(pc, len(channels))
        self._channels = len(channels) + 1
        watch = self.function("bench_watch", c_bool, c_uint64, c_uint64)
        for channel, indices in enumerate(channels):
            for index in indices:
                if not watch(channel, index):
                    raise ValueError(f"{self._items[index].name!r} is not computed in every cycle")

    def record(self, group: int, cycles: int | None = None) -> None:
        """Add a trace to group 0 or 1: so many cycles, or all until the core is idle again."""
        record = self.function("bench_record", c_uint32, c_uint32, c_uint64)
        event = _Event(record(group, cycles or 2**63))
        if event is not (_Event.PAUSED if cycles else _Event.READY) or self.alert:
            raise ProtocolError(f"a trace ended early, in cycle {self.cycle}: {event.name}")

    def sums(self) -> Iterator[list[tuple[Sums, Sums]]]:
        """For each point of the traces, each channel's two groups."""
        size = c_uint64()
        address = self.function("bench_sums", c_void_p, POINTER(c_uint64))(byref(size))
        data = ctypes.string_at(address, size.value * len(Sums._fields) * ctypes.sizeof(c_double))
        numbers = iter(memoryview(data).cast("d"))
        sums = map(Sums, numbers, numbers, numbers)
        pairs = zip(sums, sums, strict=True)
        return map(list, zip(*[pairs] * self._channels, strict=True))

    def _report(self, fault: str) -> None:
        """A flipped bit may well address a word past a memory's depth, which reads as zero."""
