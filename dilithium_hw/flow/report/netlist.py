"""Synthesises a design flat, and tells which of its modules each resulting cell serves.

Flattening and LUT mapping lose the hierarchy, and keeping it would change the result. But
memories keep their names, and registers, DSPs and carry chains their `src` attribute, which is
made to name their module. Every other cell counts with the module that most of its output ends in.
A hardened core's boundaries stand until its cells are mapped, and each counts within its own.
"""

import json
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth.back import rtlil
from amaranth.lib import wiring

from ...tools.yosys import run_yosys

#: The name of the design's own logic, outside all of its submodules.
TOP = "top"

_TAG = "module:"


@dataclass(frozen=True)
class Cell:
    kind: str
    #: A path such as `datapath.hashing`.
    module: str


@dataclass(frozen=True)
class Netlist:
    cells: dict[str, Cell]
    #: Yosys's name and version, and all that it said.
    creator: str
    log: str
    #: The flat module, as Yosys's JSON has it.
    module: dict[str, Any]

    def count(self, weights: dict[str, float], module: str | None = None) -> float:
        """The sum of the cells' weights, in all or within one module and its submodules."""
        total = sum(
            weights.get(cell.kind, 0)
            for cell in self.cells.values()
            if module is None or f"{cell.module}.".startswith(f"{module}.")
        )
        return int(total) if total == int(total) else total

    def modules(self, depth: int) -> list[str]:
        """Every module down to this depth, each followed by its submodules."""
        paths = {tuple(cell.module.split(".")) for cell in self.cells.values()}
        return [
            ".".join(path)
            for path in sorted({path[:n] for path in paths for n in range(1, depth + 1)})
        ]


def elaborate(design: wiring.Component) -> str:
    """The RTLIL of a design that is to go through several scripts."""
    return rtlil.convert(design, name=TOP, emit_src=False)


def synthesise(design: wiring.Component | str, script: str, directory: Path) -> Netlist:
    """Run a script that reads core.il and writes core.json. `$YOSYS` names another Yosys."""
    text, memories = _tagged(design if isinstance(design, str) else elaborate(design))
    (directory / "core.il").write_text(text, encoding="utf-8")
    log = run_yosys(script, directory, executable=os.environ.get("YOSYS"))
    written = json.loads((directory / "core.json").read_text(encoding="utf-8"))
    cells = written["modules"][TOP]["cells"]
    owners = _owners(cells, memories)
    return Netlist(
        cells={name: Cell(cell["type"], owners[name]) for name, cell in cells.items()},
        creator=written["creator"].partition(" (")[0],
        log=log,
        module=written["modules"][TOP],
    )


def _tagged(netlist: str) -> tuple[str, dict[str, str]]:
    """The netlist with its cells tagged, and the module of each memory, by its flattened name."""
    lines, memories = [], {}
    module = TOP
    for line in netlist.splitlines():
        if line.startswith("module "):
            module = line.removeprefix("module \\").removeprefix(f"{TOP}.")
        elif line.startswith(("  cell $", "  process ")):
            lines.append(f'  attribute \\src "{_TAG}{module}"')
        elif line.startswith("  memory "):
            name = line.rpartition("\\")[2]
            memories[f"{module}.{name}".removeprefix(f"{TOP}.")] = module
        lines.append(line)
    return "\n".join(lines) + "\n", memories


def _boundary(cell: str) -> str:
    """The module, with a dot, that was still apart when Yosys made this cell; or nothing."""
    found = re.match(r"\$flatten((?:\\[\w.]+\.)+)\$(abc|auto)", cell)
    return found[1].replace("\\", "") if found else ""


def _owners(cells: dict[str, Any], memories: dict[str, str]) -> dict[str, str]:
    def bits(cell: Any, direction: str) -> list[int | str]:
        ports = (port for port, way in cell.get("port_directions", {}).items() if way == direction)
        return [bit for port in ports for bit in cell["connections"][port]]

    owners = {}
    readers = defaultdict(list)
    for name, cell in cells.items():
        if tag := re.search(rf"{_TAG}([^|]+)", cell["attributes"].get("src", "")):
            owners[name] = tag[1]
        elif (memory := re.sub(r"(\.\d+)+$", "", name)) in memories:
            owners[name] = memories[memory]
        for bit in bits(cell, "input"):
            readers[bit].append(name)

    asked: set[str] = set()

    def owner(name: str) -> str | None:
        """None for a cell that only leads back to one that is being asked about."""
        if name in asked:
            return None
        if name not in owners:
            asked.add(name)
            fed = [owner(reader) for bit in bits(cells[name], "output") for reader in readers[bit]]
            asked.remove(name)
            boundary = _boundary(name)
            inside = (part for part in fed if part and f"{part}.".startswith(boundary))
            if votes := Counter(inside):
                owners[name] = votes.most_common(1)[0][0]
            elif boundary:
                owners[name] = boundary.removesuffix(".")
            elif not fed or not asked:  # It only drives ports, or itself.
                owners[name] = TOP
        return owners.get(name)

    for name in cells:
        owner(name)
    return owners
