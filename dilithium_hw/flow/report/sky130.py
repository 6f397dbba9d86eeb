"""Area and the longest path in Sky130, by Yosys and OpenSTA, at the typical corner.

Nothing is placed or routed: wires have no delay, and the clock has no tree.
"""

import tempfile
from pathlib import Path
from typing import Any

from amaranth.lib import wiring

from ...tools.errors import ToolError
from ...tools.yosys import HIDE_ELEMENTS
from ..asic.libraries import CELLS, NAND2, Libraries, cell_areas
from ..asic.logic import INSTANCE, Logic, top_module
from ..asic.mapping import Mapping, sta_version
from .netlist import TOP, synthesise

FIGURES = {
    "ge": "gate equivalents",
    "ff": "FF",
    "logic_mm2": "logic with ROMs, mm2",
    "srams": "SRAM macros",
    "sram_mm2": "their area, mm2",
    "total_mm2": "logic and macros, mm2",
    "path_ns": "longest path, ns",
    "path_from": "which starts in",
    "path_to": "and ends in",
    "sram_path_ns": "longest from an SRAM, which has half a cycle, ns",
    "mhz_before_layout": "clock before layout, MHz",
}

_READ = f"""\
read_rtlil core.il
{HIDE_ELEMENTS}
rename {TOP} {TOP}_logic
setattr -mod -unset top
read_verilog top.v"""

_MODULE_DEPTH = 3


def check(liberty: Path | None = None) -> Libraries:
    """The libraries in this folder or under `$PDK_ROOT`. Raises at once if anything is missing."""
    libraries = Libraries.find(liberty)
    if NAND2 not in cell_areas(libraries.read(CELLS)):
        raise ToolError(f"{libraries.path(CELLS)} has no {NAND2}")
    sta_version()
    return libraries


def measure(design: wiring.Component, liberty: Path | None = None) -> dict[str, Any]:
    libraries = check(liberty)
    logic = Logic(design)
    with tempfile.TemporaryDirectory() as folder:
        directory = Path(folder)
        mapping = Mapping(libraries, logic.macros.values(), directory)
        (directory / "top.v").write_text(top_module(logic, TOP), encoding="utf-8")
        netlist = synthesise(logic, mapping.script(_READ, TOP), directory)
        paths = mapping.longest_paths(TOP, logic.clock)

    areas = cell_areas(libraries.read(CELLS))
    gates = {cell: area / areas[NAND2] for cell, area in areas.items()}
    flip_flops = {cell: 1.0 for cell in areas if "dfx" in cell}
    outlines = [libraries.outline(macro) for macro in logic.macros.values()]

    def size(module: str | None = None) -> dict[str, float]:
        return {"ge": round(netlist.count(gates, module)), "ff": netlist.count(flip_flops, module)}

    def module_of(name: str) -> str:
        if name not in netlist.cells:
            return "ports"
        return name if name in logic.macros else _inner(netlist.cells[name].module)

    logic_mm2 = netlist.count(areas) / 1e6
    sram_mm2 = sum(width * height for width, height in outlines) / 1e12
    whole = next(path for path in paths if path.cycles == 1)
    return {
        **size(),
        "logic_mm2": round(logic_mm2, 3),
        "srams": len(outlines),
        "sram_mm2": round(sram_mm2, 3),
        "total_mm2": round(logic_mm2 + sram_mm2, 3),
        "path_ns": round(whole.ns, 2),
        "path_from": module_of(whole.start),
        "path_to": module_of(whole.end),
        "sram_path_ns": next((round(path.ns, 2) for path in paths if path.cycles < 1), None),
        "mhz_before_layout": round(1000 / max(path.period_ns for path in paths), 1),
        "modules": {
            _inner(module): size(module)
            for module in netlist.modules(_MODULE_DEPTH + 1)
            if module != INSTANCE and size(module)["ge"]
        },
        "tools": f"{netlist.creator}, OpenSTA {sta_version()}",
    }


def _inner(module: str) -> str:
    """A module's path within the design, which `Logic` has wrapped."""
    return TOP if module == INSTANCE else module.removeprefix(f"{INSTANCE}.")
