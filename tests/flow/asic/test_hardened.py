"""A hardened core as a macro."""

import os
import re
from itertools import combinations
from pathlib import Path

import pytest

from dilithium_hw.cli.harden import write_folder
from dilithium_hw.core import Configuration
from dilithium_hw.flow.asic.design import Design
from dilithium_hw.flow.asic.folder import Folder

from . import ready
from .test_bench import icarus  # noqa: F401
from .test_flows import YOSYS, pdk, python_of, run  # noqa: F401

HASHER = Configuration.parse(None, ["hash"], "hardened")


def test_caravel_has_no_entropy_for_it(cli):
    status, _, err = cli("harden --profile hardened --caravel --no-run -o out")
    assert status == 2 and "needs an entropy source" in err and not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("bus", [None, pytest.param("apb", marks=pytest.mark.nightly)])
def test_its_pins_and_its_bench(icarus, tmp_path, bus):  # noqa: F811
    write_folder(tmp_path, Folder(Design(HASHER, bus)).files())
    pins = (tmp_path / "pin_order.cfg").read_text().splitlines()
    entropy = "entropy_" if bus else "entropy__"
    assert {rf"{entropy}payload\[\d+\]", f"{entropy}valid", f"{entropy}ready", "alert"} <= set(pins)
    passed, log = icarus(tmp_path, PLUSARGS="+unknown")
    assert passed and "hash: PASS: 4 commands" in log, log

    with (tmp_path / "bench/driver.vh").open("a") as driver:
        driver.write("initial #500 force alert = 1;\n")
    passed, log = icarus(tmp_path)
    assert not passed and "FAIL: the core raised its alert" in log, log


@pytest.mark.slow
@pytest.mark.nightly
def test_the_whole_core_has_its_rams_twice_and_passes(tool, tmp_path):
    tool("make"), tool("verilator")
    folder = Folder(Design(Configuration.parse(profile="hardened")))
    write_folder(tmp_path, folder.files())
    placed = ready.instances(tmp_path)
    zero, one = ({re.sub(r"copy\d", "", k) for k in placed if f"copy{n}" in k} for n in range(2))
    assert zero == one and len(placed) == 2 * len(zero) > 0
    width, height = map(max, zip(*(m.outline for m in folder.logic.macros.values()), strict=True))
    for a, b in combinations(folder.floorplan.places.values(), 2):
        assert abs(a.x - b.x) > width or abs(a.y - b.y) > height
    passed, log = ready.bench(tmp_path)
    assert passed and log.count("PASS") == 4, log


@pytest.mark.slow
@pytest.mark.nightly
def test_librelane_keeps_the_copies_apart(python_of, pdk, tool, tmp_path):  # noqa: F811
    tool("verilator")
    write_folder(tmp_path / "design", Folder(Design(HASHER)).files())
    (tmp_path / "yosys").write_text(YOSYS.format(python=python_of("librelane")))
    (tmp_path / "yosys").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    step = "Checker.NetlistAssignStatements"
    results, metrics = run(tmp_path / "design", pdk, "librelane", step, path)
    assert metrics["design__instance_unmapped__count"] == 0
    (netlist,) = results.glob("*-yosys-synthesis/*.nl.v")
    assert len(re.findall(r"^module \w+__copy[01]\(", netlist.read_text(), re.M)) == 2
