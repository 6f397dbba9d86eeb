"""The tiny profile's two RAMs."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In
from amaranth.utils import ceil_log2

from ..isa.instructions import BLOCK_BYTES, Bank
from ..logic.pipeline import delay
from ..logic.ram import RAM
from ..memory.banks import within
from ..parameters import N, Q
from .ports import ByteRead, ByteWrite, CoefficientRead, CoefficientWrite


class NarrowMemory(wiring.Component):
    """Banks W and V in one RAM, a coefficient to a word, and the bytes in another.

    The assembler never lets two units at one RAM together. Neither RAM is wiped: only VERIFY writes
    to them, and it has no secret.
    """

    arithmetic_read: In(CoefficientRead)
    arithmetic_write: In(CoefficientWrite)
    codec_x: In(CoefficientRead)
    codec_write: In(CoefficientWrite)
    codec_read: In(ByteRead)
    codec_pack: In(ByteWrite)
    hashing_read: In(ByteRead)
    hashing_write: In(ByteWrite)

    def __init__(self, slots: Mapping[Bank, int], blocks: int) -> None:
        self._sums, self._others = slots.get(Bank.W, 0), slots.get(Bank.V, 0)
        self._blocks = blocks
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if slots := self._sums + self._others:
            m.submodules.coefficients = ram = RAM(width=Q.bit_length(), depth=slots * N)
            readers = self.codec_x, self.arithmetic_read
            _share(m, ram, readers, (self.codec_write, self.arithmetic_write), self._address)
            word = delay(m, ram.read_data, name="word")
            m.d.comb += [reader.data.eq(word) for reader in readers]
        if self._blocks:
            # A power of two, since the hashing unit reads one byte past each string.
            m.submodules.bytes = ram = RAM(width=8, depth=BLOCK_BYTES << ceil_log2(self._blocks))
            readers, writers = (
                (self.codec_read, self.hashing_read),
                (self.codec_pack, self.hashing_write),
            )
            # An SRAM macro's word holds four bytes that differ in their top address bits alone, and
            # cannot be read while any of them is written. One string is read while another is
            # written, so the four must be of the same string.
            bits = len(ram.read_address)
            _share(m, ram, readers, writers, lambda port: port.row[:bits].rotate_right(2))
            m.d.comb += [reader.data.eq(ram.read_data) for reader in readers]
            m.d.comb += [port.ready.eq(1) for port in (*readers, *writers)]
        return m

    def _address(self, port: Any) -> Any:
        slot = port.slot
        in_v = self._sums + slot.index[: ceil_log2(self._others)]
        return Cat(port.word, Mux(slot.bank.as_value()[0] == Bank.W.value, slot.index, in_v))


def _share(m: Module, ram: RAM, readers: Any, writers: Any, address: Any) -> None:
    first, second = readers
    m.d.comb += [
        ram.read_en.eq(first.en | second.en),
        ram.read_address.eq(within(ram, Mux(first.en, address(first), address(second)))),
    ]
    first, second = writers
    m.d.comb += [
        ram.write_en.eq(first.en | second.en),
        ram.write_address.eq(within(ram, Mux(first.en, address(first), address(second)))),
        ram.write_data.eq(Mux(first.en, first.data, second.data)),
    ]
