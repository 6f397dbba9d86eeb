"""`build --profile hardened`, with a stand-in core, and the source that the manual shows."""

import re
import subprocess
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.lib import wiring
from echo import Echo
from paths import ROOT

from dilithium_hw.core import Configuration
from dilithium_hw.flow.boards import BOARDS, toolchains
from dilithium_hw.protocol import CoreSignature, forward_ports

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

PAGE = (ROOT / "boards/README.md").read_text("utf-8")
OWN = re.findall(r"```python\n(.*?)```", PAGE, re.S)[-1]
BUILD = "build --board mine.py --profile hardened --toolchain open --no-run -o out"


class StandIn(wiring.Component):
    """Its `alert` depends on every bit of `entropy`, and on nothing else."""

    def __init__(self, configuration: Configuration):
        self.configuration = configuration
        super().__init__(CoreSignature(hardened=True))

    def elaborate(self, platform):
        m = Module()
        m.submodules.echo = echo = Echo()
        forward_ports(m, self, echo)
        m.d.comb += self.entropy.ready.eq(1)
        m.d.sync += self.alert.eq(self.entropy.valid & self.entropy.payload.all())
        return m


@pytest.fixture
def build(cli, monkeypatch):
    monkeypatch.setattr(toolchains, "make_core", StandIn)

    def build(more="", text=OWN):
        Path("mine.py").write_text(f"from dataclasses import replace\n{text}\n{more}")
        return cli(BUILD)

    return build


@pytest.mark.parametrize("name", BOARDS)
def test_no_board_of_the_catalog_has_a_source(cli, name):
    status, _, err = cli(f"build --board {name} --profile hardened --no-run")
    assert status == 2 and f"needs an entropy source for its masks, and {name} has none" in err
    assert not Path("build").exists()


def test_the_source_reaches_the_core_and_the_alert_a_free_led(build, tool):
    assert build().status == 0
    script = (
        "read_verilog -lib +/xilinx/cells_sim.v; read_rtlil out/top.il; "
        "hierarchy -top top; proc; flatten; opt_clean; "
        "select -assert-count 1 o:led_3__io %ci* i:noise_0__io %i; "
        "select -assert-none o:led_3__io %ci* i:uart_0__rx__io %i"
    )
    subprocess.run([tool("yosys"), "-qp", script], check=True)
    assert "LOC T10 [get_ports led_3__io]" in Path("out/top.xdc").read_text()


def test_the_alerts_led_can_be_named(build):
    leds = "(*BOARD.leds, Pin('rgb_led', 0, 'r'))"
    more = f"from dilithium_hw.flow.boards import Pin\nBOARD = replace(BOARD, leds={leds})"
    assert build(more).status == 0
    constraints = Path("out/top.xdc").read_text()
    assert "rgb_led_0__r" in constraints and "led_3" not in constraints


@pytest.mark.parametrize(
    "entropy, reason",
    [
        ("0", "a class or a function"),
        ("lambda: 0", "must make an elaboratable"),
        ("Module", "must make an elaboratable"),
        ("lambda: 1 / 0", "ZeroDivisionError"),
    ],
)
def test_what_is_no_source_is_refused(build, entropy, reason):
    status, _, err = build(f"BOARD = replace(BOARD, entropy={entropy})")
    assert status == 2 and reason in err and not Path("out").exists()


@pytest.mark.parametrize("port", ["Out(stream.Signature(32))", "In(stream.Signature(64))"])
def test_a_source_of_another_shape_is_refused(build, port):
    status, _, err = build(text=OWN.replace("Out(stream.Signature(64))", port))
    assert status == 2 and "Out(stream.Signature(64))" in err


def test_a_part_far_too_small_is_refused_at_once(build):
    small = "from amaranth_boards.ulx3s import ULX3S_12F_Platform as Small"
    status, _, err = build(f"{small}\nBOARD = replace(BOARD, platform=Small)")
    assert status == 2 and "it needs over 16,000 LUTs" in err
