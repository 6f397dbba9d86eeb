"""The byte memory alone, for programs that need no unit but the hashing one."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In
from amaranth.utils import exact_log2

from ..isa.geometry import Geometry
from ..isa.ports import ROW_BYTES, RowRead, RowWrite
from ..logic.pipeline import delay
from .banks import Rams, Wipe


class PlainMemory(wiring.Component):
    """Has rows as wide as those of a profile with this geometry."""

    wipe: In(Wipe)
    hashing_read: In(RowRead)
    hashing_write: In(RowWrite)

    def __init__(self, geometry: Geometry, blocks: int) -> None:
        self._geometry, self._blocks = geometry, blocks
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rams = Rams(m, platform, self._geometry, {}, self._blocks, sample=None)
        ram, read, write = rams.rows, self.hashing_read, self.hashing_write
        parts = self._geometry.row_bytes // ROW_BYTES
        bits = exact_log2(parts)
        part = delay(m, read.row[:bits], name="part") if bits else 0
        m.d.comb += [
            # A hashing unit that reads one part of a row may be writing another.
            read.ready.eq(~write.en.any() if bits else 1),
            ram.read_en.eq(read.en & read.ready),
            ram.read_address.eq(read.row[bits:]),
            read.data.eq(ram.read_data.word_select(part, 8 * ROW_BYTES)),
            write.ready.eq(1),
            ram.write_en.eq(Cat(Mux(write.row[:bits] == n, write.en, 0) for n in range(parts))),
            ram.write_address.eq(write.row[bits:]),
            ram.write_data.eq(Mux(self.wipe.en, 0, write.data.replicate(parts))),
        ]
        rams.wipe(self.wipe)
        return m
