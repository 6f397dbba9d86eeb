"""Measures the cores that the manual describes, and rewrites every figure that comes from them.

That is their tables in README.md and the manual, the two pictures, and .ci/limits.json.
With --check it only holds the cores to those limits.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from manual import ROOT, fill

from dilithium_hw.flow.report import tables
from dilithium_hw.flow.report.limits import RATES, limits_for
from dilithium_hw.flow.report.plot import draw_plot
from dilithium_hw.flow.report.published import REJECTED_SHARE, WITH_KEM
from dilithium_hw.flow.report.summary import complete
from dilithium_hw.flow.report.tables import Report, Table
from dilithium_hw.parameters import ML_DSA, ML_KEM, ROUND3
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import Operation

LIMITS = ROOT / ".ci/limits.json"

SIGNERS = [name for name, profile in PROFILES.items() if Operation.SIGN in profile.operations]

#: The cores that share the manual's tables, by what it calls them. All have limits.
CORES = {
    "compact": [],
    "with ML-KEM": ["-a", ",".join(ps.name for ps in ML_DSA + ML_KEM)],
    "verify only": ["-a", "ML-DSA-65", "--operations", "verify"],
    "with 8 slots": ["--slots", "8"],
    **{name: ["--profile", name] for name in SIGNERS if name != "compact"},
}
ROUTED = ("compact", "with ML-KEM")
COMPARED = [name for name in CORES if name in (*SIGNERS, "with ML-KEM")]

#: The most that eight slots may add to the compact core.
SLOT_BUDGET = {"lut": 600, "bram": 0.5}

#: The columns of the tiny profile's table, and the one of them that has limits.
TINY = {
    **{ps.name: ["--profile", "tiny", "-a", ps.name] for ps in ML_DSA},
    "all six sets": ["--profile", "tiny", "-a", ",".join(ps.name for ps in ML_DSA + ROUND3)],
}
TINY_LIMITED = "ML-DSA-65"

#: What the profile promises of that core. A refresh never moves a limit past these.
TINY_AREA = {"lut": 3_000, "bram": 3, "dsp": 2, "path_ns": 4.0}
TINY_CYCLES, TINY_RATE = 150_000, 0.4

#: The same for the hardened core: its area, a mean signature with a held key at each level, and a
#: verification beside the compact core's.
HARDENED_AREA = {"lut": 33_000, "ff": 23_000, "bram": 30, "dsp": 8}
HARDENED_SIGNING, HARDENED_VERIFYING = (84_400, 140_700, 166_000), 1.1


def report(*options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "dilithium_hw", "report", *options]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True)


def measured(path: Path, *options: str) -> Report:
    """The report in `path`, which is made if it is not there."""
    if not path.exists():
        process = report(*options, "--json")
        if process.returncode:
            sys.exit(f"{path.stem} could not be measured")
        path.write_text(process.stdout, encoding="utf-8")
    return complete(json.loads(path.read_bytes()))


def blocks(reports: dict[str, Report], routed: dict[str, Report]) -> dict[str, str]:
    """What stands in each marked block."""
    kem = dict(reports["with ML-KEM"], mean_from={})
    for section in "cycles", "wipe", "per_second":
        kem[section] = {ps.name: kem[section][ps.name] for ps in ML_KEM}
    comparisons = (comparison(reports, ps.name).markdown() for ps in ML_DSA + ML_KEM)
    texts = {"headline": headline(reports).markdown(), "comparison": "\n\n".join(comparisons)}
    texts |= slot_blocks(reports)
    reports = {name: each for name, each in reports.items() if name != "with 8 slots"}
    for name, each in {**reports, "ML-KEM": kem}.items():
        texts |= {
            f"cycles, {name}": tables.cycle_table(each).markdown(),
            f"speed, {name}": tables.speed_table(each).markdown(),
            f"rates, {name}": tables.rate_table(each).markdown(),
            f"modules, {name}": tables.module_table("xc7", each).markdown(),
        }
    # The two copies have the compact core's modules, so their parts are left out.
    heading, *rows = tables.module_table("xc7", reports["hardened"]).rows
    outer = [row for row in rows if not row[0].startswith(("copy0.", "copy1."))]
    texts["modules, hardened"] = Table("", [heading, *outer]).markdown()
    for target, columns in {"xc7": reports, "ecp5": routed}.items():
        if columns:
            tools = "; ".join(sorted({each[target]["tools"] for each in columns.values()}))
            texts[target] = f"{tables.area_table(target, columns).markdown()}\n\nMade by {tools}."
    return texts


def slot_blocks(reports: dict[str, Report]) -> dict[str, str]:
    columns = {name: reports[name] for name in ("compact", "with 8 slots")}
    cycles, area = tables.cycle_table(reports["with 8 slots"]), tables.area_table("xc7", columns)
    without = {row[0] for row in tables.cycle_table(reports["compact"]).rows[1:]}
    return {
        "slot cycles": Table("", [row for row in cycles.rows if row[0] not in without]).markdown(),
        "slot area": Table("", [row for row in area.rows if "in" not in row[0].split()]).markdown(),
    }


def tiny_blocks(reports: dict[str, Report]) -> dict[str, str]:
    def row(heading: str, figure: Callable[[Report], Any]) -> list[Any]:
        return [heading, *map(figure, reports.values())]

    def verify(name: str) -> Callable[[Report], Any]:
        return lambda report: report["cycles"].get(name, {}).get("verify")

    heading, *area = tables.area_table("xc7", reports).rows
    rows = [
        heading,
        *(row(f"cycles to verify, {ps.name}", verify(ps.name)) for ps in ML_DSA),
        row("a long message, bytes a cycle", lambda report: report[RATES]["message"]),
        *(line for line in area if "in" not in line[0].split()),
    ]
    limited = reports[TINY_LIMITED]
    xc7, cycles = limited["xc7"], limited["cycles"][TINY_LIMITED]["verify"]
    return {
        "headline, tiny": (
            f"The [tiny](docs/profiles.md) core verifies {TINY_LIMITED} in {cycles:,} cycles, with"
            f" {xc7['lut']:,} LUTs,\n{xc7['ff']:,} FFs, {xc7['bram']} block RAMs"
            f" and {xc7['dsp']} DSP."
        ),
        "tiny": f"{Table('', rows).markdown()}\n\nMade by {xc7['tools']}.",
        "rates, tiny": tables.rate_table(limited).markdown(),
        "modules, tiny": tables.module_table("xc7", limited).markdown(),
    }


def comparison(reports: dict[str, Report], algorithm: str) -> Table:
    """Our cores, and each published design beside the compact one, with ML-KEM if it has that."""
    rows = {name: reports[name]["comparison"].get(algorithm) for name in COMPARED}
    ours = [{**each[0], "design": f"**{name}**"} for name, each in rows.items() if each]
    with_kem = rows["with ML-KEM"][1:]
    plain = rows["compact"][1:] if rows["compact"] else with_kem
    pairs = zip(plain, with_kem, strict=True)
    theirs = [other if other["kind"] == WITH_KEM else row for row, other in pairs]
    return tables.comparison_table(algorithm, ours + theirs)


def headline(reports: dict[str, Report]) -> Table:
    """The comparison at the highest level, in fewer columns."""
    table = comparison(reports, ML_DSA[-1].name)
    left_out = {"sign, first", "times ours", "MHz to match"}
    columns = [column for column in zip(*table.rows, strict=True) if column[0] not in left_out]
    return Table(table.title, [list(row) for row in zip(*columns, strict=True)])


def measure(
    folder: Path, benchmark: Path | None, without: list[str], jobs: int
) -> tuple[dict[str, Report], dict[str, Report]]:
    """A whole report on each core, and an ECP5 report on each of those that are routed."""
    runs = {f"{name}, ecp5": [*CORES[name], "--only=area", "--target=ecp5"] for name in ROUTED}
    runs |= {name: list(options) for name, options in CORES.items()}
    runs["compact"].append(f"--timeline={folder / 'timeline.svg'}")
    for name in COMPARED if benchmark else ():
        runs[name].append(f"--benchmark={benchmark}")
    names = [name for name in runs if not any(name.endswith(part) for part in without)]
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda name: measured(folder / f"{name}.json", *runs[name]), names)
        made = dict(zip(names, results, strict=True))
    return (
        {name: made[name] for name in CORES if name in made},
        {name: made[f"{name}, ecp5"] for name in ROUTED if f"{name}, ecp5" in made},
    )


def rewrite(reports: dict[str, Report], routed: dict[str, Report]) -> None:
    # A hardened core's first attempt includes its final check, which the estimated designs lack.
    plain = [name for name in COMPARED if name != "hardened"]
    ours = (reports[name]["cycles"][ps.name] for name in plain for ps in ML_DSA)
    if any(each["sign_rejected"] < REJECTED_SHARE * each["sign"] for each in ours):
        sys.exit("lower REJECTED_SHARE: the estimates no longer err on the published designs' side")
    fill(blocks(reports, routed))
    plotted = [(name, reports[name]) for name in COMPARED]
    (ROOT / "docs/area-time.svg").write_text(draw_plot(plotted), encoding="utf-8")
    write_limits(limits(reports))


def refresh_tiny(folder: Path, jobs: int) -> None:
    """No other table has its figures, so they are measured and rewritten by themselves."""
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda name: measured(folder / f"tiny, {name}.json", *TINY[name]), TINY)
        reports = dict(zip(TINY, results, strict=True))
    fill(tiny_blocks(reports))
    entry = limits_for(reports[TINY_LIMITED])
    area, rates = entry["limits"]["xc7"], entry["limits"][RATES]
    cycles = entry["limits"]["cycles"][TINY_LIMITED]
    area |= {key: min(area[key], most) for key, most in TINY_AREA.items()}
    cycles["verify"] = min(cycles["verify"], TINY_CYCLES)
    rates["message"] = max(rates["message"], TINY_RATE)
    others = [each for each in json.loads(LIMITS.read_bytes()) if each["core"]["profile"] != "tiny"]
    write_limits([*others, entry])


def write_limits(entries: list[dict[str, Any]]) -> None:
    LIMITS.write_text(json.dumps(entries, indent=1) + "\n", encoding="utf-8")


def limits(reports: dict[str, Report]) -> list[dict[str, Any]]:
    entries = {name: limits_for(each) for name, each in reports.items()}
    area = entries["with 8 slots"]["limits"]["xc7"]
    for key, budget in SLOT_BUDGET.items():
        area[key] = min(area[key], reports["compact"]["xc7"][key] + budget)
    hardened = entries["hardened"]["limits"]
    hardened["xc7"] |= {key: min(hardened["xc7"][key], most) for key, most in HARDENED_AREA.items()}
    for ps, most in zip(ML_DSA, HARDENED_SIGNING, strict=True):
        cycles, plain = hardened["cycles"][ps.name], reports["compact"]["cycles"][ps.name]
        cycles["sign_held_mean"] = most
        cycles["verify"] = min(cycles["verify"], int(HARDENED_VERIFYING * plain["verify"]))
    return list(entries.values())


def check(cores: list[list[str]], jobs: int) -> int:
    worst = 0
    with ThreadPoolExecutor(jobs) as pool:
        for process in pool.map(lambda options: report(*options, f"--check={LIMITS}"), cores):
            print(process.stdout, flush=True)
            worst = max(worst, abs(process.returncode))
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit with 1 past a limit")
    parser.add_argument("--benchmark", type=Path, metavar="FOLDER", help="as for `report`")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=["ecp5", "ML-KEM, ecp5", *SIGNERS[1:]],
        help="leave a slow part out; repeat for more",
    )
    parser.add_argument("--only", choices=["tiny"], help="leave every other core as it is")
    parser.add_argument(
        "--reports",
        type=Path,
        metavar="FOLDER",
        help="keep the reports here, and measure only those that are missing",
    )
    parser.add_argument("--jobs", type=int, default=2, help="reports at a time (default: 2)")
    args = parser.parse_args()
    if args.check:
        others = [] if args.only else [CORES[name] for name in CORES if name not in args.without]
        return check([*others, TINY[TINY_LIMITED]], args.jobs)
    for name in set(args.without) & set(SIGNERS):
        parser.error(f"--without {name} is for --check: it would delete its rows and limits")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.reports or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not args.only:
            rewrite(*measure(folder, args.benchmark, args.without, args.jobs))
            shutil.copyfile(folder / "timeline.svg", ROOT / "docs/timeline.svg")
        refresh_tiny(folder, args.jobs)
    return 0


if __name__ == "__main__":
    sys.exit(main())
