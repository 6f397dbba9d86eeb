"""What `generate` writes, in the hands of other tools."""

import ast
import filecmp
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from core.samples import public_use
from oracle import Oracle

import dilithium_hw
from dilithium_hw import Algorithm, Operation
from dilithium_hw.bus import BUSES
from dilithium_hw.bus.registers import STATUS
from dilithium_hw.cli import main
from dilithium_hw.host import command_word
from dilithium_hw.host.packets import to_beats
from dilithium_hw.parameters import ML_DSA_44

EVERY_FILE = (
    "--operations hash --bus axi4-stream --driver --fusesoc --external-rams"
    " --core-clock --wiped-port --asic"
)
MIXED = "-a ML-DSA-44 -a ML-KEM-512"
FAST = "-a ML-DSA-44 --profile fast"
TINY = "-a ML-DSA-44 --profile tiny"
HARDENED = "-a ML-DSA-44 --profile hardened"

HASH = [(command_word(Operation.HASH, Algorithm.SHA3_512), [bytes(range(100))])]
KEYGENS = [
    (command_word(Operation.KEYGEN, Algorithm.ML_KEM_512), [bytes(range(64))]),
    (command_word(Operation.KEYGEN, Algorithm.ML_DSA_44), [bytes(range(32))]),
]


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    """`generate(options)` is a folder with core.v in it, made once."""
    folders = {}

    def generate(options):
        if options not in folders:
            folders[options] = folder = tmp_path_factory.mktemp("generated")
            assert main(["generate", *options.split(), "-o", str(folder / "core.v")]) == 0
        return folders[options]

    return generate


@pytest.fixture
def check_answers(tool, tmp_path):
    """Runs commands on the Verilog of a bare core in Icarus, and compares with the oracle."""

    def check_answers(verilog, standard, commands):
        beats = [beat for _, fields in commands for field in fields for beat in to_beats(field)]
        for name, words in ("commands", [word for word, _ in commands]), ("beats", beats):
            (tmp_path / f"{name}.hex").write_text("".join(f"{word:x}\n" for word in [*words, 0]))
        (tmp_path / "core.v").write_text(verilog)
        sizes = f"-Pbench.COMMANDS={len(commands)}", f"-Pbench.BEATS={len(beats)}"
        bench = Path(__file__).with_name("bare_bench.v")
        subprocess.run(
            [tool("iverilog"), standard, *sizes, bench, "core.v"], cwd=tmp_path, check=True
        )
        log = subprocess.check_output([tool("vvp"), "a.out"], cwd=tmp_path, text=True)

        expected = []
        for status, fields in (Oracle().execute(*command) for command in commands):
            expected += [f"beat {beat:018x}" for field in fields for beat in to_beats(field)]
            expected.append(f"status {status.value:x}")
        assert re.findall(r"^(?:beat|status|unknown) .*", log, re.MULTILINE) == expected

    return check_answers


def verilog_in(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("*.v")))


def assert_no_initial_value(verilog):
    """So in Icarus, as in silicon, every register and RAM starts unknown."""
    code = re.sub(r"//.*", "", verilog)
    assert not re.findall(r"\binitial\b|^ *(?:output )?reg [^;\n]*=", code, re.MULTILINE)


def with_noisy_rams(verilog):
    """Amaranth's RAMs start as zeros: fill them with noise instead."""
    pattern = r"^( *cells\[\d+\] = )\d+'h0+;$"
    verilog, count = re.subn(
        pattern, r"\1{$random, $random, $random};", verilog, flags=re.MULTILINE
    )
    assert count
    return verilog


def assert_sound(folder, tool):
    """No empty module, which Vivado takes for a black box, and no complaint from Verilator."""
    for name, body in re.findall(
        r"^module (\S+?) ?\((.*?)^endmodule", verilog_in(folder), re.M | re.S
    ):
        assert re.search(r"^ *(assign|always|\S+ +\S+ +\($)", body, re.MULTILINE), (
            f"{name} is empty"
        )
    lint = subprocess.run(
        [tool("verilator"), "--lint-only", "-Wall", *folder.glob("*.v")], capture_output=True
    )
    assert (lint.returncode, lint.stderr.decode()) == (0, "")


@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
def test_a_bare_core_hashes(generate, check_answers, standard):
    verilog = verilog_in(generate("--operations hash --asic"))
    assert_no_initial_value(verilog)
    check_answers(verilog, standard, HASH)


@pytest.mark.slow
def test_rams_that_stay_inside_start_unknown_too(generate, check_answers):
    verilog = verilog_in(generate("-a ML-KEM-512 --operations keygen --asic"))
    assert "cells" in verilog
    assert_no_initial_value(verilog)
    check_answers(verilog, "-g2005", KEYGENS[:1])


@pytest.mark.slow
def test_a_core_with_slots_lints_clean(generate, tool):
    assert_sound(generate("-a ML-KEM-512 --operations load --slots 3 --bus apb --seed-port"), tool)


def test_only_silicon_gets_the_gate_form_of_keccak(generate):
    """There a column's five bits share one sum, which the LUT form repeats."""
    luts, gates = (
        module(generate(options) / "core.v", r"\w+__keccak")
        for options in ("--operations hash", "--operations hash --asic")
    )
    assert gates.count(" ^ ") < luts.count(" ^ ")


@pytest.mark.slow
def test_external_rams_keep_their_released_modules_unless_fitted(generate):
    def modules(flags):
        text = (generate(f"-a ML-DSA-65 --operations verify {flags}") / "core_rams.v").read_text()
        return set(re.findall(r"module dilithium_core__ram_(\w+)_lanes", text))

    assert modules("--external-rams") == {"512x64_8", "512x96_1", "512x96_4"}
    fitted = modules("--external-rams --fitted-rams")
    assert fitted == {"256x64_8", "128x96_1", "384x96_1", "256x96_4"}


def test_fitted_rams_are_external_ones(tmp_path, capsys):
    assert main(["generate", "--fitted-rams", "-o", str(tmp_path / "core.v")]) != 0
    assert "needs --external-rams" in capsys.readouterr().err


@pytest.mark.slow
def test_a_bare_core_with_noise_in_its_rams(generate, check_answers):
    check_answers(with_noisy_rams(verilog_in(generate(MIXED))), "-g2005", KEYGENS)


@pytest.mark.slow
def test_a_bare_core_that_starts_unknown(generate, check_answers):
    folder = generate(f"{MIXED} --external-rams --asic")
    array = re.compile(r"reg \[\S+\] \w+ \[")
    assert not array.search((folder / "core.v").read_text())
    assert array.search((folder / "core_rams.v").read_text())
    assert_no_initial_value(verilog_in(folder))
    check_answers(verilog_in(folder), "-g2012", KEYGENS)


@pytest.mark.slow
@pytest.mark.nightly
def test_a_tiny_core_verifies_from_an_unknown_state(generate, check_answers):
    """It never wipes its RAMs, so a read of what it has not written would show here."""
    verilog = verilog_in(generate(f"{TINY} --external-rams --asic"))
    assert_no_initial_value(verilog)
    check_answers(verilog, "-g2005", [public_use(ML_DSA_44), *HASH])


@pytest.mark.parametrize(
    "options",
    [
        "--operations hash",
        EVERY_FILE,
        *(
            pytest.param(options, marks=pytest.mark.slow)
            for options in (
                MIXED,
                f"{MIXED} --external-rams --asic",
                f"{FAST} --operations verify --bus axi4-lite --core-clock",
                "-a ML-DSA-65 --operations verify --bus wishbone",
                f"{TINY} --bus wishbone",
                "-a Dilithium2 --operations keygen",
                "-a ML-KEM-768 --operations load,encaps --bus axi4-lite --seed-port --entropy-port",
            )
        ),
        *(
            pytest.param(f"{core} {bus} {target}", marks=[pytest.mark.slow, pytest.mark.nightly])
            for core, bus, target in [
                ("", "", ""),
                ("", "--bus wishbone", "--asic"),
                ("-a ML-KEM-1024 -a Dilithium5", "--bus axi4-stream", "--asic --external-rams"),
                ("--profile fast", "", "--asic --external-rams"),
                ("--profile fast", "--bus wishbone", ""),
                (FAST, "--bus axi4-stream", "--asic"),
                (TINY, "", "--external-rams --asic"),
                *((TINY, f"--bus {bus}", "") for bus in BUSES if bus != "wishbone"),
            ]
        ),
    ],
)
def test_other_tools_have_no_complaint(generate, tool, options):
    assert_sound(generate(options), tool)


@pytest.mark.parametrize("options", [EVERY_FILE, pytest.param(MIXED, marks=pytest.mark.slow)])
def test_the_header_makes_the_same_file_again(generate, options, tmp_path):
    first = generate(options) / "core.v"
    command = re.search(r"^//   dilithium-hw (.*)", first.read_text(), re.MULTILINE)[1]
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    run = [sys.executable, "-m", "dilithium_hw", *command.split()]
    subprocess.run(run, cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "FILE.v").read_bytes() == first.read_bytes()
    for path in first.parent.iterdir():
        for private in first.parent, Path(dilithium_hw.__file__).parent, sys.prefix, ".py":
            assert str(private) not in path.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        EVERY_FILE,
        MIXED,
        pytest.param(f"{FAST} --bus wishbone --seed-port", marks=pytest.mark.nightly),
    ],
)
def test_another_python_gives_the_same_bytes(generate, options, tool, tmp_path):
    """It borrows this one's packages, so that only Python differs. 3.13 changed the bytecode."""
    python = tool("python3.14" if sys.version_info < (3, 13) else "python3.11")
    packages = Path(dilithium_hw.__file__).parents[1], sysconfig.get_path("purelib")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, packages)),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    run = [python, "-m", "dilithium_hw", "generate", *options.split(), "-o", "core.v"]
    subprocess.run(run, cwd=tmp_path, env=environment, check=True)
    for path in generate(options).iterdir():
        assert filecmp.cmp(path, tmp_path / path.name, shallow=False), path.name


def test_no_signal_is_named_by_an_accident_of_bytecode():
    """Amaranth finds a name in the instruction after the call. In `a, b = Signal(), Signal()` it
    finds `b` up to Python 3.12, and nothing later. So each needs a statement, or a `name`."""
    package = Path(dilithium_hw.__file__).parent
    assert not [
        f"{path.relative_to(package)}:{node.lineno}"
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Assign | ast.NamedExpr)
        for value in getattr(node.value, "elts", [node.value] * isinstance(node, ast.NamedExpr))
        if re.match(r"Signal(\.like)?\((?!.*\bname=)", ast.unparse(value))
    ]


def test_two_cores_live_in_one_design(generate, tool, tmp_path):
    second = generate("--operations hash --bus wishbone --name second") / "core.v"
    sources = generate("--operations hash") / "core.v", second
    assert subprocess.run([tool("iverilog"), *sources], cwd=tmp_path).returncode == 0
    assert ports(second, "second") == {
        *("clk", "rst", "irq", "zeroize"),
        *(f"wb_{name}" for name in ("adr", "dat_w", "dat_r", "sel", "cyc", "stb", "we", "ack")),
    }


def module(path, name):
    return re.search(rf"^module {name}\(.*?^endmodule", path.read_text(), re.M | re.S)[0]


def ports(path, name="dilithium_core"):
    return set(re.findall(r"^  (?:in|out)put .*?(\w+);", module(path, name), re.M))


def test_new_pins_come_only_when_asked_for(generate):
    new = {"wiped", "core_clk", "core_rst"}
    plain, more = (
        ports(generate(options) / "core.v")
        for options in ("--operations hash", "--operations hash --core-clock --wiped-port")
    )
    assert more - plain == new and plain < more
    assert new < ports(generate(EVERY_FILE) / "core.v")


def test_status_shows_wiped_with_no_pin(generate, tool, tmp_path):
    (wiped,) = (field.offset for field in STATUS.fields if field.name == "wiped")
    (tmp_path / "bench.v").write_text(f"""
    module bench;
      reg clk = 0, rst = 1;
      wire [31:0] status;
      wire ack;
      always #1 clk = !clk;
      second core (.clk(clk), .rst(rst), .zeroize(1'b0), .wb_cyc(1'b1), .wb_stb(1'b1),
        .wb_we(1'b0), .wb_sel(4'hf), .wb_adr(10'd{STATUS.offset // 4}), .wb_dat_w(0),
        .wb_dat_r(status), .wb_ack(ack));
      always @(posedge clk) if (ack) $write("%b", status[{wiped}]);
      initial begin #2 rst = 0; #2400 $finish(0); end
    endmodule
    """)
    core = generate("--operations hash --bus wishbone --name second") / "core.v"
    assert re.fullmatch("0+1+", simulate(tool, tmp_path, "bench.v", core).stdout)


def simulate(tool, folder, *sources):
    subprocess.run([tool("iverilog"), "-g2012", *sources], cwd=folder, check=True)
    return subprocess.run([tool("vvp"), "a.out"], cwd=folder, capture_output=True, text=True)


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.slow
@pytest.mark.parametrize("bus", ["", "--bus wishbone"])
@pytest.mark.parametrize("half_period, reset_cycles", [(1.03, 8), (24.7, 40)])
def test_two_clocks_from_an_unknown_state(generate, tool, tmp_path, bus, half_period, reset_cycles):
    """At 5:1 and 1:5, after the reset that the manual asks for."""
    folder = generate(f"--operations hash {bus} --core-clock --wiped-port --asic --fusesoc")
    bench = replaced((folder / "core_bench.sv").read_text(), "#3.7 ", f"#{half_period} ")
    (tmp_path / "bench.sv").write_text(replaced(bench, "repeat (8)", f"repeat ({reset_cycles})"))
    assert "PASS: 4 commands" in simulate(tool, tmp_path, "bench.sv", folder / "core.v").stdout


@pytest.fixture
def fusesoc(tool, tmp_path):
    """`fusesoc(folder, *options)` runs the core there, and builds in `tmp_path`."""
    pytest.importorskip("fusesoc")
    tool("make")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA")}

    def fusesoc(folder, *options):
        command = [sys.executable, "-m", "fusesoc.main", "--cores-root", folder, "run", *options]
        return subprocess.run(
            [*command, "dilithium_core"],
            cwd=tmp_path,
            env=os.environ | homes,
            capture_output=True,
            text=True,
        )

    return fusesoc


def test_fusesoc_lints_the_core(generate, fusesoc, tool, tmp_path):
    tool("verilator")
    assert fusesoc(generate(EVERY_FILE), "--target", "lint").returncode == 0
    assert {path.name for path in tmp_path.rglob("*.v")} == {"core.v", "core_rams.v"}


def test_fusesoc_gives_vivado_the_driver_and_the_constraints(generate, fusesoc, tmp_path):
    assert fusesoc(generate(EVERY_FILE), "--tool", "vivado", "--setup").returncode == 0
    copied = {path.name for path in tmp_path.glob("build/*/*/src/*/*")}
    written = {path.name for path in generate(EVERY_FILE).iterdir()}
    assert written - copied == {"core.core", "core_bench.sv"} and "dilithium_hw.c" in copied
    script = "".join(path.read_text() for path in tmp_path.glob("build/*/*/*.tcl"))
    assert re.search(r"read_xdc \S*core\.xdc\S*\s+source \S*core\.tcl", script)
    assert "core.sdc" not in script


@pytest.mark.parametrize(
    "options, commands",
    [
        (EVERY_FILE, 4),
        pytest.param(
            "-a ML-DSA-44 -a ML-KEM-512 --operations encaps --fusesoc", 1, marks=pytest.mark.slow
        ),
    ],
)
def test_fusesoc_simulates_the_core(generate, fusesoc, tool, options, commands):
    tool("iverilog")
    run = fusesoc(generate(options), "--target", "sim")
    assert run.returncode == 0 and f"PASS: {commands} commands" in run.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "bus, clock, reset, pin, role",
    [
        ("apb", "pclk", "presetn", "s_apb_pslverr", "apb:1.0 s_apb PSLVERR"),
        ("ahb-lite", "hclk", "hresetn", "s_ahb_hreadyout", "ahblite:2.0 s_ahb HREADY_OUT"),
    ],
)
def test_a_microcontroller_s_bus(generate, fusesoc, tool, bus, clock, reset, pin, role):
    folder = generate(EVERY_FILE.replace("axi4-stream", bus))
    verilog = (folder / "core.v").read_text()
    assert f'ASSOCIATED_RESET {reset}" *)\n  input {clock};' in verilog
    assert f'"xilinx.com:interface:{role}" *)\n  output {pin};' in verilog
    assert f"[get_ports {clock}]" in (folder / "core.xdc").read_text()
    assert_sound(folder, tool)
    tool("iverilog")
    run = fusesoc(folder, "--target", "sim")
    assert run.returncode == 0 and "PASS: 4 commands" in run.stdout


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize(
    "options, commands",
    [*((f"--operations hash --bus {bus}", 4) for bus in BUSES), ("--bus wishbone", 6)],
)
def test_a_tiny_core_behind_a_bus(generate, tool, tmp_path, options, commands):
    """Icarus takes a minute over its verifications, so only one bus has them."""
    folder = generate(f"{TINY} {options} --fusesoc")
    run = simulate(tool, tmp_path, folder / "core_bench.sv", folder / "core.v")
    assert f"PASS: {commands} commands" in run.stdout


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize(
    "options", ["", "--core-clock", *(f"--bus {bus}" for bus in BUSES), "--bus apb --core-clock"]
)
def test_a_hardened_core_hashes_from_an_unknown_state(generate, tool, tmp_path, options):
    folder = generate(f"{HARDENED} --operations hash {options} --external-rams --asic --fusesoc")
    assert_sound(folder, tool)
    assert_no_initial_value(verilog_in(folder))
    run = simulate(tool, tmp_path, folder / "core_bench.sv", *folder.glob("*.v"))
    assert "PASS: 4 commands" in run.stdout


@pytest.mark.slow
@pytest.mark.nightly
def test_a_whole_hardened_core_passes_its_bench(generate, tool, tmp_path):
    """In Verilator, from random values: Icarus is too slow for its signatures."""
    ports = "--bus axi4-stream --entropy-port --core-clock"
    folder = generate(f"{HARDENED} {ports} --external-rams --asic --fusesoc")
    assert_sound(folder, tool)
    build = [tool("verilator"), "--binary", "--timing", "-Wno-fatal", "-o", "bench"]
    subprocess.run(
        [*build, folder / "core_bench.sv", *folder.glob("*.v")], cwd=tmp_path, check=True
    )
    run = [tmp_path / "obj_dir/bench", "+verilator+rand+reset+2"]
    assert "PASS: 9 commands" in subprocess.check_output(run, text=True)


@pytest.mark.slow
def test_the_simulation_fails_on_a_broken_core(generate, fusesoc, tool, tmp_path):
    tool("iverilog")
    broken = shutil.copytree(generate(EVERY_FILE), tmp_path / "broken") / "core.v"
    keccak = module(broken, r"\w+__keccak")
    broken.write_text(replaced(broken.read_text(), keccak, keccak.replace(" ^ ", " | ")))
    run = fusesoc(broken.parent, "--target", "sim")
    assert run.returncode != 0 and "FAIL: a wrong output" in run.stdout


@pytest.mark.slow
def test_a_warning_is_one_line(tmp_path, capsys):
    options = "-a Dilithium2 -a Dilithium3 --operations load,sign --bus wishbone --seed-port"
    assert main(["generate", *options.split(), "-o", str(tmp_path / "core.v")]) == 0
    warning, _ = capsys.readouterr().err.splitlines()
    assert warning.startswith("warning: Dilithium2") and "share the seed port" in warning


def test_its_own_files_are_replaced_and_no_others(generate, tmp_path, capsys):
    for path in generate(EVERY_FILE).iterdir():
        (tmp_path / path.name).write_text(path.read_text()[:100])
    command = ["generate", *EVERY_FILE.split(), "-o", str(tmp_path / "core.v")]
    assert main(command) == 0
    assert verilog_in(tmp_path) == verilog_in(generate(EVERY_FILE))
    (tmp_path / "core_rams.v").write_text("// my own memories")
    assert main(command) == 2 and "core_rams.v exists" in capsys.readouterr().err
    assert (tmp_path / "core_rams.v").read_text() == "// my own memories"


@pytest.mark.parametrize(
    "options, reason",
    [
        ("--driver", "--driver needs --bus"),
        ("--seed-port", "--seed-port needs --bus"),
        ("--bus wishbone --operations verify --seed-port", "needs the load operation"),
        ("--bus wishbone -a Dilithium2 --entropy-port", "needs ML-DSA's sign"),
    ],
)
def test_a_mistake_is_explained(options, reason, tmp_path, capsys):
    assert main(["generate", *options.split(), "-o", str(tmp_path / "core.v")]) == 2
    assert reason in capsys.readouterr().err and not list(tmp_path.iterdir())
