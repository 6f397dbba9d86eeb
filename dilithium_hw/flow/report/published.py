"""Published designs, and area x time beside them.

Their areas are Vivado's on Artix-7. Time is in cycles, since Yosys gives our cores no clock there.
"""

from dataclasses import dataclass, field
from typing import Any

from ...parameters import ML_DSA, ROUND3
from .cycles import expected_attempts


@dataclass(frozen=True)
class Design:
    name: str
    #: What it does otherwise than a plain ML-DSA core.
    kind: str
    #: For each parameter set: keygen, then sign (first attempt) and verify, or encaps and decaps.
    cycles: dict[str, tuple[int, int | None, int]]
    sign_means: dict[str, int] = field(default_factory=dict)
    lut: int | None = None
    ff: int | None = None
    bram: float | None = None
    dsp: int | None = None
    mhz: int | None = None


#: The kind of a design that only a core with ML-KEM should be set beside.
WITH_KEM = "with ML-KEM"

DESIGNS = (
    Design(
        "Zhao 2022", "Round 3",
        {
            "ML-DSA-44": (4_172, None, 4_422),
            "ML-DSA-65": (5_851, None, 6_181),
            "ML-DSA-87": (8_765, None, 9_039),
        },
        {"ML-DSA-44": 28_091, "ML-DSA-65": 44_706, "ML-DSA-87": 48_996},
        lut=29_998, ff=10_366, bram=11, dsp=10, mhz=97,
    ),
    Design(
        "Gupta 2023", "Round 3",
        {"ML-DSA-87": (63_200, 113_900, 67_900)},
        lut=13_975, ff=6_845, bram=35, dsp=4, mhz=163,
    ),
    Design(
        "Unified 2025", WITH_KEM,
        {
            "ML-DSA-44": (9_279, 22_508, 10_137),
            "ML-DSA-65": (15_646, 33_169, 16_728),
            "ML-DSA-87": (24_278, 49_124, 26_986),
            "ML-KEM-512": (2_146, 2_638, 3_740),
            "ML-KEM-768": (3_523, 4_087, 5_544),
            "ML-KEM-1024": (5_195, 5_831, 7_644),
        },
        lut=17_138, ff=6_559, bram=12.5, dsp=4, mhz=160,
    ),
    Design(
        "Hu 2025", "Round 3",
        {
            "ML-DSA-44": (2_348, 4_508, 3_123),
            "ML-DSA-65": (3_864, 6_458, 4_718),
            "ML-DSA-87": (6_401, 9_958, 7_763),
        },
        lut=37_943, ff=30_268, bram=18.5, dsp=64, mhz=131,
    ),
    Design(
        "Adams Bridge", "partly masked",
        {"ML-DSA-87": (15_600, 36_700, 18_800)}, {"ML-DSA-87": 146_800},
    ),
)  # fmt: skip

#: What a comparison calls the core that was measured.
OURS = "this core"

#: The slices that one of each counts as.
_SLICES = {"lut": 1 / 4, "ff": 1 / 8, "bram": 200, "dsp": 100}

#: Where a design gives no mean, a rejected attempt counts as this part of its first one. That is
#: no more than in any of our unmasked cores, so as to err on its side.
REJECTED_SHARE = 0.45

_LEVELS = {ps.name: new for new, old in zip(ML_DSA, ROUND3, strict=True) for ps in (new, old)}


def compare(cycles: dict[str, dict[str, int]], area: dict[str, Any]) -> dict[str, list[Any]]:
    """For each parameter set: our core, then each design that has it, over our operations.

    `cost` is slices x cycles, with signing at its mean. `ratio` is a design's cost over ours, and
    `mhz_to_match` the clock at which our slices x seconds would equal its own.
    """
    comparison = {}
    for algorithm, measured in cycles.items():
        level = _LEVELS.get(algorithm)
        operations = ("keygen", "sign", "verify") if level else ("keygen", "encaps", "decaps")
        counts = {op: measured[op] for op in operations if op in measured}
        if not counts:
            continue
        ours = _row(OURS, area, counts, measured["sign_mean"] if "sign" in counts else None)
        comparison[algorithm] = [ours]
        name = level.name if level else algorithm
        for design in (design for design in DESIGNS if name in design.cycles):
            theirs = dict(zip(operations, design.cycles[name], strict=True))
            mean, first = design.sign_means.get(name), theirs.get("sign")
            if estimated := bool(level and first and not mean):
                assert level and first
                mean = round(first * (1 + REJECTED_SHARE * (expected_attempts(level) - 1)))
            row = _row(design.name, vars(design), {op: theirs[op] for op in counts}, mean)
            row |= {"kind": design.kind, "mean_is_estimate": estimated and "sign" in counts}
            if row["cost"] and design.mhz:
                ratio = row["cost"] / ours["cost"]
                row |= {"ratio": round(ratio, 2), "mhz_to_match": round(design.mhz / ratio)}
            comparison[algorithm].append(row)
    return comparison


def _row(
    name: str, area: dict[str, Any], cycles: dict[str, Any], sign_mean: int | None
) -> dict[str, Any]:
    mean = {"sign_mean": sign_mean} if "sign" in cycles else {}
    time = sum({**cycles, **({"sign": sign_mean} if mean else {})}.values())
    slices = area["lut"] and round(sum(area[key] * share for key, share in _SLICES.items()))
    has_all = area["lut"] and all(cycles.values())
    return {
        "design": name,
        "cycles": cycles,
        **mean,
        **{key: area.get(key) for key in (*_SLICES, "mhz")},
        "lut_cycles": area["lut"] * sum(cycles.values()) if has_all else None,
        "slices": slices,
        "time": time,
        "cost": slices and slices * time,
    }
