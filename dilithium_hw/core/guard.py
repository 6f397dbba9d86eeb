"""Between a hardened core's ports and its two copies: nothing leaves unless they agree."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..features import Features
from ..isa.instructions import Outlet
from ..logic.boundary import keep_apart
from ..logic.pipeline import delay_flag
from ..machine.assembler import Listing
from ..protocol import Beat, Command, CoreSignature, Operation, Status
from .copy import CopySignature
from .decoder import Decoder


class OutputDoor(wiring.Component):
    """A register for each copy's beat, which is zero while there is none.

    `o` is logic behind the two, so that no one register holds what leaves. `differs` is high while
    they disagree, and `o` then shows nothing.
    """

    i: In(stream.Signature(Beat)).array(2)
    outlets: In(Outlet).array(2)
    o: Out(stream.Signature(Beat))
    empty: Out(1)
    differs: Out(1)
    shut: In(1)

    def elaborate(self, platform: Any) -> Module:
        m = keep_apart(Module())
        full = [Signal(name=f"full{n}") for n in range(2)]
        beats = [Signal(Beat, name=f"beat{n}") for n in range(2)]
        outlets = [Signal(Outlet, name=f"outlet{n}") for n in range(2)]
        for n, source in enumerate(self.i):
            m.d.comb += source.ready.eq(~full[n] | (outlets[n] == Outlet.NOWHERE) | self.o.ready)
            with m.If(source.ready):
                m.d.sync += [full[n].eq(source.valid), beats[n].eq(source.payload)]
                m.d.sync += outlets[n].eq(Mux(source.valid, self.outlets[n], 0))

        frames = [Cat(full[n], outlets[n], beats[n].size, beats[n].last) for n in range(2)]
        joins, difference = outlets[0] == Outlet.KEY, beats[0].data ^ beats[1].data
        m.d.comb += [
            self.empty.eq(~full[0] & ~full[1]),
            self.differs.eq((frames[0] != frames[1]) | (~joins & difference.any())),
            self.o.valid.eq(full[0] & (outlets[0] != Outlet.NOWHERE) & ~self.differs & ~self.shut),
        ]
        with m.If(self.o.valid):
            m.d.comb += self.o.payload.eq(beats[0])
            m.d.comb += self.o.payload.data.eq(Mux(joins, difference, beats[0].data))
        return m


class Refuser(wiring.Component):
    """Follows every command at the ports, so that it can end one for copies that have been reset.

    Members
    -------
    accepted, command : a command starts in this cycle
    closed : one of its input fields ends
    answered : its status is taken
    alert : a command that starts now is UNSUPPORTED
    busy, draining : a command is under way; it has input to come
    status : its answer after a fault
    """

    accepted: In(1)
    command: In(Command)
    closed: In(1)
    answered: In(1)
    alert: In(1)
    busy: Out(1)
    draining: Out(1)
    status: Out(Status)

    def __init__(self, configuration: Features, listing: Listing) -> None:
        self._decoder = Decoder(configuration, listing.entries, len(listing.tasks))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.decoder = decoder = self._decoder
        fields = Signal.like(decoder.fields)
        too_late = Signal()
        with m.If(self.closed):
            m.d.sync += fields.eq(fields + 1)
        with m.If(self.answered):
            m.d.sync += self.busy.eq(0)
        with m.If(self.accepted):
            m.d.sync += [self.busy.eq(1), decoder.command.eq(self.command), fields.eq(0)]
            m.d.sync += too_late.eq(self.alert)
        with m.If(decoder.supported & ~too_late):
            verifies = decoder.command.operation == Operation.VERIFY
            m.d.comb += [
                self.draining.eq(self.busy & (fields != decoder.fields)),
                self.status.eq(Mux(verifies, Status.REJECTED, Status.BAD_KEY)),
            ]
        return m


class Guard(wiring.Component):
    """Gives both copies the same input, and compares all that they show, in every cycle.

    A difference or an alarm raises `alert`. That resets the copies with `restart`, so that they
    wipe themselves whatever state the fault left them in, and they get no further command.
    """

    def __init__(self, configuration: Features, listing: Listing) -> None:
        self._refuser = Refuser(configuration, listing)
        ports = CoreSignature(wiped_port=True).members
        added = {"alert": Out(1), "restart": Out(1), "copies": In(CopySignature).array(2)}
        super().__init__({**ports, **added})

    def elaborate(self, platform: Any) -> Module:
        m, alert = keep_apart(Module()), self.alert
        m.submodules.door = door = ResetInserter(self.zeroize | alert)(OutputDoor())
        connect(m, door.o, flipped(self.o))
        m.d.comb += [door.shut.eq(alert), self.restart.eq(alert & ~delay_flag(m, alert))]
        for n, copy in enumerate(self.copies):
            connect(m, flipped(copy).o, door.i[n])
            m.d.comb += [
                door.outlets[n].eq(copy.outlet),
                copy.cmd.payload.eq(self.cmd.payload),
                copy.cmd.valid.eq(self.cmd.valid & ~alert),
                copy.i.payload.eq(self.i.payload),
                copy.i.valid.eq(self.i.valid),
                copy.status.ready.eq(self.status.ready & door.empty),
                copy.zeroize.eq(self.zeroize),
            ]

        zero, one = self.copies
        answers = [Cat(copy.status.valid, copy.status.payload) for copy in self.copies]
        shown = [
            Cat(copy.cmd.ready, copy.i.ready, copy.key_held, copy.wiped, copy.witness)
            for copy in self.copies
        ]
        differs = (answers[0] != answers[1]) | (shown[0] != shown[1]) | door.differs
        with m.If(differs | zero.alarm | one.alarm):
            m.d.sync += alert.eq(1)
        m.d.comb += [
            self.cmd.ready.eq(zero.cmd.ready & one.cmd.ready),
            self.i.ready.eq(zero.i.ready & one.i.ready),
            self.status.valid.eq(zero.status.valid & (answers[0] == answers[1]) & door.empty),
            self.status.payload.eq(zero.status.payload),
            self.key_held.eq(zero.key_held & one.key_held & ~alert),
            self.wiped.eq(zero.wiped & one.wiped),
        ]
        self._answer_for_copies(m)
        return m

    def _answer_for_copies(self, m: Module) -> None:
        m.submodules.refuser = refuser = ResetInserter(self.zeroize)(self._refuser)
        used = Signal()
        m.d.comb += [
            refuser.accepted.eq(self.cmd.valid & self.cmd.ready),
            refuser.command.eq(self.cmd.payload),
            refuser.closed.eq(self.i.valid & self.i.ready & self.i.payload.last),
            refuser.answered.eq(self.status.valid & self.status.ready),
            refuser.alert.eq(self.alert),
        ]
        m.d.sync += used.eq((used | refuser.accepted) & ~self.zeroize)
        with m.If(self.alert):
            m.d.comb += [
                self.i.ready.eq(refuser.draining),
                self.status.valid.eq(refuser.busy & ~refuser.draining),
                self.status.payload.eq(refuser.status),
            ]
            with m.If(refuser.busy | self.restart):
                m.d.comb += self.cmd.ready.eq(0)
            with m.If(used):
                m.d.comb += self.wiped.eq(0)
