"""Measure a core: cycles, area and clock, beside published designs."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from ..flow.report import cycles, sky130
from ..flow.report.activity import record
from ..flow.report.bench import CycleBench
from ..flow.report.limits import RATES, breaches, read_limits
from ..flow.report.plot import draw_plot
from ..flow.report.reading import read_json
from ..flow.report.summary import NOMINAL_MHZ, complete, identify
from ..flow.report.svg import is_drawn
from ..flow.report.tables import all_tables, describe
from ..flow.report.targets import TARGETS
from ..flow.report.timeline import draw_timeline
from ..host.simulation.cores import make_core
from ..protocol import Operation
from .console import FAILURE, SUCCESS, complain
from .options import add_core_options, add_force_option, core_configuration, parsed_by
from .outputs import Output, check_outputs, write_outputs

_USUAL_BENCHMARK = Path("vectors/benchmark")


def configure(parser: argparse.ArgumentParser) -> None:
    add_core_options(parser)
    parser.add_argument(
        "--target",
        dest="targets",
        action="append",
        type=str.lower,
        choices=TARGETS,
        help="what to measure area and timing for; repeat for more (default: xc7)",
    )
    parser.add_argument(
        "--liberty",
        type=Path,
        metavar="DIR",
        help="for sky130: a folder of its Liberty files, or a PDK (default: $PDK_ROOT)",
    )
    parser.add_argument("--only", choices=("cycles", "area"), help="leave the other half out")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument(
        "--benchmark",
        type=Path,
        metavar="FOLDER",
        help=f"messages to take the mean signing time over (default: {_USUAL_BENCHMARK} if it is"
        " there; otherwise the mean is computed)",
    )
    parser.add_argument(
        "--clock",
        type=parsed_by(_megahertz),
        metavar="MHZ",
        help=f"for operations a second (default: the target's clock, or else {NOMINAL_MHZ})",
    )
    parser.add_argument(
        "--check", type=Path, metavar="FILE", help="exit with 1 if a figure is past its limit there"
    )
    pictures = parser.add_argument_group("pictures")
    pictures.add_argument(
        "--timeline", type=Path, metavar="FILE.svg", help="draw which unit does what when"
    )
    pictures.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw area against time")
    pictures.add_argument(
        "--beside",
        type=Path,
        action="append",
        default=[],
        metavar="REPORT.json",
        help="another core for the plot, named after its file; repeat for more",
    )
    add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    configuration = core_configuration(args)
    targets = _targets(args)
    unpublished = {Operation.HASH, Operation.LOAD, Operation.RECOVER}
    unpublished |= {operation for operation in Operation if operation.spec.needs_slots}
    if args.plot and set(configuration.operations) <= unpublished:
        raise ValueError("no published design has this core's operations, so there is no --plot")
    report: dict[str, Any] = {"core": identify(configuration)}
    limits = _limits(args, report["core"], targets)
    others = [(path.stem, _read_report(path)) for path in args.beside]
    timeline, plot = (
        path and Output(path, args.force or is_drawn(path)) for path in (args.timeline, args.plot)
    )
    benchmark = args.benchmark or (_USUAL_BENCHMARK if _USUAL_BENCHMARK.is_dir() else None)
    inputs = [args.check, *args.beside, *(benchmark.glob("*.json") if benchmark else ())]
    options = {"sky130": {"liberty": args.liberty}}
    if "sky130" in targets:
        inputs += sky130.check(args.liberty).files()
    check_outputs([output for output in (timeline, plot) if output], filter(None, inputs))

    pictures = {}
    if args.only != "area":
        messages = cycles.read_benchmark(benchmark, configuration.algorithms) if benchmark else {}
        with CycleBench(configuration) as bench:
            if timeline:
                pictures[timeline] = draw_timeline(record(bench))
            report |= cycles.measure(bench, messages, lambda name: _announce(f"simulating {name}"))
    for target in targets:
        _announce(f"synthesising for {target}, which takes minutes")
        report[target] = TARGETS[target].measure(
            make_core(configuration), **options.get(target, {})
        )
    report = complete(report, args.clock)

    if args.json:
        print(json.dumps(report, indent=2))
    else:
        print(describe(report["core"]), *(table.text() for table in all_tables(report)), sep="\n\n")
    if plot:
        pictures[plot] = draw_plot([(f"dilithium-hw, {configuration.profile}", report), *others])
    sys.stdout.flush()  # A picture may follow it there.
    write_outputs({output: picture.encode() for output, picture in pictures.items()})
    failures = breaches(report, limits)
    for line in failures:
        complain(line)
    if limits and not failures:
        _announce(f"within the limits of {args.check}")
    return FAILURE if failures else SUCCESS


def _targets(args: argparse.Namespace) -> list[str]:
    """Also refuses options that contradict each other, before the slow work."""
    needs = {
        "area": {"--target": args.targets, "--plot": args.plot},
        "cycles": {
            "--timeline": args.timeline,
            "--plot": args.plot,
            "--benchmark": args.benchmark,
            "--clock": args.clock,
        },
    }
    for half, options in needs.items():
        for option, value in options.items():
            if value and args.only not in (None, half):
                raise ValueError(f"{option} does not go with --only {args.only}")
    targets = [] if args.only == "cycles" else list(dict.fromkeys(args.targets or ["xc7"]))
    if args.plot and "xc7" not in targets:
        raise ValueError("--plot needs --target xc7, which is what published designs use")
    if args.liberty and "sky130" not in targets:
        raise ValueError("--liberty is for --target sky130")
    if args.beside and not args.plot:
        raise ValueError("--beside is for --plot")
    return targets


def _limits(args: argparse.Namespace, core: dict[str, Any], targets: list[str]) -> dict[str, Any]:
    """Those on what is going to be measured."""
    if args.check is None:
        return {}
    halves = targets if args.only == "area" else ["cycles", *targets]
    sections = [*halves, RATES] if "cycles" in halves else halves
    recorded = read_limits(args.check, core)
    limits = {section: recorded[section] for section in sections if recorded.get(section)}
    if not limits:
        raise ValueError(f"{args.check} has no limits on this core's {' or '.join(halves)}")
    return limits


def _read_report(path: Path) -> dict[str, Any]:
    content = read_json(path)
    try:
        report = complete(content)
        draw_plot([(path.stem, report)])  # Whatever would fail after the slow work, fails now.
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError):
        raise ValueError(
            f"{path} is not what `report --json` prints, with cycles and xc7"
        ) from None
    return report


def _megahertz(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ValueError("a clock is a positive number of megahertz, such as 100")


def _announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
