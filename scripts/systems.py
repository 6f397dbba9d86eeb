"""Measures the core inside a larger design, and rewrites those blocks of the manual."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from manual import ROOT, fill

from dilithium_hw import Configuration
from dilithium_hw.flow.boards import BOARDS, prepare


def _output(*arguments: str) -> str:
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    command, environment = [sys.executable, *arguments], {**os.environ, "PYTHONPATH": paths}
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True).strip()


def buses() -> dict[str, str]:
    cycles, area = _output("-m", "bus.cost").split("\n\n")
    return {"bus cycles": cycles, "bus area": area}


def self_tests() -> dict[str, str]:
    sizes, cycles = _output("-m", "host.self_test.cost").split("\n\n")
    return {"self-test bytes": sizes, "self-test cycles": cycles}


def secure_boot() -> dict[str, str]:
    _output("examples/secure_boot/area.py")
    genuine, *_, table = _output("examples/secure_boot/run.py").split("\n\n")
    return {"secure boot": f"```\n{genuine}\n```", "secure boot, profiles": f"```\n{table}\n```"}


def _built(configuration: Configuration, steps_of: dict[str, slice]) -> str:
    rows = ["| board | step | minutes | result |", "|---|---|--:|---|"]
    for board, steps in steps_of.items():
        project = prepare(BOARDS[board], configuration, toolchain="open")
        with tempfile.TemporaryDirectory() as scratch:
            project.write(Path(scratch))
            for step in project.steps[steps]:
                os.environ.pop(step.tool.variable, None)  # It would name another copy than pip's.
                start = os.times().children_user  # Other work on the machine does not count.
                result = step.run(Path(scratch)) or "a bitstream"
                minutes = (os.times().children_user - start) / 60
                rows.append(f"| `{board}` | {step.tool.name} | {minutes:.1f} | {result} |")
    return "\n".join(rows)


def boards() -> dict[str, str]:
    """Each step that pip's tools can run, with the core that `build` takes by default."""
    configuration = Configuration.parse().with_recover()
    return {"boards": _built(configuration, {"ulx3s-85f": slice(None), "basys3": slice(1)})}


def tiny_boards() -> dict[str, str]:
    configuration = Configuration.parse(["ML-DSA-65"], profile="tiny")
    return {"tiny boards": _built(configuration, {"ulx3s-12f": slice(None), "basys3": slice(1)})}


PARTS: dict[str, Callable[[], dict[str, str]]] = {
    "buses": buses,
    "self-tests": self_tests,
    "secure-boot": secure_boot,
    "boards": boards,
    "tiny-boards": tiny_boards,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    for part in parser.parse_args().parts:
        fill(PARTS[part]())
