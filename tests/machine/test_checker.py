"""Each wrong program is refused, at the line that is marked in it."""

import inspect
import re
from dataclasses import replace

import pytest

from dilithium_hw import Algorithm, KeyForm, MessageForm, Operation, Status
from dilithium_hw.isa.instructions import (
    Action,
    Arithmetic,
    Bank,
    Calculation,
    Condition,
    Control,
    Function,
    Right,
    Sampling,
    Source,
    Suffix,
    Transfer,
)
from dilithium_hw.language.coefficients import (
    HintWriter,
    Term,
    add,
    check,
    compress,
    fields_of,
    high_bits,
    pack,
    power2round_high,
    store,
    subtract,
    use_hint,
)
from dilithium_hw.language.ring import accumulator, dot, multiply, ntt, twist
from dilithium_hw.language.strings import (
    Hash,
    HintReader,
    check_equal,
    decode_checked,
    receive,
    send,
    send_either,
)
from dilithium_hw.machine.assembler import assemble
from dilithium_hw.machine.program import Label, Program, ProgramError, tie
from dilithium_hw.parameters import ML_DSA_44, ML_DSA_65
from dilithium_hw.profiles import FAST

FAILED = Condition.FAILED
ONE_ROW = replace(ML_DSA_44, k=1)
CASES = []


def refused(reason, operation=Operation.HASH, finishes=True, **arguments):
    """Marks a function that writes a wrong program, between an entry and a finish."""

    def register(write):
        CASES.append(pytest.param(write, reason, operation, finishes, arguments, id=write.__name__))
        return write

    return register


def field(p, size=32):
    return receive(p, size, closes=True)


def shake(p):
    return Hash(p, Function.SHAKE256)


def polynomial(p):
    return store(fields_of(shake(p).squeeze(32)))


def sampled(p, sampling=Sampling.UNIFORM):
    return shake(p).sample(sampling)


def compare(p):
    check_equal(shake(p).squeeze(8), shake(p).squeeze(8))


# Room and ports.


@refused("overflows Bank.V, with 9 of its 8 slots")
def too_many_polynomials(p):
    x = fields_of(field(p))
    for each in [store(x) for _ in range(9)]:  # here
        ntt(each)


@refused("overflows the byte memory")
def too_many_bytes(p):
    send(*[receive(p, 1024, closes=True) for _ in range(4)], closes=True)  # here


@refused("in one bank")
def operands_in_one_bank(p):
    multiply(polynomial(p), polynomial(p))  # here


@refused("out of this port's reach")
def a_bank_out_of_reach(p):
    ntt(p.held_polynomials(Bank.K, 1)[0])  # here


@refused("out of this port's reach")
def a_factor_that_later_becomes_an_accumulator(p):
    y = polynomial(p)
    multiply(y, sampled(p))  # here
    accumulator(y)


@refused("only a sampler writes")
def a_store_over_a_sample(p):
    store(polynomial(p), into=sampled(p))  # here


@refused("only a sampler writes")
def a_product_over_a_sample(p):
    multiply(polynomial(p), sampled(p), in_place=True)  # here


@refused("block boundaries")
def a_part_between_blocks(p):
    field(p, 64).split(8, 56)  # here


@refused("needed at once")
def twins_needed_at_once(p):
    a = field(p)
    b = receive(p, 32, closes=True)  # here
    tie([a], [b])
    send(a, b, closes=True)


@refused("at least one byte")
def an_empty_string(p):
    receive(p, 0)  # here


@refused("2048 does not fit in field size")
def a_string_too_long(p):
    receive(p, 2048, closes=True)  # here


@refused("16 does not fit in field nonce_low")
def a_nonce_too_large(p):
    shake(p).absorb_numbers(16).squeeze(8)  # here


@refused("does not fit in field constant")
def a_negative_constant(p):
    store(add(-1, polynomial(p)))  # here


# Values.


@refused("overwritten")
def use_after_a_transform(p):
    ntt(x := polynomial(p))
    ntt(x)  # here


@refused("never written")
def a_string_never_written(p):
    send(p.buffer(8), closes=True)  # here


@refused("never written")
def a_string_written_in_part(p):
    receive(p, (string := p.buffer(32)).split(20)[0], closes=True)
    send(string, closes=True)  # here


@refused("never written")
def a_string_written_for_one_form_of_message(p):
    string = receive(p, 8, closes=True, when=Condition.NOT_MU)
    send(string, closes=True)  # here


@refused("never written")
def a_polynomial_written_only_if_a_check_passes(p):
    compare(p)
    p.jump(past := Label(), when=FAILED)
    x = polynomial(p)
    p.label(past)
    ntt(x)  # here


@refused("written over")
def a_polynomial_that_the_first_attempt_uses_up(p):
    x, attempt = polynomial(p), p.label()
    check(add(0, ntt(x)).within(0, 9))  # here
    p.retry_if_failed(attempt, 1)


@refused("written over")
def a_twin_that_no_jump_carries(p):
    arriving = field(p)
    p.jump(joined := Label())
    p.entry(Operation.ENCAPS)
    tie([arriving], [expected := field(p)])
    p.label(joined)
    send(expected, closes=True)  # here


@refused("another program")
def a_value_of_another_program(p):
    shake(p).absorb(Program(Algorithm.SHAKE128).buffer(32)).squeeze(8)  # here


# The held key.


@refused("leave the held key as it is", Operation.VERIFY)
def verifying_over_the_key(p):
    receive(p, p.held_bytes(32), closes=True)  # here


@refused("in SIGN ML_DSA_44 HELD, this can read")
def using_what_load_never_wrote(p):
    p.finish()
    p.entry(Operation.LOAD, KeyForm.EXPANDED)
    loaded, forgotten = p.held_bytes(64).split(32, 32)
    receive(p, loaded, closes=True)
    p.finish()
    p.entry(Operation.SIGN, KeyForm.HELD)
    send(loaded)
    send(forgotten, closes=True)  # here


@refused("from 1 to 128 bytes")
def a_key_too_long(p):
    p.held_bytes(129)  # here


@refused("each of its own banks")
def a_key_in_a_bank_that_is_wiped(p):
    p.held_polynomials(Bank.V, 1)  # here


@refused("the held key's")
def a_temporary_in_a_key_bank(p):
    p.polynomial(Bank.K)  # here


# Jumps.


@refused("with no finish", finishes=False)
def falling_off_the_end(p):
    compare(p)
    p.finish(Status.REJECTED, when=FAILED)  # here


@refused("label that has no place")
def a_jump_to_nowhere(p):
    p.jump(Label())  # here


@refused("a jump goes forward")
def an_endless_loop(p):
    p.jump(p.label(), when=Condition.MU)  # here


@refused("a retry goes back")
def a_retry_forward(p):
    p.retry_if_failed(ahead := Label(), 1)  # here
    p.label(ahead)


@refused("on a failure")
def a_retry_whatever_happens(p):
    p.emit("retry", Control, [], [], action=Action.RETRY, operand=p.label())  # here


@refused("already has a place")
def a_label_in_two_places(p):
    p.label(p.label())  # here


@refused("already has an entry")
def two_entries_for_one_command(p):
    p.entry(Operation.HASH, KeyForm.SEED)  # here


@refused("no command reaches")
def a_step_after_the_end(p):
    p.finish()
    shake(p).send(8)  # here


# Fields.


@refused("never closed", finishes=False)
def input_left_open(p):
    receive(p, 8)
    p.finish()  # here


@refused("never closed")
def output_amid_an_input_field(p):
    send(receive(p, 8), closes=True)  # here


@refused("never closed", finishes=False)
def output_closed_for_one_form_of_message(p):
    send(string := field(p))
    send(string, closes=True, when=Condition.PURE)
    p.finish()  # here


@refused("RECOVER ML_DSA_44 has 1 fields in and 1 out, not 2 and 1", Operation.RECOVER, False)
def more_input_than_the_command_has(p):
    send(field(p), field(p), closes=True)
    p.finish()  # here


@refused("not 1 and 0", Operation.RECOVER, False)
def less_output_than_the_command_has(p):
    field(p)
    p.finish()  # here


@refused("before the first output")
def input_after_output(p):
    send(field(p), closes=True)
    receive(p, 8, closes=True)  # here


@refused("before the first test")
def input_after_a_refusal(p):
    compare(p)
    p.finish(Status.BAD_KEY, when=FAILED)
    receive(p, 8, closes=True)  # here


@refused("before the first test")
def input_in_every_attempt(p):
    attempt = p.label()
    check(add(0, fields_of(receive(p, 64, closes=True))).within(0, 2))  # here
    p.retry_if_failed(attempt, 1)


@refused("multiple of eight")
def a_short_beat_within_an_input_field(p):
    receive(p, 5)  # here


@refused("multiple of eight")
def a_short_beat_within_an_output_field(p):
    send(field(p, 5), field(p), closes=True)  # here


@refused("empty beat")
def an_ending_that_may_be_empty(p):
    send(field(p))
    shake(p).send(None)  # here


@refused("nothing to send")
def closing_with_no_string(p):
    send(closes=True)  # here


# Checks.


@refused("after its output")
def a_refusal_after_output(p):
    compare(p)
    shake(p).send(8)
    p.finish(Status.REJECTED, when=FAILED)  # here


@refused("after its output")
def a_retry_after_output(p):
    attempt = p.label()
    compare(p)
    shake(p).send(8)
    p.retry_if_failed(attempt, 1)  # here


@refused("after its output")
def a_refusal_that_overlaps_output(p):
    compare(p)
    shake(p).send(8)
    p.refuse_if_failed(Status.REJECTED)  # here


@refused("no retry_if_failed follows")
def giving_up_with_no_retry(p):
    compare(p)
    p.give_up_if_failed()  # here


@refused("between this and its retry")
def giving_up_across_a_label(p):
    attempt = p.label()
    compare(p)
    p.give_up_if_failed()  # here
    p.label()
    p.retry_if_failed(attempt, 1)


@refused("could skip the input")
def giving_up_beside_input(p):
    attempt = p.label()
    field(p)
    compare(p)
    p.give_up_if_failed()  # here
    p.retry_if_failed(attempt, 1)


@refused("written over")
def giving_up_before_the_next_attempt_has_its_value(p):
    """The step that renews it comes first, but need not have run."""
    seed, attempt = field(p), p.label()
    check_equal(seed, shake(p).squeeze(32))  # here
    shake(p).squeeze(seed)
    p.give_up_if_failed()
    p.retry_if_failed(attempt, 1)


@refused("fields have at most 12 bits", kem=True)
def an_ml_kem_field_that_is_wider_than_half_a_lane(p):
    send(pack(fields_of(field(p, 384)), 13), closes=True)  # here


@refused("fields have at most 12 bits", kem=True)
def an_ml_kem_constant_that_is_wider_than_half_a_lane(p):
    send(pack(add(4096, fields_of(field(p, 96))), 12), closes=True)  # here


@refused("already been padded")
def two_branches_of_a_hash_that_both_end_it(p):
    state = shake(p).absorb(field(p, 96))
    state.branch().squeeze(8)
    state.branch().squeeze(8)  # here


@refused("OK cannot be a refusal")
def refusing_with_ok(p):
    compare(p)
    p.refuse_if_failed(Status.OK)  # here


@refused("already been padded")
def a_hash_padded_twice(p):
    shake(p).pad().pad()  # here


@refused("nothing tests this check")
def a_check_never_tested(p):
    check_equal(field(p), field(p))  # here


@refused("never made")
def a_check_never_made(p):
    add(0, polynomial(p)).within(0, 1)  # here


@refused("one check at most")
def a_check_that_replaces_another(p):
    check(add(0, polynomial(p)).within(0, 1).within(0, 2))  # here


@refused("would forget")
def a_retry_that_forgives_the_input(p):
    check_equal(field(p), field(p))
    attempt = p.label()
    compare(p)
    p.retry_if_failed(attempt, 1)  # here


@refused("can test the flag")
def output_that_races_with_a_check(p):
    send(field(p), closes=True, when=FAILED)  # here


@refused("string of 32 bytes, not 64")
def comparing_strings_of_two_sizes(p):
    check_equal(field(p), field(p, 64))  # here


@refused("string of 64 bytes, not 32")
def choosing_between_strings_of_two_sizes(p):
    send_either(field(p, 64), field(p))  # here


@refused("eight bytes at a time")
def comparing_the_junk_behind_strings(p):
    check_equal(field(p, 5), field(p, 5))  # here


@refused("does not fit in field high")
def a_bound_too_wide(p):
    check(add(0, polynomial(p)).within(0, 2**20))  # here


@refused("no value is within")
def bounds_back_to_front(p):
    check(add(0, polynomial(p)).within(2, 1))  # here


@refused("must exclude from 1 to 256")
def low_bits_that_are_always_in_bounds(p):
    check(add(0, polynomial(p)).with_low_bits_below(ML_DSA_44.gamma2 + 1, ML_DSA_44))  # here


@refused("the same gamma2")
def rounding_two_ways(p):
    w = add(0, polynomial(p)).with_low_bits_below(ML_DSA_44.gamma2 - 1, ML_DSA_44)
    high_bits(w, ML_DSA_65)  # here


@refused("may have failed", kem=True)
def giving_out_what_could_not_be_decoded(p):
    string = pack(decode_checked(field(p, 384)), 12)
    send_either(string, string)  # here


# Hashes.


@refused("the sponge is in another, since absorb at test_checker.py")
def interleaved_hashes(p):
    string = field(p, 96)
    first, second = shake(p).absorb(string), shake(p).absorb(string)
    first.squeeze(8)  # here
    second.squeeze(8)


@refused("the sponge is in another")
def squeezing_after_another_hash(p):
    (first := shake(p)).squeeze(8)
    sampled(p)
    first.squeeze(8)  # here


@refused("it has not begun")
def a_hash_begun_on_one_path(p):
    string = field(p, 96)
    p.jump(past := Label(), when=Condition.MU)
    state = shake(p).absorb(string)
    p.label(past)
    state.squeeze(8)  # here


@refused("already been padded")
def a_hash_that_every_attempt_ends(p):
    state, attempt = shake(p).absorb(field(p, 96)), p.label()
    check(add(0, fields_of(state.squeeze(64))).within(0, 2))  # here
    p.retry_if_failed(attempt, 1)


@refused("never squeezed")
def a_hash_left_unfinished(p):
    Hash(p, Function.SHAKE128).absorb(field(p))  # here


@refused("once it has been squeezed")
def a_seed_after_the_digest(p):
    state = shake(p)
    state.absorb(state.squeeze(32))  # here


@refused("once it has been squeezed")
def a_string_after_the_digest(p):
    state = shake(p)
    state.absorb(state.squeeze(96))  # here


@refused("the last that a hash absorbs")
def bytes_after_a_field_of_any_length(p):
    shake(p).absorb_field().absorb_numbers(1).squeeze(8)  # here


@refused("only SHAKE can be customized")
def customized_sha3(p):
    Hash(p, Function.SHA3_256, customized=True).absorb_field().squeeze(8)  # here


@refused("goes to the sponge alone")
def a_constant_for_the_output(p):
    p.emit("word", Transfer, [], ["ports"], source=Source.FILL, size=8, to_output=1)  # here


@refused("padded by the step that squeezes")
def customized_too_early(p):
    p.emit("word", Transfer, [], ["sponge"], begin=1, suffix=Suffix.CUSTOMIZED)  # here


@refused("a seed that a hash has yet to read")
def writing_over_a_seed(p):
    state = shake(p).absorb(seed := field(p))
    receive(p, seed, closes=True)  # here
    state.squeeze(8)


@refused("only 8 more bytes")
def more_than_a_digest(p):
    (state := Hash(p, Function.SHA3_256)).squeeze(24)
    state.squeeze(16)  # here


@refused("only 64 more bytes")
def sampling_from_a_digest(p):
    Hash(p, Function.SHA3_512).sample(Sampling.ETA2)  # here


@refused("gives nothing after")
def squeezing_after_a_short_beat(p):
    (state := shake(p)).squeeze(5)
    state.squeeze(8)  # here


@refused("gives nothing after")
def squeezing_after_a_sampler(p):
    (state := shake(p)).sample(Sampling.ETA2)
    state.squeeze(8)  # here


@refused("samples UNIFORM only from SHAKE128 of 32 bytes", profile=FAST)
def what_the_second_sponge_cannot_do(p):
    shake(p).absorb(field(p)).absorb_numbers(0, 0).sample(Sampling.UNIFORM)  # here


@refused("tau is from 1 to 64")
def a_challenge_with_too_many_signs(p):
    shake(p).sample_in_ball(65)  # here


@refused("reads the memory")
def a_decoder_on_the_sponge(p):
    shake(p).sample(Sampling.HINTS)  # here


# The codec.


@refused("not 256 fields")
def fields_of_no_whole_width(p):
    store(fields_of(field(p, 40)))  # here


@refused("21 does not fit in field out_bits")
def fields_too_wide(p):
    pack(polynomial(p), 21)  # here


@refused("too far from 0 to 3328", kem=True)
def a_difference_that_one_step_cannot_reduce(p):
    store(subtract(0, fields_of(field(p, 384))))  # here


@refused("too far from 0 to 8380416")
def a_sum_that_one_step_cannot_reduce(p):
    store(fields_of(field(p, 352), Right.FIELD_T1))  # here


@refused("Power2Round takes a polynomial")
def rounding_what_is_not_reduced(p):
    power2round_high(fields_of(field(p, 352), Right.FIELD_T1))  # here


@refused("yet to read")
def widening_in_place(p):
    string = field(p, 64)
    pack(fields_of(string.split(32)[0]), into=string)  # here


@refused("only the right operand")
def a_reading_on_the_left(p):
    store(add(fields_of(field(p), Right.FIELD_HIGH), polynomial(p)))  # here


@refused("one string at a time")
def two_strings_in_a_sum(p):
    store(add(fields_of(field(p)), fields_of(field(p))))  # here


@refused("one string at a time")
def a_string_beside_the_hints(p):
    use_hint(field(p, 256), fields_of(field(p)), ML_DSA_44)  # here


@refused("needs a string")
def the_fields_of_a_polynomial(p):
    store(Term(polynomial(p), Right.FIELD))  # here


@refused("not Bytes")
def a_string_for_a_polynomial(p):
    ntt(field(p))  # here


@refused("differ in length")
def a_row_longer_than_its_vector(p):
    dot([sampled(p), sampled(p)], [polynomial(p)])  # here


# ML-KEM.


@refused("needs a Program with kem=True")
def a_twist_by_the_wrong_modulus(p):
    twist(polynomial(p))  # here


@refused("needs a Program with kem=False", kem=True)
def rounding_by_the_wrong_modulus(p):
    high_bits(polynomial(p), ML_DSA_44)  # here


@refused("the fast profile has no ML-KEM", kem=True, profile=FAST)
def a_modulus_that_the_profile_lacks(p):
    receive(p, 8, closes=True)  # here


@refused("needs a twist", kem=True)
def a_product_with_no_twist(p):
    multiply(sampled(p, Sampling.KEM_UNIFORM), ntt(twist(polynomial(p))))  # here


@refused("under 12 bits", kem=True)
def compressing_to_full_width(p):
    compress(polynomial(p), 12)  # here


@refused("under 12 bits", kem=True)
def decompressing_from_full_width(p):
    store(fields_of(field(p, 384), Right.DECOMPRESSED))  # here


@refused("2, 4 or 6 bits", kem=True)
def a_binomial_with_unequal_halves(p):
    store(fields_of(field(p, 96), Right.BINOMIAL))  # here


@refused("string of 384 bytes", kem=True)
def decoding_too_few_bytes(p):
    decode_checked(field(p, 352))  # here


# Hints.


@refused("rows that are not yet read")
def a_verdict_on_half_a_hint(p):
    HintReader(field(p, 12), 10).next_row()
    p.finish(Status.REJECTED, when=FAILED)  # here


@refused("rows that are not yet read")
def two_hints_read_at_once(p):
    HintReader(field(p, 12), 10)
    HintReader(field(p, 12), 10)  # here


@refused("has only 1 rows")
def reading_a_row_too_many(p):
    (reader := HintReader(field(p, 11), 10)).next_row()
    reader.next_row()  # here


@refused("once each, in order")
def a_row_read_on_one_path(p):
    reader = HintReader(field(p, 12), 10)
    p.jump(past := Label(), when=Condition.MU)
    reader.next_row()
    p.label(past)
    reader.next_row()  # here
    p.finish(Status.REJECTED, when=FAILED)


@refused("has only 1 rows")
def writing_a_row_too_many(p):
    writer, w, w1 = HintWriter(p, ONE_ROW), add(0, polynomial(p)), field(p)
    writer.add_row(w, w1)
    writer.add_row(w, w1)  # here


@refused("not counting the hints")
def two_hints_written_at_once(p):
    a, b = HintWriter(p, ML_DSA_44), HintWriter(p, ML_DSA_44)
    w, w1 = add(0, polynomial(p)), field(p)
    a.add_row(w, w1)
    b.add_row(w, w1)
    a.add_row(w, w1)  # here


@refused("once every check has passed")
def listing_hints_that_may_be_too_many(p):
    (writer := HintWriter(p, ONE_ROW)).add_row(add(0, polynomial(p)), field(p))
    writer.encode()  # here


@refused("cannot check a range too")
def a_check_whose_bound_omega_replaces(p):
    HintWriter(p, ONE_ROW).add_row(add(0, polynomial(p)).within(0, 1), field(p))  # here


@refused("no bounds to check")
def a_check_of_nothing(p):
    check(add(0, polynomial(p)))  # here


@refused("would repeat the start of the hash")
def a_digest_that_goes_on_through_the_attempts(p):
    stream = shake(p).absorb(field(p))
    attempt = p.label()
    check(add(0, fields_of(stream.squeeze(32))).within(0, 0))
    p.retry_if_failed(attempt, 1)  # here


# New words, which call `emit`.


@refused("no field weight")
def a_field_of_another_unit(p):
    p.emit("word", Calculation, [], [], weight=1)  # here


@refused("does not name a value among its reads")
def an_operand_that_the_scheduler_cannot_see(p):
    x = polynomial(p)
    p.emit("word", Calculation, [], [x], operation=Arithmetic.NTT, x=x, y=x, target=x)  # here


@refused("does not name 'sponge' among its writes")
def a_state_that_the_scheduler_cannot_see(p):
    p.emit("word", Transfer, [], [], begin=1)  # here


@refused("no way from this source to this sink")
def input_straight_to_the_output(p):
    p.emit("word", Transfer, [], ["ports"], source=Source.INPUT, size=8, to_output=1)  # here


@refused("moves no byte")
def a_transfer_of_nothing(p):
    p.emit("word", Transfer, [], ["ports"], source=Source.INPUT)  # here


@pytest.mark.parametrize(("write", "reason", "operation", "finishes", "arguments"), CASES)
def test_a_wrong_program_is_refused(write, reason, operation, finishes, arguments):
    p = Program(Algorithm.ML_DSA_44, **arguments)
    p.entry(operation)
    with pytest.raises(ProgramError, match=re.escape(reason)) as raised:
        write(p)
        if finishes:
            p.finish()
        assemble([p])
    lines, first = inspect.getsourcelines(write)
    (marked,) = (number for number, line in enumerate(lines, first) if "# here" in line)
    assert re.match(rf"[\w.]+ at test_checker.py:{marked}: ", str(raised.value))


def empty(*arguments):
    p = Program(*arguments)
    p.entry(Operation.HASH)
    p.finish()
    return p


@pytest.mark.parametrize(
    ("programs", "reason"),
    [
        ([], "no program"),
        ([Program(Algorithm.SHAKE128)], "has no entry"),
        ([empty(Algorithm.SHAKE128), empty(Algorithm.SHAKE128)], "already has an entry"),
        ([empty(Algorithm.SHAKE128), empty(Algorithm.SHAKE256, FAST)], "one profile"),
    ],
)
def test_programs_that_make_no_rom_are_refused(programs, reason):
    with pytest.raises(ProgramError, match=reason):
        assemble(programs)


def test_a_label_past_a_jumps_reach_is_refused():
    p = Program(Algorithm.ML_DSA_44)
    p.entry(Operation.HASH)
    p.jump(far := Label(), when=Condition.MU)
    for _ in range(2**14):
        p.finish(when=FAILED)
    p.label(far)
    p.finish()
    with pytest.raises(ProgramError, match="reaches only 16384 words"):
        assemble([p])


def test_each_commands_input_fields_are_counted():
    p = Program(Algorithm.ML_DSA_44)
    p.entry(Operation.HASH)
    receive(p, 8)
    shake(p).absorb_field().squeeze(8)
    receive(p, 8, closes=True, when=Condition.PURE)
    p.finish()
    counts = {message: count for (_, message), count in assemble([p]).fields.items()}
    assert counts == {MessageForm.PURE: 2, MessageForm.RAW: 1, MessageForm.MU: 1}
