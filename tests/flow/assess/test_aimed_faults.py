"""Each kind of fault that the design names, aimed where it would do harm, and what catches it."""

import random
from itertools import pairwise

import pytest

from dilithium_hw.core import Configuration
from dilithium_hw.core.top import listing_for
from dilithium_hw.flow.assess import designs
from dilithium_hw.flow.assess.bench import Bench
from dilithium_hw.flow.assess.bits import join, split
from dilithium_hw.flow.assess.designs import SET
from dilithium_hw.flow.assess.injection import Flip, Outcome, Signing
from dilithium_hw.isa.instructions import BLOCK_BYTES, Bank
from dilithium_hw.isa.ports import ROW_BYTES, SLOT_WORDS
from dilithium_hw.machine.sequencer import FETCH_AHEAD
from dilithium_hw.parameters import N

pytestmark = pytest.mark.slow

PC = "copy0.datapath.sequencer.pc"
ALARMS = [f"copy{n}.datapath.alarm" for n in range(2)]
VERDICT = "gadgets.doors.failed"


def ram(name, copy=0):
    return f"copy{copy}.datapath.memory.{name}.cells"


def first_row(places):
    """The RAM and the row at which an operand starts."""
    bank, index = min((p for p in places if isinstance(p, tuple)), key=lambda place: place[1])
    if bank is None:
        return "rows", index * BLOCK_BYTES // ROW_BYTES
    return f"bank_{bank.name.lower()}", index * SLOT_WORDS


class Run:
    """A signature of two attempts, and the cycle in which each of its instructions was issued."""

    def __init__(self, bench):
        self.bench, self.target = bench, Signing(bench, random.Random(0))
        self.tasks = listing_for(
            Configuration.parse([SET.name], ["load", "sign", "verify"], "hardened", slots=2)
        ).tasks
        self.target.go_to(0)
        with bench.trace([PC, VERDICT]) as changes:
            bench.wait_idle()
        steps = [change for change in changes if change.name == PC]
        # The first addresses after a jump only fill the pipeline.
        self.issues, filled = [], 0
        for before, after in pairwise(steps):
            if filled >= FETCH_AHEAD:
                self.issues.append((after.cycle, before.value - FETCH_AHEAD))
            filled = filled + 1 if after.value == before.value + 1 else 0
        self.rejection = next(c.cycle for c in changes if c.name == VERDICT and c.value)

    def all(self, name, since=0):
        """The cycles and addresses of the instructions with this name."""
        return [(c, at) for c, at in self.issues if c >= since and self.tasks[at].name == name]

    def cycle(self, name, nth=0, since=0):
        return self.all(name, since)[nth][0]

    def written(self, name, nth=0, since=0):
        return first_row(self.tasks[self.all(name, since)[nth][1]].writes)

    def read(self, name):
        return first_row(self.tasks[self.all(name)[0][1]].reads)

    @property
    def w1(self):
        writes = self.tasks[self.all("round")[0][1]].writes
        return first_row(place for place in writes if place[0] is None)

    @property
    def second(self):
        """When the second attempt has begun."""
        return self.cycle("refresh", since=self.rejection)

    @property
    def passed(self):
        """When its verdict has been given."""
        return self.cycle("open")

    def inject(self, flip):
        """The outcome, and whether the final check raised the alarm."""
        with self.bench.trace(ALARMS) as changes:
            outcome = self.target.inject(flip)
        return outcome, any(change.value for change in changes)


@pytest.fixture(scope="module")
def run():
    with Bench(designs.hardened()) as bench:
        yield Run(bench)


def test_no_flip_hits_both_copies(run):
    def flops(*paths):
        stores = (store for name, store in run.bench.stores.items() if name.startswith(paths))
        return {flop for store in stores for flop in store.bits.values()}

    zero, one = (flops(f"copy{n}.", f"gadgets.share{n}.", f"chi.gates{n}.") for n in range(2))
    assert zero and one and not zero & one


def test_a_wipe_that_starts_in_one_copy_stops_the_signature(run):
    flip = Flip(run.cycle("send", -3), "copy1.controller.wiper.in_reset")
    assert run.inject(flip) == (Outcome.LATE_ALERT, False)


def flips(cycle, place, bit=20, copy=0, rows=range(16, 40)):
    name, row = place
    return [Flip(cycle, ram(name, copy), bit, row + offset) for offset in rows]


def in_seed(cycle, place, copy=0):
    return [Flip(cycle, ram(place[0], copy), bit, place[1]) for bit in range(24)]


#: Flips of one kind. Most make another attempt of the one that they hit, which may be rejected.
FOR_THE_FINAL_CHECK = {
    "A": lambda r: flips(r.cycle("multiply", since=r.second), r.written("sample")),
    "w": lambda r: flips(r.cycle("round", since=r.second), r.written("multiply")),
    "w1": lambda r: in_seed(r.passed, r.w1),
    "z": lambda r: flips(r.passed, r.written("open"), bit=0),
    "t": lambda r: flips(0, ("bank_u", 0)),
    "forced pass": lambda r: [Flip(r.rejection, VERDICT)],
    "first rho''": lambda r: in_seed(r.rejection, r.written("squeeze", 1)),
    "second rho''": lambda r: in_seed(r.rejection, r.written("squeeze", 2), copy=1),
    "first y": lambda r: flips(r.cycle("NTT", since=r.second), r.written("convert")),
    "second y": lambda r: flips(r.cycle("convert", -1), r.written("convert", -1), bit=0),
}


@pytest.mark.parametrize("kind", FOR_THE_FINAL_CHECK)
def test_the_final_check_catches(run, kind):
    for flip in FOR_THE_FINAL_CHECK[kind](run):
        outcome, alarmed = run.inject(flip)
        if outcome is not Outcome.OTHER:
            assert (outcome, alarmed) == (Outcome.ALERT, True), flip
            return
    pytest.fail("every attempt that was hit was rejected")


FOR_THE_COMPARISON = {
    "counter": lambda r: Flip(r.second, "copy0.datapath.sequencer.counter", bit=2),
    "mu": lambda r: in_seed(r.rejection, r.written("squeeze"), copy=1)[0],
    "c~": lambda r: in_seed(r.passed, r.read("send"))[0],
    "t0": lambda r: flips(0, ("bank_k", SET.l * SLOT_WORDS))[0],
    "hints": lambda r: in_seed(r.cycle("hints", -1) - 8, r.written("hints"))[0],
    "packing": lambda r: in_seed(r.cycle("hints"), r.written("pack", since=r.passed))[0],
}


@pytest.mark.parametrize("kind", FOR_THE_COMPARISON)
def test_comparing_the_copies_catches(run, kind):
    assert run.inject(FOR_THE_COMPARISON[kind](run)) == (Outcome.ALERT, False)


def test_a_changed_c_is_caught(run):
    (flip, *_) = flips(run.passed, run.written("unpack", since=run.cycle("challenge")))
    assert run.inject(flip)[0] is Outcome.ALERT


@pytest.mark.parametrize("bank", [Bank.K, Bank.L], ids=["s1", "s2"])
def test_a_changed_key_fails_every_attempt(run, bank):
    flip = Flip(0, ram(f"bank_{bank.name.lower()}", copy=1))
    assert run.inject(flip) == (Outcome.EXHAUSTED, False)


UNNOTICED = {
    "forced rejection": lambda r: Flip(r.passed - 12, VERDICT),
    "K": lambda r: Flip(0, ram("rows"), row=BLOCK_BYTES // ROW_BYTES),
    "rnd": lambda r: in_seed(r.cycle("context"), r.written("receive"))[0],
}


@pytest.mark.parametrize("kind", UNNOTICED)
def test_what_nothing_catches_gives_another_valid_signature(run, kind):
    assert run.inject(UNNOTICED[kind](run)) == (Outcome.OTHER, False)


def test_a_verdict_outside_an_attempt_refuses_the_key(run):
    assert run.inject(Flip(run.cycle("receive"), VERDICT)) == (Outcome.REFUSED, False)


def test_a_y_that_is_zero_in_both_expansions_is_caught(run):
    """It takes many flipped bits. z is then c * s1, which fits w, and would give the key away."""
    bench, tasks = run.bench, run.tasks
    masks = [at for _, at in run.all("unpack", run.second) if tasks[at + 1].name != "NTT"]
    size = N * SET.z_bits // (8 * ROW_BYTES)
    zero = split(join([SET.gamma1] * N, SET.z_bits), 8 * ROW_BYTES, size)
    waiting = {masks[0], masks[SET.l]}
    run.target.go_to(run.rejection)
    before = None
    with bench.trace(ALARMS) as alarms:
        while bench.busy:
            bench.step()
            issued = bench.get(PC) - FETCH_AHEAD - 1
            if issued != before and issued in waiting:
                _, row = first_row(tasks[issued].reads)
                for copy, share in enumerate((zero, [0] * size)):
                    rows = list(bench.get(ram("rows", copy)))
                    rows[row : row + size] = share
                    bench.restore({ram("rows", copy): rows})
            before = issued
    assert bench.alert and not bench.output and any(change.value for change in alarms)
