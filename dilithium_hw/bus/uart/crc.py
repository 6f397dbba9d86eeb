"""The frames' CRC-32."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import C, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

_CRC = CRC32_ISO_HDLC(data_width=8)
_ONES = 2**32 - 1


class Crc(wiring.Component):
    """`lib.crc`'s processor in half the LUTs, but `start` and `valid` cannot come together.

    That one mixes the byte into each bit of the remainder, where this mixes it in once.
    """

    start: In(1)
    data: In(8)
    valid: In(1)
    crc: Out(32)
    match_detected: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        remainder = Signal(32, init=_ONES)
        leaving = Signal(8)
        m.d.comb += [
            leaving.eq(remainder[:8] ^ self.data),
            self.crc.eq(~remainder),
            self.match_detected.eq(remainder == _CRC.residue()),
        ]
        # A CRC is affine, so this is what each bit that leaves adds to the remainder.
        added = [_CRC.compute([1 << bit]) ^ _CRC.compute([0]) for bit in range(8)]
        terms = [Mux(bit, C(each, 32), 0) for bit, each in zip(leaving, added, strict=True)]
        with m.If(self.start):
            m.d.sync += remainder.eq(_ONES)
        with m.Elif(self.valid):
            m.d.sync += remainder.eq(reduce(xor, terms) ^ remainder[8:])
        return m
