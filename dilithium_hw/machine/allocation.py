"""Gives each value of a program its place, or proves that the memories are too small."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from ..isa.instructions import HELD_BLOCKS, Action, Bank
from ..protocol import Operation
from .program import Label, Program, ProgramError, Step, Storage

#: The lines of a value's first and last use.
Span = tuple[int, int]


@dataclass
class _Tenant:
    """Storages that share one place, and when each needs it."""

    storages: list[Storage]
    spans: list[Span]

    @property
    def units(self) -> int:
        return self.storages[0].units


def _spans(program: Program) -> dict[Storage, Span]:
    """In source order, which is enough because only RETRY jumps back."""
    spans: dict[Storage, Span] = {}
    labels: dict[Label, int] = {}
    loops = []
    for number, line in enumerate(program.lines):
        if not isinstance(line, Step):
            labels[line] = number
            continue
        for value in line.values:
            spans[value.storage] = spans.get(value.storage, (number,))[0], number
        if line.fields.get("action") is Action.RETRY:
            renewed = {value.storage.twin for value in line.values}
            loops.append((labels[line.fields["operand"]], number, renewed))
    # What a loop takes from before it must last through every round, unless each round renews it.
    for head, tail, renewed in loops:
        for storage, (first, last) in spans.items():
            if first < head < last and storage not in renewed:
                spans[storage] = first, max(last, tail)
    return spans


def _tenants(program: Program) -> list[_Tenant]:
    tenants: dict[Storage, _Tenant] = {}
    for storage, span in _spans(program).items():
        if not storage.held:
            tenant = tenants.setdefault(storage.twin or storage, _Tenant([], []))
            if tenant.spans and _distance([span], tenant.spans) <= 0:
                where = program.lines[span[0]].where
                raise ProgramError("two values that share a place are needed at once", where)
            tenant.storages.append(storage)
            tenant.spans.append(span)
    return list(tenants.values())


def _distance(ours: list[Span], theirs: list[Span]) -> int:
    """The fewest lines between one of ours and one of theirs. Not positive if they overlap."""
    gaps = (max(a[0] - b[1], b[0] - a[1]) for a in ours for b in theirs)
    return min(gaps, default=1 << 20)


def _routines(program: Program, tenants: list[_Tenant]) -> list[list[_Tenant]]:
    """Split at each label that no value lives across: the parts can be placed on their own."""
    cuts = [
        number
        for number, line in enumerate(program.lines)
        if isinstance(line, Label)
        and not any(tenant.spans[0][0] < number < tenant.spans[-1][1] for tenant in tenants)
    ]
    parts = groupby(tenants, lambda tenant: bisect(cuts, tenant.spans[0][0]))
    return [list(part) for _, part in parts]


def _place(tenants: list[_Tenant], units: range, spread: bool) -> list[int] | None:
    """Place the values in the given order: each where it is furthest in time from its
    neighbours if `spread`, which leaves the scheduler most freedom, else as low as it fits."""
    taken: dict[int, list[Span]] = defaultdict(list)
    places = []
    for tenant in tenants:
        room = [_distance(tenant.spans, taken[unit]) for unit in units]
        size = tenant.units
        gaps = [min(room[start : start + size]) for start in range(len(units) - size + 1)]
        if max(gaps, default=0) <= 0:
            return None
        start = gaps.index(max(gaps)) if spread else next(n for n, g in enumerate(gaps) if g > 0)
        places.append(units[start])
        for unit in units[start : start + size]:
            taken[unit] += tenant.spans
    return places


def _peak(tenants: list[_Tenant]) -> tuple[int, int]:
    """The first line at which the most room is needed, and how much."""
    spans = [(*span, tenant.units) for tenant in tenants for span in tenant.spans]
    live = {
        line: sum(units for first, last, units in spans if first <= line <= last)
        for line, _, _ in spans
    }
    return max(sorted(live.items()), key=lambda item: item[1])


def allocate(program: Program) -> None:
    """Set `place` in every storage that the program uses."""
    geometry = program.profile.geometry
    memories: dict[Bank | None, list[_Tenant]] = defaultdict(list)
    for tenant in _tenants(program):
        memories[tenant.storages[0].bank].append(tenant)

    held = HELD_BLOCKS if Operation.LOAD in program.profile.operations else 0
    for bank, tenants in memories.items():
        units = range(held, geometry.blocks) if bank is None else range(geometry.slots)
        for routine in _routines(program, tenants):
            largest_first = sorted(routine, key=lambda tenant: -tenant.units)
            roomy = [] if program.profile.frugal else [(routine, True), (largest_first, True)]
            for order, spread in *roomy, (largest_first, False):
                if places := _place(order, units, spread):
                    break
            else:
                line, live = _peak(routine)
                memory, kind = ("the byte memory", "blocks") if bank is None else (bank, "slots")
                raise ProgramError(
                    f"{program.algorithm.name} overflows {memory}, with {live} of its "
                    f"{len(units)} {kind} needed here",
                    program.lines[line].where,
                )
            for tenant, place in zip(order, places, strict=True):
                for storage in tenant.storages:
                    storage.place = place
