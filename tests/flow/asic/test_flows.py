"""The real LibreLane and OpenLane, as far as they go without OpenROAD, on a stand-in PDK.

Each must be on the PATH, from a Python environment of its own; LibreLane's needs `pyosys`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dilithium_hw.flow.asic.floorplan import SITE
from dilithium_hw.flow.asic.settings import DENSITY, PADDING
from dilithium_hw.flow.asic.sram import MACROS

from . import ready
from .pdk import make_pdk

pytestmark = pytest.mark.slow

LOAD = """
import importlib, json, logging, sys
flow, pdk, *configs = sys.argv[1:]
said = []
handler = logging.Handler(logging.WARNING)
handler.emit = lambda record: said.append(record.getMessage())
importlib.import_module(flow + ".logging").register_additional_handler(handler)
classic = importlib.import_module(flow + ".flows").Flow.factory.get("Classic")
config = classic(configs, pdk="sky130A", pdk_root=pdk).config
print(json.dumps({"said": said, "config": json.loads(config.dumps())}))
"""

# LibreLane runs `yosys -y SCRIPT ... -- ARGUMENTS`, and few builds of Yosys have Python inside.
YOSYS = """#!/bin/sh
script=$2
while [ "$1" != -- ]; do shift; done
shift
exec "{python}" "$script" "$@"
"""


@pytest.fixture(scope="module")
def pdk(libraries, tmp_path_factory):
    return make_pdk(tmp_path_factory.mktemp("pdk"), libraries)


@pytest.fixture
def python_of(tool):
    return lambda flow: Path(tool(flow)).resolve().with_name("python")


def load(python, flow, pdk, folder, *configs):
    command = [python, "-c", LOAD, flow, pdk, *configs]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def run(folder, pdk, flow, step, path=os.environ["PATH"]):
    options = ["--flow", flow, "--no-container", "--pdk-root", pdk, "--to", step]
    process = subprocess.run(
        [sys.executable, folder / "run.py", *options],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr
    results = folder / "runs/harden-1"
    return results, json.loads((results / "final/metrics.json").read_text())


@pytest.fixture
def folder(name, ready_design, request, tmp_path):
    """A copy of a ready design, or of one for Caravel."""
    if name == "caravel":
        return shutil.copytree(request.getfixturevalue(name), tmp_path / name)
    folder = ready_design(name)
    if name not in ready.MACROS:
        (folder / "user_project_wrapper.def").write_text(ready.TEMPLATE)
    return folder


@pytest.mark.parametrize("name", [*ready.DESIGNS, "caravel"])
@pytest.mark.parametrize("flow", ["librelane", "openlane"])
def test_the_loader_has_nothing_to_say(python_of, pdk, flow, folder):
    files = "config.json", f"{flow}.json"
    loaded = load(python_of(flow), flow, pdk, folder, *files)
    assert loaded["said"] == []
    ours = {key for file in files for key in ready.settings(folder, file) if key[0].isupper()}
    assert ours <= loaded["config"].keys()
    assert loaded["config"]["GPL_CELL_PADDING"] == PADDING, "the PDK's own value has won"
    macros = loaded["config"]["MACROS"]
    placed = {instance: name for name in macros for instance in macros[name]["instances"]}
    assert placed == ready.instances(folder)


def test_the_loaders_would_object_to_each_others_names(python_of, pdk, ready_design):
    folder = ready_design("verify")
    loaded = load(python_of("librelane"), "librelane", pdk, folder, "config.json", "openlane.json")
    assert any("deprecated" in line for line in loaded["said"])
    with pytest.raises(AssertionError, match="Unknown key"):
        load(python_of("openlane"), "openlane", pdk, folder, "config.json", "librelane.json")


@pytest.mark.parametrize(
    ("flow", "name"), [("librelane", "full"), ("openlane", "verify"), ("openlane", "caravel")]
)
def test_the_flow_lints_it(tool, pdk, folder, flow):
    tool(flow), tool("verilator")
    _, metrics = run(folder, pdk, flow, "Checker.LintWarnings")
    assert metrics["design__lint_error__count"] == 0


@pytest.mark.nightly
@pytest.mark.parametrize("name", [*ready.DESIGNS, "caravel"])
def test_librelane_lints_and_synthesises_it(python_of, tool, pdk, tmp_path, name, folder):
    if name == "full" and not os.environ.get("DILITHIUM_HW_WHOLE"):
        pytest.skip("takes several minutes more: needs DILITHIUM_HW_WHOLE=1")
    python = python_of("librelane")
    tool("verilator")
    if subprocess.run([python, "-c", "import pyosys"]).returncode:
        pytest.skip("needs pyosys beside librelane")
    (tmp_path / "yosys").write_text(YOSYS.format(python=python))
    (tmp_path / "yosys").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    settings = ready.settings(folder)
    results, metrics = run(folder, pdk, "librelane", "Checker.NetlistAssignStatements", path)

    faults = "lint_error", "lint_timing_construct", "inferred_latch", "instance_unmapped"
    assert [metrics[f"design__{fault}__count"] for fault in faults] == [0] * len(faults)
    assert metrics["synthesis__check_error__count"] == 0

    (netlist,) = results.glob("*-yosys-synthesis/*.nl.v.json")
    cells = json.loads(netlist.read_text())["modules"][settings["DESIGN_NAME"]]["cells"]
    macros = {cell: body["type"] for cell, body in cells.items() if "_sram_" in body["type"]}
    assert macros == ready.instances(folder)

    kinds = {macro.name: macro for macro in MACROS}
    for kind in set(macros.values()):
        patched = folder / "patched" / kinds[kind].liberty
        assert str(patched) in (results / "resolved.json").read_text()
        assert patched.read_text().count("max_transition") == 1

    # Room for routing: the cells would fit twice over, padded and at the density asked for.
    *_, width, height = map(float, settings["DIE_AREA"])
    free = width * height - sum(kinds[kind].area for kind in macros.values()) / 1e6
    (stat,) = results.glob("*-yosys-synthesis/reports/stat.json")
    area = json.loads(stat.read_text())["design"]["area"]
    padding = len(cells) * PADDING * SITE.x * SITE.y / 1e6
    assert 0 < 2 * (area + padding) < free * DENSITY / 100
