"""AMBA APB4, 32 bits."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .peripheral import Peripheral
from .registers import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from .words import WordFields

#: From the requester's side.
ApbSignature = wiring.Signature(
    {
        "paddr": Out(ADDRESS_BITS),
        "pprot": Out(3),
        "psel": Out(1),
        "penable": Out(1),
        "pwrite": Out(1),
        "pwdata": Out(WORD_BITS),
        "pstrb": Out(WORD_BYTES),
        "pready": In(1, init=1),
        "prdata": In(WORD_BITS),
        "pslverr": In(1),
    }
)


class Apb(Peripheral):
    """A core as an APB4 completer, `s_apb`. See `Peripheral` for the rest.

    No transfer has a wait state, and a refused one gets `pslverr`. `pprot` is ignored. For an APB3
    requester, tie every bit of `pstrb` high.
    """

    MEMBERS = {"s_apb": In(ApbSignature)}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        registers = self._add_registers(m, WordFields(hardened=self.hardened))
        apb, write, read = self.s_apb, registers.write, registers.read
        index = apb.paddr[exact_log2(WORD_BYTES) :]

        # The setup phase has the whole request and lasts one cycle. Served then, a transfer gets
        # its answer from flip-flops with no wait state.
        setup = apb.psel & ~apb.penable
        m.d.comb += [
            write.en.eq(setup & apb.pwrite),
            write.index.eq(index),
            write.data.eq(apb.pwdata),
            write.lanes.eq(apb.pstrb),
            read.en.eq(setup & ~apb.pwrite),
            read.index.eq(index),
            apb.pready.eq(1),
        ]
        # A word may be secret. It stays for this one cycle, so a wipe has nothing to revoke.
        m.d.sync += [
            apb.prdata.eq(Mux(read.en, read.data, 0)),
            apb.pslverr.eq(write.refused | read.refused),
        ]
        return m
