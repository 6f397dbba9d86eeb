"""A module that is marked to be kept apart stays apart, in the export and in every flow."""

import json
import re

import pytest
from amaranth import Module, Signal
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw import Core
from dilithium_hw.flow import to_verilog
from dilithium_hw.flow.boards.capacity import read_size
from dilithium_hw.flow.boards.findings import CELLS
from dilithium_hw.flow.boards.toolchains import _YOSYS_SCRIPT
from dilithium_hw.flow.report import ecp5, xc7
from dilithium_hw.logic.boundary import keep_apart
from dilithium_hw.tools.yosys import run_yosys

WIDTH = 4


class Twins(wiring.Component):
    """Two registers of one value, which synthesis merges if it may."""

    i: In(WIDTH)
    o: Out(2 * WIDTH)

    def __init__(self, apart=True):
        self.mark = keep_apart if apart else lambda m: m
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        for n in range(2):
            m.submodules[f"twin{n}"] = twin = self.mark(Module())
            register = Signal(WIDTH, reset_less=True)
            twin.d.sync += register.eq(self.i ^ self.i.rotate_left(1))
            m.d.comb += self.o.word_select(n, WIDTH).eq(register)
        return m


def flattened(verilog, script, folder):
    """The statistics of what a user's flow leaves."""
    (folder / "design.v").write_text(verilog)
    run_yosys(f"read_verilog design.v; {script}; tee -q -o cells.json stat -json", folder)
    return json.loads((folder / "cells.json").read_text())


@pytest.mark.parametrize(("apart", "copies"), [(True, 2), (False, 1)])
def test_twins_survive_a_users_synthesis_of_the_export(apart, copies, tmp_path):
    verilog = to_verilog(Twins(apart), "twins")
    assert verilog.count('(* keep_hierarchy = "yes" *)') == 2 * apart
    cells = flattened(verilog, "synth -flatten -noabc -top twins", tmp_path)["design"]
    assert cells["num_cells_by_type"]["$_DFF_P_"] == copies * WIDTH


@pytest.mark.slow
def test_a_hardened_cores_boundaries_stand_when_its_export_is_flattened(tmp_path):
    verilog = to_verilog(Core(["ML-DSA-44"], ["sign"], "hardened"), "core")
    left = flattened(verilog, "hierarchy -top core; flatten", tmp_path)["modules"]
    places = {re.sub(r"\\core(__)?", "", name).replace("__", "."): left[name] for name in left}
    assert set(places) == {
        *("", "copy0", "copy1", "guard", "guard.door", "generator", "chi.gates0", "chi.gates1"),
        *(f"gadgets.{name}" for name in ("share0", "share1", "gates", "doors", "common")),
    }
    assert all(module["num_cells"] for module in places.values())


@pytest.mark.slow
def test_xc7_keeps_twins_and_counts_them_in_their_modules():
    figures = xc7.measure(Twins())
    assert (figures["lut"], figures["ff"]) == (2 * WIDTH, 2 * WIDTH)
    assert [figures["modules"][f"twin{n}"]["ff"] for n in range(2)] == [WIDTH, WIDTH]


@pytest.mark.slow
def test_ecp5_keeps_twins():
    ports = WIDTH + 2 * WIDTH
    assert ecp5.measure(Twins())["ff"] == ports + 2 * WIDTH


@pytest.mark.slow
def test_a_boards_script_keeps_twins_and_gives_nextpnr_one_module(tmp_path):
    (tmp_path / "top.il").write_text(rtlil.convert(Twins(), name="top"))
    run_yosys(_YOSYS_SCRIPT.format(synthesis="synth_ecp5 -top top"), tmp_path)
    cells = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]["cells"]
    assert [cell["type"] for cell in cells.values()].count("TRELLIS_FF") == 2 * WIDTH
    assert read_size(tmp_path / CELLS)[0] >= 2 * WIDTH
