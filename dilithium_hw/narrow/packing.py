"""Between single bytes and fields of an even number of bits."""

from collections.abc import Collection
from math import lcm
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import choose
from ..logic.pipeline import delay, delay_flag

#: A field's ends fall on multiples of this many bits.
GRAIN = 2

#: The widest field that is unpacked, and the widest that is packed.
MOST_UNPACKED, MOST_PACKED = 20, 8


class Unpacker(wiring.Component):
    """Takes a byte a cycle at most, and gives each field that it completes, `LATENCY` cycles later.

    A field has `bits`, one of `widths` and eight at least. It stands at the top of `o`, with junk
    below it. `en` is a cycle ahead of `i`, as a read is of its data.
    """

    LATENCY = 3

    bits: In(range(MOST_UNPACKED + 1))
    en: In(1)
    i: In(8)
    valid: Out(1)
    o: Out(MOST_UNPACKED)

    def __init__(self, widths: Collection[int]) -> None:
        self._widths = widths
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Grains that have come and are in no field yet. Whole strings leave none.
        spare = Signal(range(MOST_UNPACKED // GRAIN))
        completes = Signal()
        m.d.sync += completes.eq(0)
        with m.If(self.en):
            steps = {bits: self._step(spare, bits // GRAIN) for bits in self._widths}
            m.d.sync += Cat(completes, spare).eq(choose(self.bits, steps))

        window = Signal(MOST_UNPACKED + 8 - GRAIN, reset_less=True)
        with m.If(delay_flag(m, self.en)):
            m.d.sync += window.eq(Cat(window[8:], self.i))
        starts = {n: window[8 - GRAIN - GRAIN * n :][: len(self.o)] for n in range(8 // GRAIN)}
        m.d.comb += [
            self.o.eq(delay(m, choose(delay(m, spare[:2]), starts), name="field")),
            self.valid.eq(delay_flag(m, completes, self.LATENCY - 1)),
        ]
        return m

    @staticmethod
    def _step(spare: Signal, grains: int) -> Any:
        sums = (divmod(before + 8 // GRAIN, grains) for before in range(grains))
        return choose(spare, {n: whole | left << 1 for n, (whole, left) in enumerate(sums)})


class Packer(wiring.Component):
    """Takes a field a cycle at most, of `bits`, one of `widths`. It gives each byte that this
    completes in the same cycle, and must be given whole strings."""

    bits: In(range(MOST_PACKED + 1))
    en: In(1)
    i: In(MOST_PACKED)
    valid: Out(1)
    o: Out(8)

    def __init__(self, widths: Collection[int]) -> None:
        self._widths = widths
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        place = Signal(range(max(lcm(bits, 8) // bits for bits in self._widths)))
        previous = Signal.like(self.i, reset_less=True)
        with m.If(self.en):
            m.d.sync += [place.eq(place + 1), previous.eq(self.i)]

        def outputs(bits: int) -> Any:
            """The byte, and above it whether there is one."""
            pair, waiting = Cat(previous[:bits], self.i[:bits]), {}
            for n in range(1 << len(place)):
                waiting[n] = n * bits % 8
            full = {n: pair[bits - held :][:8] for n, held in waiting.items() if held + bits >= 8}
            return Cat(choose(place, full), choose(place, {n: int(n in full) for n in waiting}))

        byte = choose(self.bits, {bits: outputs(bits) for bits in self._widths})
        m.d.comb += [self.o.eq(byte), self.valid.eq(Mux(self.en, byte[8], 0))]
        return m
