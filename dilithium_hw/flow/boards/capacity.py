"""Whether a design fits a part."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from ...core import Configuration
from ...profiles import COMPACT, FAST
from ...profiles.hardened import HARDENED
from ...profiles.tiny import TINY
from ...protocol import Family


class Size(NamedTuple):
    """In a family's own units: its LUTs, its largest block RAMs, its multipliers."""

    luts: float
    flip_flops: float = 0
    block_rams: float = 0
    dsps: float = 0

    def __str__(self) -> str:
        return ", ".join(
            f"{count:,g} {unit.removesuffix('s') if count == 1 else unit}"
            for count, unit in zip(self, _UNITS, strict=True)
        )


_UNITS = ("LUTs", "flip-flops", "block RAMs", "DSPs")

#: From the makers' product tables.
PARTS = {
    "xc7a15t": Size(10_400, 20_800, 25, 45),
    "xc7a35t": Size(20_800, 41_600, 50, 90),
    "xc7a50t": Size(32_600, 65_200, 75, 120),
    "xc7a75t": Size(47_200, 94_400, 105, 180),
    "xc7a100t": Size(63_400, 126_800, 135, 240),
    "xc7a200t": Size(134_600, 269_200, 365, 740),
    "xc7z010": Size(17_600, 35_200, 60, 80),
    "xc7z020": Size(53_200, 106_400, 140, 220),
    "12f": Size(12_096, 12_096, 32, 28),
    "25f": Size(24_288, 24_288, 56, 28),
    "45f": Size(43_848, 43_848, 108, 72),
    "85f": Size(83_640, 83_640, 208, 156),
}

_CELLS = {
    r"LUT\d|INV|SRLC?(16|32)E|RAM(32|64)X1S": Size(1),
    r"CCU2C|RAM(32|64)X1D|RAM128X1S": Size(2),
    r"RAM(32|64)M|RAM128X1D|RAM256X1S": Size(4),
    r"TRELLIS_DPR16X4": Size(6),
    r"FD[RSCP]E|TRELLIS_FF": Size(0, flip_flops=1),
    r"RAMB18E1": Size(0, block_rams=0.5),
    r"RAMB36E1|DP16KD|PDPW16KD": Size(0, block_rams=1),
    r"DSP48E1|MULT18X18D": Size(0, dsps=1),
}

#: An estimate from below of any core of a profile that does more than hash, with key slots or
#: without. It spares a hopeless build its synthesis, and is the only check that needs no tool.
_FEWEST_LUTS = {
    COMPACT: {"series7": 5_000, "ecp5": 8_000},
    FAST: {"series7": 25_000, "ecp5": 45_000},
    TINY: {"series7": 1_500, "ecp5": 3_000},
    HARDENED: {"series7": 10_000, "ecp5": 16_000},  # two compact cores
}

ADVICE = (
    "choose a larger board, or a smaller core with -a, --operations, --slots or --profile "
    "(the smallest is `--profile tiny`, which only verifies and hashes)"
)


class TooSmallError(ValueError):
    """The design cannot fit the board."""


def capacity(device: str) -> Size | None:
    """What a platform's `device` holds, if that is known."""
    return PARTS.get(device.lower().rpartition("-")[2].removesuffix("i"))


def read_size(statistics: Path) -> Size:
    """The size of a netlist, from the file that Yosys's `stat -json` wrote."""
    cells = json.loads(statistics.read_bytes())["design"]["num_cells_by_type"]
    totals = [0.0] * len(Size._fields)
    for pattern, size in _CELLS.items():
        count = sum(count for cell, count in cells.items() if re.fullmatch(pattern, cell))
        totals = [total + count * each for total, each in zip(totals, size, strict=True)]
    return Size(*totals)


def least_size(configuration: Configuration, family: str) -> Size:
    only_hashes = all(v.algorithm.family is Family.SHA3 for v in configuration.variants)
    if only_hashes or configuration.machine not in _FEWEST_LUTS:
        return Size(0)
    return Size(_FEWEST_LUTS[configuration.machine][family])


def check_fit(board: str, device: str, needed: Size, qualifier: str = "") -> None:
    shortages = [
        f"{qualifier}{need:,g} {unit}, and the {device} has {have:,g}"
        for need, have, unit in zip(needed, capacity(device) or (), _UNITS, strict=False)
        if need > have
    ]
    if shortages:
        raise TooSmallError(
            f"{board} is too small for this core: it needs {'; '.join(shortages)}; {ADVICE}"
        )
