"""Whether an instruction fails."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.geometry import Geometry
from ..isa.instructions import Check, Result, Usage
from . import timing
from .logic import Decoder
from .pacing import Pace


class Judge(wiring.Component):
    """Fails an instruction by its `Check`, or for one hint more than omega."""

    def __init__(self, usage: Usage, geometry: Geometry) -> None:
        self._usage = usage
        super().__init__(
            {
                "pace": In(Pace),
                #: Each lane's, `timing.CHECK_LATENCY` cycles after its value.
                "outside": In(geometry.lanes),
                #: The hint that each lane makes, `timing.push_latency` cycles after it is read.
                "hints": In(geometry.lanes),
                #: Only with `pace.last`, so that it does not show which coefficient failed.
                "fail": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pace, active = self.pace, self.pace.active
        decoder = Decoder(m, self._usage, pace.instruction)

        failed = Signal()
        checks = ~decoder.flag("check", Check.NONE)
        with m.If(checks & active[timing.READ_TO_VALUE + timing.CHECK_LATENCY]):
            with m.If(self.outside.any()):
                m.d.sync += failed.eq(1)

        if omegas := self._usage.values("high", result=Result.MAKE_HINT):
            makes = decoder.flag("result", Result.MAKE_HINT)
            pushed = timing.push_latency(Result.MAKE_HINT)
            # It runs on from one instruction to the next. The top bit is past every omega, and
            # stops it.
            count = Signal(max(omegas).bit_length() + 1)
            with m.If(pace.instruction.first & active[1] & ~active[2]):
                m.d.sync += count.eq(0)
            with m.Elif(makes & active[pushed] & ~count[-1]):
                m.d.sync += count.eq(count + sum(self.hints))
            omega = decoder.number("high", result=Result.MAKE_HINT)
            with m.If(makes & active[pushed + 1] & (count > omega)):
                m.d.sync += failed.eq(1)

        with m.If(pace.idle):
            m.d.sync += failed.eq(0)
        m.d.comb += self.fail.eq(pace.last & (failed ^ decoder.flag("check", Check.BEYOND)))
        return m
