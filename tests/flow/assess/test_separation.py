"""The check that shares stay apart: how it reads a netlist, and what it finds in real ones."""

import pytest
from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw.core import Configuration
from dilithium_hw.flow.assess import probing, rules, separation
from dilithium_hw.flow.assess.graph import Graph
from dilithium_hw.masking.unit import GadgetUnit
from dilithium_hw.tools.errors import ToolError


class Operators(wiring.Component):
    a: In(signed(2))
    b: In(4)
    select: In(1)
    bitwise: Out(4)
    chosen: Out(4)
    total: Out(4)
    late: Out(4)

    def elaborate(self, platform):
        m = Module()
        m.submodules.part = part = Module()
        held = Signal(4, reset_less=True)
        part.d.sync += held.eq(Cat(reversed(self.b)))
        m.d.comb += [
            self.bitwise.eq(self.a ^ self.b),
            self.chosen.eq(Mux(self.select, self.b, held)),
            self.total.eq(self.a + self.b),
            self.late.eq(held),
        ]
        return m


def test_a_cone_is_followed_bit_by_bit_and_ends_at_registers():
    graph = Graph.of(Operators(), separation.SOURCE)
    a, b, select = (graph.inputs[name] for name in ("a", "b", "select"))
    held = graph.wires["part.held"]

    def cone(port, n):
        return graph.cone((graph.outputs[port][n],))

    assert cone("bitwise", 0) == {a[0], b[0]}
    assert cone("bitwise", 3) == {a[1], b[3]}
    assert cone("chosen", 2) == {*select, b[2], held[2]}
    assert cone("total", 3) == {*a, *b}
    (store,) = graph.seen_by(graph.outputs["late"][:1])
    assert (store.module, store.is_named("held"), store.inputs) == ("part", True, (b[3],))


def test_a_cell_of_an_unknown_kind_is_refused():
    with pytest.raises(ToolError, match=r"unknown kind: \$alu"):
        Graph.of(Operators(), separation.SOURCE.replace("opt_clean", "alumacc"))


def test_a_rule_whose_registers_are_gone_fails():
    finding = separation.judge(Graph({}, [], {}, {}, {}), rules.PICKS, "nothing")
    assert (finding.passed, finding.detail) == (False, "its registers are gone")


def test_a_core_without_shares_is_refused():
    with pytest.raises(ValueError, match="the compact profile has no shares"):
        next(separation.findings(Configuration.parse(), short=True))


class Gadgets(wiring.Component):
    """A unit under the name that it has in a core."""

    def __init__(self, unit):
        self.unit = unit(probing.BUILT, probing.SMALL)
        super().__init__(self.unit.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.gadgets = self.unit
        wiring.connect(m, wiring.flipped(self), self.unit)
        return m


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "passes"), [(GadgetUnit, True), (probing.MultiplexedUnit, False)])
def test_gateware_with_multiplexers_for_picks_fails(unit, passes):
    graph = Graph.of(Gadgets(unit), separation.SOURCE)
    assert separation.judge(graph, rules.PICKS, "").passed == passes


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize("operations", [["hash"], ["verify"]])
def test_a_core_without_gadgets_is_checked_too(operations):
    configuration = Configuration.parse(None, operations, "hardened")
    found = list(separation.findings(configuration, short=True))
    assert [finding for finding in found if not finding.as_expected] == []
    assert any(finding.is_control for finding in found)
