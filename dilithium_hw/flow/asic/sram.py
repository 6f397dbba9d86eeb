"""The PDK's SRAM macros, and a `RAM` of any shape made of them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...logic.ram import RAM

WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES

SUPPLIES = POWER, GROUND = "vccd1", "vssd1"


@dataclass(frozen=True)
class Macro:
    """One of the PDK's 32-bit SRAMs. Port 0 is used only to write, and port 1 reads."""

    depth: int
    #: Width and height in nanometres, as in its LEF file. It stands in where no PDK is installed.
    outline: tuple[int, int]

    @property
    def name(self) -> str:
        return f"sky130_sram_{self.depth * WORD_BYTES // 1024}kbyte_1rw1r_32x{self.depth}_8"

    @property
    def area(self) -> int:
        return self.outline[0] * self.outline[1]

    @property
    def liberty(self) -> str:
        return f"{self.name}_TT_1p8V_25C.lib"

    @property
    def signature(self) -> wiring.Signature:
        """The pins that logic uses, from the logic's side."""
        address = exact_log2(self.depth)
        return wiring.Signature(
            {
                "csb0": Out(1),
                "wmask0": Out(WORD_BYTES),
                "addr0": Out(address),
                "din0": Out(WORD_BITS),
                "csb1": Out(1),
                "addr1": Out(address),
                "dout1": In(WORD_BITS),
            }
        )


#: Smallest first.
MACROS = (Macro(256, (479_780, 397_500)), Macro(512, (683_100, 416_540)))


class _Row(NamedTuple):
    """Macros side by side, with `fold` of the RAM's words at each of their addresses."""

    macro: Macro
    fold: int
    columns: int


@cache
def _smallest(depth: int, word_bytes: int) -> tuple[_Row, ...]:
    """The rows of least area that hold so many words; of several, those folded least."""
    if depth <= 0:
        return ()
    firsts = (
        _Row(macro, fold, -(-fold * word_bytes // WORD_BYTES))
        for macro in MACROS
        for fold in (1, 2, 4)
    )
    best = min(
        ((row, *_smallest(depth - row.fold * row.macro.depth, word_bytes)) for row in firsts),
        key=lambda rows: (
            sum(row.columns * row.macro.area for row in rows),
            max(row.fold for row in rows),
        ),
    )
    # With the deep macros first, every row starts at a multiple of its macro's depth.
    return tuple(sorted(best, key=lambda row: -row.macro.depth))


class Tiling(Elaboratable):
    """Drives a RAM's ports from macros: side by side for width, and in rows for depth.

    A narrow RAM is folded where that saves area: words that are a multiple of a macro's depth
    apart then share one of its addresses. Reading one while another is written is as undefined as
    reading the very word. Neighbours never share, since a pipeline does read those as it writes.

    `pins` has one interface for each of `macros`. The macros themselves stay outside.
    """

    def __init__(self, ram: RAM) -> None:
        self.ram = ram
        # A macro masks whole bytes, so each lane starts on one.
        self._lane_bits = ram.width // ram.lanes
        self._lane_bytes = -(-self._lane_bits // 8)
        self._rows = [
            (row, [row.macro.signature.create() for _ in range(row.columns)])
            for row in _smallest(ram.depth, ram.lanes * self._lane_bytes)
        ]
        self.macros = [row.macro for row, columns in self._rows for _ in columns]
        self.pins = [pins for _, columns in self._rows for pins in columns]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ram, bits, stride = self.ram, self._lane_bits, 8 * self._lane_bytes
        lanes = range(ram.lanes)
        padding = Const(0, stride - bits)
        data = Cat(Cat(ram.write_data.word_select(lane, bits), padding) for lane in lanes)
        mask = Cat(ram.write_en[lane].replicate(self._lane_bytes) for lane in lanes)

        # A page is the words that lie one below the other, at the same place in the same row.
        least = exact_log2(self.macros[-1].depth)
        was_read = Signal(len(ram.read_address[least:]), reset_less=True)
        if len(was_read):
            m.d.sync += was_read.eq(ram.read_address[least:])

        word: Any = None
        start = 0
        for row, columns in self._rows:
            low = exact_log2(row.macro.depth)
            pages = range(start >> low, (start >> low) + row.fold)
            start += row.fold * row.macro.depth
            masks = Cat(Mux(ram.write_address[low:] == page, mask, 0) for page in pages)
            reads = ram.read_en & Cat(ram.read_address[low:] == page for page in pages).any()
            for column, pins in enumerate(columns):
                m.d.comb += [
                    pins.wmask0.eq(masks[column * WORD_BYTES :]),
                    pins.csb0.eq(~pins.wmask0.any()),
                    pins.addr0.eq(ram.write_address),
                    pins.din0.eq(data.replicate(row.fold)[column * WORD_BITS :]),
                    pins.csb1.eq(~reads),
                    pins.addr1.eq(ram.read_address),
                ]
            for place, page in enumerate(pages):
                read = Cat(pins.dout1 for pins in columns).word_select(place, len(data))
                word = read if word is None else Mux(was_read[low - least :] == page, read, word)
        m.d.comb += ram.read_data.eq(Cat(word[lane * stride :][:bits] for lane in lanes))
        return m
