"""One copy's codec: the plain one, and beside it a walker for the instructions with a gadget."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out, connect, flipped

from ..codec.unit import Codec
from ..isa.instructions import Gadget, Usage
from ..isa.ports import PolynomialRead
from .ports import GadgetPort
from .walker import Walker


class MaskedCodec(wiring.Component):
    """Runs one instruction at a time, on either part.

    Members that `Codec` lacks
    --------------------------
    y: the walker's way to the held key.
    gadgets: to the gadgets between the copies.
    vital: that of the instruction that `fail` comes from.
    """

    def __init__(self, usage: Usage) -> None:
        plain = Usage(t for t in usage.instructions if t.gadget is Gadget.NONE)
        self._codec = Codec(plain)
        self._walked = Usage(t for t in usage.instructions if t.gadget is not Gadget.NONE)
        added = {"y": Out(PolynomialRead), "gadgets": Out(GadgetPort), "vital": Out(1)}
        super().__init__({**self._codec.signature.members, **added})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.plain = codec = self._codec
        for name in "instruction", "x", "z", "write", "read", "pack":
            connect(m, getattr(codec, name), flipped(getattr(self, name)))
        m.d.comb += [codec.turn.eq(self.turn), self.idle.eq(codec.idle), self.fail.eq(codec.fail)]
        offered = self.instruction.payload
        with m.If(self.instruction.valid & self.instruction.ready):
            m.d.sync += self.vital.eq(offered.vital)
        if not self._walked.instructions:
            return m

        m.submodules.walker = walker = Walker(self._walked)
        connect(m, walker.y, flipped(self.y))
        connect(m, walker.gadgets, flipped(self.gadgets))
        accepted = Signal()
        walks = offered.gadget != Gadget.NONE
        m.d.comb += [
            self.idle.eq(codec.idle & walker.idle),
            self.instruction.ready.eq(self.idle),
            accepted.eq(self.instruction.valid & self.idle),
            codec.instruction.valid.eq(accepted & ~walks),
            walker.instruction.valid.eq(accepted & walks),
            walker.instruction.payload.eq(offered),
            walker.turn.eq(self.turn),
            walker.z.data.eq(self.z.data),
            self.fail.eq(codec.fail | self.gadgets.fail),
        ]
        with m.If(~walker.idle):
            for name in "z", "write", "pack":
                ours, its = getattr(self, name), getattr(walker, name)
                for member, port in its.signature.members.items():
                    if port.flow == Out:
                        m.d.comb += getattr(ours, member).eq(getattr(its, member))
        return m
