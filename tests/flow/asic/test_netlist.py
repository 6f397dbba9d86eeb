"""Ready designs, mapped to Sky130 cells once: what they are made of, and that they work."""

import json
import os
import re
import shutil
import subprocess

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out, connect, flipped

from dilithium_hw.cli.harden import write_folder
from dilithium_hw.flow.asic.libraries import CELLS, cell_areas
from dilithium_hw.flow.asic.mapping import Mapping
from dilithium_hw.flow.asic.sram import MACROS
from dilithium_hw.flow.report import sky130
from dilithium_hw.logic.ram import RAM
from dilithium_hw.tools.errors import ToolError
from dilithium_hw.tools.yosys import run_yosys

from ..test_boundaries import WIDTH, Twins
from . import ready

pytestmark = [pytest.mark.slow, pytest.mark.nightly]

TOP = "dilithium_full"


def map_verilog(libraries, directory, files, top):
    script = Mapping(libraries, MACROS, directory).script(f"read_verilog {files}", top)
    run_yosys(script, directory, executable=shutil.which("yosys"))


@pytest.fixture(scope="module")
def mapped(libraries, ready_design):
    """A copy of the folder, with netlist.v, core.json and the libraries in it."""
    folder = ready_design("full")
    map_verilog(libraries, folder, f"src/{TOP}.v src/{TOP}_logic.v", TOP)
    return folder


def test_it_is_only_gates_flip_flops_and_the_placed_macros(mapped, libraries):
    module = json.loads((mapped / "core.json").read_text())["modules"][TOP]
    kinds = {name: cell["type"] for name, cell in module["cells"].items()}
    standard = cell_areas(libraries.read(CELLS))
    assert {name: k for name, k in kinds.items() if k not in standard} == ready.instances(mapped)
    assert not [kind for kind in kinds.values() if re.search("__(s?dl[^y]|ebuf|einv)", kind)]
    assert not [net for net in module["netnames"].values() if "init" in net["attributes"]]

    def bits(direction):
        return {
            bit
            for cell in module["cells"].values()
            for pin, bits in cell["connections"].items()
            if cell["port_directions"][pin] == direction
            for bit in bits
        }

    ports = module["ports"].values()
    inputs, outputs = (
        {bit for port in ports if port["direction"] == way for bit in port["bits"]}
        for way in ("input", "output")
    )
    assert bits("input") | outputs <= bits("output") | inputs


def test_it_passes_keygen_sign_and_verify_from_a_random_start(mapped, tool):
    tool("make"), tool("verilator"), tool("yosys")
    netlist = {"NETLIST": "../netlist.v", "LIBERTY": f"../{CELLS}"}
    for seed, cases in (
        (1, "ML-DSA-44 ML-DSA-65 ML-DSA-87"),
        (2, "ML-DSA-44"),
        (3, "hash"),
        (4, "hash"),
    ):
        passed, log = ready.bench(mapped, **netlist, SEED=seed, CASES=cases)
        assert passed and all(f"{case}: PASS" in log for case in cases.split()), log


def test_the_tiny_one_passes_and_meets_its_constraints(libraries, ready_design, tool):
    tool("make"), tool("verilator"), tool("yosys")
    folder, top = ready_design("tiny"), "dilithium_tiny"
    map_verilog(libraries, folder, f"src/{top}.v src/{top}_logic.v", top)
    passed, log = ready.bench(folder, NETLIST="../netlist.v", LIBERTY=f"../{CELLS}")
    assert passed and "ML-DSA-65: PASS" in log and "hash: PASS" in log, log
    commands = "report_checks\nreport_checks -fall_from [all_clocks]\n"
    assert time(tool, folder, top, commands).count("slack (MET)") == 2


def time(tool, folder, top, commands):
    """What OpenSTA says of a folder's netlist.v, under its constraints. It must not complain."""
    config = json.loads((folder / "config.json").read_text())
    variables = {
        **{name: config[name] for name in ("CLOCK_PORT", "CLOCK_PERIOD")},
        "CLOCK_TRANSITION_CONSTRAINT": 0.15,
        "CLOCK_UNCERTAINTY_CONSTRAINT": 0.25,
        "IO_DELAY_CONSTRAINT": 20,
        "MAX_FANOUT_CONSTRAINT": 10,
        "MAX_TRANSITION_CONSTRAINT": 0.75,
        "OPENLANE_SDC_IDEAL_CLOCKS": 1,
        "OUTPUT_CAP_LOAD": 33,
        "TIME_DERATING_CONSTRAINT": 5,
    }
    libraries = [CELLS, *(macro.liberty for macro in MACROS)]
    (folder / "check.tcl").write_text(
        "".join(f"read_liberty {library}\n" for library in libraries)
        + f"read_verilog netlist.v\nlink_design {top}\nread_sdc constraints.sdc\n{commands}"
    )
    log = subprocess.check_output(
        [tool("sta"), "-no_init", "-no_splash", "-exit", "check.tcl"],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert re.findall(r"^(?:Error|Warning)(?!.*operating_cond).*", log, re.MULTILINE) == []
    return log


def outside_delays(log):
    return [abs(float(ns)) for ns in re.findall(r"(\S+) +\S+ [v^ ] ?\w+put external delay", log)]


def test_hold_is_checked_with_no_help_from_the_parent(mapped, tool):
    checks = (
        f"report_checks -path_delay {kind} {way}\n"
        for kind in ("min", "max")
        for way in ("-from wb_we", "-to irq")
    )
    assert outside_delays(time(tool, mapped, TOP, "".join(checks))) == [0, 0, 5, 5]


def test_caravels_delays_load_and_are_met(libraries, hash_files, tool, tmp_path):
    top = "user_project_wrapper"
    write_folder(tmp_path, hash_files("caravel"))
    map_verilog(libraries, tmp_path, f"src/{top}.v src/{top}_logic.v", top)
    commands = (
        "check_setup -no_clock -multiple_clock -loops\n"
        "report_checks -from wbs_cyc_i -to wbs_ack_o\n"
        "report_checks -path_delay min -from [get_ports {wbs_adr_i[*]}]\n"
    )
    assert outside_delays(time(tool, tmp_path, top, commands)) == [4.74, 8.41, 0.79]
    assert "slack (MET)" in time(tool, tmp_path, top, "report_checks\n")


def test_its_constraints_load_and_are_met(mapped, tool):
    config = ready.settings(mapped)
    commands = (
        "check_setup -no_clock -multiple_clock -no_input_delay -no_output_delay -loops\n"
        "check_setup -verbose -unconstrained_endpoints > unconstrained\n"
        "report_checks\nreport_checks -fall_from [all_clocks]\n"
    )
    log = time(tool, mapped, TOP, commands)
    # Only pins that are tied off have no path: `web0`, and spare bits of a word.
    _, *pins = (mapped / "unconstrained").read_text().splitlines()
    assert all(re.fullmatch(r" *sram_\w+/(web0|din0\[\d+\])", pin) for pin in pins), pins
    assert log.count("slack (MET)") == 2
    assert f"-{config['CLOCK_PERIOD'] / 4:.2f}" in log.rpartition("Startpoint: sram_")[2]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("reg q; always @* if (a) q = b; assign y = q;", "DLATCH"),
        ("wire floating; assign y = a & floating;", "check -assert"),
        ("box box (a, y);", "sky130_"),
    ],
    ids=["latch", "undriven", "unmapped"],
)
def test_mapping_refuses_a_fault(libraries, tmp_path, body, complaint):
    box = "(* blackbox *) module box (input a, output y); endmodule"
    (tmp_path / "t.v").write_text(f"{box}\nmodule t (input a, b, output y); {body} endmodule\n")
    with pytest.raises(ToolError, match=complaint):
        map_verilog(libraries, tmp_path, "t.v", "t")


class Accumulator(wiring.Component):
    i: In(8)
    o: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.o.eq(self.o + self.i)
        return m


class Small(wiring.Component):
    """Eight flip-flops behind two macros."""

    def __init__(self):
        self.ram = RAM(width=64, depth=512)
        super().__init__({"port": Out(self.ram.signature), "sum": Out(8)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram, m.submodules.total = self.ram, (total := Accumulator())
        connect(m, flipped(self.port), self.ram)
        m.d.comb += [total.i.eq(self.ram.read_data), self.sum.eq(total.o)]
        return m


def test_the_report_gives_read_data_half_a_cycle(libraries, tool):
    tool("sta")
    figures = sky130.measure(Small(), libraries.root)
    assert (figures["ff"], figures["srams"], figures["sram_mm2"]) == (8, 2, 0.569)
    assert figures["total_mm2"] == pytest.approx(0.569, abs=0.002)
    assert figures["modules"]["total"]["ff"] == 8
    # A flip-flop is 5.3 gate equivalents, and a bit of an adder at least as much.
    assert 80 < figures["modules"]["total"]["ge"] <= figures["ge"] < 400
    assert figures["path_to"] == "total"
    assert figures["mhz_before_layout"] == pytest.approx(500 / figures["sram_path_ns"], rel=0.01)


class Table(wiring.Component):
    """A ROM whose output holds its value, which in gates is a loop through each flip-flop."""

    address: In(5)
    enable: In(1)
    o: Out(8)

    def elaborate(self, platform):
        m = Module()
        m.submodules.rom = rom = Memory(shape=8, depth=32, init=[3**n % 251 for n in range(32)])
        port = rom.read_port()
        m.d.comb += [port.addr.eq(self.address), port.en.eq(self.enable)]
        m.d.sync += self.o.eq(port.data)
        return m


class WithTable(wiring.Component):
    def __init__(self):
        self.table = Table()
        super().__init__(self.table.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.table = self.table
        connect(m, flipped(self), self.table)
        return m


def test_a_rom_counts_with_the_module_that_it_feeds(libraries, tool):
    tool("sta")
    figures = sky130.measure(WithTable(), libraries.root)
    table = figures["modules"]["table"]
    assert (table["ff"], table["ge"]) == (16, figures["ge"])
    assert figures["total_mm2"] == figures["logic_mm2"] > 0


def test_twins_that_are_kept_apart_are_both_mapped_and_counted(libraries, tool):
    tool("sta")
    assert sky130.measure(Twins(), libraries.root)["ff"] == 2 * WIDTH
