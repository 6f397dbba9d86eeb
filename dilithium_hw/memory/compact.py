"""The compact profile's memories: words twice as wide as the units, which take turns at them."""

from collections.abc import Callable, Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from ..isa.geometry import TWO_LANES
from ..isa.instructions import (
    X_BANKS,
    Y_BANKS,
    Z_BANKS,
    Arithmetic,
    Bank,
    Left,
    Right,
    Usage,
)
from ..isa.units import Unit
from ..logic.pipeline import delay
from ..logic.ram import RAM
from .banks import Rams, memory_members, within


def _read_ports(calculations: Usage, codings: Usage) -> dict[str, bool]:
    """Whether any instruction reads through each port."""
    operations = calculations.values("operation")
    sums = {Arithmetic.ACCUMULATE, Arithmetic.ADD, Arithmetic.SUBTRACT}
    kem_product = calculations.has(operation=Arithmetic.MULTIPLY, kem=1)
    walks = bool(codings.gadgets)
    return {
        "x": bool(operations or codings.values("right") & {Right.X, Right.X_LOW, Right.X_HIGH}),
        "y": bool(operations & {Arithmetic.MULTIPLY, Arithmetic.ACCUMULATE}) or walks,
        "z": bool(operations & sums) or kem_product or codings.has(left=Left.Z) or walks,
    }


class CompactMemory(wiring.Component):
    """The banks lie behind three read ports and one write port. `turn` is high in the cycles in
    which these are the arithmetic unit's, and low in the codec's. A read port that no instruction
    uses is not built."""

    def __init__(
        self, slots: Mapping[Bank, int], blocks: int, usage: Callable[[Unit], Usage]
    ) -> None:
        self._slots, self._blocks = slots, blocks
        self._is_read = _read_ports(usage(Unit.ARITHMETIC), usage(Unit.CODEC))
        members = {**memory_members(TWO_LANES), "turn": In(1)}
        if usage(Unit.CODEC).gadgets:
            members["codec_y"] = members["codec_x"]
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rams = Rams(m, platform, TWO_LANES, self._slots, self._blocks, self.sample)

        for name, banks in zip("xyz", (X_BANKS, Y_BANKS, Z_BANKS), strict=True):
            if not self._is_read[name]:
                continue
            ports = f"arithmetic_{name}", f"codec_{name}"
            clients = [getattr(self, port) for port in ports if port in self.signature.members]
            request = (self._in_turn(clients, member) for member in ("en", "slot", "word"))
            word = delay(m, rams.read(name, banks, *request), name=f"{name}_data")
            m.d.comb += [client.data.eq(word) for client in clients]

        writers = [self.arithmetic_write, self.codec_write]
        en, slot, word = (self._in_turn(writers, member) for member in ("en", "slot", "word"))
        bus = Signal.like(self.codec_write.data)
        m.d.comb += bus.eq(Mux(self.wipe.en, 0, self._in_turn(writers, "data")))
        for bank, ram in rams.shared.items():
            m.d.comb += [
                ram.write_en.eq(en & (slot.bank == bank)),
                ram.write_address.eq(within(ram, Cat(word, slot.index))),
                ram.write_data.eq(bus),
            ]

        self._share_rows(m, rams.rows)
        rams.wipe(self.wipe)
        return m

    def _in_turn(self, clients: list[Any], member: str) -> Any:
        """This member of the client whose turn it is."""
        first, last = getattr(clients[0], member), getattr(clients[-1], member)
        if first is last:
            return first
        chosen = Mux(self.turn, first, last)
        return first.shape()(chosen) if isinstance(first, data.View) else chosen

    def _share_rows(self, m: Module, ram: RAM) -> None:
        codec, hashing = self.codec_read, self.hashing_read
        m.d.comb += [
            codec.ready.eq(1),
            hashing.ready.eq(~codec.en),
            ram.read_en.eq(codec.en | hashing.en),
            ram.read_address.eq(Mux(codec.en, codec.row, hashing.row)),
            codec.data.eq(ram.read_data),
            hashing.data.eq(ram.read_data),
        ]
        codec, hashing = self.codec_pack, self.hashing_write
        packing = codec.en.any()
        m.d.comb += [
            codec.ready.eq(1),
            hashing.ready.eq(~packing),
            ram.write_en.eq(Mux(packing, codec.en, hashing.en)),
            ram.write_address.eq(Mux(packing, codec.row, hashing.row)),
            ram.write_data.eq(Mux(self.wipe.en, 0, Mux(packing, codec.data, hashing.data))),
        ]
