"""One command makes the designs of asic/designs.toml. Each is whole, and agrees with itself."""

import re
import subprocess

import pytest

from dilithium_hw.flow.report.limits import read_limits
from dilithium_hw.flow.report.summary import identify

from . import ready


@pytest.fixture(scope="module", params=ready.MACROS)
def folder(request, ready_design):
    return ready_design(request.param)


def read(folder, path):
    return (folder / path.format(ready.settings(folder)["DESIGN_NAME"])).read_text()


def test_it_has_every_file_that_its_page_and_its_settings_name(folder):
    rows = re.findall(r"^\| (`.*?) \|", read(folder, "README.md"), re.MULTILINE)
    described = set(re.findall(r"`(.*?)`", "".join(rows)))
    settings = "".join(path.read_text() for path in folder.glob("*.json"))
    configured = set(re.findall(r'"dir::(.*?)"', settings))
    assert {"run.py", "config.json", "bench/"} <= described
    assert {"constraints.sdc", "pin_order.cfg"} <= configured
    assert [name for name in described | configured if not (folder / name).exists()] == []


def test_it_has_every_module_that_it_uses(folder):
    verilog = "".join(path.read_text() for path in folder.glob("src/*"))
    defined = set(re.findall(r"^module (\w+)", verilog, re.MULTILINE))
    used = set(re.findall(r"^ +(\w+) +\S+ +\($", verilog, re.MULTILINE))
    assert used == defined - {ready.settings(folder)["DESIGN_NAME"]}


def test_it_is_the_configured_core_with_known_answers_for_each_set(folder):
    core, top = ready.core_of(folder.name), read(folder, "src/{}.v")
    command = top.partition("\n")[0]
    assert re.findall(r" -a (\S+)", command) == list(core.algorithm_names)
    assert f"--operations {','.join(core.operation_names)} " in command
    assert "input wire wb_cyc" in top
    for name in core.algorithm_names:
        assert "status" in read(folder, f"bench/vectors/{name}.txt")


def test_an_edit_is_kept_and_an_unknown_design_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(ready.DESIGNS, "sponge", ["--operations", "hash"])
    edited = tmp_path / "sponge/config.json"
    edited.parent.mkdir()
    edited.write_text("mine")
    assert ready.script(["designs", "sponge", "-o", str(tmp_path)]) == 2
    assert "--force" in capsys.readouterr().err and edited.read_text() == "mine"
    with pytest.raises(SystemExit):
        ready.script(["designs", "huge", "-o", str(tmp_path)])
    assert "has only full, verify" in capsys.readouterr().err


def test_git_ignores_the_folders_and_not_their_configuration(tool):
    if not (ready.ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    made = [f"asic/{name}/config.json" for name in ready.DESIGNS]
    command = [tool("git"), "check-ignore", "--no-index", "asic/designs.toml", *made]
    assert subprocess.check_output(command, cwd=ready.ROOT, text=True).split() == made


def test_it_has_no_more_macros_than_its_limit(folder):
    limits = read_limits(ready.ROOT / "asic/limits.json", identify(ready.core_of(folder.name)))
    assert len(ready.instances(folder)) <= limits["sky130"]["srams"]


def test_every_macro_is_placed_and_powered(folder):
    power = r"`ifdef USE_POWER_PINS\s+\.vccd1\(vccd1\),\s+\.vssd1\(vssd1\),\s+`endif"
    top = read(folder, "src/{}.v")
    powered = {instance: macro for macro, instance in re.findall(rf"(\w+) (\w+) \(\s+{power}", top)}
    assert len(powered) == top.count("sky130_sram_") > 0
    assert powered == ready.instances(folder)
    hooks = [f"{instance} vccd1 vssd1 vccd1 vssd1" for instance in powered]
    assert ready.settings(folder)["PDN_MACRO_CONNECTIONS"] == hooks


def test_the_logic_has_no_memory_and_no_initial_value(folder):
    logic = read(folder, "src/{}_logic.v")
    registers = re.findall(r"^ *reg .*", logic, re.MULTILINE)
    assert len(registers) > 100
    assert [line for line in registers if re.search(r"=|\];", line)] == []
    assert not re.search(r"^ *initial\b|\(\* *init\b", logic, re.MULTILINE)
    assert re.findall(r"\w+\[[^:\]]*[a-z_][^:\]]*\] <=", logic) == []


def test_the_diodes_have_room(folder):
    settings = ready.settings(folder)
    assert settings["RUN_HEURISTIC_DIODE_INSERTION"]
    # The flows halve each, for the two sides of a cell.
    assert settings["GPL_CELL_PADDING"] // 2 >= settings["DPL_CELL_PADDING"] // 2 > 0


def test_each_pin_has_one_place(folder):
    side, *patterns = read(folder, "pin_order.cfg").split()
    ports = re.findall(r"(?:in|out)put wire (?:\[(\d+):0\] )?(\w+)", read(folder, "src/{}.v"))
    pins = [f"{port}[{n}]" for top, port in ports if top for n in range(int(top) + 1)]
    pins += [port for top, port in ports if not top]
    matches = [[pin for pin in pins if re.fullmatch(pattern, pin)] for pattern in patterns]
    assert side == "#S"
    assert all(matches)
    assert sorted(pin for match in matches for pin in match) == sorted(pins)


@pytest.mark.parametrize("file", ["config.json", "librelane.json", "openlane.json"])
def test_each_setting_has_a_reason(folder, file):
    settings = ready.settings(folder, file)
    variables = [key for key in settings if key.isupper() and not key.startswith("//")]
    assert variables
    assert all(settings[f"// {variable}"] for variable in variables)
