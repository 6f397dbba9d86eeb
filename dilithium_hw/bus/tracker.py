"""Follows one command from its write to its code, through all that software can do meanwhile."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..core import Configuration
from ..core.decoder import FieldCount, Traits
from ..protocol import Command, Port, Status
from .registers import COMMAND, STATUS, WORD_BITS


class Tracker(wiring.Component):
    """Offers a command to a core, and says how it ended. `build` is the value of BUILD.

    Members
    -------
    start, word : one cycle high to start this command; never while `busy`
    abandon, clear, zeroize : as in CONTROL
    overrun : a write of input is refused
    closed, owing : as in `FieldPort`
    port_owing : the seed port or the entropy port has yet to give all of its field
    core_reset : a core on its own clock is in reset
    alert, starved : as in HEALTH
    busy, done, code, flushing, cycles : as in STATUS and CYCLES
    discarding : output is thrown away
    complete : software has sent every field that the command takes from it
    lost : the core has been reset on its own, so no status will come
    """

    cmd: Out(stream.Signature(Command))
    status: In(stream.Signature(Status))

    start: In(1)
    word: In(WORD_BITS)
    abandon: In(1)
    clear: In(1)
    zeroize: In(1)
    overrun: In(1)
    closed: In(1)
    owing: In(1)
    port_owing: In(1)
    core_reset: In(1)
    alert: In(1)
    starved: In(1)

    busy: Out(1)
    done: Out(1)
    code: Out(STATUS.layout["code"].shape)
    flushing: Out(1)
    discarding: Out(1)
    cycles: Out(WORD_BITS)
    complete: Out(1)
    lost: Out(1)

    def __init__(self, configuration: Configuration, build: data.Const) -> None:
        self._configuration, self._build = configuration, build
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        busy, code = self.busy, Signal.like(self.code, name="core_code")
        traits = Traits(self.cmd.payload, self._configuration)
        commits = traits.of(lambda v: v.operation.spec.commits)
        running = busy & ~self.cmd.valid
        from_port = self._count_fields(m, traits)
        # A command that still waits for the core may have its only field, but none from a port.
        settled = commits & self.complete & ~Mux(running, self.port_owing, from_port)

        # The command waits here while the core wipes, so software need not.
        with m.If(self.cmd.ready):
            m.d.sync += self.cmd.valid.eq(0)
        with m.If(self.start):
            m.d.sync += [self.cmd.payload.eq(self.word), self.cmd.valid.eq(1), busy.eq(1)]
        with m.If(running):
            m.d.sync += self.cycles.eq(self.cycles + 1)

        # The core may have worked on other bytes than software thinks. That holds even once it has
        # answered: a slow CPU's field too many comes after the status.
        spoilt = Signal()
        abandoned = Signal()
        with m.If(self.overrun | busy & self.abandon):
            m.d.sync += spoilt.eq(~commits)
            with m.If(busy & ~settled):
                m.d.sync += [self.flushing.eq(1), self.discarding.eq(~commits)]
        # Software that never takes LOAD's public key must still be able to end the command.
        with m.If(busy & self.abandon):
            m.d.sync += abandoned.eq(1)
            with m.If(abandoned):
                m.d.sync += self.discarding.eq(1)
        if self._configuration.machine.masked:
            # Until it has its entropy, the core has taken no field, though software sent them all.
            with m.If(busy & abandoned & self.starved):
                m.d.sync += self.flushing.eq(1)
            with m.If(busy & self.alert):
                m.d.sync += [self.flushing.eq(1), self.discarding.eq(1)]
        with m.If(self.start):
            m.d.sync += [spoilt.eq(0), abandoned.eq(0)]

        with m.If(self.start | self.clear & ~busy):
            m.d.sync += [self.done.eq(0), code.eq(0), self.flushing.eq(0), self.discarding.eq(0)]
        with m.If(self.status.valid & self.status.ready):
            m.d.sync += [busy.eq(0), self.done.eq(1), code.eq(self.status.payload)]
            with m.If(self.status.payload == Status.UNSUPPORTED):
                m.d.sync += self.flushing.eq(1)

        with m.If(self.zeroize):
            m.d.sync += [busy.eq(0), self.done.eq(0), code.eq(0), self.cmd.valid.eq(0)]
            with m.If(busy | self.start):
                m.d.sync += self.flushing.eq(1)
        with m.If(self.start | self.zeroize):
            m.d.sync += self.cycles.eq(0)

        m.d.comb += [
            self.status.ready.eq(~self.owing),
            self.code.eq(Mux(spoilt & (code == Status.OK.value), Status.BAD_LENGTH.value, code)),
            self.lost.eq(running & (self.cmd.ready | self.core_reset)),
        ]
        return m

    def _count_fields(self, m: Module, traits: Traits) -> Any:
        """Returns whether a port gives one of them."""
        asked = data.View(COMMAND.layout, self.cmd.payload.as_value())
        build = self._build
        from_port = asked.seed_port & build.seed_port & traits.takes(
            Port.SEED
        ) | asked.entropy_port & build.entropy_port & traits.takes(Port.ENTROPY)
        sent = Signal(FieldCount)
        m.d.sync += sent.eq(Mux(self.start, 0, sent + self.closed))
        m.d.comb += self.complete.eq(sent + from_port == traits.fields)
        return from_port
