"""A core on a clock of its own."""

from typing import Any

from amaranth import DomainRenamer, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..protocol import (
    BEAT_BYTES,
    ENTROPY_BITS,
    ENTROPY_WORDS,
    Beat,
    Command,
    CoreSignature,
    Operation,
    Status,
)
from .channel import Channel

#: Trays for beats, each way. At equal clocks they pass two beats in three cycles.
_BEATS = 4


class CrossDomain(wiring.Component):
    """Has the ports of `core` in `sync`, and runs it in `domain`, at any ratio of the clocks.

    The ports keep all of a core's rules, which plain FIFOs would not: a field is taken only once
    the core has asked for it, the status follows the last beat of output, and no beat is kept.
    `zeroize` and a reset of either domain wipe the core, and drop its command with no status.
    Only a reset of `domain` ends a hardened core's `alert`.

    Every path between the domains starts at a register. It ends at the first stage of an
    `FFSynchronizer`, or leads from a FIFO's storage to that FIFO's output register. Each must
    take less than one period of the faster clock, skew included.
    """

    def __init__(self, core: Any, domain: str = "core") -> None:
        if domain in ("sync", "comb"):
            raise ValueError(f"the core's domain needs a name of its own, not {domain!r}")
        self.core, self.domain = core, domain
        self.configuration = core.configuration
        #: For a bus, in `sync`: `domain` is in reset, or has just been.
        self.core_reset = Signal()
        self._hardened = self.configuration.machine.masked
        super().__init__(CoreSignature(wiped_port=hasattr(core, "wiped"), hardened=self._hardened))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self.core
        m.submodules.core = DomainRenamer(self.domain)(core)
        m.submodules.restart = restart = _Restart(self.domain)
        m.d.comb += [
            restart.zeroize.eq(self.zeroize),
            core.zeroize.eq(restart.core_zeroize),
            self.core_reset.eq(restart.core_reset_seen),
        ]

        def channel(name: str, shape: Any, depth: int, *, inward: bool) -> Channel:
            sides = [("sync", restart.clear), (self.domain, restart.core_clear)]
            (i_domain, i_clear), (o_domain, o_clear) = sides if inward else reversed(sides)
            m.submodules[name] = made = Channel(shape, depth, i_domain=i_domain, o_domain=o_domain)
            m.d.comb += [made.i_clear.eq(i_clear), made.o_clear.eq(o_clear)]
            return made

        # From a command to its status, `idle` may be old news.
        commands = channel("commands", Command, 1, inward=True)
        working = Signal()
        idle = _report(m, "idle", core.cmd.ready, self.domain)
        _pass(m, self.cmd, commands.i, restart.linked & idle & ~working)
        _pass(m, commands.o, core.cmd)
        with m.If(_transfer(self.cmd)):
            m.d.sync += working.eq(1)
        with m.If(_transfer(self.status) | restart.clear):
            m.d.sync += working.eq(0)

        # The core is ready only for a field of its command. Each request admits one.
        requests = channel("requests", 0, 1, inward=False)
        inputs = channel("inputs", Beat, _BEATS, inward=True)
        requested = Signal()
        asks, admitted = core.i.ready, requests.o.valid
        if self._hardened:
            words = channel("words", ENTROPY_BITS, 1, inward=True)
            seeding, held_back = self._pass_entropy(m, words, restart, working)
            asks, admitted = asks | seeding, admitted & ~held_back
        _pass(m, self.i, inputs.i, admitted)
        _pass(m, inputs.o, core.i)
        m.d.comb += [
            requests.i.valid.eq(asks & ~requested),
            requests.o.ready.eq(_transfer(self.i) & self.i.payload.last),
        ]
        with m.If(_transfer(requests.i)):
            m.d[self.domain] += requested.eq(1)
        with m.If(_transfer(core.i) & core.i.payload.last | restart.core_clear):
            m.d[self.domain] += requested.eq(0)

        outputs = channel("outputs", Beat, _BEATS, inward=False)
        statuses = channel("statuses", Status, 1, inward=False)
        _pass(m, core.o, outputs.i)
        _pass(m, outputs.o, self.o)
        _pass(m, core.status, statuses.i, outputs.empty)
        _pass(m, statuses.o, self.status, ~outputs.o.valid)

        if self._hardened:
            self._pass_alert(m, outputs, statuses)
        self._report_state(m, restart)
        return m

    def _pass_entropy(
        self, m: Module, words: Channel, restart: "_Restart", working: Value
    ) -> tuple[Value, Value]:
        """Take a command's words once the core waits for them, and keep none that comes too late.

        Returns that the core waits, in its domain, and that `i` must wait too, in `sync`. Only a
        beat that abandons the command may cross meanwhile: behind another it would go unseen.
        """
        core = self.core
        fresh = Signal()
        with m.If(_transfer(core.cmd)):
            m.d[self.domain] += fresh.eq(1)
        with m.If(core.i.ready | core.status.valid | restart.core_clear):
            m.d[self.domain] += fresh.eq(0)
        seeding = fresh & core.entropy.ready
        seen = _report(m, "seeding", seeding, self.domain)

        taken = Signal(range(ENTROPY_WORDS + 1))
        m.d.sync += taken.eq(Mux(working, taken + _transfer(self.entropy), 0))
        _pass(m, self.entropy, words.i, working & seen & (taken != ENTROPY_WORDS))
        _pass(m, words.o, core.entropy)
        m.d.comb += words.o.ready.eq(1)

        abandons = Signal()
        m.d.sync += abandons.eq(self.i.valid & ~self.i.ready & (self.i.payload.size > BEAT_BYTES))
        return seeding, seen & ~abandons

    def _pass_alert(self, m: Module, outputs: Channel, statuses: Channel) -> None:
        """An alert overtakes what is on its way out, as it does in a core."""
        m.d.comb += self.alert.eq(_report(m, "alert", self.core.alert, self.domain))
        verifies = Signal()
        with m.If(_transfer(self.cmd)):
            m.d.sync += verifies.eq(self.cmd.payload.operation == Operation.VERIFY)
        with m.If(self.alert):
            m.d.comb += [outputs.o.ready.eq(1), self.o.valid.eq(0), self.o.payload.eq(0)]
            with m.If(statuses.o.payload == Status.OK):
                m.d.comb += self.status.payload.eq(Mux(verifies, Status.REJECTED, Status.BAD_KEY))

    def _report_state(self, m: Module, restart: "_Restart") -> None:
        """Both flags fall at once, as a core's do, without waiting for news from the core."""
        key_held = _report(m, "key_held", self.core.key_held, self.domain)
        m.d.comb += self.key_held.eq(key_held & restart.linked)
        if hasattr(self, "wiped"):
            # `wiped` crosses through one register more than `answered` does. This one makes up
            # for that, so that an earlier wipe's flag is not taken for this one's.
            current = Signal()
            with m.If(restart.answered):
                m.d.sync += current.eq(1)
            with m.If(_transfer(self.cmd) & ~restart.clear):
                m.d.sync += current.eq(0)
            m.d.comb += self.wiped.eq(_report(m, "wiped", self.core.wiped, self.domain) & current)


class _Restart(wiring.Component):
    """Brings both sides back to their start together, by a four-phase handshake.

    A request stays until it is answered, so no pulse is too short for the core's clock, and for
    as long as its cause lasts, so a level crosses as a level.

    Members in `sync`
    -----------------
    zeroize : the port
    linked : no handshake is under way
    clear : hold this side at its start
    answered : the core has seen the request
    core_reset_seen : `domain` has been reset, and has not yet answered

    Members in `domain`
    -------------------
    core_zeroize : for the core
    core_clear : hold that side at its start
    """

    zeroize: In(1)
    linked: Out(1)
    clear: Out(1)
    answered: Out(1)
    core_reset_seen: Out(1)
    core_zeroize: Out(1)
    core_clear: Out(1)

    def __init__(self, domain: str) -> None:
        self._domain = domain
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Each is high after a reset of its domain, and stays so until the other side knows.
        request = Signal(init=1)
        core_reset = Signal(init=1)
        answer = Signal(reset_less=True)
        m.submodules.to_core = FFSynchronizer(request, self.core_clear, o_domain=self._domain)
        m.submodules.from_reset = FFSynchronizer(core_reset, self.core_reset_seen)
        # If an earlier request's answer outlasts a reset, the core has only just been zeroized.
        m.submodules.from_core = FFSynchronizer(answer, self.answered, reset_less=False)

        m.d[self._domain] += [answer.eq(self.core_clear), core_reset.eq(core_reset & ~answer)]
        # No command starts during a handshake, so a cause that comes and goes in one is met.
        cause = self.zeroize | self.core_reset_seen
        with m.If(request):
            m.d.sync += request.eq(cause | ~self.answered)
        with m.Elif(self.linked | ~self.answered):
            m.d.sync += [request.eq(cause), self.linked.eq(~cause)]
        m.d.comb += [
            self.clear.eq(cause | ~self.linked),
            self.core_zeroize.eq(self.core_clear | core_reset),
        ]
        return m


def _report(m: Module, name: str, flag: Value, domain: str) -> Signal:
    """A flag of `domain`, as `sync` sees it."""
    launched, seen = Signal(name=f"core_{name}"), Signal(name=f"{name}_seen")
    m.d[domain] += launched.eq(flag)
    m.submodules[f"from_{name}"] = FFSynchronizer(launched, seen)
    return seen


def _pass(m: Module, source: Any, sink: Any, allowed: Any = 1) -> None:
    m.d.comb += [
        sink.payload.eq(source.payload),
        sink.valid.eq(source.valid & allowed),
        source.ready.eq(sink.ready & allowed),
    ]


def _transfer(port: Any) -> Value:
    return port.valid & port.ready
