"""The bench's known answers are right, and it passes on every bus and fails when it should."""

import oracle
import pytest

from dilithium_hw.cli.harden import write_folder
from dilithium_hw.core import Configuration
from dilithium_hw.flow.asic.design import Design
from dilithium_hw.flow.asic.folder import Folder
from dilithium_hw.flow.asic.vectors import vector_files
from dilithium_hw.host.packets import to_fields
from dilithium_hw.protocol import Operation

from . import known_answers, ready

OTHER_BUSES = "axi4-lite", "axi4-stream", "caravel"
NIGHTLY_BUSES = "apb", "ahb-lite"


def commands(text):
    for block in text.split("command ")[1:]:
        word, *lines = (line.split() for line in block.splitlines())
        send, expect, (status,) = (
            [int(value, 16) for step, value in lines if step == kind]
            for kind in ("send", "expect", "status")
        )
        yield int(word[0], 16), to_fields(send), to_fields(expect), status


def test_the_stored_answers_are_the_oracles():
    assert known_answers.PATH.read_text() == known_answers.text()


@pytest.mark.parametrize(
    "configuration",
    [
        Configuration.parse(["ML-DSA-44", "Dilithium2", "ML-KEM-512"]),
        Configuration.parse(["ML-DSA-65", "ML-KEM-768"], ["verify"]),
        Configuration.parse(["ML-DSA-44", "ML-KEM-512"], ["load"], slots=3),
    ],
)
def test_the_vectors_try_every_operation_that_is_built(configuration):
    model, operations = oracle.Oracle(configuration), set()
    for text in vector_files(configuration).values():
        for word, inputs, outputs, status in commands(text):
            expected_status, expected = model.execute(word, inputs)
            assert (status, outputs) == (expected_status.value, expected)
            operations.add(Operation(word % 16))
    assert operations == set(configuration.operations)


@pytest.fixture
def icarus(tool):
    tool("make"), tool("iverilog")
    return lambda folder, **variables: ready.bench(folder, SIM="icarus", **variables)


@pytest.mark.parametrize(
    "bus",
    [
        None,
        *(pytest.param(bus, marks=pytest.mark.slow) for bus in OTHER_BUSES),
        *(pytest.param(b, marks=[pytest.mark.slow, pytest.mark.nightly]) for b in NIGHTLY_BUSES),
    ],
)
def test_it_passes_on_a_bus(icarus, hash_files, tmp_path, bus):
    write_folder(tmp_path, hash_files(bus))
    passed, log = icarus(tmp_path)
    assert passed and "hash: PASS: 4 commands" in log, log


def test_it_fails_on_a_wrong_answer_or_a_damaged_file(icarus, hash_files, tmp_path):
    write_folder(tmp_path, hash_files(None))
    vectors = tmp_path / "bench/vectors/hash.txt"
    first = "command" + vectors.read_text().split("command")[1]
    for text, reason in (
        (first.replace("expect 08", "expect 07", 1), "a wrong answer"),
        (first.replace("status a", "status 1"), "a wrong answer"),
        (first.replace("status a", "expect 0"), "an early status"),
        (first.partition("send")[0], "damaged vectors"),
        ("", "damaged vectors"),
    ):
        vectors.write_text(text)
        passed, log = icarus(tmp_path)
        assert not passed and f"FAIL: {reason}" in log, log


@pytest.mark.slow
@pytest.mark.nightly
def test_the_rtl_passes_with_every_flip_flop_and_sram_starting_as_x(icarus, ready_design):
    passed, log = icarus(ready_design("full"), CASES="ML-DSA-44", PLUSARGS="+unknown")
    assert passed and "ML-DSA-44: PASS: 5 commands" in log, log


@pytest.mark.slow
@pytest.mark.nightly
def test_and_so_does_a_core_with_slots(icarus, tmp_path):
    core = Configuration.parse(["ML-KEM-512"], ["load"], slots=8)
    write_folder(tmp_path, Folder(Design(core, None)).files())
    passed, log = icarus(tmp_path, PLUSARGS="+unknown")
    assert passed and "ML-KEM-512: PASS: 6 commands" in log, log


@pytest.mark.slow
@pytest.mark.nightly
def test_and_the_tiny_one(icarus, ready_design):
    passed, log = icarus(ready_design("tiny"), PLUSARGS="+unknown")
    assert passed and "ML-DSA-65: PASS: 2 commands" in log and "hash: PASS" in log, log


@pytest.mark.slow
@pytest.mark.parametrize("name", ["verify", pytest.param("tiny", marks=pytest.mark.nightly)])
def test_a_plain_make_passes_on_a_design_that_verifies(tool, ready_design, name):
    tool("make"), tool("verilator")
    passed, log = ready.bench(ready_design(name))
    assert passed and "ML-DSA-65: PASS: 2 commands" in log, log
