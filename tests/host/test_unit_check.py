"""`check_arithmetic` passes a good unit, and names each way in which one can break a core."""

import enum
import random
from types import SimpleNamespace

import pytest
from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import connect, flipped
from arithmetic import model
from arithmetic.calculations import (
    ACCUMULATE,
    ADD,
    INTT,
    MULTIPLY,
    NTT,
    SUBTRACT,
    TWIST,
    calculation,
)

from dilithium_hw.arithmetic import timing
from dilithium_hw.arithmetic.unit import ArithmeticUnit
from dilithium_hw.core import Configuration, listing_for
from dilithium_hw.host.unit_check import check_arithmetic, reference
from dilithium_hw.host.unit_check.bench import UnitBench
from dilithium_hw.host.unit_check.trials import try_all
from dilithium_hw.isa.units import Unit
from dilithium_hw.logic.pipeline import delay
from dilithium_hw.profiles import COMPACT

BUILT = ["ML-DSA-44"], ["verify"]

#: The last of each kind is tried first, so most faults show in this, however a core is scheduled.
LAST = calculation(NTT, False, "V0", "V0", "V0")


class Fault(enum.Enum):
    """Each with what the check must say of it."""

    NONE = None
    ONE_BIT = r"\(x=.*\) leaves a wrong result .* 1 of 256 coefficients differ, and number 148 "
    LISTENS_OUT_OF_TURN = "leaves a wrong result when `pending` falls: 2.. of"
    LATE_PENDING = "NTT.* leaves a wrong result when `pending` falls"
    OUT_OF_TURN = r"port `y` uses word \d+ of V\d+ out of turn during NTT"
    READS_WHEN_IDLE = "port `x` .* while `pending` is zero"
    OTHER_SLOT = "port `write` .* which no instruction under way may write"
    OUT_OF_REACH = "port `z` .* in a bank that it does not reach"
    ONE_BANK_TWICE = "port `y` .* while `x` reads the same bank"
    COLLISION = "port `x` .* in the cycle in which it is written"
    TELLING_READS = "the addresses of NTT.* depend on the data"
    KEEPS_A_REGISTER = "a wipe .* leaves data in unit.kept$"
    KEEPS_A_RAM = "a wipe .* leaves data in .*unit.store"
    OUTLIVES_RESET = "`pending` is 1 with 0 under way"
    EAGER = "is accepted out of turn"
    DEAF = "is never accepted"
    STUCK = "never completes: `pending` stays at 1"


class Faulty(wiring.Component):
    """Our unit, with the fault whose number is in a ROM, so that one compile serves for all."""

    timing = timing

    def __init__(self, usage):
        self._good = ArithmeticUnit(usage)
        super().__init__(self._good.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.good = good = self._good
        connect(m, flipped(self), good)
        m.submodules.fault = rom = memory.Memory(shape=5, depth=2, init=[])
        chosen = rom.read_port(domain="comb")
        m.d.comb += chosen.addr.eq(self.turn)

        def has(fault, condition=1):
            return m.If((chosen.data == list(Fault).index(fault)) & condition)

        x, write, busy = good.x, good.write, good.pending != 0
        was_reset, ever = Signal(init=1), Signal()
        m.d.sync += [was_reset.eq(0), ever.eq(ever | busy)]
        earlier_pending, earlier_data = delay(m, good.pending), delay(m, self.x.data.as_value())
        data, to_w = write.data.as_value(), write.slot.bank.as_value() == 1
        for fault, condition, effect in (
            (Fault.ONE_BIT, to_w & (write.word == 37), self.write.data.eq(data ^ 1)),
            (Fault.LISTENS_OUT_OF_TURN, 1, x.data.eq(self.x.data.as_value() | earlier_data)),
            (Fault.LATE_PENDING, 1, self.pending.eq(earlier_pending)),
            (Fault.OUT_OF_TURN, busy & ~self.turn, self.y.en.eq(1)),
            (Fault.READS_WHEN_IDLE, self.turn, self.x.en.eq(1)),
            (Fault.OTHER_SLOT, 1, self.write.slot.index.eq(~write.slot.index)),
            (Fault.OUT_OF_REACH, x.en, self.z.en.eq(1)),
            (Fault.ONE_BANK_TWICE, x.en, self.y.en.eq(1)),
            (Fault.COLLISION, write.en, self.x.word.eq(write.word)),
            (
                Fault.TELLING_READS,
                write.en & ~x.en & data[0],
                [self.x.en.eq(1), self.x.word.eq(~write.word)],
            ),
            (Fault.OUTLIVES_RESET, was_reset, self.pending.eq(earlier_pending)),
            (Fault.EAGER, ~busy, self.instruction.ready.eq(1)),
            (Fault.DEAF, 1, [self.instruction.ready.eq(0), good.instruction.valid.eq(0)]),
            (Fault.STUCK, ever, self.pending.eq(1)),
        ):
            with has(fault, condition):
                m.d.comb += effect

        kept = Signal(96, reset_less=True, attrs={"keep": 1})
        with has(Fault.KEEPS_A_REGISTER, write.en):
            m.d.sync += kept.eq(data)

        m.submodules.store = store = memory.Memory(shape=24, depth=2, init=[])
        port, out = store.write_port(), Signal(24, attrs={"keep": 1})
        m.d.comb += [port.en.eq(1), out.eq(store.read_port(domain="comb").data)]
        sweep = Signal(reset_less=True)
        m.d.sync += sweep.eq(~sweep)
        m.d.comb += port.addr.eq(sweep)
        with has(Fault.KEEPS_A_RAM):
            m.d.comb += [port.en.eq(write.en), port.data.eq(data)]
        return m


def declaring(**changes):
    return SimpleNamespace(**vars(timing) | changes)


@pytest.fixture(scope="module")
def check(cxx):
    """What `check_arithmetic` does, without elaborating the unit each time."""
    usage = listing_for(Configuration.parse(*BUILT)).usage(Unit.ARITHMETIC)
    bench = UnitBench(COMPACT.with_arithmetic(Faulty), usage)
    with bench.model as simulation:
        clean = simulation.snapshot()

        def check(declared=timing, fault=Fault.NONE, program=(*usage.instructions, LAST)):
            simulation.restore(clean | {"unit.fault": [list(Fault).index(fault)] * 2})
            simulation.set("valid", 0)
            simulation.set("halt", 0)
            bench.timing = declared
            bench.start(seed=0)
            try_all(bench, program)

        yield check


@pytest.mark.slow
def test_a_sound_unit_passes_and_a_boast_does_not(cxx):
    # Verification at level 2: 4 z, 4 t1, c and 4 w are transformed; 16 A z and 4 c t1 multiplied.
    assert check_arithmetic(COMPACT.with_arithmetic(Faulty), *BUILT) == 33
    boastful = type("Boastful", (Faulty,), {"timing": declaring(latency=lambda i: 500)})
    with pytest.raises(AssertionError, match=r"^Boastful: NTT.* 549 cycles, .*latency` says 500"):
        check_arithmetic(COMPACT.with_arithmetic(boastful), *BUILT)


@pytest.mark.parametrize("fault", list(Fault)[1:], ids=lambda fault: fault.name)
def test_a_fault_is_named(check, fault):
    with pytest.raises(AssertionError, match=f"^Faulty: .*{fault.value}"):
        check(fault=fault)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"latency": lambda i: timing.latency(i) + 1}, "takes 549 cycles, .*latency` says 550"),
        ({"occupancy": lambda i: timing.occupancy(i) - 2}, "512 cycles after .*ncy` says 510"),
        ({"occupancy": lambda i: timing.occupancy(i) + 2}, "512 cycles after .*ncy` says 514"),
        ({"gap": lambda a, b: 0}, "`timing.gap` adds nothing"),
        ({"MOST_PENDING": 1}, "`pending` reaches 2, above `timing.MOST_PENDING`"),
    ],
)
def test_a_wrong_timing_is_named(check, changes, message):
    with pytest.raises(AssertionError, match=message):
        check(declaring(**changes))


def test_a_read_that_comes_too_soon_is_named(check):
    twice = [calculation(NTT, False, "V0", "V0", "V0")] * 2
    check(program=twice)
    with pytest.raises(AssertionError, match=r"behind NTT.*`timing\.may_follow` let it read"):
        check(declaring(may_follow=lambda a, b: True), program=twice)


def test_a_profile_with_other_ports_is_refused():
    with pytest.raises(ValueError, match="tiny profile's arithmetic unit has no ports to the"):
        check_arithmetic("tiny")


def test_a_core_with_nothing_to_check_is_refused():
    with pytest.raises(ValueError, match="no arithmetic unit"):
        check_arithmetic(COMPACT, operations=["hash"])


@pytest.mark.parametrize("kem", [False, True])
def test_the_reference_agrees_with_the_libraries(kem):
    rng = random.Random(1)
    x, y, target = (model.polynomial(rng, kem) for _ in range(3))
    wanted = {
        NTT: model.ntt(x, kem),
        INTT: model.intt(x, kem),
        MULTIPLY: model.multiply(x, y, kem),
        ACCUMULATE: model.add(target, model.multiply(x, y, kem), kem),
        ADD: model.add(target, x, kem),
        SUBTRACT: model.add(target, x, kem, sign=-1),
    }
    if kem:
        wanted[TWIST] = x + model.multiply(x, [0, 1] * 128, kem)
    assert {o: reference.result(o, kem, x, y, target) for o in wanted} == wanted
