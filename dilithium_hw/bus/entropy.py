"""One source of entropy for two users."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..protocol import ENTROPY_BITS


class EntropyFork(wiring.Component):
    """Gives each word of `i` either to a command's `field` or to a hardened core's `masks`.

    It stores no word and promises none: a user sees one only in the cycle in which it takes it.
    So neither can hold the other up, whichever asks first. Both ask before they see `valid`.
    """

    i: In(stream.Signature(ENTROPY_BITS))
    field: Out(stream.Signature(ENTROPY_BITS))
    masks: Out(stream.Signature(ENTROPY_BITS))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += [
            self.i.ready.eq(self.field.ready | self.masks.ready),
            self.field.valid.eq(self.i.valid & self.field.ready),
            self.masks.valid.eq(self.i.valid & self.masks.ready & ~self.field.ready),
            self.field.payload.eq(self.i.payload),
            self.masks.payload.eq(self.i.payload),
        ]
        return m
