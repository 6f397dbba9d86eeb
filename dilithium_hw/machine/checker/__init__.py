"""Refuses a program that would hang, break the interface, or compute other than it says.

`steps` has the rules that one instruction can break alone. `paths` follows every command through
its program, with `states` for what the units remember, and `contents` for what the memories hold.
`secrecy` follows the secrets of a masked program.
"""

from itertools import combinations

from ..program import Program, ProgramError, entry_name, overlap
from .paths import check_paths
from .secrecy import follow_secrets
from .steps import check_step

__all__ = ["check_paths", "check_programs"]


def check_programs(programs: list[Program]) -> None:
    """All that can be told before values have places."""
    if not programs:
        raise ProgramError("there is no program")
    for p in programs:
        if p.profile != programs[0].profile:
            raise ProgramError("the programs of one ROM are written for one profile")
        if not p.entries:
            where = p.lines[0].where if p.lines else None
            raise ProgramError(f"the program of {p.algorithm.name} has no entry", where)
        for reason, where in p.loose_ends.values():
            raise ProgramError(reason, where)
        for step in p.steps:
            check_step(p, step)
        if p.profile.masked:
            follow_secrets(p)
    entries = [item for p in programs for item in p.entries.items()]
    for (earlier, _), (entry, label) in combinations(entries, 2):
        if overlap(earlier, entry):
            raise ProgramError(f"{entry_name(entry)} already has an entry", label.where)
