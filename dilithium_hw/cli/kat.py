"""Run known-answer files (ACVP, Wycheproof, .rsp) on the core, or answer an ACVP prompt."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..core import Configuration
from ..host import AlertError, Client, CoreError, TransportError
from ..host.vectors import (
    Case,
    Grade,
    NotVectorsError,
    Skipped,
    find_files,
    prompt_beside,
    read_cases,
    read_prompt,
)
from ..host.vectors.acvp import Answer, Question
from ..parameters import HASHES
from ..profiles import PROFILES, Profile
from .console import FAILURE, SUCCESS, complain, say
from .cores import Cores
from .device import add_device_options
from .inputs import about
from .options import add_force_option
from .outputs import Output, check_outputs, write_outputs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="FILE_OR_FOLDER")
    parser.add_argument(
        "--respond", action="store_true", help="answer one ACVP prompt, for the server to check"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the response")
    add_force_option(parser)
    parser.add_argument(
        "--large", action="store_true", help="run ACVP's large data tests, which hash gigabytes"
    )
    parser.add_argument(
        "-j",
        "--jobs",
        type=int,
        default=os.cpu_count() or 1,
        metavar="N",
        help="simulated cores to run side by side (default: one for each processor)",
    )
    add_device_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.jobs < 1:
        raise ValueError("--jobs must be at least 1")
    if args.respond != (args.output is not None):
        raise ValueError("--respond and -o go together: kat --respond prompt.json -o response.json")
    return _respond(args) if args.respond else _check(args)


def _check(args: argparse.Namespace) -> int:
    files = _read_all(args.paths, args.large)
    if args.port is None:
        profile = PROFILES[args.profile]
        files = {path: [_on(profile, case) for case in found] for path, found in files.items()}
    cases = [case for found in files.values() for case in found if isinstance(case, Case)]
    total: Counter[Grade] = Counter()
    with Cores(args, [case.parameters for case in cases]) as cores:
        outcomes = cores.run(case.run for case in cases)
        for path, found in files.items():
            grades: Counter[Grade] = Counter()
            notes: Counter[str] = Counter()
            for case in found:
                if isinstance(case, Skipped):
                    grade, reason = Grade.SKIPPED, case.reason
                else:
                    grade, reason = next(outcomes)
                grades[grade] += 1
                if grade is Grade.FAILED:
                    say(cores.bar, f"FAILED {path}, {case.name}: {reason}")
                elif grade is Grade.SKIPPED:
                    notes[f"skipped: {reason}"] += 1
                elif reason:
                    notes[f"passed in part: {reason}"] += 1
            say(cores.bar, f"{path}: {_tally(grades)}")
            for note, count in notes.items():
                say(cores.bar, f"  {count} {note}")
            total += grades
    print(f"total: {_tally(total)}")
    if not total[Grade.PASSED] and not total[Grade.FAILED]:
        raise ValueError("no case was run")
    return FAILURE if total[Grade.FAILED] else SUCCESS


def _on(profile: Profile, case: Case | Skipped) -> Case | Skipped:
    """There is no core to simulate for a set that the profile lacks."""
    if isinstance(case, Skipped) or case.parameters in (*profile.sets, *HASHES):
        return case
    return Skipped(case.name, f"the {profile.name} profile has no {case.parameters.name}")


def _read_all(paths: Sequence[Path], large: bool) -> dict[Path, list[Case | Skipped]]:
    """Read every file before any is run, so that a damaged one is reported at once."""
    files = {}
    for given in paths:
        is_folder = given.is_dir()
        for path in find_files(given) if is_folder else [prompt_beside(given) or given]:
            with about(path):
                try:
                    files[path] = read_cases(path, large=large)
                except NotVectorsError as reason:
                    if not is_folder:
                        raise
                    complain(f"ignoring {path}: {reason}")
    if not any(files.values()):
        raise ValueError(f"no known-answer cases in {', '.join(map(str, paths))}")
    return files


def _tally(grades: Counter[Grade]) -> str:
    return ", ".join(f"{grades[grade]} {grade.value}" for grade in Grade)


def _respond(args: argparse.Namespace) -> int:
    path, *others = args.paths
    if others or path.is_dir():
        raise ValueError("--respond takes one file, the prompt")
    # It holds secret keys, and any access token that the prompt's header has.
    output = Output(args.output, replace=args.force, secret=True)
    check_outputs([output], [path])
    with about(path):
        prompt = read_prompt(path, large=args.large)
        if args.port is None:
            names = [ps.name for ps in PROFILES[args.profile].sets]
            prompt.require(Configuration.parse(names, profile=args.profile))
    with Cores(args, [question.parameters for _, question in prompt.questions]) as cores:
        with about(path):
            if cores.board:
                prompt.require(cores.board)
            answers = list(cores.run(partial(_answer, *each) for each in prompt.questions))
    write_outputs({output: prompt.response(answers)})
    print(f"{args.output}: {len(answers):,} answered", file=sys.stderr)
    return SUCCESS


def _answer(name: str, question: Question, client: Client) -> Answer:
    try:
        return question.answer(client)
    except AlertError:
        raise
    except (CoreError, TransportError) as error:
        raise ValueError(f"{name} has no answer, so no response is written: {error}") from None
