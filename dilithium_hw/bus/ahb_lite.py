"""AMBA 3 AHB-Lite, 32 bits, little-endian."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .peripheral import Peripheral
from .register_file import Index
from .registers import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from .words import WordFields

#: The values of `htrans`.
IDLE, BUSY, NONSEQ, SEQ = range(4)

#: From the interconnect's side. `hready` is the whole bus's, and `hreadyout` this subordinate's.
AhbLiteSignature = wiring.Signature(
    {
        "hsel": Out(1),
        "haddr": Out(ADDRESS_BITS),
        "htrans": Out(2),
        "hwrite": Out(1),
        "hsize": Out(3),
        "hburst": Out(3),
        "hprot": Out(4),
        "hmastlock": Out(1),
        "hwdata": Out(WORD_BITS),
        "hready": Out(1),
        "hreadyout": In(1, init=1),
        "hrdata": In(WORD_BITS),
        "hresp": In(1),
    }
)


class AhbLite(Peripheral):
    """A core as an AHB-Lite subordinate, `s_ahb`. See `Peripheral` for the rest.

    Every transfer has one wait state, and a refused one then gets the two cycles of ERROR. Each
    beat of a burst is a transfer like any other. `hburst`, `hprot` and `hmastlock` are ignored.
    """

    MEMBERS = {"s_ahb": In(AhbLiteSignature)}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        registers = self._add_registers(m, WordFields(hardened=self.hardened))
        ahb, write, read = self.s_ahb, registers.write, registers.read
        byte_bits = exact_log2(WORD_BYTES)

        # The address phase. `hreadyout` counts too, so that a lone subordinate may have `hready`
        # tied high.
        taken = ahb.hsel & ahb.htrans.matches(NONSEQ, SEQ) & ahb.hready & ahb.hreadyout
        index = Signal(Index)
        whole = Signal()
        m.d.sync += [write.en.eq(taken & ahb.hwrite), read.en.eq(taken & ~ahb.hwrite)]
        with m.If(taken):
            m.d.sync += [
                index.eq(ahb.haddr[byte_bits:]),
                whole.eq((ahb.hsize == byte_bits) & (ahb.haddr[:byte_bits] == 0)),
            ]

        # The wait state, in which reads and writes alike are served: so they keep their order, and
        # the registers never see accesses in two cycles running.
        m.d.comb += [
            write.index.eq(index),
            write.data.eq(ahb.hwdata),
            # Any write but of a whole word is refused, whichever lanes it has.
            write.lanes.eq(Mux(whole, 2**WORD_BYTES - 1, 1)),
            read.index.eq(index),
        ]

        # The answer. A word may be secret. It stays for one cycle, which no manager can stretch,
        # so a wipe has nothing to revoke.
        refused = write.refused | read.refused
        m.d.sync += [
            ahb.hreadyout.eq(~taken & ~refused),
            ahb.hresp.eq(refused | ahb.hresp & ~ahb.hreadyout),
            ahb.hrdata.eq(Mux(read.en, read.data, 0)),
        ]
        return m
