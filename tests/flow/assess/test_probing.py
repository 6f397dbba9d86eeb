"""The probing check: on circuits whose answers are known, and on the gadgets and chi."""

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw.flow.assess import probing
from dilithium_hw.flow.assess.graph import Graph
from dilithium_hw.flow.assess.tables import ONE, ZERO, Table, Variable, apply, shows_secret
from dilithium_hw.flow.assess.unrolling import GATES, Unrolling, leaks
from dilithium_hw.isa.instructions import Gadget
from dilithium_hw.logic.pipeline import delay
from dilithium_hw.masking.ports import GADGET_LATENCY
from dilithium_hw.masking.unit import GadgetUnit


def bit(name, cycle=None, public=None):
    return Table.of(Variable(name, 2, cycle, public)).bit(0)


def test_a_secret_shows_only_through_a_joint_distribution():
    secret, mask = bit("secret", public=(0, 0)), bit("mask")
    share = apply(np.logical_xor, secret, mask)
    assert not shows_secret(frozenset([share]))
    assert shows_secret(frozenset([share, mask]))
    assert not shows_secret(frozenset([bit("secret", public=(0, 1))]))


def test_a_slight_bias_shows():
    mask = apply(lambda x: x < 500, Table.of(Variable("mask", 1001)))
    assert shows_secret(frozenset([apply(np.logical_xor, bit("secret", public=(0, 0)), mask)]))


def test_no_bit_of_a_wide_probe_is_lost():
    secret, mask = bit("secret", public=(0, 0)), bit("mask")
    copies = [Table(mask.variables, mask.values) for _ in range(200)]
    assert shows_secret(frozenset([*copies, apply(np.logical_xor, secret, mask)]))


def test_a_function_of_nothing_is_a_constant():
    assert apply(np.logical_xor, bit("a"), bit("a")) is ZERO
    assert apply(np.equal, bit("a"), bit("a")) is ONE


class Remasker(wiring.Component):
    """No wire of it ever settles at a value that depends on the secret."""

    a: In(1)
    b: In(1)
    r: In(1)
    o: Out(1)

    def __init__(self, registered):
        self.cycles = int(registered)
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        masked, b = delay(m, self.a ^ self.r, self.cycles), delay(m, self.b, self.cycles)
        m.d.sync += self.o.eq(masked ^ b)
        return m


def leaks_of(graph, cycles_late):
    """`b` is the other share of `a`, so many cycles later."""

    def drive(port, _, cycle):
        if port == "b":
            cycle -= cycles_late
            return apply(np.logical_xor, bit("secret", cycle, (0, 0)), bit("a", cycle))
        return ZERO if port == "rst" else bit(port, cycle)

    return [probe.name for probe in leaks(Unrolling(graph, drive, {}), (1, 2))]


def test_a_glitch_and_a_transition_show_what_no_settled_value_does():
    bare, registered = (Graph.of(Remasker(registered), GATES) for registered in (False, True))
    assert leaks_of(registered, 0) == []
    assert leaks_of(bare, 0) == leaks_of(bare, 1) == ["the input of top.o"]
    assert leaks_of(bare, 2) == []


def number(run, nets, cycle):
    bits = [run.value(net, cycle) for net in nets]
    return apply(lambda *bits: sum(b.astype(int) << n for n, b in enumerate(bits)), *bits)


@pytest.mark.slow
@pytest.mark.parametrize("unit", [GadgetUnit, probing.MultiplexedUnit])
def test_what_is_probed_computes_the_gadgets_results(unit):
    graph, q = Graph.of(unit(probing.BUILT, probing.SMALL), GATES), probing.SMALL.q
    cases = {case.gadget: case for case in probing.cases(short=True)}

    def shown(gadget, port):
        run = probing.run_gadgets(graph, cases[gadget])
        return [number(run, graph.outputs[f"{side}__{port}"], 0) for side in ("zero", "one")]

    total = apply(lambda a, b: (a + b) % q, *shown(Gadget.CONVERT, "result"))
    assert [(v.name, v.cycle) for v in total.variables] == [("input", -GADGET_LATENCY)]
    assert list(total.values) == [(cases[Gadget.CONVERT].constant - x) % q for x in range(8)]
    # What a case calls public is just what the unit gives out.
    for gadget, port in (Gadget.ROUND, "w1"), (Gadget.ETA4, "done"), (Gadget.OPEN, "result"):
        assert tuple(shown(gadget, port)[0].values) == cases[gadget].public
    assert list(shown(Gadget.VERDICT, "fail")[0].values) == [0, 1, 1, 1]


@pytest.mark.slow
def test_what_is_probed_computes_chi():
    graph = Graph.of(probing.KeccakPair(), GATES)
    run = probing.run_chi(graph)

    def joined(limb, cycle):
        shares = (run.value(graph.wires[f"copy{n}.limb{limb}"][1], cycle) for n in range(2))
        return apply(np.logical_xor, *shares)

    for limb in range(20):
        row = (joined(limb // 5 * 5 + (limb + n) % 5, 0) for n in range(3))
        assert apply(lambda y, a, b, c: y == a ^ (~b & c), joined(limb, 5), *row) is ONE


@pytest.mark.slow
@pytest.mark.nightly
def test_every_gadget_passes_and_every_control_fails():
    found = list(probing.findings(short=False))
    assert [finding for finding in found if not finding.as_expected] == []
    assert {case.gadget for case in probing.cases(short=True)} == probing.BUILT
    assert {finding.is_control for finding in found} == {False, True}
