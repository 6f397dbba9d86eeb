"""The sponge's stream rules, proved for all time with the permutation left abstract."""

from types import SimpleNamespace

import pytest
from amaranth import Cat, Elaboratable, Module, Mux, Signal
from amaranth.hdl import Assert, Assume
from formal import prove

from dilithium_hw.hashing import Sponge
from dilithium_hw.hashing.keccak import Keccak
from dilithium_hw.hashing.sponge import DIRECT_LIMBS

#: The abstract permutation takes one to this many cycles.
ROUNDS = 2

#: The most cycles with neither port open: a permutation, padding a ring of eight, and another.
PATIENCE = 2 * (1 + ROUNDS) + 8


class AbstractKeccak(Keccak):
    """The solver chooses the state whenever anything acts on it."""

    def __init__(self):
        super().__init__()
        self.chosen = Signal.like(self.heads)
        self.finish, self.again = Signal(), Signal()

    def elaborate(self, platform):
        m = Module()
        again = self.again
        m.d.comb += self.ending.eq(self.busy & (again | self.finish))
        m.d.sync += again.eq(self.busy & ~again & ~self.finish & ~self.clear)
        m.d.sync += self.busy.eq(Mux(self.busy, ~again & ~self.finish, self.start) & ~self.clear)
        with m.If(self.busy | self.clear | self.turn.as_value().any() | self.flip.any()):
            m.d.sync += self.heads.eq(self.chosen)
        return m


class Rules(Elaboratable):
    """Follows one byte column, which the solver chooses, from the port into the state."""

    def __init__(self, sponge):
        self.sponge = sponge
        sponge.keccak._MustUse__silence = True
        self.keccak = sponge.keccak = AbstractKeccak()
        self.choice = Signal(3)
        self.ports = [
            *(sponge.start, sponge.function.as_value(), sponge.i.valid, sponge.o.ready),
            *(sponge.i.payload.as_value(), self.keccak.chosen.as_value(), self.keccak.finish),
            self.choice,
        ]

    def elaborate(self, platform):
        m = Module()
        m.submodules.sponge = sponge = self.sponge
        i, o, keccak = sponge.i, sponge.o, self.keccak

        def implies(condition, consequence):
            m.d.comb += Assert(~condition | consequence, src_loc_at=1)

        m.d.comb += Assume(i.payload.size <= 8)
        begun, ended, offered, owed = Signal(), Signal(), Signal(), Signal()
        column, length, byte = Signal(3), Signal(3), Signal(8)
        payload, waited = Signal(64), Signal(5)

        # Output holds until it is taken. Input and output never overlap.
        m.d.sync += [offered.eq(o.valid & ~o.ready), payload.eq(o.payload)]
        implies(offered, o.valid & (o.payload == payload))
        implies(i.ready, begun & ~ended)
        implies(o.valid, ended)

        # One of the ports opens soon.
        m.d.sync += waited.eq(Mux(i.ready | o.valid | ~begun, 0, waited + 1))
        m.d.comb += Assert(waited <= PATIENCE)

        # Each byte enters the state once, unchanged, before the next of its column and before
        # any output; nothing else enters it until the message has ended.
        turns = Cat(turn.bit_select(column, 1) for turn in keccak.turn)
        enters = turns.any() & ~keccak.busy
        staged = keccak.data.word_select(column, 8)
        # Only output turns several rings at once, and then nothing is staged.
        implies(enters & ~o.valid, (turns & (turns - 1)) == 0)
        implies(enters & ~ended, owed)
        implies(owed, (staged == byte) & ~o.valid)
        implies(o.valid, keccak.data == 0)
        with m.If(enters):
            m.d.sync += owed.eq(0)
        with m.If(i.valid & i.ready):
            m.d.sync += [length.eq(length + i.payload.size), ended.eq(i.payload.last)]
            place = (column - length)[:3]
            with m.If(place < i.payload.size):
                m.d.comb += Assert(~owed | enters)
                m.d.sync += [owed.eq(1), byte.eq(i.payload.data.word_select(place, 8))]
        with m.If(sponge.start):
            m.d.sync += [begun.eq(1), column.eq(self.choice)]
            m.d.sync += Cat(ended, offered, owed, length, waited).eq(0)

        # Invariants that let the induction close in a few steps.
        phases = Cat(sponge._absorbing, sponge._padding, sponge._filling, sponge._squeezing)
        rings = Cat((sponge._limb >= r.start) & (sponge._limb < r.stop) for r in keccak.rings)
        m.d.comb += Assert(Mux(ended, begun & phases.matches(2, 4, 8), phases == begun))
        m.d.comb += Assert(sponge._paused == sponge._closing | keccak.busy)
        m.d.comb += Assert(~(sponge._closing & keccak.busy))
        implies(sponge._absorbing, sponge._offset == length)
        implies(begun, sponge._last_ring.matches(2, 4, 8) & rings.any())
        implies(begun & ~sponge._closing, sponge._ring == rings)
        implies(begun, sponge._ring <= sponge._last_ring)
        implies(owed, (sponge._here | sponge._wrapped).bit_select(column, 1))
        stall = Mux(sponge._closing, 1 + ROUNDS, Mux(keccak.busy, ROUNDS - keccak.again, 0))
        ring_end = sum(Mux(rings[n], r.stop, 0) for n, r in enumerate(keccak.rings))
        rest = Mux(sponge._padding | sponge._filling, ring_end - sponge._limb + 1 + ROUNDS, 0)
        m.d.comb += Assert(waited + stall + rest <= PATIENCE)
        copied = sponge._squeezing & ~sponge._closing & (sponge._limb >= DIRECT_LIMBS)
        implies(sponge._closing | keccak.busy, ((sponge._limb == 0) | copied) & ~sponge._filling)
        m.d.comb += Assert(sponge._from_state == sponge._squeezing & ~sponge._paused)
        for r, beside in sponge._beside.items():
            limbs = range(DIRECT_LIMBS - len(keccak.rings[r]), DIRECT_LIMBS)
            m.d.comb += Assert(beside == sponge._from_state & sponge._limb.matches(*limbs))
        return m


class Forgetful(Sponge):
    """Loses the bytes that wrap into the next limb."""

    def _stage(self, m, reach, running, pads, shown):
        super()._stage(m, reach, running, pads, shown)
        m.d.sync += self._wrapped.eq(0)


class Hasty(Sponge):
    """Moves on whether or not its output was taken."""

    def _stage(self, m, reach, running, pads, shown):
        super()._stage(m, reach, running, pads, Mux(self.o.valid, self._ring, 0))


class Leaky(Sponge):
    """Shifts its copies whether or not their output was taken."""

    def _show(self, m, given, copied):
        port = self.o
        self.o = SimpleNamespace(ready=port.valid, payload=port.payload)
        shown = super()._show(m, given, copied)
        self.o = port
        return Mux(port.ready, shown, 0)


class Greedy(Sponge):
    """Takes input after the message has ended."""

    def _stage(self, m, reach, running, pads, shown):
        super()._stage(m, reach, running, pads, shown)
        m.d.comb += self.i.ready.eq(self._absorbing | self._filling)


@pytest.mark.slow
def test_the_rules_hold(tmp_path):
    rules = Rules(Sponge())
    assert prove(rules, rules.ports, tmp_path, depth=4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "broken", [Forgetful, Hasty, pytest.param(Leaky, marks=pytest.mark.nightly), Greedy]
)
def test_a_broken_sponge_has_a_counterexample(tmp_path, broken):
    rules = Rules(broken())
    assert not prove(rules, rules.ports, tmp_path, depth=20 if broken is Leaky else 12, mode="bmc")
