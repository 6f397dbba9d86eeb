"""Runs a listing: fetches from the ROM, waits on the scoreboard, issues and branches."""

from typing import Any

from amaranth import Cat, Module, Shape, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..isa.instructions import ATTEMPTS, COUNTER_BITS, Action, Condition
from ..isa.units import LAYOUTS, SERIAL_UNITS, Unit, Waits
from ..protocol import Status
from .assembler import Listing
from .encoding import Encoding

#: Whether each `Condition` on the command holds, indexed by its value.
Facts = data.ArrayLayout(1, Condition.FAILED.value)

#: The instruction that leaves in a cycle with `done` high is this far behind `pc`.
FETCH_AHEAD = 2

#: A shorter ROM is cheaper in LUTs than in a block RAM.
_LOGIC_ROM_WORDS = 256


def _rom_depth(words: int) -> int:
    """Every address that `pc` reaches: it runs ahead of the last instruction, and FINISH leaves a
    status in it. Padding to a power of two would do, but costs block RAMs."""
    reach = max(words + FETCH_AHEAD, 2 ** Shape.cast(Status).width)
    return min(reach, 2 ** ceil_log2(words))


class Sequencer(wiring.Component):
    """Issues one instruction a cycle at most, in order. It runs from `start` to `finish`, and
    must be reset before the next `start`.

    Members
    -------
    start, entry : one cycle high to run from this address
    facts : what is true of the command
    unfinished : which units are at work, and how many calculations are under way
    fail, failed : a pulse from any unit's check, and whether one has come
    jumped : high for a cycle after a jump, which ends any calculation that is under way
    pc : the address that is being fetched
    counter : the signing loop's kappa
    finish, status : high once the program has ended, and how
    hashing, arithmetic, codec, sampling : instructions for the units
    """

    def __init__(self, listing: Listing) -> None:
        self._encoding = Encoding(listing)
        self._retries = listing.usage(Unit.SEQUENCER).has(action=Action.RETRY)
        units = (Unit.ARITHMETIC, *SERIAL_UNITS)
        super().__init__(
            {
                "start": In(1),
                "entry": In(range(len(listing.tasks))),
                "facts": In(Facts),
                "unfinished": In(Waits),
                "fail": In(1),
                "failed": Out(1),
                "jumped": Out(1),
                "pc": Out(range(len(listing.tasks))),
                "counter": Out(COUNTER_BITS),
                "finish": Out(1),
                "status": Out(Status),
                **{unit.name.lower(): Out(stream.Signature(LAYOUTS[unit])) for unit in units},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, words = self._encoding.layout, self._encoding.words
        style = {"rom_style": "logic"} if len(words) <= _LOGIC_ROM_WORDS else {}
        m.submodules.rom = rom = memory.Memory(
            shape=layout, depth=_rom_depth(len(words)), init=words, attrs=style
        )
        fetch = rom.read_port()

        # Three stages move together: `pc`, the ROM's output, and `head`.
        pc = self.pc
        head = Signal(layout)
        filled = Signal(FETCH_AHEAD + 1)
        done = Signal()
        m.d.comb += [fetch.addr.eq(pc), fetch.en.eq(done | ~filled[-1])]
        with m.If(fetch.en & filled[0]):
            m.d.sync += [pc.eq(pc + 1), head.eq(fetch.data), filled.eq(filled << 1 | 1)]
        with m.If(self.start):
            m.d.sync += [pc.eq(self.entry), filled.eq(1)]
        with m.If(self.fail):
            m.d.sync += self.failed.eq(1)
        m.d.sync += self.jumped.eq(0)

        holds = Cat(self.facts, self.failed)
        may_issue = filled[-1] & ~self._blocked(head.waits)
        for unit, format_ in self._encoding.formats.items():
            instruction = format_.decode(m, head.body)
            issues = may_issue & (head.unit == unit)
            if unit is Unit.SEQUENCER:
                with m.If(issues):
                    m.d.comb += done.eq(1)
                    with m.If(holds.bit_select(instruction.when.as_value(), 1)):
                        self._control(m, instruction, pc, filled)
                continue
            port = getattr(self, unit.name.lower())
            m.d.comb += [port.payload.eq(instruction), port.valid.eq(issues)]
            if unit is Unit.HASHING:
                # Even one that is passed over waits, so that later waits keep their meaning.
                issues &= ~self.unfinished.hashing
                m.d.comb += port.valid.eq(issues & holds.bit_select(instruction.when.as_value(), 1))
            with m.If(issues & port.ready):
                m.d.comb += done.eq(1)
        return m

    def _blocked(self, waits: Any) -> Any:
        names = (unit.name.lower() for unit in SERIAL_UNITS)
        limit = waits.calculations
        too_many = (limit != 0) & (self.unfinished.calculations >= limit)
        return Cat(waits[name] & self.unfinished[name] for name in names).any() | too_many

    def _control(self, m: Module, instruction: Any, pc: Signal, filled: Signal) -> None:
        def finish(status: Any) -> None:
            m.d.sync += [self.finish.eq(1), self.status.eq(status), filled.eq(0)]

        m.d.sync += [pc.eq(instruction.operand), filled.eq(1), self.jumped.eq(1)]
        with m.If(instruction.action == Action.FINISH):
            finish(Status(instruction.operand[:4]))
        if self._retries:
            rejected = Signal(range(ATTEMPTS))
            with m.If(instruction.action == Action.RETRY):
                m.d.sync += [
                    rejected.eq(rejected + 1),
                    self.counter.eq(self.counter + instruction.step),
                    self.failed.eq(0),
                ]
                with m.If(rejected == ATTEMPTS - 1):
                    finish(Status.BAD_KEY)
