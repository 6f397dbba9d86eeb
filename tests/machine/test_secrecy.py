"""A masked program that shows a secret, or computes wrongly on shares, is refused at its line."""

import inspect
import re

import pytest

from dilithium_hw import Algorithm, Operation
from dilithium_hw.isa.instructions import Condition, Function, Right, Sampling
from dilithium_hw.isa.units import Unit
from dilithium_hw.language import shares
from dilithium_hw.language.coefficients import Term, add, check, fields_of, high_bits, pack, store
from dilithium_hw.language.ring import accumulate, multiply, ntt
from dilithium_hw.language.strings import Hash, check_equal, receive, send
from dilithium_hw.machine.assembler import assemble
from dilithium_hw.machine.program import Program, ProgramError
from dilithium_hw.parameters import ML_DSA_44
from dilithium_hw.profiles import COMPACT, PROFILES

HARDENED = PROFILES["hardened"]
CASES = []


def refused(reason, operation=Operation.HASH, profile=HARDENED):
    def register(write):
        CASES.append(pytest.param(write, reason, operation, profile, id=write.__name__))
        return write

    return register


def secret(p):
    return receive(p, 32, closes=True, secret=True)


def masked(p):
    return shares.convert(secret(p), 1)


def public(p):
    return store(fields_of(receive(p, 32, closes=True)))


def shake(p, function=Function.SHAKE256):
    return Hash(p, function)


@refused("a secret leaves HASH ML_DSA_44 by no door")
def a_secret_sent(p):
    send(secret(p), closes=True)  # here


@refused("leaves HASH ML_DSA_44 by no door")
def its_hash_sent(p):
    shake(p).absorb(receive(p, 96), secret(p)).send(32)  # here


@refused("by no door")
def its_fields_packed_again_and_sent(p):
    send(pack(store(fields_of(secret(p))), 2), closes=True)  # here


@refused("is no secret key, and has no door")
def the_keys_door_in_another_command(p):
    shares.open_key(secret(p))  # here


@refused("is no secret key, and has no door", Operation.KEYGEN)
def the_keys_door_in_the_public_key(p):
    shares.open_key(secret(p))  # here


@refused("takes bytes that are public")
def shares_compared_between_the_copies(p):
    shares.compare_copies(secret(p))  # here


@refused("a slot takes a secret's shares", Operation.STORE)
def public_bytes_stored_as_shares(p):
    shares.open_block(secret(p), into=(opened := p.buffer(32)))
    send(opened, closes=True)  # here


@refused("a source must be declared secret", Operation.DERIVE)
def a_root_taken_as_public(p):
    receive(p, 32, closes=True)  # here


@refused("a seed must be declared secret", Operation.KEYGEN)
def a_seed_taken_as_public(p):
    receive(p, 32, closes=True)  # here


@refused("opens what may yet be rejected")
def a_response_opened_before_its_verdict_is_tested(p):
    z = shares.tally_large(y := masked(p), 2, into=y)
    shares.open_verdict(p)
    shares.open_polynomial(z, into=z)  # here


@refused("comes between a tally and its verdict")
def a_way_past_the_verdict(p):
    shares.tally_large(masked(p), 2)
    p.finish(when=Condition.MU)  # here
    shares.open_verdict(p)


@refused("a later line masks this hash")
def a_hash_that_is_masked_on_another_path(p):
    key, common = secret(p), shake(p)
    common.branch().squeeze(32)  # here
    common.absorb(key).squeeze(32)


@refused("a secret would steer this")
def a_secret_compared(p):
    check_equal(receive(p, 32), secret(p))  # here


@refused("a secret would steer this")
def a_secret_in_a_plain_sampler(p):
    shake(p).absorb(secret(p)).sample(Sampling.ETA2)  # here


@refused("would leave this by no door")
def a_secret_checked_share_by_share(p):
    check(add(0, masked(p)).within(0, 1))  # here


@refused("would leave this by no door")
def a_secret_rounded_share_by_share(p):
    high_bits(masked(p), ML_DSA_44)  # here


@refused("would leave this by no door")
def additive_shares_packed(p):
    pack(masked(p), 20)  # here


@refused("mixes a secret with a value")
def a_constant_added_to_both_shares(p):
    store(add(1, masked(p)))  # here


@refused("mixes a secret with a value")
def a_public_polynomial_added_to_both_shares(p):
    store(add(public(p), masked(p)))  # here


@refused("cannot be split in parts")
def additive_shares_split(p):
    store(Term(masked(p), Right.X_LOW))  # here


@refused("can only be packed and unpacked")
def xor_shares_scaled(p):
    store(fields_of(secret(p), Right.FIELD_T1))  # here


@refused("XOR shares are no ring elements")
def xor_shares_transformed(p):
    ntt(store(fields_of(secret(p))))  # here


@refused("two secrets cannot be multiplied")
def a_product_of_secrets(p):
    multiply(masked(p), shares.accumulator(masked(p)))  # here


@refused("adds a secret and a public value")
def a_public_product_added_to_shares(p):
    entry = shake(p).absorb(receive(p, 32)).sample(Sampling.UNIFORM)
    accumulate(masked(p), entry, public(p))  # here


@refused("this takes a secret in additive shares")
def a_public_value_opened(p):
    shares.open_polynomial(public(p), p.polynomial())  # here


@refused("this takes a secret in XOR shares")
def public_bytes_converted(p):
    shares.convert(receive(p, 32, closes=True), 1)  # here


@refused("only SHAKE256 is masked")
def a_secret_in_another_hash(p):
    shake(p, Function.SHAKE128).absorb(secret(p)).squeeze(32)  # here


@refused("secret bytes and public ones as one string")
def a_string_that_is_part_secret(p):
    both = p.buffer(64)
    for n, part in enumerate(both.split(32, 32)):
        receive(p, part, secret=bool(n), closes=bool(n))
    send(both, closes=True)  # here


@refused("where another is in XOR shares")
def a_secrets_place_declared_public(p):
    receive(p, secret(p), closes=True)  # here


@refused("nothing looks at this tally")
def a_tally_with_no_verdict(p):
    shares.tally_large(masked(p), 2)  # here


@refused("a tally has 15 polynomials")
def a_tally_that_could_wrap_round(p):
    x = masked(p)
    for _ in range(16):
        shares.tally_large(x, 2)  # here
    shares.open_verdict(p)


@refused("nothing tests this check")
def a_verdict_that_is_ignored(p):
    shares.tally_large(masked(p), 2)
    shares.open_verdict(p)  # here


@refused("the compact profile is not masked, and has no gadget", profile=COMPACT)
def a_gadget_with_one_copy(p):
    masked(p)  # here


@pytest.mark.parametrize(("write", "reason", "operation", "profile"), CASES)
def test_a_wrong_program_is_refused(write, reason, operation, profile):
    p = Program(Algorithm.ML_DSA_44, profile)
    p.entry(operation)
    with pytest.raises(ProgramError, match=re.escape(reason)) as raised:
        write(p)
        p.finish()
        assemble([p])
    lines, first = inspect.getsourcelines(write if profile is HARDENED else masked)
    marked = next((n for n, line in enumerate(lines, first) if "# here" in line), first + 1)
    assert re.match(rf"[\w.]+ at test_secrecy.py:{marked}: ", str(raised.value))


def test_a_hash_is_masked_from_its_start_and_only_if_it_takes_a_secret():
    p = Program(Algorithm.ML_DSA_44, HARDENED)
    p.entry(Operation.HASH)
    label, key = receive(p, 96), secret(p)
    digest = shake(p).absorb(label, key).squeeze(32)
    shares.open_block(digest, into=(opened := p.buffer(32)))
    shake(p).absorb(opened).send(32)
    p.finish()
    transfers = assemble([p]).usage(Unit.HASHING).instructions
    modes = [(t.masked, t.secret_seed, t.secret) for t in transfers if t.begin or t.end]
    assert modes == [(1, 0, 0), (1, 1, 1), (0, 0, 0)]
