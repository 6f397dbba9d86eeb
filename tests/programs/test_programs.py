"""Every program, as assembled, against the oracle on the software interpreter."""

from dataclasses import replace
from itertools import combinations, islice

import commands
import pytest
from oracle import Oracle, derived

from dilithium_hw.core import Configuration
from dilithium_hw.isa.instructions import Bank
from dilithium_hw.isa.units import SERIAL_UNITS, Unit
from dilithium_hw.machine.assembler import assemble
from dilithium_hw.machine.interpreter import Interpreter
from dilithium_hw.parameters import (
    DILITHIUM3,
    HASHES,
    ML_DSA,
    ML_DSA_44,
    ML_KEM_512,
    PARAMETER_SETS,
    SHAKE256,
)
from dilithium_hw.profiles import COMPACT
from dilithium_hw.programs import programs_for
from dilithium_hw.protocol import Status


def listing_of(ps, operations=None, profile="compact"):
    configuration = Configuration.parse([ps.name], operations, profile)
    configuration = configuration if operations else configuration.with_recover()
    return configuration, assemble(programs_for(configuration, configuration.machine))


def disagreements(configuration, listing, tour, lazy=None):
    machine, oracle = Interpreter(listing, lazy), Oracle(configuration)
    supported = [command for command in tour if oracle.layout(command[0]) is not None]
    assert supported
    return [hex(c[0]) for c in supported if machine.execute(*c) != oracle.execute(*c)]


@pytest.mark.parametrize("ps", PARAMETER_SETS, ids=lambda ps: ps.name)
def test_programs_agree_with_the_oracle(ps):
    assert disagreements(*listing_of(ps), commands.tour(ps)) == []


@pytest.mark.parametrize("ps", [*ML_DSA, DILITHIUM3], ids=lambda ps: ps.name)
def test_the_fast_profiles_programs_agree_too(ps):
    assert disagreements(*listing_of(ps, profile="fast"), commands.tour(ps)) == []


@pytest.mark.parametrize("lazy", [*SERIAL_UNITS, Unit.ARITHMETIC], ids=str)
def test_the_fast_profiles_waits_suffice(lazy):
    tour = islice(commands.tour(ML_DSA_44), 8)
    assert disagreements(*listing_of(ML_DSA_44, profile="fast"), tour, lazy) == []


@pytest.mark.parametrize("ps", [ML_DSA_44, DILITHIUM3, ML_DSA[2]], ids=lambda ps: ps.name)
def test_the_masked_programs_agree_too(ps):
    assert disagreements(*listing_of(ps, profile="hardened"), islice(commands.tour(ps), 8)) == []


@pytest.mark.parametrize("lazy", [Unit.HASHING, Unit.ARITHMETIC, Unit.CODEC], ids=str)
def test_the_masked_programs_waits_suffice(lazy):
    tour = islice(commands.tour(ML_DSA_44), 6)
    assert disagreements(*listing_of(ML_DSA_44, profile="hardened"), tour, lazy) == []


def test_the_slots_programs_give_what_a_slot_is_to_hold():
    configuration = Configuration.parse(["Dilithium2", "ML-KEM-512"], ["load"], slots=1)
    machine, root = Interpreter(assemble(programs_for(configuration, COMPACT))), bytes(range(32))
    for ps in *configuration.algorithms, SHAKE256:
        for label in b"", b"label" * 30:
            secret = derived(root, ps.algorithm.value, label)
            answer = Status.OK, (secret,)
            assert machine.execute(commands.derive(ps, 0, 0)[0], [root, label]) == answer
            assert machine.execute(commands.store(ps, 0, b"")[0], [secret]) == answer


def test_hash_programs():
    tour = [commands.digest(function, b"abc", 300) for function in HASHES]
    assert disagreements(*listing_of(ML_DSA_44, ["hash"]), tour) == []


@pytest.mark.parametrize("lazy", [Unit.HASHING, Unit.ARITHMETIC, Unit.CODEC], ids=str)
@pytest.mark.parametrize("ps", [ML_DSA_44, ML_KEM_512], ids=lambda ps: ps.name)
def test_waits_suffice_however_slow_a_unit_is(ps, lazy):
    assert disagreements(*listing_of(ps), islice(commands.tour(ps), 8), lazy) == []


def test_a_missing_wait_is_noticed():
    configuration, listing = listing_of(ML_KEM_512, ["keygen"])
    *_, last = (task for task in listing.tasks if task.name == "pack" and task.waits)
    last.waits.clear()
    assert disagreements(configuration, listing, commands.tour(ML_KEM_512), Unit.ARITHMETIC)


@pytest.mark.parametrize(
    ("ps", "operations"),
    [(ML_DSA_44, ops) for ops in ("keygen", "sign", "verify", "load", "sign load", "keygen sign")]
    + [(ML_DSA_44, "recover")]
    + [(ML_KEM_512, ops) for ops in ("encaps", "decaps", "load", "keygen load")],
    ids=lambda value: getattr(value, "name", value),
)
def test_each_operation_stands_alone(ps, operations):
    assert disagreements(*listing_of(ps, operations.split()), commands.tour(ps)) == []


@pytest.mark.parametrize(
    ("ps", "use", "profile"),
    [
        (ML_DSA_44, "sign", "compact"),
        (ML_DSA_44, "sign", "fast"),
        (ML_DSA_44, "sign", "hardened"),
        (ML_KEM_512, "decaps", "compact"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_every_layout_of_the_key_commands_passes_the_checker(ps, use, profile):
    for count in 1, 2:
        for operations in combinations(["keygen", "load", use], count):
            _, listing = listing_of(ps, operations, profile)
            assert {operation.name.lower() for operation, _, _ in listing.entries} == {*operations}


@pytest.mark.parametrize("ps", [ML_DSA_44, DILITHIUM3], ids=lambda ps: ps.name)
def test_verifying_by_columns_keeps_one_polynomial_beside_the_sums(ps):
    configuration, listing = listing_of(ps, ["verify"], replace(COMPACT, frugal=True))
    assert listing.slots == {Bank.V: 1, Bank.W: ps.k, Bank.S: 1}
    assert disagreements(configuration, listing, commands.tour(ps)) == []


@pytest.mark.parametrize("lazy", [None, Unit.HASHING, Unit.ARITHMETIC, Unit.CODEC], ids=str)
def test_the_tiny_profiles_waits_suffice(lazy):
    configuration, listing = listing_of(ML_DSA_44, profile="tiny")
    assert disagreements(configuration, listing, commands.tour(ML_DSA_44), lazy) == []
