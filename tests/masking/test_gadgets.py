"""Each gadget against FIPS 204, with random shares and masks: at ML-DSA's sizes on every edge, and
at a small modulus on every pair of shares."""

import random
from itertools import product

import pytest
from amaranth import Module, Signal
from dilithium_py.utilities.utils import decompose

from dilithium_hw.host.simulation import Model
from dilithium_hw.isa.instructions import Gadget
from dilithium_hw.masking.circuit import Circuit, Wire
from dilithium_hw.masking.ports import GADGET_LATENCY
from dilithium_hw.masking.unit import GADGET_MASKS, GadgetUnit, Sizes
from dilithium_hw.parameters import ML_DSA, Q

ALL = frozenset(Gadget) - {Gadget.NONE}
SMALL = Sizes(q=13, field_bits=3, tally_bits=3, levels=(2, 3))
SIDES = "zero", "one"


class Bench:
    def __init__(self, model, sizes):
        self.model, self.sizes, self.random = model, sizes, random.Random(1)

    def both(self, **ports):
        for side, (name, value) in product(SIDES, ports.items()):
            self.model.set(f"{side}__{name}", value)

    def step(self):
        self.model.set("masks", self.random.getrandbits(GADGET_MASKS))
        self.model.step()

    def run(self, gadget, pairs, output="result", constant=0, fine=0):
        """Both copies' `output` for each pair of shares, or None where `done` is low."""
        self.both(gadget=gadget.value, constant=constant, fine=fine)
        for _ in range(2):
            self.step()
        seen = []
        for pair in [*pairs, *[None] * GADGET_LATENCY]:
            self.both(valid=pair is not None)
            for side, share in zip(SIDES, pair or (0, 0), strict=True):
                self.model.set(f"{side}__share", share)
            done = {self.model.get(f"{side}__done") for side in SIDES}
            assert len(done) == 1
            seen.append(done.pop() and tuple(self.model.get(f"{side}__{output}") for side in SIDES))
            self.step()
        assert not any(seen[:GADGET_LATENCY])
        return [pair or None for pair in seen[GADGET_LATENCY:]]

    def summed(self, values):
        """Shares of each: the ends of the range, and random ones."""
        q = self.sizes.q
        firsts = [(v, a) for v in values for a in (0, q - 1, v % q, self.random.randrange(q))]
        if q == SMALL.q:
            firsts = product(values, range(q))
        return [(a, (value - a) % q) for value, a in firsts]

    def total(self, pairs):
        return [sum(pair) % self.sizes.q for pair in pairs]

    def fails(self, pairs, bound):
        self.both(tallying=1)
        assert self.run(Gadget.WITHIN, pairs, constant=bound) == pairs
        ((ours, theirs),) = self.run(Gadget.VERDICT, [(0, 0)], "fail")
        self.both(tallying=0)
        self.step()
        assert ours == theirs
        return ours


@pytest.fixture(scope="module", params=[Sizes(), SMALL], ids=["ML-DSA", "small"])
def bench(cxx, request):
    with Model(GadgetUnit(ALL, request.param)) as model:
        yield Bench(model, request.param)


def test_convert(bench):
    q, bits = bench.sizes.q, bench.sizes.field_bits
    numbers = [0, 1, 2**bits - 1, *(bench.random.getrandbits(bits) for _ in range(20))]
    pairs = list(product(numbers, repeat=2))
    for minuend in 2, 2 ** (bits - 1):
        results = bench.run(Gadget.CONVERT, pairs, constant=minuend)
        assert bench.total(results) == [(minuend - (a ^ b)) % q for a, b in pairs]
        assert len({a for a, _ in results}) > min(q, len(pairs)) * 0.9


def test_within_fails_from_the_bound_on(bench):
    q = bench.sizes.q
    bounds = [ps.eta + 1 for ps in ML_DSA[:2]]
    bounds += [g - ps.beta for ps in ML_DSA for g in (ps.gamma1, ps.gamma2)] * (q == Q)
    for bound in bounds:
        assert not bench.fails(bench.summed([1 - bound, -1, 0, 1, bound - 1]), bound)
        for pair in bench.summed([-bound, bound, q // 2]):
            assert bench.fails([(0, 0), pair, (0, 0)], bound)


def test_the_tally_holds_every_coefficient_of_an_attempt(bench):
    assert bench.fails([(1, 2)] * min(15 * 256, 2**bench.sizes.tally_bits - 1), 2)


@pytest.mark.parametrize("fine", [0, 1])
def test_round(bench, fine):
    q, levels = bench.sizes.q, bench.sizes.levels[fine]
    alpha = (q - 1) // levels
    edges = [n * alpha // 2 + near for n in range(2 * levels + 1) for near in (-1, 0, 1)]
    pairs = bench.summed(edges if q == Q else range(q))
    expected = [decompose(w, alpha, q) for w in bench.total(pairs)]
    assert bench.run(Gadget.ROUND, pairs, "w1", fine=fine) == [(w1, w1) for w1, _ in expected]
    assert bench.total(bench.run(Gadget.ROUND, pairs, fine=fine)) == [w0 % q for _, w0 in expected]


@pytest.mark.parametrize(("gadget", "limit", "values"), [(Gadget.ETA2, 15, 5), (Gadget.ETA4, 9, 9)])
def test_eta(bench, gadget, limit, values):
    pairs = list(product(range(16), repeat=2))
    fields = [pair and pair[0] ^ pair[1] for pair in bench.run(gadget, pairs)]
    assert fields == [(a ^ b) % values if a ^ b < limit else None for a, b in pairs]


def test_open_and_refresh(bench):
    pairs = bench.summed([0, 1, bench.sizes.q - 1, 7])
    assert bench.run(Gadget.OPEN, pairs) == [(value, value) for value in bench.total(pairs)]
    fresh = bench.run(Gadget.REFRESH, pairs)
    assert bench.total(fresh) == bench.total(pairs)
    assert sum(old == new for old, new in zip(pairs, fresh, strict=True)) < len(pairs) / 4

    bits = list(product(range(2), repeat=2)) * 8
    assert bench.run(Gadget.OPEN_BITS, bits) == [(a ^ b, a ^ b) for a, b in bits]
    fresh = bench.run(Gadget.REFRESH_BITS, bits)
    assert [a ^ b for a, b in fresh] == [a ^ b for a, b in bits] and fresh != bits


def test_one_copy_cannot_open_the_others_share(bench):
    bench.both(gadget=Gadget.REFRESH.value, valid=1, share=5)
    bench.model.set("zero__gadget", Gadget.OPEN.value)
    for _ in range(2 * GADGET_LATENCY):
        bench.step()
    assert bench.model.get("zero__result") == 5
    bench.both(valid=0, share=0)
    bench.model.step(GADGET_LATENCY)


def test_a_circuit_refuses_to_mix_shares_or_to_reuse_masks():
    m = Module()
    c = Circuit(m, Signal(3))
    for module in m, *(getattr(m.submodules, name) for name in m._named_submodules):
        module._MustUse__silence = True
    with pytest.raises(ValueError, match="shares meet only in a PICK or a door"):
        c.zero.register("sum", lambda x: x, Wire(c.one, Signal(), 0))
    c.draw(c.zero, 2, 0)
    with pytest.raises(ValueError, match="more than 3 random bits"):
        c.draw(c.zero, 2, 0)
