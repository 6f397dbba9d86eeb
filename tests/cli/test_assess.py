"""`assess`, on stand-ins for its checks. CI runs the real ones by the command itself."""

import json
from xml.etree import ElementTree

import pytest

from dilithium_hw.cli import main
from dilithium_hw.flow.assess import checks
from dilithium_hw.flow.assess.faults import Campaign
from dilithium_hw.flow.assess.finding import Finding
from dilithium_hw.flow.assess.injection import Outcome
from dilithium_hw.flow.assess.leakage import TTest


@pytest.fixture
def peaks(monkeypatch):
    """The |t| of a test and of its control, which may be changed."""
    peaks = {"": 4.0, "masks off": 90.0}

    def t_tests(short, seed):
        return [TTest("K", weak, 10, 2, {"all": t}, [0.0, t]) for weak, t in peaks.items()]

    def campaigns(short, seed):
        counts = {outcome.name: seed * (outcome is Outcome.ALERT) for outcome in Outcome}
        return [Campaign("SIGN", False, counts, [])]

    monkeypatch.setattr(checks, "t_tests", t_tests)
    monkeypatch.setattr(checks, "campaigns", campaigns)
    for name in "separation", "probing":
        found = [Finding(name, "a subject", True, "a detail")]
        monkeypatch.setattr(f"{checks.__package__}.{name}.findings", lambda *_, short, f=found: f)
    return peaks


def test_it_runs_all_four_and_draws(peaks, tmp_path, capsys):
    for _ in range(2):  # Its own plots may be replaced.
        assert main(["assess", "--seed", "5", "-o", str(tmp_path / "plots")]) == 0
        lines = capsys.readouterr().out.splitlines()
    assert list(dict.fromkeys(line.partition(":")[0] for line in lines)) == list(checks.CHECKS)
    assert "5 flips" in lines[-1]
    for name, text in ("leakage.svg", "peak 90.0"), ("faults.svg", Outcome.ALERT.value):
        assert text in "".join(ElementTree.parse(tmp_path / "plots" / name).getroot().itertext())


@pytest.mark.parametrize(
    ("weakness", "t", "verdict"), [("", 7.1, "FAILS"), ("masks off", 6.9, "CONTROL PASSES")]
)
def test_a_failed_check_or_a_passed_control_exits_with_1(peaks, capsys, weakness, t, verdict):
    peaks[weakness] = t
    assert main(["assess", "--only", "leakage"]) == 1
    assert verdict in capsys.readouterr().out


def test_json_keeps_everything(peaks, capsys):
    assert main(["assess", "--json", "--short", "--only", "faults", "--only", "leakage"]) == 0
    kept = json.loads(capsys.readouterr().out)
    assert kept["holds"] and kept["short"]
    assert [finding["check"] for finding in kept["findings"]] == ["leakage", "leakage", "faults"]
    assert checks.Assessment.from_json(kept).to_json() == kept


def test_outputs_are_refused_before_the_work(peaks, tmp_path, capsys):
    mine = tmp_path / "faults.svg"
    mine.write_text("mine")
    for options, complaint in [
        (["-o", str(tmp_path)], "--force"),
        (["-o", str(mine)], "not a folder"),
        (["-o", str(tmp_path), "--only", "probing"], "nothing for -o"),
    ]:
        assert main(["assess", *options]) == 2
        printed = capsys.readouterr()
        assert complaint in printed.err and not printed.out
    assert mine.read_text() == "mine"
