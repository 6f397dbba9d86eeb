"""Two butterflies and a two-lane codec, which take turns at the memory, and one Keccak."""

from typing import Any

from amaranth import Signal
from amaranth.lib.wiring import In, Member, connect

from ..arithmetic.unit import ArithmeticUnit
from ..codec.unit import Codec
from ..isa.geometry import TWO_LANES
from ..isa.instructions import Usage
from ..isa.units import Unit
from ..memory.compact import CompactMemory
from .base import PolynomialUnits, Profile, Site


class Compact(Profile):
    @property
    def arithmetic_ports(self) -> dict[str, Member]:
        return {**super().arithmetic_ports, "turn": In(1)}

    def codec_unit(self, usage: Usage) -> Any:
        return Codec(usage, self.geometry)

    def polynomial_units(self, site: Site) -> PolynomialUnits:
        m = site.m
        arithmetic = self.arithmetic_unit(site.usage(Unit.ARITHMETIC))
        codec = self.codec_unit(site.usage(Unit.CODEC))
        memory = CompactMemory(site.slots, site.blocks, site.usage)
        connect(m, site.hashing.sample, memory.sample)
        # Every command starts in the same turn, so its cycles do not depend on when it came.
        turn = Signal()
        m.d.sync += turn.eq(~turn & ~site.halt)
        m.d.comb += [memory.turn.eq(turn), arithmetic.turn.eq(turn), codec.turn.eq(~turn)]
        return PolynomialUnits(arithmetic, codec, memory)


#: The default profile, `"compact"`.
COMPACT = Compact("compact", TWO_LANES, ArithmeticUnit)
