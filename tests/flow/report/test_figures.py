"""What is worked out from measurements: rates, comparisons, limits and the plot."""

import json
from xml.etree import ElementTree

import pytest

from dilithium_hw.flow.report.cycles import expected_attempts, read_benchmark
from dilithium_hw.flow.report.limits import breaches, limits_for, read_limits
from dilithium_hw.flow.report.plot import draw_plot
from dilithium_hw.flow.report.published import DESIGNS, compare
from dilithium_hw.flow.report.summary import complete
from dilithium_hw.flow.report.tables import Table, comparison_table
from dilithium_hw.parameters import ML_DSA


def test_expected_attempts_are_the_standards():
    assert [expected_attempts(ps) for ps in ML_DSA] == pytest.approx([4.25, 5.1, 3.85], abs=0.01)


def test_operations_a_second_count_the_wipe(measured):
    speeds = complete(measured)["per_second"]["ML-DSA-87"]
    assert (speeds["sign_mean"], speeds["verify"]) == (1000, 5000)


def test_a_given_clock_outranks_a_routed_one(measured):
    measured["ecp5"] = {"mhz": 80}
    assert complete(measured)["per_second"]["ML-DSA-87"]["verify"] == 4000
    assert complete(measured, 200)["per_second"]["ML-DSA-87"]["verify"] == 10_000


def test_a_comparison_is_over_the_operations_that_the_core_has():
    half = {"lut": 17_138 / 2, "ff": 6_559 / 2, "bram": 12.5 / 2, "dsp": 2}
    ours, _, unified, _ = compare({"Dilithium3": {"verify": 8_364}}, half)["Dilithium3"]
    assert (ours["lut_cycles"], ours["cost"]) == (8_364 * 8_569, 8_364 * 4_002)
    assert unified["cycles"] == {"verify": 16_728}
    assert (unified["ratio"], unified["mhz_to_match"]) == (4, 40)
    assert compare({"ML-DSA-44": {"load": 1}}, half) == {}


def test_a_cost_counts_mean_signing_and_every_kind_of_area(measured):
    ours, *others = complete(measured)["comparison"]["ML-DSA-87"]
    assert ours["cost"] == (2_500 + 625 + 1_700 + 400) * (20_000 + 99_499 + 19_999)
    theirs = {row["design"]: (row["sign_mean"], row["mean_is_estimate"]) for row in others}
    assert theirs["Zhao 2022"] == (48_996, False)
    assert theirs["Hu 2025"] == (pytest.approx(9_958 * (1 + 0.45 * 2.85), abs=20), True)
    text = comparison_table("ML-DSA-87", [ours, *others]).markdown()
    assert "| Hu 2025, Round 3 | 6,401 | ~22," in text and "| 48,996 |  | 9,039 |" in text


@pytest.mark.parametrize(
    "path",
    [
        *(("xc7", key) for key in ("lut", "ff", "bram", "dsp", "path_ns")),
        *(("cycles", "ML-DSA-87", key) for key in ("keygen", "sign", "verify")),
    ],
    ids=" ".join,
)
def test_each_figure_is_held_to_its_limit(measured, path):
    limits = limits_for(measured)["limits"]
    assert breaches(measured, limits) == []
    section = measured[path[0]] if len(path) == 2 else measured[path[0]][path[1]]
    section[path[-1]] *= 1.11
    (line,) = breaches(measured, limits)
    assert line.startswith(" ".join(path)) and "past its limit" in line
    del section[path[-1]]
    (line,) = breaches(measured, limits)
    assert "not measured" in line


def test_a_rate_may_rise_and_not_fall(measured):
    limits = limits_for(measured)["limits"]
    measured["bytes_per_cycle"]["message"] = 4
    assert breaches(measured, limits) == []
    measured["bytes_per_cycle"]["message"] = 3.27
    assert breaches(measured, limits) == ["bytes_per_cycle message is 3.27, past its limit of 3.28"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "3",
        '{"core": {}}',
        '[{"core": {}}]',
        '[{"core": {}, "limits": 3}]',
        '[{"core": {}, "limits": {"xc7": {"lut": "many"}}}]',
        '[{"core": {}, "limits": {"xc7": {"lut": NaN}}}]',
    ],
)
def test_a_malformed_file_of_limits_is_refused(tmp_path, text):
    (tmp_path / "limits.json").write_text(text)
    with pytest.raises(ValueError, match="not a file of limits"):
        read_limits(tmp_path / "limits.json", {})


def test_a_benchmark_may_lack_a_set(tmp_path):
    (tmp_path / "ML-DSA-65.json").write_text(json.dumps(["AB", "C"]))
    assert read_benchmark(tmp_path, ML_DSA) == {"ML-DSA-65": [b"AB", b"C"]}


@pytest.mark.parametrize("text", ["", "[]", "[1]", '{"a": "b"}', '"ab"'])
def test_a_malformed_benchmark_is_refused(tmp_path, text):
    (tmp_path / "ML-DSA-44.json").write_text(text)
    with pytest.raises(ValueError, match="list of messages"):
        read_benchmark(tmp_path, ML_DSA)


def test_the_plot_puts_a_smaller_faster_core_lower_left(measured):
    wide = {**measured, "xc7": {**measured["xc7"], "dsp": 300}, "wipe": {}}
    wide["cycles"] = {"ML-DSA-87": dict.fromkeys(measured["cycles"]["ML-DSA-87"], 5_000)}
    root = ElementTree.fromstring(draw_plot([("a", complete(measured)), ("b", complete(wide))]))
    places = {
        text.text: (float(text.get("x")), -float(text.get("y"))) for text in root.findall("{*}text")
    }
    assert all(any(design.name in label for label in places) for design in DESIGNS)
    assert all(a < b for a, b in zip(places["a"], places["Unified 2025"], strict=True))
    assert places["b"][0] < places["Hu 2025"][0] and places["b"][1] > places["Hu 2025"][1]

    del wide["cycles"]["ML-DSA-87"]["sign"]
    with pytest.raises(ValueError, match="report on b lacks"):
        draw_plot([("a", complete(measured)), ("b", complete(wide))])


def test_a_table_as_text_and_as_markdown():
    table = Table("Title", [["", "n"], ["one", 1234], ["none", None]])
    assert table.text() == "Title\n            n\n  one   1,234\n  none"
    assert table.markdown() == "|  | n |\n| --- | --: |\n| one | 1,234 |\n| none |  |"
