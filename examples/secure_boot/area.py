"""Measures the example's core again for each profile in area.json, and rewrites that file."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from soc import ALGORITHM, OPERATIONS

#: Synthesis takes minutes, so its figures are kept. The project's tests hold them to the gateware.
RECORD = Path(__file__).with_suffix(".json")

#: The keys of `dilithium-hw report` for Xilinx 7-series, and their headings.
FIGURES = {"lut": "LUT", "ff": "FF", "bram": "block RAM", "dsp": "DSP"}

Area = dict[str, float]


def recorded() -> dict[str, Area]:
    return json.loads(RECORD.read_bytes())


def measure(profile: str) -> Area:
    command = [
        *(sys.executable, "-m", "dilithium_hw", "report", "--only=area", "--json"),
        *("-a", ALGORITHM, "--operations", ",".join(OPERATIONS), "--profile", profile),
    ]
    report = json.loads(subprocess.check_output(command))
    return {key: report["xc7"][key] for key in FIGURES}


def area_of(profile: str) -> Area:
    """The core's own, with no bus."""
    return recorded().get(profile) or measure(profile)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    areas = {profile: measure(profile) for profile in recorded()}
    RECORD.write_text(json.dumps(areas, indent=1) + "\n", encoding="utf-8")
