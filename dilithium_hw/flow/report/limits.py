"""Recorded limits on cycles, rates, area and the longest path, so that CI notices a worse core.

The file is a JSON list. Each entry has a report's `core`, and its `limits` in the report's layout.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .reading import read_json

#: Room above today's figure. Mapping to LUTs moves with any edit and any version of Yosys.
_AREA_MARGINS = {"lut": 0.03, "ff": 0.01, "bram": 0, "dsp": 0, "path_ns": 0.1}
_CYCLE_MARGIN = 0.005

#: The one section where more is better, so that a limit is the least that a figure may be.
RATES = "bytes_per_cycle"


def limits_for(report: dict[str, Any]) -> dict[str, Any]:
    """An entry of the file. Means have no limits: they follow from the other figures."""
    cycles = {
        algorithm: {
            key: math.floor(value * (1 + _CYCLE_MARGIN))
            for key, value in figures.items()
            if not key.endswith("_mean")
        }
        for algorithm, figures in report["cycles"].items()
    }
    area = {key: report["xc7"][key] * (1 + margin) for key, margin in _AREA_MARGINS.items()}
    area = {key: round(value, None if value > 100 else 2) for key, value in area.items()}
    rates = {
        name: math.floor(100 * rate * (1 - _CYCLE_MARGIN)) / 100
        for name, rate in report.get(RATES, {}).items()
    }
    return {"core": report["core"], "limits": {"cycles": cycles, RATES: rates, "xc7": area}}


def read_limits(path: Path, core: dict[str, Any]) -> dict[str, Any]:
    """The limits that a file has for this core."""
    content = read_json(path)
    try:
        entries = [(entry["core"], entry["limits"]) for entry in content]
        well_formed = all(
            isinstance(limits, dict) and type(value) in (int, float) and math.isfinite(value)
            for _, limits in entries
            for _, value in _leaves(limits)
        )
    except (ValueError, TypeError, KeyError, OverflowError):
        well_formed = False
    if not well_formed:
        raise ValueError(f"{path} is not a file of limits")
    for recorded, limits in entries:
        if recorded == core:
            return limits
    raise ValueError(f"{path} has no limits for this core")


def breaches(report: dict[str, Any], limits: dict[str, Any]) -> list[str]:
    """A line for each figure that is past its limit, or has a limit and is missing."""
    measured = dict(_leaves(report))
    lines = []
    for name, limit in _leaves(limits):
        if name not in measured:
            lines.append(f"{name} has a limit, and was not measured")
        elif measured[name] < limit if name.startswith(RATES) else measured[name] > limit:
            lines.append(f"{name} is {measured[name]:,}, past its limit of {limit:,}")
    return lines


def _leaves(tree: Any, *path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict):
        for key, branch in tree.items():
            yield from _leaves(branch, *path, key)
    else:
        yield " ".join(path), tree
