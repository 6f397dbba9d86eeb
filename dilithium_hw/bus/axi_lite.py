"""AXI4-Lite, 32 bits."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .peripheral import Peripheral
from .register_file import RegisterFile
from .registers import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from .words import WordFields

OKAY, SLVERR = 0b00, 0b10

#: From the manager's side.
Axi4LiteSignature = wiring.Signature(
    {
        "awaddr": Out(ADDRESS_BITS),
        "awprot": Out(3),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(WORD_BITS),
        "wstrb": Out(WORD_BYTES),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(ADDRESS_BITS),
        "arprot": Out(3),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(WORD_BITS),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)


class Axi4Lite(Peripheral):
    """A core as an AXI4-Lite subordinate, `s_axi`. See `Peripheral` for the rest.

    A refused access gets SLVERR. `awprot` and `arprot` are ignored.
    """

    MEMBERS = {"s_axi": In(Axi4LiteSignature)}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        serve(m, self.s_axi, self._add_registers(m, WordFields(hardened=self.hardened)))
        return m


def serve(m: Module, axi: Any, registers: RegisterFile) -> None:
    """Answer `axi` from `registers`: up to one write and one read in every two cycles."""
    write, read = registers.write, registers.read
    byte_bits = exact_log2(WORD_BYTES)

    # AW and W are taken together, whichever came first, so that written data is never stored.
    writing = Signal()
    m.d.sync += writing.eq(axi.awvalid & axi.wvalid & ~writing & (~axi.bvalid | axi.bready))
    m.d.comb += [
        axi.awready.eq(writing),
        axi.wready.eq(writing),
        write.en.eq(writing),
        write.index.eq(axi.awaddr[byte_bits:]),
        write.data.eq(axi.wdata),
        write.lanes.eq(axi.wstrb),
    ]
    with m.If(writing):
        m.d.sync += [axi.bvalid.eq(1), axi.bresp.eq(Mux(write.refused, SLVERR, OKAY))]
    with m.Elif(axi.bready):
        m.d.sync += axi.bvalid.eq(0)

    m.d.comb += [
        axi.arready.eq(~axi.rvalid),
        read.en.eq(axi.arvalid & axi.arready),
        read.index.eq(axi.araddr[byte_bits:]),
    ]
    # The word may be part of a secret key, and a wipe cannot wait for `rready`.
    with m.If(read.revoked):
        m.d.sync += axi.rdata.eq(0)
    with m.If(axi.rvalid & axi.rready):
        m.d.sync += [axi.rvalid.eq(0), axi.rdata.eq(0)]
    with m.Elif(read.en):
        m.d.sync += [
            axi.rvalid.eq(1),
            axi.rdata.eq(read.data),
            axi.rresp.eq(Mux(read.refused, SLVERR, OKAY)),
        ]
