"""A netlist of simple gates, run on every secret and mask at once, and the probes on it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...tools.yosys import HIDE_ELEMENTS
from .graph import Graph, Net
from .tables import ONE, ZERO, Table, apply, independent_parts, shows_secret

#: Makes such a netlist. Constants are folded, and nothing is restructured.
GATES = f"""\
read_rtlil core.il
{HIDE_ELEMENTS}
proc -norom
flatten -noscopeinfo
techmap
setundef -zero
opt_expr
opt_clean
write_json core.json"""


class Unrolling:
    """The value of each net in each cycle.

    `drive(port, bit, cycle)` gives the inputs. The registers of `start` hold those values up to
    cycle 0. Any others must form a pipeline, which has been fed in the same way for ever.
    """

    def __init__(
        self, graph: Graph, drive: Callable[[str, int, int], Table], start: dict[Net, Table]
    ) -> None:
        self.graph, self._drive = graph, drive
        self._ports = {
            net: (port, n) for port, nets in graph.inputs.items() for n, net in enumerate(nets)
        }
        self._values = {(net, 0): value for net, value in start.items()}
        pipeline = {net: store for net, store in graph.store_of.items() if net not in start}
        feeders = {net: graph.cone(store.inputs) for net, store in pipeline.items()}
        for net in TopologicalSorter(feeders).static_order():
            if net in pipeline:
                self._values[net, 0] = self.value(pipeline[net].inputs[0], 0).earlier()

    def value(self, net: Net, cycle: int) -> Table:
        if isinstance(net, str):
            return {"0": ZERO, "1": ONE}[net]
        if (net, cycle) not in self._values:
            if net in self._ports:
                value = self._drive(*self._ports[net], cycle)
            elif store := self.graph.store_of.get(net):
                value = self.value(store.inputs[0], cycle - 1)
            else:
                value = self._gate(*self.graph.gates[net], cycle)
            self._values[net, cycle] = value
        return self._values[net, cycle]

    def _gate(self, kind: str, inputs: tuple[Net, ...], cycle: int) -> Table:
        """What a multiplexer does not choose is not computed: it may depend on too much."""
        if kind == "$_MUX_":
            select = self.value(inputs[2], cycle)
            if not select.variables:
                return self.value(inputs[select is ONE], cycle)
            return apply(np.where, select, *(self.value(inputs[n], cycle) for n in (1, 0)))
        operands = [self.value(net, cycle) for net in inputs]
        if kind == "$_NOT_":
            return apply(np.logical_not, *operands)
        function, neutral = _BINARY[kind]
        if neutral in operands:
            return operands[operands[0] is neutral]
        return apply(function, *operands)


_BINARY = {
    "$_AND_": (np.logical_and, ONE),
    "$_OR_": (np.logical_or, ZERO),
    "$_XOR_": (np.logical_xor, ZERO),
}


class Probe(NamedTuple):
    """A wire, and all that its glitches may show: the registers and inputs in its cone."""

    name: str
    nets: frozenset[Net]


def probes(graph: Graph) -> list[Probe]:
    """At each register's input and output, and at each output. Any other wire shows no more."""
    cones = {frozenset(store.outputs): str(store) for store in graph.stores}
    cones |= {graph.cone(store.inputs): f"the input of {store}" for store in graph.stores}
    cones |= {graph.cone((net,)): port for port, nets in graph.outputs.items() for net in nets}
    return [Probe(name, nets) for nets, name in cones.items() if nets]


def leaks(unrolling: Unrolling, cycles: Sequence[int]) -> Iterator[Probe]:
    """The probes that show a secret in two successive cycles of these, taken together."""
    shows = cache(shows_secret)
    for probe in probes(unrolling.graph):
        for pair in pairwise(cycles):
            bits = {unrolling.value(net, cycle) for net in probe.nets for cycle in pair}
            if any(map(shows, independent_parts(bits - {ZERO, ONE}))):
                yield probe
                break
