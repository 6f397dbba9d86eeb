"""The registers that every bus shares. An access is answered in the cycle in which it is made."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..core import Configuration
from ..logic.pipeline import delay_flag
from ..protocol import Command, Status
from . import registers as reg
from .fields import FieldPort
from .registers import ADDRESS_BITS, WORD_BITS, WORD_BYTES, Register
from .tracker import Tracker

#: The shape of a word's address.
Index = range(2**ADDRESS_BITS // WORD_BYTES)

#: A bus's view of the registers. `refused` and the read's `data` follow from the same cycle.
WritePort = wiring.Signature(
    {
        "en": Out(1),
        "index": Out(Index),
        "data": Out(WORD_BITS),
        "lanes": Out(WORD_BYTES),
        "refused": In(1),
    }
)
ReadPort = wiring.Signature(
    {
        "en": Out(1),
        "index": Out(Index),
        "data": In(WORD_BITS),
        "refused": In(1),
        #: The last read was of output, and `zeroize` has come since: keep no copy of it.
        "revoked": In(1),
    }
)


class RegisterFile(wiring.Component):
    """The map of `registers`, between a bus and a core. `build` is the value of BUILD."""

    write: In(WritePort)
    read: In(ReadPort)
    irq: Out(1)
    #: The `zeroize` pin.
    tamper: In(1)

    cmd: Out(stream.Signature(Command))
    status: In(stream.Signature(Status))
    zeroize: Out(1)
    key_held: In(1)
    wiped: In(1)
    seed_locked: Out(1)
    #: The seed port or the entropy port has yet to give all of its field.
    port_owing: In(1)
    #: The command can no longer have its port, and is abandoned.
    port_lost: In(1)
    #: A core on its own clock is in reset.
    core_reset: In(1)
    #: As in HEALTH.
    alert: In(1)
    starved: In(1)
    fields: Out(FieldPort)

    def __init__(self, configuration: Configuration, build: data.Const) -> None:
        self._build = build
        self._features = reg.FEATURES.layout.const(
            {
                "operations": reg.bit_set(configuration.operations),
                "slots": configuration.slots,
                "tiny": configuration.machine.tiny,
                "hardened": configuration.machine.masked,
            }
        )
        self._hardened = configuration.machine.masked
        absent = reg.WORD_REGISTERS if build.streams else ()
        self._registers = [register for register in reg.REGISTERS if register not in absent]
        self._tracker = Tracker(configuration, build)
        self._state = Signal(reg.STATUS.layout, name="state")
        self._irq_enable = Signal(reg.IRQ_ENABLE.layout, name="irq_enable")
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        state, fields = self._state, self.fields
        m.submodules.tracker = tracker = self._tracker
        connect(m, flipped(self.cmd), tracker.cmd)
        connect(m, flipped(self.status), tracker.status)
        control = Signal(reg.CONTROL.layout)
        bad_write = self._decode_write(m, control)
        underrun, bad_read = self._decode_read(m)
        tampered = self._guard(m, control)

        faults = Signal(3)
        events = (tracker.overrun, underrun, bad_write | bad_read)
        with m.If(tracker.start | control.clear | self.zeroize):
            m.d.sync += faults.eq(0)
        for flag, event in zip(faults, events, strict=True):
            with m.If(event):
                m.d.sync += flag.eq(1)

        m.d.sync += self.irq.eq((state.as_value() & self._irq_enable.as_value()).any())
        m.d.comb += [
            tracker.word.eq(self.write.data),
            tracker.abandon.eq(control.abandon | self.port_lost),
            tracker.clear.eq(control.clear),
            tracker.zeroize.eq(self.zeroize),
            tracker.closed.eq(fields.closed),
            tracker.owing.eq(fields.owing),
            tracker.port_owing.eq(self.port_owing),
            tracker.core_reset.eq(self.core_reset),
            tracker.alert.eq(self.alert),
            tracker.starved.eq(self.starved),
            fields.busy.eq(tracker.busy),
            fields.flushing.eq(tracker.flushing),
            fields.discarding.eq(tracker.discarding),
            fields.forget.eq(control.clear & ~tracker.busy),
            fields.zeroize.eq(self.zeroize),
        ]
        m.d.comb += [
            state.code.eq(tracker.code),
            state.done.eq(tracker.done),
            state.input_ready.eq(tracker.busy & ~tracker.flushing & fields.room),
            state.output_valid.eq(fields.valid),
            state.fault.eq(faults.any()),
            state.output_size.eq(fields.size),
            state.output_last.eq(fields.last),
            state.busy.eq(tracker.busy),
            state.idle.eq(~tracker.busy & self.cmd.ready),
            state.flushing.eq(tracker.flushing),
            state.key_held.eq(self.key_held),
            state.seed_locked.eq(self.seed_locked),
            state.wiped.eq(self.wiped),
            Cat(state.overrun, state.underrun, state.bad_access).eq(faults),
            state.tampered.eq(tampered),
        ]
        return m

    def _guard(self, m: Module, control: Any) -> Signal:
        """Drive `zeroize` and `seed_locked`. Returns whether the pin has been high."""
        tampered = Signal()
        armed = Signal()
        m.d.sync += [
            self.zeroize.eq(control.zeroize | self.tamper | self._tracker.lost),
            tampered.eq(self.tamper | tampered & ~control.clear),
        ]
        if self._build.seed_port:
            m.d.sync += armed.eq(armed | control.arm)
            with m.If(control.lock_seed | self.tamper & (armed | control.arm)):
                m.d.sync += self.seed_locked.eq(1)
        return tampered

    def _decode_write(self, m: Module, control: Any) -> Signal:
        """Returns whether a write is refused, unless it is of input."""
        write, fields, tracker = self.write, self.fields, self._tracker
        whole = write.lanes.all()
        bad_write = Signal()

        def is_to(*registers: Register) -> Any:
            return write.index.matches(*(r.index for r in registers if r in self._registers))

        # A bridge from a wider bus writes the half that is not meant too, with no lanes.
        with m.If(write.en & write.lanes.any()):
            with m.If(is_to(reg.IN, *reg.IN_LAST)):
                with m.If(~tracker.flushing):
                    wanted = tracker.busy & ~tracker.complete
                    m.d.comb += fields.put.eq(whole & wanted & fields.room)
                    m.d.comb += tracker.overrun.eq(~fields.put)
            with m.Elif(whole & is_to(reg.COMMAND) & ~tracker.busy):
                m.d.comb += tracker.start.eq(1)
            with m.Elif(whole & is_to(reg.CONTROL)):
                m.d.comb += control.eq(write.data)
            with m.Elif(whole & is_to(reg.IRQ_ENABLE)):
                for event in reg.IRQ_ENABLE.fields:
                    m.d.sync += self._irq_enable[event.name].eq(write.data[event.offset])
            with m.Else():
                m.d.comb += bad_write.eq(1)

        size = write.index[: len(fields.word.size)]
        m.d.comb += [
            fields.word.data.eq(write.data),
            fields.word.size.eq(size),
            fields.word.last.eq(size != reg.IN.index - reg.IN_LAST[0].index),
            write.refused.eq(tracker.overrun | bad_write),
        ]
        return bad_write

    def _decode_read(self, m: Module) -> tuple[Any, Any]:
        """Returns two kinds of refusal: of output, and of anything else."""
        read, fields = self.read, self.fields
        underrun = Signal()
        bad_read = Signal()
        version = {"major": reg.MAJOR_VERSION, "minor": reg.MINOR_VERSION}
        health = Signal(reg.HEALTH.layout)
        m.d.comb += [health.alert.eq(self.alert), health.starved.eq(self.starved)]
        # A fault takes away a beat that software has been promised, which must not trap its CPU.
        excused = self._hardened & (fields.withdrawn | self.alert)
        values = {
            reg.ID: reg.IDENTITY,
            reg.VERSION: reg.VERSION.layout.const(version),
            reg.BUILD: self._build,
            reg.STATUS: self._state,
            reg.IRQ_ENABLE: self._irq_enable,
            reg.CYCLES: self._tracker.cycles,
            reg.OUT: fields.data,
            reg.FEATURES: self._features,
            reg.HEALTH: health,
        }
        with m.Switch(read.index):
            for register in (r for r in self._registers if "R" in r.access):
                with m.Case(register.index):
                    m.d.comb += read.data.eq(values[register])
                    if register is reg.OUT:
                        m.d.comb += fields.take.eq(read.en & fields.valid)
                        m.d.comb += underrun.eq(read.en & ~fields.valid & ~excused)
            with m.Default():
                m.d.comb += bad_read.eq(read.en & ~read.index.matches(*reg.NEIGHBOURS))

        read_output = Signal()
        with m.If(read.en):
            m.d.sync += read_output.eq(fields.take)
        m.d.comb += [
            read.refused.eq(underrun | bad_read),
            # A cycle late, for the word that is read in the very cycle of `zeroize`.
            read.revoked.eq(read_output & delay_flag(m, self.zeroize, name="zeroized")),
        ]
        return underrun, bad_read
