"""The secure boot example: its one command, and images that the boot ROM must refuse."""

import hashlib
import importlib
import json
import re
import struct
import subprocess
import sys

import pytest
from dilithium_py.ml_dsa import ML_DSA_65
from paths import ROOT

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "secure_boot"
PUBLIC_KEY, SECRET_KEY = ML_DSA_65.key_derive(bytes(32))
FUSED = hashlib.sha3_256(PUBLIC_KEY).digest()
HELLO = "firmware: hello from RAM"
AREAS = json.loads((EXAMPLE / "area.json").read_bytes())
REFRESH = "run scripts/systems.py secure-boot"

#: Where the version and the length are in flash.
HEADER = 1952 + 3312


@pytest.fixture(scope="module")
def needs(tool, cxx):
    tool("riscv64-unknown-elf-gcc")
    pytest.importorskip("pythondata_cpu_picorv32")


class Example:
    def __init__(self, folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(EXAMPLE)
            self.image, board, soc = map(importlib.import_module, ("image", "board", "soc"))
        self.board = board.Board(soc.SoC(self.image.build_rom(folder)))
        #: Without its padding, which only takes time.
        self.firmware = self.image.build_firmware(folder)[:256]

    def flash(self, version=7, context=None):
        signed = self.image.signed_part(self.firmware, version)
        context = context or self.image.CONTEXT
        signature = ML_DSA_65.sign(SECRET_KEY, signed, context.encode(), deterministic=True)
        return bytearray(self.image.flash_image(PUBLIC_KEY, signature, signed))

    def outcome(self, flash, fused=FUSED):
        *_, (_, line) = self.board.boot(flash, fused, minimum_version=7)
        assert (self.board.boot_cycles is not None) == (line == HELLO)
        return line.removeprefix("boot: refused: ")


@pytest.fixture(scope="module")
def example(needs, tmp_path_factory):
    return Example(tmp_path_factory.mktemp("boot"))


def test_the_command(needs):
    output = subprocess.check_output([sys.executable, EXAMPLE / "run.py"], text=True)
    assert output.count(HELLO) == 1 and re.search(r"Booted in [\d,]+ cycles", output)
    assert re.findall(r"refused: (.*)", output) == [
        "the signature is not valid",
        "the key is not the fused one",
        "the key is blank",
        "the version is too old",
    ]
    compact, tiny = (line.replace(",", "").split() for line in output.splitlines()[-2:])
    assert (compact[0], tiny[0]) == ("compact", "tiny")
    assert int(tiny[1]) < int(compact[1]) / 2 and int(tiny[5]) > int(compact[5])
    assert f"Booted in {int(compact[5]):,} cycles" in output


@pytest.mark.parametrize(
    "profile, reason", [("small", "choose from compact"), ("hardened", "needs an entropy source")]
)
def test_a_profile_that_cannot_boot_is_refused(needs, profile, reason):
    command = [sys.executable, EXAMPLE / "run.py", "--profile", profile]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 2 and reason in ran.stderr


def test_the_recorded_area_of_tiny_is_the_one_that_ci_holds():
    """The example's tiny core is the one with limits, which lie up to 3% above its figures."""
    entries = json.loads((ROOT / ".ci/limits.json").read_bytes())
    (limits,) = (entry["limits"]["xc7"] for entry in entries if entry["core"]["profile"] == "tiny")
    held = {key: limits[key] for key in AREAS["tiny"]}
    assert AREAS["tiny"] == pytest.approx(held, rel=0.05), REFRESH


@pytest.mark.nightly
@pytest.mark.parametrize("profile", AREAS)
def test_the_recorded_area_is_what_synthesis_gives(needs, monkeypatch, profile):
    monkeypatch.syspath_prepend(EXAMPLE)
    measured = importlib.import_module("area").measure(profile)
    # Mapping to LUTs moves with the version of Yosys.
    assert AREAS[profile] == pytest.approx(measured, rel=0.05), REFRESH


@pytest.mark.parametrize("version", [7, 8, 2**31])
def test_a_version_that_is_new_enough_boots(example, version):
    assert example.outcome(example.flash(version)) == HELLO


def test_the_version_the_length_and_the_context_are_signed(example):
    raised, shortened = example.flash(version=6), example.flash()
    struct.pack_into("<I", raised, HEADER, 7)
    struct.pack_into("<I", shortened, HEADER + 4, 252)
    for flash in raised, shortened, example.flash(context="another purpose"):
        assert example.outcome(flash) == "the signature is not valid"


@pytest.mark.parametrize("length", [0, 255, 112 * 2**10 + 4, 2**32 - 4])
def test_a_wild_length_is_not_copied(example, length):
    flash = example.flash()
    struct.pack_into("<I", flash, HEADER + 4, length)
    assert example.outcome(flash) == "the length is out of range"


@pytest.mark.parametrize("fill", [b"\x00", b"\xff"])
def test_nothing_blank_is_trusted(example, fill):
    assert example.outcome(example.flash(), fused=fill * 32) == "the fuses are blank"
    key = PUBLIC_KEY[:32] + fill * (len(PUBLIC_KEY) - 32)
    flash = bytearray(key) + example.flash()[len(key) :]
    assert example.outcome(flash, fused=hashlib.sha3_256(key).digest()) == "the key is blank"


def test_flash_is_not_read_again_once_it_is_copied(example):
    flash, lines = example.flash(), []
    for _, line in example.board.boot(flash, FUSED, minimum_version=7):
        lines.append(line)
        if line == "boot: image copied":
            flash[:] = bytes(len(flash))
    assert not any(flash) and lines[-1] == HELLO
