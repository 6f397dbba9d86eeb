"""Answers each of the host's frames, by working a core's ports."""

from typing import Any

from amaranth import C, Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import ceil_log2

from ...link.format import COMMAND_BYTES, CYCLES_BYTES, MAX_PAYLOAD, Kind
from ...link.identity import Health, Identity
from ...protocol import ABANDON, CoreSignature, Status
from .beats import Packer, Unpacker
from .framing import Deframer, Framer


class Bridge(wiring.Component):
    """The device's end of the link, on streams of bytes.

    No byte reaches the core before its frame has checked, and no output leaves before the host
    asks for it. Any doubt abandons the command.

    Members
    -------
    core : In(CoreSignature)
    busy : Out(1)
        A command has begun, and its status is not yet taken.
    valid, failed : Out(1)
        How the last command ended. A fault on the link is a failure too.
    listening : Out(1)
        Nothing is owed to the host.
    alert, wants_entropy : In(1)
        A hardened core's `alert` and `entropy.ready`. They count if `identity` has a `health`.
    """

    i: In(stream.Signature(8, always_ready=True))
    o: Out(stream.Signature(8))
    core: In(CoreSignature())
    busy: Out(1)
    valid: Out(1)
    failed: Out(1)
    listening: Out(1)
    alert: In(1)
    wants_entropy: In(1)

    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        if len(identity.encode()) > MAX_PAYLOAD:
            raise ValueError("the board's name is too long")
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, empty = self.core, ResetInserter(~self.busy & self.listening)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.framer = framer = Framer()
        m.submodules.packer = packer = empty(Packer())
        m.submodules.unpacker = unpacker = empty(Unpacker())
        connect(m, flipped(self.i), deframer.i)
        connect(m, framer.o, flipped(self.o))
        connect(m, flipped(core.o), unpacker.i)

        answer = Signal.like(framer.label)
        cycles = Signal(8 * CYCLES_BYTES)
        m.d.comb += [
            framer.label.eq(answer),
            packer.i.payload.eq(deframer.o.payload),
            core.cmd.payload.eq(packer.o.payload.data),
            core.i.payload.eq(packer.o.payload),
        ]
        m.d.sync += core.zeroize.eq(0)

        # The line is thousands of times slower than the core, so waits for it are left out.
        working = Signal()
        waiting = (core.i.ready & ~core.i.valid) | (core.o.valid & ~core.o.ready)
        m.d.sync += working.eq(self.busy & ~waiting & ~core.status.valid)
        with m.If(working):
            m.d.sync += cycles.eq(cycles + 1)
        with m.If(core.cmd.valid & core.cmd.ready):
            m.d.sync += [cycles.eq(0), self.busy.eq(1), self.valid.eq(0), self.failed.eq(0)]
        with m.If(core.status.valid & core.status.ready):
            m.d.sync += self.busy.eq(0)

        # While a frame waits for the core the device is deaf, so no host could end this wait.
        starved = Signal()
        if self._identity.health:
            overdue = cycles[ceil_log2(self._identity.clock) :].any()  # after one to two seconds
            with m.If(core.cmd.valid & core.cmd.ready):
                m.d.sync += starved.eq(0)
            with m.Elif(self.wants_entropy & overdue):
                m.d.sync += starved.eq(1)

        with m.FSM():
            self._listen(m, deframer, answer)
            self._take(m, deframer.o, packer, answer, starved)
            self._answer(m, unpacker.o, framer.i, answer, cycles, starved)
        return m

    def _listen(self, m: Module, frame: Deframer, answer: Any) -> None:
        """Decide what a frame asks for. `answer.kind` is the plan."""
        kind = frame.label.kind

        def plan(reply: Kind, state: str = "Skip") -> None:
            m.d.sync += answer.kind.eq(reply)
            m.next = state

        with m.State("Listen"):
            m.d.comb += self.listening.eq(1)
            with m.If(frame.o.valid):
                m.next = "Decide"

        with m.State("Decide"):
            m.d.sync += answer.number.eq(frame.label.number)
            with m.If(~frame.intact):
                plan(Kind.DAMAGED)
            with m.Elif(kind == Kind.HELLO):
                plan(Kind.IDENTITY)
            with m.Elif(kind == Kind.ZEROIZE):
                m.d.sync += [self.core.zeroize.eq(1), self.busy.eq(0)]
                plan(Kind.IDENTITY)
            with m.Elif(frame.label.number != (answer.number + 1)[:8]):
                plan(Kind.UNEXPECTED)
            with m.Elif((kind == Kind.COMMAND) & ~self.busy & (frame.length == COMMAND_BYTES)):
                plan(Kind.READY, "Command")
            with m.Elif((kind == Kind.DATA) & self.busy):
                plan(Kind.READY, "Data")
            with m.Elif((kind == Kind.LAST) & self.busy):
                plan(Kind.READY, "Last")
            with m.Elif((kind == Kind.FETCH) & self.busy):
                plan(Kind.DATA)
            with m.Else():
                plan(Kind.UNEXPECTED)

    def _take(self, m: Module, request: Any, packer: Packer, answer: Any, starved: Signal) -> None:
        """Empty the frame: into the core, or into nothing."""
        core = self.core
        ended = request.valid & request.ready & request.payload.end

        def pack(port: Any) -> None:
            m.d.comb += [packer.i.valid.eq(request.valid), request.ready.eq(packer.i.ready)]
            m.d.comb += [port.valid.eq(packer.o.valid), packer.o.ready.eq(port.ready)]
            with m.If(ended):
                m.next = "End"

        with m.State("Command"):
            pack(core.cmd)

        for state in "Data", "Last":
            with m.State(state):
                pack(core.i)
                if state == "Data":  # the frame's end is not the field's
                    with m.If(request.payload.end):
                        m.d.comb += [packer.i.valid.eq(0), request.ready.eq(1)]
                with m.If(packer.o.valid & (core.o.valid | core.status.valid)):
                    # The core wants no more. Unless it refused the command, a field is one too
                    # many, and the result would be over other bytes than the host thinks.
                    m.d.sync += answer.kind.eq(Kind.UNEXPECTED)
                    with m.If(core.status.valid & (core.status.payload == Status.UNSUPPORTED)):
                        m.d.sync += answer.kind.eq(Kind.DATA)
                    m.next = "Skip"
                if self._identity.health:
                    with m.Elif(packer.o.valid & ~core.i.ready & starved):
                        m.d.sync += answer.kind.eq(Kind.DATA)
                        m.next = "Skip"

        with m.State("Skip"):
            m.d.comb += request.ready.eq(1)
            with m.If(ended):
                m.next = "Abandon"
                with m.If(answer.kind == Kind.DATA):
                    m.next = "Await"

    def _identity_byte(self, m: Module, place: Signal, starved: Signal) -> Any:
        text = self._identity.encode()
        depth = 2 ** ceil_log2(len(text))  # `place` counts other answers too
        m.submodules.identity = rom = memory.Memory(shape=8, depth=depth, init=text)
        # A block RAM can be this ROM. Its byte is a cycle late, while the framer is still busy.
        port = rom.read_port()
        m.d.comb += port.addr.eq(place)
        if not self._identity.health:
            return port.data
        # The lowest bit turns the digit 0 into 1.
        flags = zip(Health._fields, (self.alert, starved), strict=True)
        raised = Cat(flag & (place == self._identity.place_of(name)) for name, flag in flags)
        return port.data | raised.any()

    def _answer(
        self, m: Module, output: Any, reply: Any, answer: Any, cycles: Signal, starved: Signal
    ) -> None:
        core = self.core
        sent = Signal(range(MAX_PAYLOAD))
        identity_byte = self._identity_byte(m, sent, starved)

        def close_fields() -> None:
            # The core takes no beat beyond its command's fields, so they need not be counted.
            m.d.comb += [core.i.payload.size.eq(ABANDON), core.i.payload.last.eq(1)]
            m.d.comb += core.i.valid.eq(self.busy)

        def send(byte: Any, limit: int) -> None:
            m.d.comb += [reply.payload.byte.eq(byte), reply.valid.eq(1)]
            with m.If(reply.ready):
                m.d.sync += sent.eq(sent + 1)
                with m.If(sent == limit - 1):
                    m.next = "End"

        with m.State("Abandon"):
            close_fields()
            m.d.comb += [output.ready.eq(1), core.status.ready.eq(1)]
            with m.If(self.busy | (answer.kind != Kind.IDENTITY)):
                m.d.sync += [self.valid.eq(0), self.failed.eq(1)]
            with m.If(~self.busy):
                m.next = "End"
                with m.If(answer.kind == Kind.IDENTITY):
                    m.next = "Identity"

        with m.State("Identity"):
            send(identity_byte, len(self._identity.encode()))

        with m.State("Await"):
            close_fields()
            with m.If(output.valid):
                m.next = "Output"
            with m.Elif(core.status.valid):
                m.d.sync += answer.kind.eq(Kind.STATUS)
                m.next = "Status"

        with m.State("Output"):
            # A fault in a hardened core ends the output with no end mark. The status tells of it.
            with m.If(Mux(output.valid, output.payload.end, core.status.valid)):
                m.d.comb += output.ready.eq(1)
                m.d.sync += answer.kind.eq(Kind.LAST)
                m.next = "End"
            with m.Elif(output.valid):
                send(output.payload.byte, MAX_PAYLOAD)
                m.d.comb += output.ready.eq(reply.ready)

        with m.State("Status"), m.If(core.status.valid):  # a fault can take it back for a cycle
            report = Cat(core.status.payload, C(0, 4), cycles)
            send(report.word_select(sent[:3], 8), 1 + CYCLES_BYTES)
            ok = core.status.payload == Status.OK
            m.d.sync += [self.valid.eq(ok), self.failed.eq(~ok)]

        with m.State("End"):
            m.d.comb += [reply.payload.end.eq(1), reply.valid.eq(1)]
            m.d.comb += core.status.ready.eq(answer.kind == Kind.STATUS)
            with m.If(reply.ready):
                m.d.sync += sent.eq(0)
                m.next = "Listen"
