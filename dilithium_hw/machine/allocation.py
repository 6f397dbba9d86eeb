"""Gives each value of a program its place, or proves that the memories are too small."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

from amaranth.utils import ceil_log2

from ..isa.instructions import HELD_BLOCKS, Action, Bank
from ..profiles import Profile
from ..protocol import Operation
from .program import Label, Program, ProgramError, Step, Storage

#: The lines of a value's first and last use.
Span = tuple[int, int]

#: A bank, or None for the byte memory.
Memory = Bank | None

#: With fewer slots or blocks than these, units wait for each other merely for a place.
_LEAST: dict[Memory, int] = {Bank.V: 2, Bank.W: 4, Bank.S: 4, None: 64}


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


def _memories(program: Program) -> dict[Memory, list[list[_Tenant]]]:
    """The values of each memory, routine by routine."""
    memories: dict[Memory, list[_Tenant]] = defaultdict(list)
    for tenant in _tenants(program):
        memories[tenant.storages[0].bank].append(tenant)
    return {memory: _routines(program, tenants) for memory, tenants in memories.items()}


def _units(profile: Profile, memory: Memory) -> range:
    """Every place that a value could have."""
    if memory is not None:
        return range(profile.geometry.slots)
    held = HELD_BLOCKS if Operation.LOAD in profile.operations else 0
    return range(held, profile.geometry.blocks)


def _room(program: Program, memory: Memory, peak: int) -> range:
    """The places to spread values over. They decide the size of the RAM."""
    units = _units(program.profile, memory)
    # The sampler is the one unit that gains from every further slot, by working further ahead.
    if memory is Bank.S and not program.lean:
        return units
    size = max(units.start + peak, _LEAST[memory]) * (2 if program.profile.roomy else 1)
    if memory is None:
        # Strings of unlike sizes leave gaps, so they need some blocks to spare.
        size = 1 << ceil_log2(max(size, units.start + peak + peak // 8))
    return range(units.start, min(size, units.stop))


def _place_routine(program: Program, memory: Memory, routine: list[_Tenant], room: range) -> None:
    units = _units(program.profile, memory)
    largest_first = sorted(routine, key=lambda tenant: -tenant.units)
    for order in () if program.profile.frugal else (routine, largest_first):
        if places := _place(order, room, spread=True):
            break
    else:
        order, places = largest_first, _place(largest_first, units, spread=False)
    if not places:
        line, live = _peak(routine)
        name, kind = ("the byte memory", "blocks") if memory is None else (memory, "slots")
        raise ProgramError(
            f"{program.algorithm.name} overflows {name}, with {live} of its "
            f"{len(units)} {kind} needed here",
            program.lines[line].where,
        )
    for tenant, place in zip(order, places, strict=True):
        for storage in tenant.storages:
            storage.place = place


def _close_up_keys(programs: list[Program]) -> None:
    """Move polynomials from bank T to the free slots of K, which the same ports reach, as far as
    that makes T smaller or leaves it out."""
    keys = []
    for program in programs:
        used = {value.storage for step in program.steps for value in step.values}
        k, t = ([storage for storage in used if storage.bank is bank] for bank in (Bank.K, Bank.T))
        keys.append((_end(k), t))
    slots = programs[0].profile.geometry.slots
    staying = max(0, *(in_k + _end(t) - slots for in_k, t in keys))
    for in_k, t in keys:
        for storage in t:
            if storage.place is not None and storage.place >= staying:
                storage.bank, storage.place = Bank.K, in_k + storage.place - staying


def _end(storages: list[Storage]) -> int:
    return max((s.place + s.units for s in storages if s.place is not None), default=0)


def allocate(programs: list[Program]) -> None:
    """Set `place` in every storage that a core's programs use. Each program may spread over as
    much of a memory as the neediest one does."""
    _close_up_keys(programs)
    routines = [
        (program, memory, routine)
        for program in programs
        for memory, parts in _memories(program).items()
        for routine in parts
    ]
    peaks: dict[Memory, int] = defaultdict(int)
    for _, memory, routine in routines:
        peaks[memory] = max(peaks[memory], _peak(routine)[1])
    for program, memory, routine in routines:
        _place_routine(program, memory, routine, _room(program, memory, peaks[memory]))
