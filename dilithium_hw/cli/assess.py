"""Check the hardened profile in simulation: separation, probing, leakage and faults."""

import argparse
import json
import sys
from pathlib import Path

from ..flow.assess.checks import CHECKS, PLOTS, Assessment
from ..flow.assess.finding import Finding
from ..flow.report.svg import is_drawn
from .console import FAILURE, SUCCESS, complain
from .options import add_force_option
from .outputs import Output, check_outputs, write_outputs

#: By whether a finding is a control's, and whether it passed.
_VERDICTS = {
    (False, True): "passes",
    (False, False): "FAILS",
    (True, False): "control fails, as it must",
    (True, True): "CONTROL PASSES",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        action="append",
        type=str.lower,
        choices=CHECKS,
        help="run this check and its controls; repeat for more (default: all)",
    )
    parser.add_argument("--short", action="store_true", help="the same checks on fewer cases")
    parser.add_argument(
        "--seed", type=int, default=0, help="for the keys, masks and flipped bits (default: 0)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the findings")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="draw the plots in this folder"
    )
    add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    checks = [check for check in CHECKS if check in (args.only or CHECKS)]
    outputs = _outputs(args.output, checks, args.force) if args.output else {}
    assessment = Assessment(args.short, args.seed)
    for check in checks:
        print(f"checking {check}, which may take minutes", file=sys.stderr, flush=True)
        for finding in assessment.run(check):
            print(_line(finding), file=sys.stderr if args.json else sys.stdout, flush=True)
    if args.json:
        print(json.dumps(assessment.to_json(), indent=2), flush=True)
    if outputs:
        write_outputs({outputs[name]: svg.encode() for name, svg in assessment.plots().items()})
    if assessment.holds:
        return SUCCESS
    wrong = sum(not finding.as_expected for finding in assessment.findings)
    complain(f"{wrong} of {len(assessment.findings)} findings are not as they must be")
    return FAILURE


def _outputs(folder: Path, checks: list[str], force: bool) -> dict[str, Output]:
    """Refuses what cannot be written, before the slow work."""
    paths = [folder / PLOTS[check] for check in checks if check in PLOTS]
    if not paths:
        raise ValueError(f"there is nothing for -o: only {' and '.join(PLOTS)} have plots")
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {path.name: Output(path, force or is_drawn(path)) for path in paths}
    check_outputs(list(outputs.values()))
    return outputs


def _line(finding: Finding) -> str:
    verdict = _VERDICTS[finding.is_control, finding.passed]
    return f"{finding.check}: {finding.subject}: {verdict}: {finding.detail}"
