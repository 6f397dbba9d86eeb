"""Fixed-versus-random t-tests on the toggles of a simulated core, cycle by cycle."""

import math
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ...host.simulation import Recipe
from . import designs
from .bench import Bench, Sums
from .experiments import Derivation, Experiment, SecretVectors, SigningSeed, WholeSignatures
from .finding import Finding

#: A test fails if |t| passes this anywhere. The usual 4.5 would, by chance, among so many points.
THRESHOLD = 7

#: With fewer samples in a group, t is too far from normal for the threshold.
_FEWEST_SAMPLES = 20

#: A signal is in the first channel that its name fits. Each has both copies.
CHANNELS = {
    "chi gates": r"chi\.",
    "gadgets": r"gadgets\.",
    "hashing": r"copy.\.datapath\.hashing\.",
    "arithmetic": r"copy.\.datapath\.arithmetic\.",
    "codec": r"copy.\.datapath\.codec\.",
    "memory": r"copy.\.(datapath\.memory|vault)\.",
    "the rest": "",
}

_CURVE_POINTS = 320


@dataclass(frozen=True)
class TTest:
    subject: str
    #: What was weakened, if this is a control.
    weakness: str
    #: Of both groups together.
    traces: int
    #: The cycles at which both groups have enough samples.
    points: int
    #: The greatest |t| in each channel, and in their sum.
    peaks: dict[str, float]
    #: The greatest of any, in each of some equal stretches of the points.
    curve: list[float]

    @property
    def title(self) -> str:
        return f"{self.subject}; {self.weakness}" if self.weakness else self.subject

    @property
    def peak(self) -> float:
        return max(self.peaks.values())

    def finding(self) -> Finding:
        channel = max(self.peaks, key=self.peaks.__getitem__)
        detail = (
            f"|t| reaches {self.peak:.1f} ({channel}) "
            f"in {self.traces:,} traces of {self.points:,} points"
        )
        return Finding("leakage", self.title, self.peak <= THRESHOLD, detail, bool(self.weakness))


class _Plan(NamedTuple):
    experiment: type[Experiment]
    traces: int
    #: With none, the short form leaves it out.
    short_traces: int
    weakness: str = ""
    design: Callable[[], Recipe] = designs.hardened


_MASKS_OFF, _NO_REGISTER = "masks off", "chi's plane register removed"

_PLANS = (
    _Plan(SecretVectors, 1_000, 48),
    _Plan(SigningSeed, 1_000, 100),
    _Plan(WholeSignatures, 400, 48),
    _Plan(Derivation, 2_000, 200),
    _Plan(SecretVectors, 64, 48, _MASKS_OFF),
    _Plan(SigningSeed, 64, 0, _MASKS_OFF),
    _Plan(WholeSignatures, 48, 48, _MASKS_OFF),
    _Plan(Derivation, 64, 48, _MASKS_OFF),
    _Plan(SigningSeed, 200, 100, _NO_REGISTER, designs.without_plane_register),
    _Plan(WholeSignatures, 100, 0, _NO_REGISTER, designs.without_plane_register),
)


def welch(first: Sums, second: Sums) -> float:
    """|t| of Welch's test. Two constants that differ would give infinity, so one of their samples
    is taken to be a toggle off."""
    difference = first.total / first.samples - second.total / second.samples
    spread = sum(
        (n * squares - total**2) / (n * n * (n - 1)) for n, total, squares in (first, second)
    )
    return abs(difference) / math.sqrt(max(spread, 0) or 1 / first.samples**2)


def channels(bench: Bench) -> dict[str, list[int]]:
    """The simulator's items of every register, a RAM's read data among them, and of the wires that
    the design has kept."""
    names = {index: name for name, index in bench.marked(designs.WIRE).items()}
    for store in bench.stores.values():
        if not store.is_memory:
            names |= {index: store.name for index, _ in store.bits.values()}
    found: dict[str, list[int]] = {channel: [] for channel in CHANNELS}
    for index, name in names.items():
        found[next(each for each in CHANNELS if re.match(CHANNELS[each], name))].append(index)
    return found


def measure(
    bench: Bench, experiment: Experiment, traces: int, chance: random.Random, weakness: str = ""
) -> TTest:
    """Half of the traces are of each group, in a random order."""
    watched = channels(bench)
    bench.watch(list(watched.values()))
    for group in chance.sample([0, 1], counts=[traces // 2] * 2, k=traces):
        experiment.begin(fixed=not group)
        bench.record(group, experiment.cycles)

    rows = [
        [welch(*groups) for groups in point]
        for point in bench.sums()
        if min(group.samples for group in point[0]) >= _FEWEST_SAMPLES
    ]
    if not rows:
        raise ValueError(f"{traces} traces are too few for a t-test")
    columns = zip([*watched, "all"], zip(*rows, strict=True), strict=True)
    stretch = -(-len(rows) // _CURVE_POINTS)
    curve = (max(map(max, rows[at : at + stretch])) for at in range(0, len(rows), stretch))
    peaks = {channel: round(max(column), 2) for channel, column in columns}
    return TTest(
        experiment.subject, weakness, traces, len(rows), peaks, [round(t, 2) for t in curve]
    )


def t_tests(*, short: bool, seed: int) -> Iterator[TTest]:
    """Every test, and then the controls."""
    chosen = (plan for plan in _PLANS if plan.short_traces or not short)
    for design, plans in groupby(chosen, lambda plan: plan.design):
        with Bench(design()) as bench:
            for plan in plans:
                chance = random.Random(f"{seed} {plan.experiment.subject} {plan.weakness}")
                experiment = plan.experiment(bench, chance, masked=plan.weakness != _MASKS_OFF)
                traces = plan.short_traces if short else plan.traces
                yield measure(bench, experiment, traces, chance, plan.weakness)
