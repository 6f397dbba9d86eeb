"""The t-tests' statistics, and that their traces are of the secrets that they say."""

import random
import statistics

import pytest

from dilithium_hw.flow.assess import designs, leakage
from dilithium_hw.flow.assess.bench import Bench, Sums, signing
from dilithium_hw.flow.assess.experiments import Derivation
from dilithium_hw.flow.assess.held import ExpandedKey, read_s, write_k, write_s


def sums(samples):
    return Sums(len(samples), sum(samples), sum(x * x for x in samples))


def test_welch_is_the_textbooks():
    first, second = [3, 9, 4, 7, 7], [12, 8, 15, 9, 11, 30]
    spread = sum(statistics.variance(group) / len(group) for group in (first, second))
    expected = (statistics.mean(second) - statistics.mean(first)) / spread**0.5
    assert leakage.welch(sums(first), sums(second)) == pytest.approx(expected)


def test_constants_fail_just_if_they_differ():
    assert leakage.welch(sums([5] * 24), sums([5] * 30)) == 0
    assert leakage.welch(sums([5] * 24), sums([6] * 30)) > leakage.THRESHOLD


@pytest.fixture(scope="module")
def bench():
    with Bench(designs.hardened()) as bench:
        yield bench


@pytest.mark.slow
def test_shares_that_are_written_sign_as_their_key_does(bench):
    chance = random.Random(0)
    key, other = ExpandedKey.draw(chance), ExpandedKey.draw(chance)
    key.load(bench)
    # t is no part of what is written, and the final check needs it.
    t = {name: bench.get(name) for name in bench.stores if name.endswith("bank_u.cells")}
    s, expected = read_s(bench), bench.ask(signing(b""))
    key._replace(k=other.k, s=other.s).load(bench)
    assert read_s(bench) != s

    write_s(bench, s, chance)
    write_k(bench, key.k, chance)
    bench.restore(t)
    assert bench.ask(signing(b"")) == expected


@pytest.mark.slow
def test_the_sums_are_of_every_watched_toggle(bench):
    """Against the simulator's own record of each change."""
    experiment, cycles = Derivation(bench, random.Random(0), masked=True), 120
    watched = leakage.channels(bench)
    assert all(watched.values())
    bench.watch(list(watched.values()))
    experiment.begin(fixed=False)
    start = bench.save()
    bench.record(1, cycles)
    points = list(bench.sums())
    counted = {name: sum(point[n][1].total for point in points) for n, name in enumerate(watched)}
    assert sum(point[-1][1].total for point in points) == sum(counted.values())
    assert not any(groups[0].samples for point in points for groups in point)

    bench.load(start)
    bench.step()
    names = (name for name in bench.stores if name.startswith("gadgets."))
    with bench.trace({part for name in names for part in bench.parts(name)}) as changes:
        bench.step(cycles)
    last, toggles = {}, 0
    for _, name, value in changes:
        toggles += (last.get(name, value) ^ value).bit_count()
        last[name] = value
    assert counted["gadgets"] == toggles > 0


@pytest.mark.slow
def test_too_few_traces_are_no_pass(bench):
    chance = random.Random(0)
    with pytest.raises(ValueError, match="too few"):
        leakage.measure(bench, Derivation(bench, chance, masked=True), 4, chance)
