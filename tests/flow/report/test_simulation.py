"""Cycle counts and timelines of real cores, against the oracle and against direct runs."""

from itertools import pairwise
from statistics import fmean
from xml.etree import ElementTree

import pytest
from oracle import OracleTransport

from dilithium_hw.core import Configuration, listing_for
from dilithium_hw.flow.report import cycles
from dilithium_hw.flow.report.activity import UNITS, record
from dilithium_hw.flow.report.bench import CycleBench, counter
from dilithium_hw.flow.report.timeline import draw_timeline
from dilithium_hw.host import HELD, Client
from dilithium_hw.isa.units import Unit
from dilithium_hw.parameters import ML_DSA_44, ML_KEM, ML_KEM_512

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bench(cxx):
    with CycleBench(Configuration.parse()) as bench:
        yield bench


def figures_of(bench, ps, messages=None):
    return {figure.key: figure.cycles for figure in cycles.figures(bench, ps, messages)}


def test_rejections_are_counted_as_the_oracle_counts_them(bench):
    transport = OracleTransport()
    key = bench.key(ML_DSA_44).secret_key
    attempts = []
    for message in map(counter, range(12)):
        Client(transport).sign(ML_DSA_44, key, message, deterministic=True)
        attempts.append(transport.oracle.attempts)
    counted = [bench.sign_counting(ML_DSA_44, counter(n))[1] + 1 for n in range(4)]
    assert counted == attempts[:4]
    assert bench.first_attempt(ML_DSA_44)[0] == counter(attempts.index(1))


def test_the_signing_means_are_those_of_direct_runs(bench, monkeypatch):
    monkeypatch.setattr(cycles, "KEYS", 1)
    monkeypatch.setattr(cycles, "REJECTIONS", 6)
    ps, messages = ML_DSA_44, [b"A", b"B", b"C"]
    figures = figures_of(bench, ps, messages)
    runs = [bench.sign_counting(ps, message) for message in messages]
    assert any(rejected for _, rejected in runs)
    assert figures["sign_mean"] == fmean(signed.cycles for signed, _ in runs)
    predicted = figures["sign"] + fmean(n for _, n in runs) * figures["sign_rejected"]
    assert figures["sign_mean"] == pytest.approx(predicted, rel=0.08)
    bench.client.load(ps, bench.key(ps).secret_key)
    held = fmean(bench.sign(ps, HELD, message).cycles for message in messages)
    assert figures["sign_held_mean"] == pytest.approx(held, abs=2)
    assert figures["keygen"] == bench.client.keygen(ps, bytes(32)).cycles

    computed = figures_of(bench, ps)["sign_mean"]
    assert computed == pytest.approx(figures["sign"] + 3.25 * figures["sign_rejected"], rel=0.002)


def test_a_timeline_shows_the_transforms_that_the_standard_asks_for(bench):
    runs = {run.title: run for run in record(bench)}
    assert list(runs) == ["ML-DSA-87 keygen", "ML-DSA-87 sign", "ML-DSA-87 verify"]
    names = [span.name for span in runs["ML-DSA-87 verify"].spans]
    k, l = 8, 7
    assert (names.count("NTT"), names.count("INTT")) == (k + l + 1, k)
    assert names.count("multiply") + names.count("accumulate") == k * l + k

    tasks = listing_for(bench.configuration).tasks
    for run in runs.values():
        assert all(tasks[span.address].unit is span.unit for span in run.spans)
        assert 0.99 * run.cycles < max(span.end for span in run.spans) <= run.cycles
        assert 0.5 < run.busy(Unit.ARITHMETIC) < 1
        for unit in UNITS:
            track = [span for span in run.spans if span.unit is unit]
            assert all(a.start < a.end <= b.start for a, b in pairwise(track))

    picture = ElementTree.fromstring(draw_timeline(list(runs.values())))
    assert len(picture.findall("{*}rect/{*}title")) == sum(len(run.spans) for run in runs.values())


def test_ml_kem_has_its_own_figures(cxx, monkeypatch):
    monkeypatch.setattr(cycles, "KEYS", 2)
    with CycleBench(Configuration.parse(ps.name for ps in ML_KEM)) as bench:
        figures = figures_of(bench, ML_KEM_512)
        titles = [run.title for run in record(bench)]
    assert set(figures) == {"keygen", "encaps", "decaps", "decaps_held", "load", "load_seed"}
    assert figures["keygen"] < figures["encaps"] < figures["decaps"]
    assert figures["decaps_held"] < figures["decaps"]
    assert titles == [f"ML-KEM-1024 {name}" for name in ("keygen", "encaps", "decaps")]


def test_a_core_that_only_verifies_borrows_its_signatures(cxx):
    with CycleBench(Configuration.parse(["ML-DSA-65"], ["verify"])) as bench:
        sections = cycles.measure(bench, {})
        (run,) = record(bench)
    assert list(sections["cycles"]["ML-DSA-65"]) == ["verify"]
    assert sections["cycles"]["ML-DSA-65"]["verify"] == pytest.approx(run.cycles, rel=0.01)
    assert sections["wipe"] == {"ML-DSA-65": {"verify": 0}}
    # A block of 136 bytes takes 17 beats and 24 rounds at the least.
    assert 2 < sections["bytes_per_cycle"]["message"] <= round(136 / (17 + 23), 2)
