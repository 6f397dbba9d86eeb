"""The designs of asic/designs.toml, and the ways that tests use a design's folder."""

import json
import runpy
import subprocess
from decimal import Decimal

from paths import ROOT

_SCRIPT = runpy.run_path(str(ROOT / "scripts/sky130.py"))
DESIGNS, script, core_of = _SCRIPT["DESIGNS"], _SCRIPT["main"], _SCRIPT["core_of"]
MACROS = _SCRIPT["MACROS"]

#: All that is read of Caravel's pin template before the floorplan.
TEMPLATE = "DESIGN user_project_wrapper ;\nDIEAREA ( 0 0 ) ( 2920000 3520000 ) ;\n"


def settings(folder, file="config.json"):
    return json.loads((folder / file).read_text(), parse_float=Decimal)


def instances(folder):
    """Each placed instance's macro."""
    macros = settings(folder)["MACROS"]
    return {instance: macro for macro in macros for instance in macros[macro]["instances"]}


def bench(folder, **variables):
    """Run a folder's bench. Returns whether it passed, and what it said."""
    command = ["make", "-s", "-C", folder / "bench", *(f"{k}={v}" for k, v in variables.items())]
    process = subprocess.run(command, capture_output=True, text=True)
    return process.returncode == 0, process.stdout + process.stderr
