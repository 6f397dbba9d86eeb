"""Takes one copy's share of a polynomial through the gadgets, a coefficient a cycle."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..codec.packing import Packer
from ..codec.timing import PACK_LATENCY
from ..isa.instructions import ETA_NIBBLES, Bank, Coding, Gadget, Left, Result, Usage
from ..isa.ports import (
    BLOCK_ROWS,
    READ_LATENCY,
    ROW_BYTES,
    WORD_LANES,
    PolynomialRead,
    PolynomialWrite,
    RowWrite,
)
from ..logic.pipeline import delay, delay_flag
from ..parameters import N, Q
from .circuit import Place, Wire
from .ports import GADGET_LATENCY, GadgetPort

#: Cycles from a coefficient's turn to be read to its share at the gadgets.
_FEED = READ_LATENCY + 5

#: And to the end of the instruction, if it is the last: its word or its row is then written.
DRAIN = _FEED + GADGET_LATENCY + PACK_LATENCY


def _samples(instruction: Any) -> Any:
    return instruction.gadget.as_value().matches(Gadget.ETA2.value, Gadget.ETA4.value)


class Feeder(wiring.Component):
    """Reads the operands, and gives their sum or difference; for ETA, each nibble of it in turn.

    A lone operand comes through whichever port reaches its bank. `step` is the number of the
    coefficient or nibble that is due while `reading`, and is even in the codec's turns.
    """

    instruction: In(Coding)
    reading: In(1)
    step: In(range(N * ETA_NIBBLES))
    y: Out(PolynomialRead)
    z: Out(PolynomialRead)
    valid: Out(1)
    share: Out(range(Q))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        t, side = self.instruction, Place(m)
        samples = _samples(t)
        nibble, coefficient = self.step[:2], Mux(samples, self.step[2:], self.step[:-2])
        due = self.reading & (coefficient[:2] == 0) & (nibble == 0) & (t.gadget != Gadget.VERDICT)
        in_w, both = t.x.bank == Bank.W, t.left == Left.Z
        m.d.comb += [
            self.y.en.eq(due & ~in_w),
            self.y.slot.eq(t.x),
            self.z.en.eq(due & (in_w | both)),
            self.z.slot.index.eq(Mux(both, t.z, t.x.index)),
            self.z.slot.bank.eq(Bank.W),
        ]

        reading, lane = Wire(side, self.reading, 0), Wire(side, coefficient[:2], 0)
        arrives, operands = delay(m, due, READ_LATENCY, name="arrives"), []
        for port in self.z, self.y:
            m.d.comb += port.word.eq(coefficient[2:])
            word = Array(Signal(range(Q), name="word") for _ in range(WORD_LANES))
            asked = delay(m, port.en, READ_LATENCY, name="asked")
            with m.If(arrives):
                m.d.sync += [held.eq(Mux(asked, port.data[n], 0)) for n, held in enumerate(word)]
            chosen = Mux(reading.at(READ_LATENCY + 1), word[lane.at(READ_LATENCY + 1)], 0)
            operands.append(Wire(side, delay(m, chosen, name="operand"), READ_LATENCY + 2))

        bits = len(self.share)
        raw = side.register(
            "raw", lambda z, y: Mux(t.subtract, z + (Q - y), z + y)[: bits + 1], *operands
        )
        share = side.register(
            "share",
            lambda x, n: Cat(Mux(samples, x.word_select(n, 4), x[:4]), x[4:]),
            side.reduce("sum", Q, raw),
            Wire(side, nibble, 0),
        )
        m.d.comb += [self.share.eq(share.at(_FEED)), self.valid.eq(reading.at(_FEED))]
        return m


class Collector(wiring.Component):
    """Gathers results into words, and writes each in the next turn, until the slot is `full`."""

    clear: In(1)
    turn: In(1)
    valid: In(1)
    value: In(range(Q))
    full: Out(1)
    #: But for `slot`.
    write: Out(PolynomialWrite)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        count = Signal(range(N + 1))
        # The first lane waits for the second, so a word stands for the two cycles that hold a turn.
        first = Signal.like(self.value)
        complete = Signal()
        m.d.comb += [self.full.eq(count[-1]), self.write.en.eq(complete & self.turn)]
        with m.If(self.turn):
            m.d.sync += complete.eq(0)
        with m.If(self.clear):
            m.d.sync += count.eq(0)
        with m.Elif(self.valid & ~self.full):
            m.d.sync += count.eq(count + 1)
            for n, lane in enumerate([first, *list(self.write.data)[1:]]):
                with m.If(count[:2] == n):
                    m.d.sync += lane.eq(self.value)
            with m.If(count[:2] == 1):
                m.d.sync += self.write.data[0].eq(first)
            with m.If(count[:2] == WORD_LANES - 1):
                m.d.sync += [complete.eq(1), self.write.word.eq(count[2:])]
        return m


class Walker(wiring.Component):
    """Executes the `Coding`s that name a gadget, in the codec's turns and with a codec's ports."""

    instruction: In(stream.Signature(Coding))
    idle: Out(1, init=1)
    turn: In(1)
    y: Out(PolynomialRead)
    z: Out(PolynomialRead)
    write: Out(PolynomialWrite)
    pack: Out(RowWrite)
    gadgets: Out(GadgetPort)

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        t, gadgets = Signal(Coding, name="current"), self.gadgets
        m.submodules.feeder = feeder = Feeder()
        m.submodules.collector = collector = Collector()
        connect(m, feeder.y, flipped(self.y))
        connect(m, feeder.z, flipped(self.z))
        connect(m, collector.write, flipped(self.write))
        rounds = t.gadget == Gadget.ROUND
        m.d.comb += [
            feeder.instruction.eq(t),
            gadgets.gadget.eq(t.gadget),
            gadgets.constant.eq(t.constant),
            gadgets.fine.eq(t.fine),
            gadgets.valid.eq(feeder.valid),
            gadgets.share.eq(feeder.share),
            collector.clear.eq(self.idle),
            collector.turn.eq(self.turn),
            collector.valid.eq(gadgets.done & (t.result != Result.NONE)),
            collector.value.eq(gadgets.result),
            self.write.slot.bank.eq(Mux(rounds, t.x.bank, t.bank)),
            self.write.slot.index.eq(Mux(rounds, t.x.index, t.target)),
        ]
        self._pace(m, t, feeder, collector.full)
        if widths := self._usage.values("out_bits", gadget=Gadget.ROUND):
            self._pack_w1(m, t, widths, gadgets.done & rounds)
        return m

    def _pace(self, m: Module, t: Any, feeder: Feeder, full: Any) -> None:
        step, tallying = feeder.step, self.gadgets.tallying
        left = Signal(range(DRAIN))
        starting = Signal()
        m.d.comb += self.instruction.ready.eq(self.idle)
        with m.If(self.instruction.valid & self.idle):
            m.d.sync += [t.eq(self.instruction.payload), self.idle.eq(0), starting.eq(1)]
        with m.If(starting & ~self.turn):
            m.d.sync += [starting.eq(0), feeder.reading.eq(1)]
            m.d.sync += tallying.eq(tallying | (t.gadget == Gadget.WITHIN))

        last = Mux(_samples(t), full | step.all(), step[:-2].all()) | (t.gadget == Gadget.VERDICT)
        with m.If(feeder.reading & last):
            m.d.sync += [feeder.reading.eq(0), step.eq(0), left.eq(DRAIN - 1)]
        with m.Elif(feeder.reading):
            m.d.sync += step.eq(step + 1)
        with m.Elif(left.any()):
            m.d.sync += left.eq(left - 1)
        ending = delay_flag(m, left == 1, name="ending")
        with m.If(ending):
            m.d.sync += [self.idle.eq(1), tallying.eq(tallying & (t.gadget != Gadget.VERDICT))]

    def _pack_w1(self, m: Module, t: Any, widths: frozenset[int], valid: Any) -> None:
        m.submodules.packer = packer = Packer(widths, lanes=1)
        m.d.comb += [
            packer.width.eq(t.out_bits),
            packer.count.eq(valid),
            packer.fields[0].eq(self.gadgets.w1),
            self.pack.en.eq(packer.write.replicate(ROW_BYTES)),
            self.pack.data.eq(packer.row),
        ]
        with m.If(self.gadgets.valid & ~delay_flag(m, self.gadgets.valid, name="begun")):
            m.d.sync += self.pack.row.eq(t.target * BLOCK_ROWS)
        with m.Elif(packer.write):
            m.d.sync += self.pack.row.eq(self.pack.row + 1)
