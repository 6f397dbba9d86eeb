"""The fast profile's memories: a word a cycle for each unit, as long as they want other banks."""

from collections.abc import Collection, Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..isa.geometry import EIGHT_LANES
from ..isa.instructions import X_BANKS, Y_BANKS, Z_BANKS, Bank
from ..isa.ports import ROW_BYTES, row_read
from ..logic.pipeline import delay, delay_flag
from ..logic.ram import RAM
from .banks import Rams, memory_members, within

#: The hashing unit's rows in one of ours.
_PARTS = EIGHT_LANES.row_bytes // ROW_BYTES
_PART_BITS = exact_log2(_PARTS)


class FastMemory(wiring.Component):
    """The systolic array cannot stop, so it always gets its banks. In a cycle in which the codec
    wants one of them too, `codec_runs` is low: it must be the codec's clock enable. What the codec
    has read waits for it, so to the codec every latency is as if it had never stopped.

    `stored` are the banks that the codec writes."""

    def __init__(
        self, slots: Mapping[Bank, int], blocks: int, stored: Collection[Bank] = ()
    ) -> None:
        self._slots, self._blocks, self._stored = slots, blocks, {*X_BANKS, *stored}
        seed_read = In(row_read(EIGHT_LANES.row_bytes))
        super().__init__(
            {**memory_members(EIGHT_LANES), "seed_read": seed_read, "codec_runs": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rams = Rams(m, platform, EIGHT_LANES, self._slots, self._blocks, self.sample)
        runs = self.codec_runs

        readers = self.arithmetic_x, self.arithmetic_y, self.arithmetic_z
        rivals = [(ours, theirs) for ours in (self.codec_x, self.codec_z) for theirs in readers]
        rivals.append((self.codec_write, self.arithmetic_write))
        clashes = (a.en & b.en & (a.slot.bank == b.slot.bank) for a, b in rivals)
        m.d.comb += runs.eq(~Cat(clashes).any())

        for name, banks, port in zip("xyz", (X_BANKS, Y_BANKS, Z_BANKS), readers, strict=True):
            word = rams.read(name, banks, port.en, port.slot, port.word)
            m.d.comb += port.data.eq(delay(m, word, name=f"{name}_data"))
        for name, banks, port in (
            ("codec_x", X_BANKS, self.codec_x),
            ("codec_z", Z_BANKS, self.codec_z),
        ):
            word = self._kept(m, rams.read(name, banks, port.en & runs, port.slot, port.word))
            with m.If(runs):
                m.d.sync += port.data.eq(word)

        array, codec = self.arithmetic_write, self.codec_write
        for bank, ram in rams.shared.items():
            # A key's polynomials mostly come from the transform that ends their loading.
            writers = [(array, array.en)] + [(codec, codec.en & runs)] * (bank in self._stored)
            m.d.comb += ram.write_data.eq(Mux(self.wipe.en, 0, array.data))
            for port, en in writers:
                with m.If(en & (port.slot.bank == bank)):
                    m.d.comb += [
                        ram.write_en.eq(1),
                        ram.write_address.eq(within(ram, Cat(port.word, port.slot.index))),
                    ]
                    if port is codec:
                        m.d.comb += ram.write_data.eq(port.data)

        self._read_rows(m, rams.rows)
        self._write_rows(m, rams.rows)
        rams.wipe(self.wipe)
        return m

    def _kept(self, m: Module, arriving: Any) -> Any:
        """Data from a RAM, in the codec's next running cycle however late that comes."""
        kept = Signal(len(arriving), name="kept", reset_less=True)
        word = Signal(len(arriving), name="word")
        m.d.comb += word.eq(arriving | kept)
        m.d.sync += kept.eq(Mux(self.codec_runs, 0, word))
        return word

    def _read_rows(self, m: Module, ram: RAM) -> None:
        codec, seed, hashing = self.codec_read, self.seed_read, self.hashing_read
        unpacking = codec.en & self.codec_runs
        # A hashing unit that reads one part of a row may be writing another.
        writing = self.hashing_write.en.any()
        row = hashing.row[_PART_BITS:]
        part = delay(m, hashing.row[:_PART_BITS], name="part")
        m.d.comb += [
            codec.ready.eq(1),
            seed.ready.eq(~unpacking),
            hashing.ready.eq(~unpacking & ~seed.en & ~writing),
            ram.read_en.eq(unpacking | seed.en | hashing.en & ~writing),
            ram.read_address.eq(Mux(unpacking, codec.row, Mux(seed.en, seed.row, row))),
            codec.data.eq(self._kept(m, Mux(delay_flag(m, unpacking), ram.read_data, 0))),
            seed.data.eq(ram.read_data),
            hashing.data.eq(ram.read_data.word_select(part, 8 * ROW_BYTES)),
        ]

    def _write_rows(self, m: Module, ram: RAM) -> None:
        codec, hashing = self.codec_pack, self.hashing_write
        packing = codec.en.any() & self.codec_runs
        part, row = hashing.row[:_PART_BITS], hashing.row[_PART_BITS:]
        enables = Cat(Mux(part == n, hashing.en, 0) for n in range(_PARTS))
        bits = Mux(packing, codec.data, hashing.data.replicate(_PARTS))
        m.d.comb += [
            codec.ready.eq(1),
            hashing.ready.eq(~packing),
            ram.write_en.eq(Mux(packing, codec.en, enables)),
            ram.write_address.eq(Mux(packing, codec.row, row)),
            ram.write_data.eq(Mux(self.wipe.en, 0, bits)),
        ]
