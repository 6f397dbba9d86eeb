"""The options of `report`. Synthesis is stood in for: tests/flow/report has the real one."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from dilithium_hw.flow.asic.libraries import Libraries
from dilithium_hw.flow.report import cycles, xc7
from dilithium_hw.flow.report.limits import limits_for
from dilithium_hw.parameters import ML_DSA

AREA = {"lut": 9_000, "ff": 5_000, "bram": 8.5, "dsp": 4, "path_ns": 3.0, "tools": "a stand-in"}


@pytest.fixture
def area(monkeypatch):
    figures = dict(AREA)
    monkeypatch.setattr(xc7, "measure", lambda design: figures)
    return figures


@pytest.mark.slow
def test_a_whole_report_and_its_pictures(cli, cxx, area, monkeypatch):
    def one_figure(bench, ps, messages):
        yield cycles.Figure("keygen", bench.key(ps).cycles, bench.key(ps).wipe_cycles)

    monkeypatch.setattr(cycles, "figures", one_figure)
    ran = cli("report --json --clock 50 --timeline t.svg --plot p.svg")
    assert ran.status == 0
    report = json.loads(ran.out)
    assert list(report["cycles"]) == list(report["comparison"]) == [ps.name for ps in ML_DSA]
    assert report["clock"]["mhz"] == 50
    rates = report["bytes_per_cycle"]
    assert rates["SHAKE128"] > rates["SHAKE256"] == rates["message"] > rates["SHA3-512"]
    assert "ML-DSA-87 verify" in Path("t.svg").read_text()

    Path("earlier.json").write_text(ran.out)
    ran = cli("report --plot p.svg --beside earlier.json")
    assert ran.status == 0
    assert f"{report['cycles']['ML-DSA-44']['keygen']:,}" in ran.out
    assert "Gupta 2023" in ran.out and "by a stand-in" in ran.out
    assert ">earlier<" in Path("p.svg").read_text()


def test_check_fails_once_a_figure_grows(cli, area):
    report = json.loads(cli("report --only area --json").out)
    Path("limits.json").write_text(json.dumps([limits_for({**report, "cycles": {}})]))
    assert cli("report --only area --check limits.json").status == 0
    area["bram"] += 0.5
    ran = cli("report --only area --check limits.json")
    assert ran.status == 1
    assert "xc7 bram is 9.0, past its limit of 8.5" in ran.err

    for options in "-a ML-DSA-44", "--only cycles", "--only area --target ecp5":
        ran = cli(f"report {options} --check limits.json")
        assert ran.status == 2 and "has no limits" in ran.err


def test_a_rate_is_checked_with_the_cycles(cli, area, monkeypatch):
    measured = {"cycles": {}, "wipe": {}, "bytes_per_cycle": {"message": 3.0}}
    monkeypatch.setattr(cycles, "measure", lambda *_: measured)
    monkeypatch.setattr("dilithium_hw.cli.report.CycleBench", nullcontext)
    Path("limits.json").write_text(json.dumps([limits_for(json.loads(cli("report --json").out))]))
    measured["bytes_per_cycle"]["message"] = 2.9
    ran = cli("report --only cycles --check limits.json")
    assert ran.status == 1 and "bytes_per_cycle message is 2.9" in ran.err
    assert cli("report --only area --check limits.json").status == 0


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--target spartan", "invalid choice"),
        ("--clock 0", "positive number"),
        ("--clock nan", "positive number"),
        ("--only area --timeline t.svg", "does not go with"),
        ("--only cycles --plot p.svg", "does not go with"),
        ("--only cycles --target xc7", "does not go with"),
        ("--target ecp5 --plot p.svg", "needs --target xc7"),
        ("--operations hash --plot p.svg", "no published design"),
        ("--beside mine.svg", "is for --plot"),
        ("--plot p.svg --beside mine.svg", "is not what"),
        ("--timeline mine.svg", "exists"),
        ("--timeline t.svg --plot t.svg", "named twice"),
        ("--benchmark nowhere", "not a folder"),
        ("--check nowhere.json", "No such file"),
    ],
)
def test_wrong_use_is_refused_before_any_work(cli, options, complaint):
    Path("mine.svg").write_text("<svg/>")
    ran = cli(f"report {options}")
    assert (ran.status, ran.out) == (2, "")
    assert complaint in ran.err and len(ran.err.splitlines()) == 1
    assert [path.read_text() for path in Path().iterdir()] == ["<svg/>"]


@pytest.mark.parametrize("option", ["--check {}", "--plot p.svg --beside {}", "--benchmark ."])
@pytest.mark.parametrize(
    "text, complaint",
    [
        ("[" * 10**5, "nested past the limit of 32"),
        ("[" * 33 + "]" * 33, "nested past the limit of 32"),
        (None, "past the limit of 16 MiB"),
        ('[{"core": 0, "limits": {"a": 1' + "0" * 400 + "}}]", "is not"),
        (json.dumps({"cycles": {"ML-DSA-44": {"sign": 0}}, "wipe": {}, "xc7": AREA}), "is not"),
        (json.dumps({"cycles": {"ML-DSA-44": {"sign": -1}}, "wipe": {}, "xc7": AREA}), "is not"),
    ],
    ids=["endless", "deep", "large", "huge number", "no cycles", "negative"],
)
def test_wild_json_is_refused_before_any_work(cli, option, text, complaint):
    with open("ML-DSA-44.json", "w") as file:
        file.write(text) if text else file.truncate(2**25)
    ran = cli(f"report {option.format(file.name)}")
    assert ran.status == 2 and ran.err.startswith("dilithium-hw: ML-DSA-44.json")
    assert complaint in ran.err


def test_a_picture_replaces_no_message(cli):
    Path("ML-DSA-44.json").write_text('["a"]')
    assert "named twice" in cli("report --benchmark . --timeline ML-DSA-44.json -f").err


def test_no_picture_is_written_unless_both_are(cli, monkeypatch):
    def fail(design):
        raise ValueError("no area")

    monkeypatch.setattr(xc7, "measure", fail)
    monkeypatch.setattr(cycles, "measure", lambda *_: {})
    stand_ins = {"CycleBench": nullcontext(), "record": 0, "draw_timeline": "drawn", "make_core": 0}
    for name, result in stand_ins.items():
        monkeypatch.setattr(f"dilithium_hw.cli.report.{name}", lambda _, result=result: result)
    assert "no area" in cli("report --timeline t.svg --plot p.svg").err
    assert not list(Path().iterdir())


def test_a_picture_replaces_no_liberty_file(cli, monkeypatch):
    monkeypatch.setattr("dilithium_hw.flow.report.sky130.check", Libraries)
    Path("cells.lib.gz").touch()
    assert "named twice" in cli("report --target sky130 --liberty . --timeline cells.lib.gz -f").err
