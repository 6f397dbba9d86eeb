# amaranth: UnusedElaboratable=no
"""A profile is an object: one of a user's goes wherever ours do, and ours are a file each."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from amaranth import Fragment
from amaranth.back import rtlil
from amaranth.lib import wiring
from paths import ROOT

from dilithium_hw import Core
from dilithium_hw.arithmetic import timing
from dilithium_hw.arithmetic.unit import ArithmeticUnit
from dilithium_hw.bus import Wishbone
from dilithium_hw.core import Configuration, listing_for
from dilithium_hw.flow.boards.capacity import least_size
from dilithium_hw.host.simulation import Recipe
from dilithium_hw.host.simulation.cores import core_recipe
from dilithium_hw.isa.instructions import Usage
from dilithium_hw.link.identity import Identity
from dilithium_hw.profiles import COMPACT, FAST, PROFILES
from dilithium_hw.systolic.unit import SystolicUnit

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

BUILT = ["ML-DSA-44"], ["verify"]


def unit_class(base=ArithmeticUnit, **members):
    return type("Mine", (base,), members)


def timed(**changes):
    return SimpleNamespace(**vars(timing) | changes)


def test_each_profile_is_listed_under_its_own_name():
    assert [profile.name for profile in PROFILES.values()] == list(PROFILES)


@pytest.mark.parametrize("wrong", ["small", "", None, 1, ["fast"], ArithmeticUnit, type(FAST)])
def test_what_is_no_profile_is_refused_with_the_choices(wrong):
    with pytest.raises(ValueError, match=r"unknown profile .*; choose from compact, fast") as error:
        Core(profile=wrong)
    assert ("with_arithmetic" in str(error.value)) != isinstance(wrong, str)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (lambda: ["Mine"], "subclass of wiring.Component"),
        (lambda: [ArithmeticUnit(Usage([]))], "subclass of wiring.Component"),
        (lambda: [unit_class(wiring.Component)], "Mine must declare timing.occupancy, timing.lat"),
        (lambda: [unit_class(timing=timed(MOST_PENDING=0))], "MOST_PENDING must be from 1 to 7"),
        (lambda: [unit_class(timing=timed(MOST_PENDING=8))], "MOST_PENDING must be from 1 to 7"),
        (lambda: [ArithmeticUnit, "two\nlines"], "one line of text"),
    ],
)
def test_what_is_no_unit_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        COMPACT.with_arithmetic(*arguments())


def test_a_unit_for_another_machine_is_refused():
    with pytest.raises(ValueError, match=r"SystolicUnit differs .* in turn, write, x, y, z$"):
        Fragment.get(Core(*BUILT, COMPACT.with_arithmetic(SystolicUnit)), None)


def test_two_units_of_one_name_are_never_confused():
    class Idle(wiring.Component):
        def __init__(self, usage):
            super().__init__(COMPACT.arithmetic_ports)

        def elaborate(self, platform):
            return Fragment()

    slow = timed(latency=lambda instruction: 5000)
    units = unit_class(), unit_class(Idle, timing=slow)
    ours = Configuration.parse(*BUILT)
    first, second = (
        Configuration.parse(*BUILT, COMPACT.with_arithmetic(unit, "compact")) for unit in units
    )
    assert repr(ours) == repr(first) == repr(second)
    assert str(listing_for(ours)) == str(listing_for(first)) != str(listing_for(second))
    # The simulator finds a recipe by its description, and anything else by its netlist.
    assert isinstance(core_recipe(ours), Recipe) and not isinstance(core_recipe(first), Recipe)
    assert "butterfly" not in rtlil.convert(core_recipe(second), emit_src=False)
    with pytest.raises(TypeError):
        PROFILES["compact"] = first.machine


def test_a_listed_profile_with_a_unit_from_elsewhere_is_found_by_its_netlist(monkeypatch):
    mine = COMPACT.with_arithmetic(unit_class(), "mine")
    monkeypatch.setattr("dilithium_hw.host.simulation.cores.PROFILES", {"mine": mine})
    assert not isinstance(core_recipe(Configuration.parse(*BUILT, mine)), Recipe)


@pytest.mark.parametrize(
    "profile, fast",
    [
        (COMPACT, 0),
        (FAST, 1),
        (FAST.with_arithmetic(unit_class(SystolicUnit)), 1),
        (replace(COMPACT, name="fast"), 0),
    ],
)
def test_the_build_register_and_the_size_estimate_go_by_the_machine(profile, fast):
    core = Core(*BUILT, profile)
    assert Wishbone(core)._build().fast == fast
    assert bool(least_size(core.configuration, "ecp5")[0]) == (profile in (COMPACT, FAST))


def test_a_device_tells_the_name_of_a_users_profile():
    built = Configuration.parse(*BUILT, COMPACT.with_arithmetic(unit_class()))
    said = Identity(built, "board", 1).encode()
    assert json.loads(said)["profile"] == "compact"  # which the first client knows
    heard = Configuration.of(Identity.decode(said).configuration)
    assert (heard.profile, heard.operations) == ("compact with Mine", built.operations)


NEW_FILE = """\
from ..arithmetic.unit import ArithmeticUnit
from .compact import COMPACT


class Novelty(ArithmeticUnit):
    def elaborate(self, platform):
        print("built the new unit")
        return super().elaborate(platform)


NOVEL = COMPACT.with_arithmetic(Novelty, "novel")
"""


@pytest.fixture
def extended(tmp_path):
    """Runs the command line of a copy of the package that has one more file and one new line."""
    package = shutil.copytree(ROOT / "dilithium_hw", tmp_path / "dilithium_hw")
    (package / "profiles/novel.py").write_text(NEW_FILE)
    table = package / "profiles/__init__.py"
    table.write_text(
        table.read_text().replace('_NAMES = ("compact",', '_NAMES = ("compact", "novel",')
    )

    def run(line):
        command = [sys.executable, "-m", "dilithium_hw", *line.split()]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_new_profile_is_one_file_and_one_line(extended):
    for command in "report", "sign":
        assert "--profile {compact,novel,fast" in extended(f"{command} --help")


@pytest.mark.slow
def test_the_tools_build_and_measure_a_new_profile(cxx, extended, tmp_path):
    core = "--profile novel -a ML-DSA-44 --operations"
    assert "built the new unit" in extended(f"generate {core} verify -o core.v")
    assert "--profile novel" in (tmp_path / "core.v").read_text()
    report = json.loads(extended(f"report {core} hash --only cycles --json"))
    assert report["core"]["profile"] == "novel"
