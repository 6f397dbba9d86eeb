"""Runs `dilithium-hw assess` in full, and rewrites the figures and plots of docs/assessment.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from manual import ROOT, fill

from dilithium_hw.flow.assess.checks import Assessment
from dilithium_hw.flow.assess.injection import Outcome
from dilithium_hw.flow.report.tables import Table


def assessed(folder: Path, check: str) -> Assessment:
    """What is kept in the folder, which is made if it is not there."""
    path = folder / f"{check}.json"
    if not path.exists():
        command = [sys.executable, "-m", "dilithium_hw", "assess", "--only", check, "--json"]
        process = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if not process.stdout:
            sys.exit(f"{check} could not be checked")
        path.write_text(process.stdout, encoding="utf-8")
    return Assessment.from_json(json.loads(path.read_bytes()))


def leakage_table(assessment: Assessment) -> Table:
    rows: list[list[object]] = [["secret, and what is weakened", "traces", "points", "peak", ""]]
    for test in assessment.t_tests:
        verdict = "passes" if test.finding().passed else "fails"
        rows.append([test.title, test.traces, test.points, f"{test.peak:.1f}", verdict])
    return Table("", rows)


def faults_table(assessment: Assessment) -> Table:
    campaigns = assessment.campaigns
    rows: list[list[object]] = [["outcome", *(campaign.subject for campaign in campaigns)]]
    for outcome in Outcome:
        rows.append([outcome.value, *(campaign.outcomes[outcome.name] for campaign in campaigns)])
    return Table("", [*rows, ["all flips", *(campaign.flips for campaign in campaigns)]])


TABLES = {"leakage": leakage_table, "faults": faults_table}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", action="append", choices=TABLES, help="leave the other check's figures alone"
    )
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FOLDER",
        help="keep the results here, and run only what is missing",
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.results or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        assessments = {check: assessed(folder, check) for check in args.only or TABLES}
    for check, assessment in assessments.items():
        options = f"--only {check} --seed {assessment.seed}" + " --short" * assessment.short
        table = TABLES[check](assessment).markdown()
        fill({f"assessment, {check}": f"From `dilithium-hw assess {options}`:\n\n{table}"})
        for name, picture in assessment.plots().items():
            (ROOT / "docs" / name).write_text(picture, encoding="utf-8")
    return 0 if all(each.holds for each in assessments.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
