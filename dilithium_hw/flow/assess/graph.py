"""A flat netlist, bit by bit: what each register can see of the others within one cycle."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from amaranth.lib import wiring

from ...tools.errors import ToolError
from ..report.netlist import TOP, Netlist, synthesise

#: Yosys's number for one bit, or one of the constants "0", "1" and "x".
Net = int | str

#: A DSP may hold registers, and a RAM or a shift register may have a path from address to data.
#: Each counts as one store that sees all its inputs.
_STORES = re.compile(r"\$dff|\$_DFF_P_|\$mem_v2|FD[RSCP]E|SRLC?\d+E|RAM\w+|DSP48E1")

#: In these, a bit of the result follows the same bit of each operand, and any select.
_BITWISE = {"$and", "$or", "$xor", "$xnor", "$not", "$pos", "$mux", "$pmux", "$dff"}

#: In these, every bit of the result is taken to follow every input.
_MIXING = re.compile(
    r"\$(add|sub|neg|mul|eq|ne|[gl][et]|s?sh[lr]|shiftx?|(reduce|logic)_\w+|_(AND|OR|XOR|NOT|MUX)_)"
    r"|LUT\d|INV|MUXF[78]|CARRY4"
)

_CLOCKS = re.compile(r".*\.\w*CLK\w*|(FD.E|\$_DFF_P_)\.C")


class Gate(NamedTuple):
    kind: str
    inputs: tuple[Net, ...]


@dataclass(frozen=True, eq=False)
class Store:
    """One bit of a register, or a whole RAM."""

    #: A path such as `copy0.datapath.sequencer`.
    module: str
    #: What that module calls it: a register that drives a port has that name too.
    names: frozenset[str]
    inputs: tuple[Net, ...]
    outputs: tuple[Net, ...]

    def __str__(self) -> str:
        return f"{self.module}.{'/'.join(sorted(self.names))}".rstrip(".")

    def within(self, *modules: str) -> bool:
        return f"{self.module}.".startswith(tuple(f"{module}." for module in modules))

    def is_named(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in self.names)


@dataclass(frozen=True, eq=False)
class Graph:
    """Logic, as the gate that drives each net, between stores and ports."""

    gates: dict[Net, Gate]
    stores: list[Store]
    #: Each by its path, such as `masks` or `share0.tally`.
    inputs: dict[str, list[Net]]
    outputs: dict[str, list[Net]]
    wires: dict[str, list[Net]]
    _cones: dict[tuple[Net, ...], frozenset[Net]] = field(default_factory=dict)

    @cached_property
    def store_of(self) -> dict[Net, Store]:
        return {net: store for store in self.stores for net in store.outputs}

    @classmethod
    def of(cls, design: wiring.Component | str, script: str) -> Self:
        """What a script makes of a design. It reads core.il, and writes one module to core.json."""
        with tempfile.TemporaryDirectory() as folder:
            return cls.read(synthesise(design, script, Path(folder)))

    @classmethod
    def read(cls, netlist: Netlist) -> Self:
        gates: dict[Net, Gate] = {}
        stores = []
        named = netlist.module["netnames"].items()
        wires = {path: wire["bits"] for path, wire in named if not wire["hide_name"]}
        names = _names(wires)
        for name, cell in netlist.module["cells"].items():
            kind, module = cell["type"], netlist.cells[name].module
            if _STORES.fullmatch(kind):
                for inputs, outputs in _paths(cell):
                    own = names.get((module, outputs[0]), ())
                    stores.append(Store(module, frozenset(own), inputs, outputs))
            elif kind in _BITWISE or _MIXING.fullmatch(kind):
                for inputs, outputs in _paths(cell):
                    gates |= dict.fromkeys(outputs, Gate(kind, inputs))
            elif kind != "$scopeinfo":
                raise ToolError(f"Yosys made a cell of an unknown kind: {kind}")
        ports = netlist.module["ports"].items()
        inward, outward = (
            {name: port["bits"] for name, port in ports if port["direction"] == way}
            for way in ("input", "output")
        )
        return cls(gates, stores, inward, outward, wires)

    def cone(self, nets: tuple[Net, ...]) -> frozenset[Net]:
        """The stores' outputs and the input bits from which logic alone leads to these nets."""
        if nets not in self._cones:
            found: set[Net] = set()
            for net in nets:
                if gate := self.gates.get(net):
                    found |= self.cone(gate.inputs)
                elif isinstance(net, int):
                    found.add(net)
            self._cones[nets] = frozenset(found)
        return self._cones[nets]

    def seen_by(self, nets: Iterable[Net]) -> set[Store]:
        """The stores in the cone of these nets."""
        return {self.store_of[net] for net in self.cone(tuple(nets)) if net in self.store_of}

    def with_wire(self, source: Store, reader: Store) -> Self:
        """The same, but for one more wire from a store to another."""
        wired = replace(reader, inputs=(*reader.inputs, source.outputs[0]))
        return replace(self, stores=[wired if store is reader else store for store in self.stores])

    def without(self, sources: dict[Store, tuple[Net, ...]]) -> Self:
        """The same, with logic of the given nets in the place of each of some stores."""
        wires = {
            net: Gate("wire", nets) for store, nets in sources.items() for net in store.outputs
        }
        stores = [store for store in self.stores if store not in sources]
        return replace(self, gates=self.gates | wires, stores=stores, _cones={})


def _paths(cell: Any) -> Iterator[tuple[tuple[Net, ...], tuple[Net, ...]]]:
    """A cell's outputs in groups, each after the inputs that it follows."""
    inputs, outputs = {}, []
    for port, nets in sorted(cell["connections"].items()):
        if cell["port_directions"][port] == "output":
            outputs += nets
        elif not _CLOCKS.fullmatch(f"{cell['type']}.{port}"):
            inputs[port] = nets
    if cell["type"] not in _BITWISE:
        yield tuple(net for nets in inputs.values() for net in nets), tuple(outputs)
        return
    select, width = inputs.pop("S", []), len(outputs)
    for n, output in enumerate(outputs):
        operands = []
        for port, nets in inputs.items():
            is_signed = int(cell["parameters"].get(f"{port}_SIGNED", "0"), 2)
            cases = nets[n::width] if cell["type"] == "$pmux" else nets[n : n + 1]
            operands += cases or nets[-1:] * is_signed
        yield (*operands, *select), (output,)


def _names(wires: dict[str, list[Net]]) -> dict[tuple[str, Net], list[str]]:
    """For a module and a net, the names that it has there, without Amaranth's serial numbers."""
    names = defaultdict(list)
    for path, nets in wires.items():
        module, _, name = path.partition("$")[0].rpartition(".")
        for net in nets if name else ():
            names[module or TOP, net].append(name)
    return names
