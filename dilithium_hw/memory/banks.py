"""What the compact and fast memories are made of: wiped RAMs, and ports that reach several."""

from collections.abc import Collection, Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In
from amaranth.utils import ceil_log2

from ..isa import ports
from ..isa.geometry import DEPTH, Geometry
from ..isa.instructions import BLOCK_BYTES, HELD_BANKS, HELD_BLOCKS, Bank
from ..logic.compare import at_least
from ..logic.ram import RAM


class Wipe(data.Struct):
    """While `en` is high, every RAM that has `address` has it overwritten. At each odd one it also
    reads the word before, which clears its own output register and the pipelines that follow."""

    en: 1
    address: range(DEPTH)
    #: Pass over the held key.
    keep_key: 1


def depth_for(platform: Any, words: int) -> int:
    """The depth of a RAM that needs so many words. A platform with memories of its own may know
    no other than `DEPTH`, so it gets that unless it says `fitted_rams`."""
    fitted = getattr(platform, "fitted_rams", not hasattr(platform, "get_ram"))
    return words if fitted else DEPTH


def within(ram: RAM, address: Any) -> Any:
    """`address` if the RAM has it, and otherwise one that it has. An idle port may show any."""
    address = address[: len(ram.read_address)]
    return Cat(address[:-1], address[-1] & ~at_least(address, ram.depth))


def wipe_ram(m: Module, ram: RAM, wipe: Any, spared: Any) -> None:
    """Take over a RAM's ports during a wipe. Its write data must be constant by then."""
    spared |= at_least(wipe.address, ram.depth)
    with m.If(wipe.en):
        m.d.comb += [
            ram.write_en.eq((~spared).replicate(ram.lanes)),
            ram.write_address.eq(within(ram, wipe.address)),
            ram.read_en.eq(~spared & wipe.address[0]),
            ram.read_address.eq(within(ram, wipe.address) ^ 1),
        ]


def memory_members(geometry: Geometry) -> dict[str, wiring.Member]:
    """The ports that a profile's memory has for the three units."""
    read, write = In(ports.polynomial_read(geometry)), In(ports.polynomial_write(geometry))
    return {
        "wipe": In(Wipe),
        **{f"arithmetic_{name}": read for name in "xyz"},
        "arithmetic_write": write,
        **{f"codec_{name}": read for name in "xz"},
        "codec_write": write,
        "codec_read": In(ports.row_read(geometry.row_bytes)),
        "codec_pack": In(ports.row_write(geometry.row_bytes)),
        "hashing_read": In(ports.RowRead),
        "hashing_write": In(ports.RowWrite),
        "sample": In(ports.sample_write(geometry)),
    }


class Rams:
    """A profile's RAMs, as submodules of `m`, for so many slots of each bank and so many blocks.
    Call `wipe` after driving their ports."""

    def __init__(
        self,
        m: Module,
        platform: Any,
        geometry: Geometry,
        slots: Mapping[Bank, int],
        blocks: int,
        sample: Any,
    ) -> None:
        self._m, self._geometry = m, geometry
        self._addressed: set[Bank] = set()
        self.banks: dict[Bank, RAM] = {}
        for bank, count in slots.items():
            depth = depth_for(platform, count * geometry.slot_words)
            lanes = len(sample.en) if bank is Bank.S else 1
            self.banks[bank] = RAM(width=ports.word(geometry).size, depth=depth, lanes=lanes)
            m.submodules[f"bank_{bank.name.lower()}"] = self.banks[bank]
        #: The banks that the arithmetic unit and the codec write.
        self.shared = {bank: ram for bank, ram in self.banks.items() if bank is not Bank.S}
        # A power of two, so that any row is within it, and more than a wipe may spare.
        blocks = 1 << ceil_log2(max(blocks, HELD_BLOCKS + 1))
        depth = depth_for(platform, blocks * BLOCK_BYTES // geometry.row_bytes)
        self.rows = RAM(width=8 * geometry.row_bytes, depth=depth, lanes=geometry.row_bytes)
        m.submodules.rows = self.rows
        if ram := self.banks.get(Bank.S):
            m.d.comb += [
                ram.write_en.eq(sample.en),
                ram.write_address.eq(within(ram, Cat(sample.word, sample.index))),
                # A wipe holds the sampler in reset, which makes this constant.
                ram.write_data.eq(sample.data),
            ]

    def read(self, name: str, banks: Collection[Bank], en: Any, slot: Any, word: Any) -> Any:
        """Read a word of one of these banks. It comes in the next cycle; else zero does."""
        m = self._m
        rams = [(bank, ram) for bank, ram in self.banks.items() if bank in banks]
        valid = Signal(name=f"{name}_valid")
        choice = Signal(range(max(len(rams), 1)), name=f"{name}_choice")
        m.d.sync += valid.eq(en)
        for number, (bank, ram) in enumerate(rams):
            with m.If(slot.bank == bank):
                m.d.sync += choice.eq(number)
                with m.If(en):
                    m.d.comb += ram.read_en.eq(1)
            # A bank's first port addresses it unless a later one asks, which spares a gate a bit.
            with m.If((en & (slot.bank == bank)) | (bank not in self._addressed)):
                m.d.comb += ram.read_address.eq(within(ram, Cat(word, slot.index)))
            self._addressed.add(bank)
        chosen = Signal(ports.word(self._geometry).size, name=f"{name}_chosen")
        with m.Switch(choice):
            for number, (_, ram) in enumerate(rams):
                with m.Case(number) if number < len(rams) - 1 else m.Default():
                    m.d.comb += chosen.eq(ram.read_data)
        return Mux(valid, chosen, 0)

    def wipe(self, wipe: Any) -> None:
        """Overrides all but the write data, which the caller must make zero."""
        held_rows = HELD_BLOCKS * BLOCK_BYTES // self._geometry.row_bytes
        wipe_ram(self._m, self.rows, wipe, wipe.keep_key & (wipe.address < held_rows))
        for bank, ram in self.banks.items():
            wipe_ram(self._m, ram, wipe, wipe.keep_key if bank in HELD_BANKS else Const(0))
