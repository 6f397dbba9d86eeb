"""The assembler refuses what the narrow units would get wrong, or would hang on."""

import pytest

from dilithium_hw.isa.instructions import Function, Sampling
from dilithium_hw.language.coefficients import add, fields_of, high_bits, store, subtract
from dilithium_hw.language.ring import accumulate, multiply, ntt
from dilithium_hw.language.strings import Hash, receive, send
from dilithium_hw.machine.assembler import assemble
from dilithium_hw.machine.program import Program, ProgramError
from dilithium_hw.parameters import ML_DSA_44
from dilithium_hw.profiles import COMPACT, PROFILES
from dilithium_hw.programs.ml_dsa.auxiliary import bit_unpack, matrix_entry
from dilithium_hw.protocol import Algorithm, Operation


def assembled(write, profile):
    """`write` gets a seed and two polynomials, in a command that the table does not have."""
    p = Program(Algorithm.SHAKE128, profile)
    p.entry(Operation.VERIFY)
    seed, string = receive(p, 32), receive(p, 256, closes=True)
    write(p, seed, bit_unpack(string, 1), bit_unpack(string, 2))
    p.finish()
    return assemble([p])


def delayed(p, seed, x, total):
    entry = matrix_entry(seed, 0, 0)
    accumulate(total, entry, ntt(x))


def twice(p, seed, x, total):
    entry = matrix_entry(seed, 0, 0)
    accumulate(accumulate(total, entry, x), entry, x)


def sampled(p, seed, sampling):
    return Hash(p, Function.SHAKE256).absorb(seed).sample(sampling)


REFUSED = {
    "the very next step must use": delayed,
    "serves one step alone": twice,
    "has no Sampling.ETA2": lambda p, seed, x, y: accumulate(y, sampled(p, seed, Sampling.ETA2), x),
    "has no Suffix.BYTE": lambda p, *_: Hash(p, Function.SHAKE128).absorb_numbers(1).squeeze(32),
    "has no output but a whole digest": lambda p, seed, x, y: send(seed, closes=True),
    "has no transform that is not in place": lambda p, seed, x, y: ntt(x, into=y),
    "has no other use for a sampled": lambda p, seed, x, y: multiply(matrix_entry(seed, 0, 0), x),
    "has no Result.HIGH_BITS": lambda p, seed, x, y: high_bits(x, ML_DSA_44),
    "has no codec step but": lambda p, seed, x, y: store(add(1, x)),
    "has no fields but of 8": lambda p, seed, x, y: store(subtract(1, fields_of(seed))),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_only_a_larger_machine_can_run(reason):
    assert assembled(REFUSED[reason], COMPACT).tasks
    with pytest.raises(
        ProgramError, match=rf"test_repertoire.py:\d+: .*{reason}|auxiliary.*{reason}"
    ):
        assembled(REFUSED[reason], PROFILES["tiny"])


def test_a_sample_with_its_product():
    listing = assembled(
        lambda p, seed, x, total: accumulate(total, matrix_entry(seed, 0, 0), x), PROFILES["tiny"]
    )
    sample, product = listing.tasks[-3:-1]
    assert (sample.name, product.name, sample.end) == ("sample", "accumulate", product.end)
    assert "hashing" not in product.waits
