"""Area and the longest logic path on Xilinx 7-series, by Yosys. Nothing is placed or routed."""

import re
import tempfile
from pathlib import Path
from typing import Any

from amaranth.lib import wiring

from ...tools.errors import ToolError
from ...tools.yosys import HIDE_ELEMENTS, KEEP_BOUNDARIES, LIFT_BOUNDARIES
from .netlist import Netlist, synthesise

FIGURES = {
    "lut": "LUT",
    "ff": "FF",
    "bram": "block RAM",
    "dsp": "DSP",
    "path_ns": "longest logic path, ns",
    "path_from": "which starts in",
    "path_to": "and ends in",
}

SYNTHESIS = "synth_xilinx -flatten -abc9 -family xc7 -noiopad -noclkbuf"

# Without the `read_verilog`, `sta` would not know a flip-flop, and time straight through it.
SCRIPT = f"""\
read_rtlil core.il
{HIDE_ELEMENTS}
{KEEP_BOUNDARIES}
{SYNTHESIS}
{LIFT_BOUNDARIES}
stat -tech xilinx
write_json core.json
read_verilog -overwrite -lib -specify +/xilinx/cells_sim.v
sta
"""

#: What each kind of cell occupies.
_WEIGHTS: dict[str, dict[str, float]] = {
    "lut": {
        **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
        **dict.fromkeys(["INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
        **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
        **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
    },
    "ff": dict.fromkeys(["FDRE", "FDSE", "FDCE", "FDPE"], 1),
    "bram": {"RAMB36E1": 1, "RAMB18E1": 0.5},
    "dsp": {"DSP48E1": 1},
}

#: These lie in a slice beside its LUTs, or are only notes.
_FREE = {"CARRY4", "MUXF7", "MUXF8", "$scopeinfo"}

_MODULE_DEPTH = 3


def measure(design: wiring.Component) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        netlist = synthesise(design, SCRIPT, Path(folder))
    if unknown := {cell.kind for cell in netlist.cells.values()}.difference(
        _FREE, *_WEIGHTS.values()
    ):
        raise ToolError(f"Yosys made cells of an unknown size: {', '.join(sorted(unknown))}")

    def area(module: str | None = None) -> dict[str, float]:
        return {key: netlist.count(weights, module) for key, weights in _WEIGHTS.items()}

    modules = {module: area(module) for module in netlist.modules(_MODULE_DEPTH)}
    return {
        **area(),
        **_longest_path(netlist),
        "modules": {
            module: figures for module, figures in modules.items() if any(figures.values())
        },
        "tools": netlist.creator,
    }


def _longest_path(netlist: Netlist) -> dict[str, Any]:
    """`sta` lists the path's cells from its end back to its start, with times in picoseconds."""
    found = re.search(r"Latest arrival time in .* is (\d+):\n((?:.+\n)+)", netlist.log)
    if not found:
        raise ToolError("Yosys found no timing path", netlist.log)
    names = re.findall(r"^ *\d+ \\?(\S+) \(", found[2], re.MULTILINE)
    modules = [netlist.cells[name].module for name in names if name in netlist.cells] or ["ports"]
    return {"path_ns": int(found[1]) / 1000, "path_from": modules[-1], "path_to": modules[0]}
