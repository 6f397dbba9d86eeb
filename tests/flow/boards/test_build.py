"""`build` around a small stand-in for the core, with stand-ins for the tools."""

import json
import re
import subprocess
import threading
from pathlib import Path

import pytest
from paths import ROOT

from dilithium_hw.core import Configuration
from dilithium_hw.flow.boards import BOARDS, capacity, progress, toolchains
from dilithium_hw.profiles import PROFILES

# A faulty board stops the design in mid-elaboration, and Amaranth warns of that some time later.
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

HERE = Path(__file__).parent
PAGES = ROOT / "boards"

# The clock, rx, tx and the three LEDs, then any others. From Digilent's master constraint files,
# published ULX3S constraint files, and LiteX's definition of the ECPIX-5.
PINS = {
    "arty-a7": "E3 A9 D10 H5 J5 T9 D9",
    "basys3": "W5 B18 A18 U16 E19 U19 U18",
    "nexys-video": "R4 V18 AA19 T14 T15 T16 G4",
    "ulx3s": "G2 M1 L4 B2 C2 C1 R1 L2",
    "ecpix5": "K23 R26 R24 T22 W21 K21",
}

XRAY = "build --board basys3 --toolchain open -o out"
VIVADO = "build --board arty-a7-35 -o out"


@pytest.fixture(autouse=True)
def small(cli, stand_in_core, monkeypatch):
    monkeypatch.setattr(toolchains, "rtlil_to_verilog", lambda netlist, name: "module top;")


@pytest.fixture
def unelaborated(monkeypatch):
    """For tests of the tools' part, where the design does not matter."""
    monkeypatch.setattr(toolchains._Target, "render", lambda *_: {"top.il": "", "top.xdc": ""})


@pytest.fixture
def install(tmp_path, monkeypatch, tool):
    """`install("fasm2frames", "echo frames")` makes a program, which logs its arguments."""

    def install(name, script=""):
        path = tmp_path / "tools" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!{tool("sh")}\necho {name} "$@" >> ../calls\n{script}\n')
        path.chmod(0o755)
        monkeypatch.setenv(name.upper().replace("-", "_"), str(path))

    return install


@pytest.fixture
def xray(install, unelaborated, tmp_path, monkeypatch):
    """`xray(log, LUT6=9)` installs the open tools, with what nextpnr and Yosys will report."""

    def xray(*log, **cells):
        found = json.dumps({"design": {"num_cells_by_type": cells}})
        install("yosys", f"echo '{found}' > cells.json")
        install("nextpnr-xilinx", "cat > nextpnr.log <<END\n" + "\n".join(log) + "\nEND")
        install("fasm2frames", "echo frames")
        install("xc7frames2bit", "cp top.frames top.bit")
        install("openFPGALoader")
        for path in "chips/xc7a35tcpg236.bin", "the db/artix7/xc7a35tcpg236-1/part.yaml":
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).touch()
        monkeypatch.setenv("CHIPDB", str(tmp_path / "chips"))
        monkeypatch.setenv("PRJXRAY_DB_DIR", str(tmp_path / "the db"))

    return xray


@pytest.fixture
def vivado(install, unelaborated, tool, monkeypatch):
    def vivado(setup="1.5", hold="0.04"):
        install("vivado", f'exec "{tool("tclsh")}" "{HERE}/vivado_stand_in.tcl" "$@"')
        monkeypatch.setenv("SETUP_SLACK", setup)
        monkeypatch.setenv("HOLD_SLACK", hold)

    return vivado


def timing(reached, verdict, target=50, clock="'clk'"):
    result = f"{reached:.2f} MHz ({verdict} at {target:.2f} MHz)"
    return f"Info: Max frequency for clock {clock}: {result}"


OSCILLATOR = timing(700, "PASS", target=100, clock="  'i'")


def script_succeeds():
    done = subprocess.run(["sh", "out/build.sh"], capture_output=True).returncode == 0
    assert Path("out/top.bit").exists() == done
    return done


@pytest.mark.parametrize("name", BOARDS)
def test_pins_and_clock_constraint(cli, name):
    assert cli(f"build --board {name} --toolchain open --no-run").status == 0
    (constraints,) = (path.read_text() for path in Path("build", name).glob("top.[lx][pd][fc]"))
    pins = dict(re.findall(r'LOCATE COMP "(\w+)" SITE "(\w+)"', constraints))
    pins |= {port: pin for pin, port in re.findall(r"LOC (\w+) \[get_ports (\w+)\]", constraints)}
    order = ["clk", "uart_0__rx", "uart_0__tx", "led_0", "led_1", "led_2", "button", "esp32"]
    found = [pin for role in order for port, pin in pins.items() if role in port]
    family = next(family for family in PINS if name.startswith(family))
    assert found == PINS[family].split() and len(found) == len(pins)
    assert re.search(r'create_clock -period 10.000 .* clk100_|FREQUENCY PORT "clk', constraints)
    assert len(re.findall("IOSTANDARD|IO_TYPE", constraints)) == len(pins)
    assert "nobram" not in Path("build", name, "top.ys").read_text()
    assert capacity.capacity(BOARDS[name].platform.device)
    page = (PAGES / f"{family}.md").read_text(encoding="utf-8")
    assert f"`{name}`" in page and all(re.search(rf"\b{pin}\b", page) for pin in found)


def test_a_vivado_project_is_complete(cli):
    assert cli("build --board Basys-3 --no-run -o out").status == 0
    files = {path.name: path.read_text() for path in Path("out").iterdir()}
    assert set(files) == {"build.sh", "program.tcl", "top.tcl", "top.v", "top.xdc"}
    assert "-part xc7a35tcpg236-1\n" in files["top.tcl"]
    assert "set_property CFGBVS VCCO" in files["top.xdc"]


def test_a_board_of_ones_own(cli):
    assert cli("build --no-run -o out --board", str(PAGES / "own_board.py")).status == 0
    assert "LOC C4 [get_ports uart_0__rx__io]" in Path("out/top.xdc").read_text()


def test_the_board_that_its_page_defines_from_nothing(cli):
    blocks = re.findall(r"```python\n(.*?)```", (PAGES / "README.md").read_text("utf-8"), re.S)
    assert blocks[0] in (PAGES / "own_board.py").read_text()
    Path("mine.py").write_text(blocks[1])
    assert cli("build --board mine.py --no-run -o out").status == 0
    assert "--45k" in Path("out/build.sh").read_text()
    assert "needs a `loader`" in cli("build --board mine.py --program -o out").err


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("", "must define BOARD"),
        ("BOARD = ", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("BOARD = Board('ice', icebreaker.ICEBreakerPlatform)", "neither an ECP5"),
        ("BOARD = Board('odd', 'a string')", "class of Amaranth platform"),
        ("BOARD = Board('odd', nitefury.NitefuryIIPlatform, usb_chip='X')", "one of FT231X"),
        ("BOARD = Board('mute', nitefury.NitefuryIIPlatform)", "uart#0 does not exist"),
    ],
)
def test_a_faulty_board_file(cli, source, reason):
    imports = (
        "from dilithium_hw.flow.boards import *\nfrom amaranth_boards import icebreaker, nitefury\n"
    )
    Path("mine.py").write_text(imports + source)
    status, _, err = cli("build --board mine.py --no-run")
    assert status == 2 and reason in err and not Path("build").exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--board zybo", "choose from arty-a7-35"),
        ("--board missing.py", "no such file"),
        ("--board ulx3s-85f --toolchain vivado", "--toolchain open"),
        ("--board ulx3s-85f --clock 1000", "cannot make a clock"),
        ("--board ulx3s-85f --clock nan", "a number of MHz"),
        ("--board ulx3s-85f --clock 10 --baud 3000000", "at least 12 MHz"),
        ("--board ulx3s-85f --baud 2500000", "FT231X on ulx3s-85f cannot make 2,500,000 baud"),
        ("--board nexys-video --baud 1800000", "within 2%: try --baud 2000000"),
        ("--board ulx3s-85f -a ML-DSA-1", "unknown algorithm"),
        ("--board ulx3s-85f --program --no-run", "not allowed"),
        ("--board basys3", "vivado is not on the PATH: install it from"),
        ("--board basys3 --toolchain open", "nextpnr-xilinx is not on the PATH: install openXC7"),
        ("--board ulx3s-85f --program", "apt install openfpgaloader"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(cli, monkeypatch, options, reason):
    monkeypatch.setenv("PATH", "")
    for variable in "VIVADO", "NEXTPNR_XILINX", "OPENFPGALOADER", "YOSYS":
        monkeypatch.delenv(variable, raising=False)
    status, _, err = cli(f"build {options}")
    assert status == 2 and reason in err and not Path("build").exists()


def test_a_folder_with_other_files_is_left_alone(cli, unelaborated):
    Path("out").mkdir()
    Path("out/top.v").write_text("mine")
    assert "--force" in cli(f"{VIVADO} --no-run").err and Path("out/top.v").read_text() == "mine"
    assert cli(f"{VIVADO} --no-run --force").status == 0
    Path("out/top.bit").write_text("of an earlier core")
    assert cli(f"{VIVADO} --no-run").status == 0 and not Path("out/top.bit").exists()


def test_the_open_flow_and_its_script_run_the_same_commands(cli, xray):
    cells = {"LUT6": 9000, "RAM64M": 10, "RAMB18E1": 3, "FDRE": 7}
    xray(timing(41, "FAIL"), timing(63.5, "PASS"), OSCILLATOR, **cells)
    status, _, err = cli(f"{XRAY} --program")
    assert status == 0 and "63.5 MHz" in err and "9,040 LUTs, 7 flip-flops, 1.5 block RAMs" in err
    assert Path("out/top.bit").read_text() == "frames\n"
    calls = Path("calls").read_text()
    assert "--freq 50 " in calls and calls.endswith("openFPGALoader --board basys3 top.bit\n")
    subprocess.run(["sh", "out/build.sh", "program"], check=True)
    assert Path("calls").read_text() == 2 * calls


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ([timing(55, "PASS"), timing(45, "FAIL")], "misses its clock of 50 MHz: try --clock 40"),
        ([timing(45, "FAIL"), OSCILLATOR], "misses its clock of 50 MHz"),
        ([timing(45, "PASS", target=12), OSCILLATOR], "timed the design for 12.00 MHz"),
        ([timing(45, "PASS", target=12)], "timed the design for 12.00 MHz"),
        (["Info: no clocks found"], "did not report"),
        (["Info: \t  SLICE_LUTX: 70000/65200   107%"], "basys3 is too small"),
    ],
)
def test_nextpnr_cannot_pass_a_design_in_silence(cli, xray, log, reason):
    xray(*log)
    status, _, err = cli(f"{XRAY} --program")
    assert status == 2 and reason in err
    assert "openFPGALoader" not in Path("calls").read_text() and not script_succeeds()


def test_a_missing_database_is_named(cli, xray, monkeypatch):
    xray()
    Path("chips/xc7a35tcpg236.bin").unlink()
    assert "xc7a35tcpg236.bin: install openXC7" in cli(XRAY).err
    monkeypatch.delenv("CHIPDB")
    err = cli(XRAY).err
    assert "CHIPDB is not set" in err and not Path("calls").exists()
    assert "bbaexport.py --device xc7a35tcpg236-1 " in err and "$CHIPDB/xc7a35tcpg236.bin" in err


def test_a_long_step_says_how_far_it_has_come(cli, xray, install, monkeypatch):
    xray()
    row = "Info:      60000 |    13307      46684 |  321   679 |     24692|       1.10      75.96|"
    # The router goes on only once the user has been told.
    wait = "for try in $(seq 600); do [ -e told ] || sleep 0.05; done"
    finish = f'echo "{timing(60, "PASS")}" >> nextpnr.log'
    install("nextpnr-xilinx", f"echo '{row}' > nextpnr.log; {wait}; {finish}")
    monkeypatch.setattr(progress, "INTERVAL", 0.01)
    project = toolchains.prepare(BOARDS["basys3"], Configuration.parse(), toolchain="open")
    project.write(Path("out"))
    threads = threading.active_count()

    def say(line):
        if re.fullmatch(r"  \d+:\d\d routing, 24,692 connections to go", line):
            Path("out/told").touch()

    project.run(Path("out"), say)
    assert Path("out/told").exists() and threading.active_count() == threads


@pytest.mark.parametrize(
    ("options", "script", "words"),
    [
        ("--board ulx3s-85f", "top.ys", " -nodsp"),
        ("--board basys3 --toolchain open", "top.ys", " -nodsp"),
        ("--board basys3", "top.tcl", " -max_dsp 0"),
    ],
)
def test_every_flow_can_do_without_dsps(cli, unelaborated, options, script, words):
    for flag in "", "--no-dsp":
        assert cli(f"build {options} {flag} --no-run -o out").status == 0
        assert (words in Path("out", script).read_text()) == bool(flag)


def test_a_core_too_large_is_refused_after_synthesis(cli, xray):
    xray(LUT4=45_000, DSP48E1=64, RAMB36E1=51)
    status, _, err = cli(XRAY)
    assert status == 2 and "nextpnr" not in Path("calls").read_text()
    assert (
        "basys3 is too small for this core: it needs 45,000 LUTs, and the xc7a35t has 20,800" in err
    )
    assert "51 block RAMs" in err and "DSPs, and" not in err


@pytest.mark.parametrize("board", ["basys3", "arty-a7-35", "ulx3s-12f", "ulx3s-45f"])
def test_the_fast_profile_is_refused_at_once_on_a_small_board(cli, board):
    status, _, err = cli(f"build --board {board} --profile fast")
    assert status == 2 and f"{board} is too small" in err and not Path("build").exists()


@pytest.mark.parametrize("profile", [name for name in PROFILES if not PROFILES[name].masked])
def test_every_unmasked_profile_may_try_a_large_board(cli, unelaborated, profile):
    assert cli(f"build --board nexys-video --profile {profile} --no-run").status == 0


@pytest.mark.parametrize(("profile", "megahertz"), [("tiny", 70), ("compact", 70), ("fast", 50)])
def test_the_default_clock_of_an_ecp5(cli, unelaborated, profile, megahertz):
    assert cli(f"build --board ulx3s-85f --profile {profile} --no-run -o out").status == 0
    assert f"--freq {megahertz} " in Path("out/build.sh").read_text()


def test_a_board_too_small_for_a_signer_is_offered_the_tiny_profile(cli, unelaborated, monkeypatch):
    monkeypatch.setitem(capacity.PARTS, "12f", capacity.Size(6_000))
    assert "`--profile tiny`" in cli("build --board ulx3s-12f --no-run").err
    status, _, err = cli("build --board ulx3s-12f --profile tiny --no-run")
    assert status == 0 and "tiny: verify, hash for" in err
    monkeypatch.setitem(capacity.PARTS, "12f", capacity.Size(2_000))
    assert "it needs over" in cli("build --board ulx3s-12f --profile tiny --no-run").err


@pytest.mark.parametrize(("name", "option"), [("ML-DSA-65", ""), ("ML-DSA-44", " -a ML-DSA-44")])
def test_the_demo_that_is_suggested_has_a_set_of_the_boards(cli, xray, name, option):
    xray(timing(60, "PASS"))
    assert f"demo --port PORT{option}`" in cli(f"{XRAY} --profile tiny -a {name} --program").err


def test_vivado_builds_and_programs(cli, vivado):
    vivado(setup="2.0")
    status, _, err = cli(f"{VIVADO} --program")
    assert status == 0 and "125.0 MHz" in err and script_succeeds()
    assert "ran program_hw_devices" in Path("out/program.log").read_text()


@pytest.mark.parametrize(
    ("slack", "reason"),
    [
        ({"setup": "-2.5"}, "reaches 80.0 MHz, and misses its clock of 100 MHz"),
        ({"hold": "-0.01"}, "misses a hold time"),
        ({"setup": ""}, "no path is constrained"),
    ],
)
def test_vivado_makes_no_bitstream_that_misses_its_clock(cli, vivado, slack, reason):
    vivado(**slack)
    status, _, err = cli(VIVADO)
    assert status == 2 and reason in err and not script_succeeds()


def test_vivado_finds_the_part_too_small(cli, vivado, monkeypatch):
    vivado()
    message = "[DRC UTLZ-1] Resource utilization: Slice LUTs over-utilized in Top Level Design (x)"
    monkeypatch.setenv("SYNTHESIS_ERROR", message)
    assert "arty-a7-35 is too small for this core: Resource utilization" in cli(VIVADO).err


def test_the_out_of_context_script(vivado, tool):
    vivado(setup="-0.25")
    Path("core.v").touch()
    script = ["-source", PAGES / "out_of_context.tcl", "-tclargs", "core.v", "4.75"]
    command = [tool("tclsh"), HERE / "vivado_stand_in.tcl", *script]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "synth_design -mode out_of_context -top dilithium_core -part xc7a200tsbg484-2" in out
    assert "Slice LUTs: 9876\n" in out and "Block RAM Tile: 10.5\n" in out and "200.0 MHz" in out
    assert (
        "create_clock -period 4.75 -name clk [get_ports clk]"
        in Path("out_of_context.xdc").read_text()
    )
