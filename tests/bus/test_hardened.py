"""The wrappers around a stand-in for a hardened core, on two unrelated clocks.

tests/flow/driver/test_driver_hardened.py has the real core, which is slow to compile.
"""

from itertools import product

import pytest
from amaranth import ClockDomain, Fragment, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator

from dilithium_hw import Status
from dilithium_hw.bus import BUSES, CrossDomain, Pins, Wishbone, wrap
from dilithium_hw.bus import registers as reg
from dilithium_hw.bus.entropy import EntropyFork
from dilithium_hw.core import Configuration
from dilithium_hw.protocol import BEAT_BYTES, ENTROPY_WORDS, CoreSignature

from .bench import ONE_OF_EACH, Socket
from .test_two_clocks import SHA3, Master

HARDENED = Configuration.parse(["ML-DSA-44"], profile="hardened")

ratios = pytest.mark.parametrize("period", [2.003e-9, 10.7e-9, 49.9e-9], ids=["1:5", "1:1", "5:1"])


class Adder(wiring.Component):
    """Takes its entropy and one field, and gives the sum of the words. `fault` is a flipped bit."""

    def __init__(self):
        self.configuration, self.fault = HARDENED, Signal()
        super().__init__(CoreSignature(hardened=True))

    def elaborate(self, platform):
        m = Module()
        total = Signal(32)
        words = Signal(range(ENTROPY_WORDS))
        code = Signal(Status)
        m.d.sync += self.alert.eq(self.alert | self.fault)
        m.d.comb += self.status.payload.eq(Mux(self.alert, Status.BAD_KEY, code))
        with m.FSM():
            with m.State("Idle"):
                m.d.comb += self.cmd.ready.eq(1)
                with m.If(self.cmd.valid):
                    m.d.sync += [total.eq(0), words.eq(0), code.eq(Status.OK)]
                    m.next = "Seed"
            with m.State("Seed"):
                m.d.comb += self.entropy.ready.eq(1)
                with m.If(self.i.valid & (self.i.payload.size > BEAT_BYTES)):
                    m.d.sync += code.eq(Status.BAD_LENGTH)
                    m.next = "Take"
                with m.Elif(self.entropy.valid):
                    m.d.sync += [total.eq(total + self.entropy.payload), words.eq(words + 1)]
                    with m.If(words == ENTROPY_WORDS - 1):
                        m.next = "Take"
            with m.State("Take"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & self.i.payload.last):
                    m.next = "Give"
            with m.State("Give"):
                with m.If((code == Status.OK) & ~self.fault & ~self.alert):
                    beat = self.o.payload
                    m.d.comb += [self.o.valid.eq(1), beat.data.eq(total)]
                    m.d.comb += [beat.size.eq(4), beat.last.eq(1)]
                with m.If(self.o.valid & self.o.ready | (code != Status.OK) | self.alert):
                    m.next = "Answer"
            with m.State("Answer"):
                m.d.comb += self.status.valid.eq(1)
                with m.If(self.status.ready):
                    m.next = "Idle"
        return m


def simulate(bench, period):
    """With no `period` there is no crossing. The source counts from 1 while it is valid."""
    m, core = Module(), Adder()
    m.domains.core = ClockDomain()
    m.submodules.bus = bus = Wishbone(CrossDomain(core) if period else core)
    drawn = Signal(16)
    m.d.sync += drawn.eq(drawn + (bus.entropy.valid & bus.entropy.ready))
    m.d.comb += bus.entropy.payload.eq(drawn + 1)

    async def testbench(ctx):
        await bench(ctx, Master(ctx, bus.wb), bus, core, drawn)

    simulator = Simulator(m)
    simulator.add_clock(10e-9)
    simulator.add_clock(period or 10e-9, domain="core")
    simulator.add_testbench(testbench)
    simulator.run()


async def add(master):
    await master.access(reg.COMMAND, SHA3)
    await master.access(reg.IN_LAST[1], 0)
    await master.wait("output_valid")


@ratios
def test_a_command_takes_its_own_words_and_no_more(period):
    async def bench(ctx, master, bus, core, drawn):
        for sent in [], [reg.IN, reg.IN], [reg.IN_LAST[1]]:
            ctx.set(bus.entropy.valid, 0)
            await master.access(reg.COMMAND, SHA3)
            for register in sent:
                await master.access(register, 0xBAD)
            await ctx.tick().until(bus.entropy.ready)
            ctx.set(bus.entropy.valid, 1)
            await ctx.tick()
            ctx.set(bus.entropy.valid, 0)
            await ctx.tick().repeat(60)
            assert reg.HEALTH.layout.from_bits(await master.access(reg.HEALTH)).starved
            await master.access(reg.CONTROL, reg.CONTROL.layout.const({"abandon": 1}).as_bits())
            assert (await master.wait("done")).code == Status.BAD_LENGTH.value

            words = range(ctx.get(drawn) + 1, ctx.get(drawn) + 1 + ENTROPY_WORDS)
            ctx.set(bus.entropy.valid, 1)
            await add(master)
            assert await master.access(reg.OUT) == sum(words)
            assert (await master.wait("done")).code == Status.OK.value
            assert ctx.get(drawn) == words[-1]

    simulate(bench, period)


@ratios
def test_an_alert_overtakes_an_ok_whose_output_it_drops(period):
    async def bench(ctx, master, bus, core, drawn):
        ctx.set(bus.entropy.valid, 1)
        await add(master)
        await ctx.tick().repeat(100)
        assert ctx.get(core.cmd.ready), "the core's OK is not yet in the crossing"
        ctx.set(core.fault, 1)
        status = await master.wait("done")
        assert (status.code, status.output_valid) == (Status.BAD_KEY.value, 0)
        assert ctx.get(bus.alert) and await master.access(reg.HEALTH) == 1

    simulate(bench, period)


@pytest.mark.parametrize("delay", range(3))
def test_a_read_of_a_withdrawn_beat_is_not_refused(delay):
    """The beat goes a cycle before `alert` comes."""

    async def bench(ctx, master, bus, core, drawn):
        ctx.set(bus.entropy.valid, 1)
        await add(master)
        ctx.set(core.fault, 1)
        for _ in range(delay):
            await ctx.tick()
        assert await master.access(reg.OUT) == 0
        status = await master.wait("done")
        assert (status.code, status.fault) == (Status.BAD_KEY.value, 0)

    simulate(bench, None)


def test_each_word_has_one_user_and_a_user_that_asks_gets_one():
    fork = EntropyFork()

    async def testbench(ctx):
        for valid, field, masks in product((0, 1), repeat=3):
            ctx.set(fork.i.valid, valid)
            ctx.set(fork.field.ready, field)
            ctx.set(fork.masks.ready, masks)
            given = sum(ctx.get(port.valid & port.ready) for port in (fork.field, fork.masks))
            assert given == ctx.get(fork.i.valid & fork.i.ready) == valid & (field | masks)

    simulator = Simulator(fork)
    simulator.add_testbench(testbench)
    simulator.run()


@pytest.mark.parametrize("bus", BUSES)
def test_only_a_hardened_core_brings_the_pins(bus):
    def pins(configuration, **ports):
        made = Pins(wrap(Socket(configuration), bus, **ports))
        Fragment.get(made, None)
        return set(made.signature.members)

    added = {"alert", "entropy_payload", "entropy_valid", "entropy_ready"}
    assert pins(HARDENED) == pins(HARDENED, entropy_port=True)
    assert pins(HARDENED) - pins(ONE_OF_EACH) == added
