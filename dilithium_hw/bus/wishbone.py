"""Wishbone B4, classic cycles, 32 bits with 8-bit granularity."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .peripheral import Peripheral
from .register_file import Index
from .registers import WORD_BITS, WORD_BYTES
from .words import WordFields

#: From the initiator's side, with the names of amaranth-soc. `adr` counts words.
WishboneSignature = wiring.Signature(
    {
        "adr": Out(Index),
        "dat_w": Out(WORD_BITS),
        "dat_r": In(WORD_BITS),
        "sel": Out(WORD_BYTES),
        "cyc": Out(1),
        "stb": Out(1),
        "we": Out(1),
        "ack": In(1),
    }
)


class Wishbone(Peripheral):
    """A core as a Wishbone target, `wb`. See `Peripheral` for the rest.

    Every access gets `ack` in the next cycle, and a refusal shows in STATUS alone: an initiator
    that has no `err` input, as many have not, would wait for ever on one. An access that is
    withdrawn gets no `ack`, but has had its effect.
    """

    MEMBERS = {"wb": In(WishboneSignature)}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        registers = self._add_registers(m, WordFields(hardened=self.hardened))
        wb, write, read = self.wb, registers.write, registers.read
        served = Signal()
        access = wb.cyc & wb.stb & ~served
        m.d.comb += [
            write.en.eq(access & wb.we),
            write.index.eq(wb.adr),
            write.data.eq(wb.dat_w),
            write.lanes.eq(wb.sel),
            read.en.eq(access & ~wb.we),
            read.index.eq(wb.adr),
            wb.ack.eq(wb.cyc & wb.stb & served),
        ]
        m.d.sync += [served.eq(access), wb.dat_r.eq(Mux(read.en, read.data, 0))]
        return m
