"""Orders a straight run of instructions so that the units overlap, and says what each waits for.

The sequencer issues in order, so the order is all that decides the cycle count. Predicted times
only choose that order: the hardware waits on the units themselves, through `Waits`.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache

from amaranth.lib import data

from ..isa.instructions import Bank, Condition
from ..isa.units import SERIAL_UNITS, Unit
from ..profiles import Profile
from .program import ProgramError


@dataclass(eq=False)
class Task:
    """An instruction with the places that it touches."""

    name: str
    unit: Unit
    instruction: data.Const
    reads: set[Hashable] = field(default_factory=set)
    writes: set[Hashable] = field(default_factory=set)
    #: As in `Step`.
    where: str = ""
    #: Set by `schedule`: the fields of `Waits` that are not zero, and the predicted cycles.
    waits: dict[str, int] = field(default_factory=dict)
    start: int = 0
    end: int = 0


#: When each task issues and ends, in issue order.
Spans = dict[int, tuple[int, int]]


def _banks(places: set[Hashable]) -> set[Bank]:
    return {place[0] for place in places if isinstance(place, tuple) and place[0] is not None}


class _Graph:
    """The hazards among tasks, which are numbered in source order."""

    def __init__(self, profile: Profile, tasks: list[Task]) -> None:
        self.tasks, self.profile = tasks, profile
        self.timing = profile.arithmetic.timing
        self.gap, self._may_follow = cache(self._gap), cache(self._ask_may_follow)
        times = (profile.cycles(task.unit, task.instruction) for task in tasks)
        self.busy, self.latency = zip(*times, strict=True)
        self.before: list[set[int]] = [set() for _ in tasks]
        self.after: list[list[int]] = [[] for _ in tasks]
        writer: dict[Hashable, int] = {}
        readers: dict[Hashable, set[int]] = {}
        calculations: set[int] = set()
        before_test: set[int] = set()
        for n, task in enumerate(tasks):
            # Work that is done ahead of a test is lost when it fails, so calculations keep to
            # their side of those before it.
            if task.unit is Unit.SEQUENCER and calculations:
                before_test, calculations = calculations, set()
            elif task.unit is Unit.ARITHMETIC:
                self.before[n] |= before_test
                calculations.add(n)
            reads, writes = (self._stored(places) for places in (task.reads, task.writes))
            self.before[n] |= {writer[p] for p in reads | writes if p in writer}
            for place in reads - writes:
                readers.setdefault(place, set()).add(n)
            for place in writes:
                self.before[n] |= readers.pop(place, set())
                writer[place] = n
            for earlier in self.before[n]:
                self.after[earlier].append(n)

    def _stored(self, places: set[Hashable]) -> set[Hashable]:
        """A stream's own handshake keeps its two ends in step."""
        if not self.profile.streams_samples:
            return places
        return {place for place in places if _banks({place}) != {Bank.S}}

    def _gap(self, previous: int, n: int) -> int:
        return self.timing.gap(self.tasks[previous].instruction, self.tasks[n].instruction)

    def _ask_may_follow(self, previous: int, n: int) -> bool:
        return self.timing.may_follow(self.tasks[previous].instruction, self.tasks[n].instruction)

    def awaited(self, n: int, last_calculation: int | None) -> list[int]:
        """The tasks that must be complete, not just issued, before task `n` issues.

        A unit keeps its own order, but a calculation's writes come long after its reads.
        """
        task = self.tasks[n]
        return [
            earlier
            for earlier in self.before[n]
            if self.tasks[earlier].unit is not task.unit
            or (
                task.unit is Unit.ARITHMETIC
                and self.tasks[earlier].writes & task.reads
                and not (earlier == last_calculation and self._may_follow(earlier, n))
            )
        ]

    def stall(self, coding: int, spans: Spans) -> int:
        """The cycles that a codec task loses to the calculations placed so far."""
        if not self.profile.codec_gives_way:
            return 0
        task, (start, _) = self.tasks[coding], spans[coding]
        clashes = []
        for n, (_, end) in spans.items():
            if self.tasks[n].unit is Unit.ARITHMETIC and end > start:
                if _banks(self.tasks[n].reads) & _banks(task.reads):
                    clashes.append((end - self.latency[n], end - self.latency[n] + self.busy[n]))
                if _banks(self.tasks[n].writes) & _banks(task.writes):
                    clashes.append((end - self.busy[n], end))
        lost, clear = 0, start
        for first, last in sorted(clashes):
            if first < start + self.busy[coding] + lost:
                lost, clear = lost + max(last - max(first, clear), 0), max(clear, last)
        return lost

    def path_lengths(self) -> list[int]:
        """For each task, the longest chain of work from its start to the end of all."""
        lengths = [0] * len(self.tasks)
        for n in reversed(range(len(self.tasks))):
            lengths[n] = self.busy[n] + max((lengths[later] for later in self.after[n]), default=0)
        return lengths


def _list_schedule(graph: _Graph, urgency: list[int], patience: int, batch: bool) -> Spans:
    """A free unit takes its most urgent task that
    can start, or will be able to within `patience` cycles. With `batch`, the arithmetic unit first
    takes those after which it could return to the same kind of work with no gap."""
    tasks = graph.tasks
    spans: Spans = {}
    blockers = [len(before) for before in graph.before]
    ready = [n for n, count in enumerate(blockers) if not count]
    free = dict.fromkeys(Unit, 0)
    calculation, coding, now = None, None, 0

    def issue_and_start(n: int) -> tuple[int, int]:
        unit = tasks[n].unit
        issue = max(now, free[unit], *(spans[each][1] for each in graph.awaited(n, calculation)))
        if unit is Unit.ARITHMETIC and calculation is not None:
            return issue, max(issue, free[unit] + graph.gap(calculation, n))
        return issue, issue

    def merit(n: int) -> tuple[bool, int]:
        if batch and tasks[n].unit is Unit.ARITHMETIC and calculation is not None:
            return not graph.gap(calculation, n) and not graph.gap(n, calculation), urgency[n]
        return True, urgency[n]

    while ready:
        times = {n: issue_and_start(n) for n in ready}
        choices = []
        for unit in Unit:
            if queue := [n for n in ready if tasks[n].unit is unit]:
                limit = min(times[n][1] for n in queue) + patience
                choices.append(max((n for n in queue if times[n][1] <= limit), key=merit))
        n = min(choices, key=lambda n: (times[n][0], -urgency[n], n))

        issue, start = times[n]
        spans[n] = issue, start + graph.latency[n]
        now, free[tasks[n].unit] = issue + 1, start + graph.busy[n]
        if tasks[n].unit is Unit.ARITHMETIC:
            calculation = n
        elif tasks[n].unit is Unit.CODEC:
            coding = n
        if coding is not None and n in (calculation, coding) and spans[coding][1] > issue:
            free[Unit.CODEC] = spans[coding][0] + graph.busy[coding] + graph.stall(coding, spans)
            spans[coding] = spans[coding][0], free[Unit.CODEC]
        ready.remove(n)
        for later in graph.after[n]:
            blockers[later] -= 1
            if not blockers[later]:
                ready.append(later)
    return spans


def _in_order(graph: _Graph) -> Spans:
    """For a machine that streams its samples. A sampler and its product wait for each other, so
    nothing may come between them, and they end together."""
    tasks = graph.tasks
    spans: Spans = {}
    free = dict.fromkeys(Unit, 0)
    now = 0
    for n, task in enumerate(tasks):
        issue = max(now, free[task.unit], *(spans[each][1] for each in graph.awaited(n, None)))
        end = issue + graph.latency[n]
        if Bank.S in _banks(task.writes):
            if n + 1 == len(tasks) or Bank.S not in _banks(tasks[n + 1].reads & task.writes):
                raise ProgramError("the very next step must use what this samples", task.where)
            if task.instruction.when is not Condition.ALWAYS:
                raise ProgramError("a product would wait for ever without this", task.where)
        if Bank.S in _banks(task.reads):
            if not n or Bank.S not in _banks(tasks[n - 1].writes):
                raise ProgramError("a sampled polynomial serves one step alone", task.where)
            end = max(end, spans[n - 1][1])
            spans[n - 1], free[Unit.HASHING] = (spans[n - 1][0], end), end
        spans[n], free[task.unit], now = (issue, end), end, issue + 1
    return spans


def _best_order(graph: _Graph) -> Spans:
    by_path, by_source = graph.path_lengths(), [-n for n in range(len(graph.tasks))]
    # No one policy is best for every run of every program.
    policies = (by_path, 0, True), (by_path, 20, True), (by_path, 40, False), (by_source, 0, True)
    return min(
        (_list_schedule(graph, *policy) for policy in policies),
        key=lambda spans: max(end for _, end in spans.values()),
    )


def _set_waits(graph: _Graph, order: list[int]) -> None:
    """Units complete in order, so only their latest instructions can still be under way."""
    latest: dict[Unit, list[int]] = {unit: [] for unit in Unit}
    calculations = latest[Unit.ARITHMETIC]
    for n in order:
        task = graph.tasks[n]
        awaited = graph.awaited(n, calculations[0] if calculations else None)
        for unit in SERIAL_UNITS:
            if latest[unit] and latest[unit][0] in awaited:
                task.waits[unit.name.lower()] = 1
        for age, earlier in enumerate(calculations[: graph.timing.MOST_PENDING], 1):
            if earlier in awaited:
                task.waits["calculations"] = age
                break
        latest[task.unit].insert(0, n)


def schedule(profile: Profile, tasks: list[Task]) -> list[Task]:
    """The tasks in the best order found, with their waits and predicted times filled in."""
    graph = _Graph(profile, tasks)
    spans = _in_order(graph) if profile.streams_samples else _best_order(graph)
    for n, span in spans.items():
        tasks[n].start, tasks[n].end = span
    _set_waits(graph, list(spans))
    return [tasks[n] for n in spans]
