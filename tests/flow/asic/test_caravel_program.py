"""The management core's test program, on a PicoRV32 that has Caravel's memory map."""

import re
import subprocess
from pathlib import Path

import pytest

from dilithium_hw.cli.harden import write_folder
from dilithium_hw.core import Configuration
from dilithium_hw.flow.asic.caravel import CaravelDesign
from dilithium_hw.flow.asic.folder import Folder
from dilithium_hw.flow.asic.vectors import known_answers

pytestmark = pytest.mark.slow

HERE = Path(__file__).with_name("management")
PASSED = "ab61"


def simulator(tool, folder, build):
    """A function that runs a flash image beside the folder's wrapper, and returns the verdict."""
    cpu = Path(pytest.importorskip("pythondata_cpu_picorv32").data_location) / "picorv32.v"
    sources = [folder / "user_defines.v", HERE / "soc.v", cpu, folder / "bench/sram.v"]
    options = "--binary --top-module soc --timescale 1ns/1ps -Wno-fatal -Wno-lint -Wno-style"
    noise = "--x-assign unique --x-initial unique -MAKEFLAGS OPT_FAST=-O1"
    command = [tool("verilator"), *options.split(), *noise.split(), *sources]
    subprocess.run([*command, *folder.glob("src/*.v")], cwd=build, check=True)

    def run(image, *options):
        (build / "flash").write_bytes(image)
        command = [build / "obj_dir/Vsoc", "+flash=flash", "+verilator+rand+reset+2", *options]
        log = subprocess.run(command, cwd=build, capture_output=True, text=True).stdout
        shown = re.findall(r"pads (\w+)", log)
        assert len(shown) == 2 and shown[0] == "ab60", log
        return shown[1]

    return run


def compiled(tool, folder, build, optimisation="-O2"):
    """As Caravel's makefiles compile a test: one file, for RV32I, with no library at all."""
    flags = "-march=rv32i -mabi=ilp32 -ffreestanding -nostdlib -Wall -Wextra -Werror".split()
    sources = [
        "-I",
        HERE,
        "-T",
        HERE / "link.ld",
        HERE / "start.S",
        folder / "firmware/self_test.c",
    ]
    for program, arguments in (
        ("gcc", [*flags, optimisation, *sources, "-o", "test.elf"]),
        ("objcopy", ["-O", "binary", "-j", ".text", "test.elf", "test.bin"]),
    ):
        subprocess.run([tool(f"riscv64-unknown-elf-{program}"), *arguments], cwd=build, check=True)
    return (build / "test.bin").read_bytes()


@pytest.fixture(scope="module")
def run(tool, caravel, tmp_path_factory):
    tool("riscv64-unknown-elf-gcc")
    return simulator(tool, caravel, tmp_path_factory.mktemp("soc"))


@pytest.mark.parametrize("optimisation", ["-O2", pytest.param("-O0", marks=pytest.mark.nightly)])
def test_it_passes(run, tool, caravel, tmp_path, optimisation):
    assert run(compiled(tool, caravel, tmp_path, optimisation)) == PASSED


def test_it_names_a_wrong_answer(run, tool, caravel, tmp_path):
    image = bytearray(compiled(tool, caravel, tmp_path))
    secret_key = known_answers()["ML-DSA-44"]["secret_key"]
    image[image.index(secret_key) + len(secret_key) - 1] ^= 0x80
    assert run(image) == "e001"


def test_it_fails_while_the_zeroize_pad_is_high(run, tool, caravel, tmp_path):
    assert run(compiled(tool, caravel, tmp_path), "+tamper").startswith("e0")


@pytest.mark.nightly
@pytest.mark.parametrize("name", ["Dilithium2", "ML-KEM-512"])
def test_it_passes_with_the_other_families(tool, tmp_path, name):
    design = CaravelDesign(Configuration.parse([name]))
    write_folder(tmp_path, Folder(design).files())
    image = compiled(tool, tmp_path, tmp_path)
    assert simulator(tool, tmp_path, tmp_path)(image) == PASSED


@pytest.mark.nightly
def test_it_passes_on_the_ready_tiny_design(tool, ready_design, tmp_path):
    folder = ready_design("tiny_caravel")
    image = compiled(tool, folder, tmp_path)
    assert simulator(tool, folder, tmp_path)(image) == PASSED
