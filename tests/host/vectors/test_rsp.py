"""The reader of `.rsp` files, on small ones made here from the libraries' answers."""

import hashlib

import pytest
from dilithium_py.dilithium import Dilithium2
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87
from kyber_py.ml_kem import ML_KEM_512
from oracle import SCHEMES, OracleTransport
from vector_files import DK, EK, RND, SEED, C, D, K, Z

from dilithium_hw.core import Configuration
from dilithium_hw.host import Client
from dilithium_hw.host.vectors import Grade, read_cases
from dilithium_hw.host.vectors.rsp import key_seed

ENTROPY = bytes(48)
MESSAGE, CONTEXT = b"message", b"context"


def round3():
    pk, sk = SCHEMES[4].keygen(key_seed(ENTROPY))
    sm = Dilithium2.sign(sk, MESSAGE) + MESSAGE
    inputs = {"seed": ENTROPY, "mlen": len(MESSAGE), "msg": MESSAGE}
    return {**inputs, "pk": pk, "sk": sk, "smlen": len(sm), "sm": sm}


def ml_dsa(library, encoded, rng=None, ctx=None):
    pk, sk = library.key_derive(SEED)
    sm = library._sign_internal(sk, encoded, rng or bytes(32)) + MESSAGE
    values = {"xi": SEED, "rng": rng, "seed": ENTROPY, "pk": pk, "sk": sk, "msg": MESSAGE}
    values |= {"mlen": len(MESSAGE), "sm": sm, "smlen": len(sm), "ctx": ctx}
    return {name: value for name, value in values.items() if value is not None}


def hashed(arc, function):
    oid = bytes.fromhex("06096086480165030402") + bytes([arc])
    return b"\1\7" + CONTEXT + oid + function(MESSAGE).digest()


ROUND3 = round3()
RAW = ml_dsa(ML_DSA_44, MESSAGE)
PURE = ml_dsa(ML_DSA_44, b"\0\7" + CONTEXT + MESSAGE, RND, CONTEXT)
KEM = {"z": Z, "d": D, "msg": RND, "seed": ENTROPY, "pk": EK, "sk": DK}
KEM |= {"ct_n": C[::-1], "ss_n": ML_KEM_512.decaps(DK, C[::-1]), "ct": C, "ss": K}


def text_of(*cases):
    return "".join(
        f"{name} = {value.hex() if isinstance(value, bytes) else value}\n"
        for count, values in enumerate(cases)
        for name, value in {"count": count, **values}.items()
    )


@pytest.fixture
def read(tmp_path):
    def read(text, name="kat.rsp"):
        (tmp_path / name).write_bytes(text.encode())
        return read_cases(tmp_path / name)

    return read


def test_the_drbg_gives_the_seed_of_the_first_round3_key():
    # NIST's generator starts from the bytes 0 to 47, and its first output seeds case 0.
    case_seed = bytes.fromhex(
        "061550234d158c5ec95595fe04ef7a25767f2e24cc2bc479"
        "d09d86dc9abcfde7056a8c266f9ef97ed08541dbd2e1ffa1"
    )
    assert key_seed(bytes(range(48))) == case_seed[:32]
    assert hashlib.shake_256(key_seed(case_seed)).hexdigest(8) == "1c0ee1111b08003f"


@pytest.mark.parametrize(
    "name, values, deciding",
    [
        ("PQCsignKAT.rsp", ROUND3, "seed pk sm"),
        ("det_raw.rsp", RAW, "xi pk sk sm"),
        ("hedged_pure.rsp", PURE, "rng ctx"),
        ("empty_context.rsp", ml_dsa(ML_DSA_44, b"\0\0" + MESSAGE, ctx=b""), "xi"),
        ("44_hashed.rsp", ml_dsa(ML_DSA_44, hashed(1, hashlib.sha256), RND, CONTEXT), "ctx"),
        ("65_hashed.rsp", ml_dsa(ML_DSA_65, hashed(2, hashlib.sha384), None, CONTEXT), "xi"),
        ("87_HASHED.RSP", ml_dsa(ML_DSA_87, hashed(3, hashlib.sha512), None, CONTEXT), "xi"),
        ("kem.rsp", KEM, "z d msg pk sk ct_n ss_n ct ss"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_case_passes_and_each_spoiled_copy_fails(name, values, deciding, read, oracle_client):
    copies = [{**values, n: bytes([values[n][0] ^ 1]) + values[n][1:]} for n in deciding.split()]
    grades = [case.run(oracle_client).grade for case in read(text_of(values, *copies), name)]
    assert grades == [Grade.PASSED] + [Grade.FAILED] * len(copies)


def test_only_the_files_own_name_marks_a_prehash(tmp_path, read, oracle_client):
    (tmp_path / "kat_hashed").mkdir()
    [case] = read(text_of(PURE), "kat_hashed/pure.rsp")
    assert case.run(oracle_client).grade is Grade.PASSED


@pytest.mark.parametrize("values", [ROUND3, RAW, PURE, KEM], ids=["round3", "raw", "pure", "kem"])
def test_a_file_that_is_cut_anywhere_in_a_case_is_damaged(values, read):
    text = text_of(values, values)
    assert len(read(text.rstrip())) == 2
    ends = [at for at, character in enumerate(text) if character == "\n"]
    # Only its likeness to an earlier case shows that a context, or a last smlen, is missing.
    first = len(values) if "xi" in values else 0
    cuts = {end + offset for end in ends[first:] for offset in (-2, -1, 0, 1, 3)}
    between_cases = {ends[len(values)] + offset for offset in (0, 1)}
    if "xi" in values:
        cuts -= {ends[first] - 2, ends[first] - 1}
        cuts |= {text.index("sk = ") + 105}
    for cut in sorted(cuts - between_cases):
        if cut < len(text) - 1:
            with pytest.raises(ValueError, match=r"count [01]?:|line \d+ is not"):
                read(text[:cut])


@pytest.mark.parametrize(
    "values, name",
    [(ROUND3, "sk"), (ROUND3, "pk"), (RAW, "sk"), (PURE, "rng"), (KEM, "sk"), (KEM, "ct_n")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_short_value_amid_a_file_is_damage(values, name, read):
    with pytest.raises(ValueError, match=f"count 0: {name} has"):
        read(text_of({**values, name: values[name][:-4]}, values))


def test_a_stated_length_must_hold(read):
    with pytest.raises(ValueError, match="mlen is 8, not 7"):
        read(text_of({**RAW, "mlen": 8}))


@pytest.mark.parametrize(
    "title, values, reason",
    [
        ("Dilithium2-AES", ROUND3, "AES variants"),
        ("Dilithium2", {**ROUND3, "pk": "", "sk": "", "smlen": "", "sm": ""}, "a request file"),
        ("Dilithium2", {**ROUND3, "sk": bytes(2544)}, "Round 3.0"),
        ("ML-DSA-44", {**ROUND3, "sk": RAW["sk"]}, "ML-DSA with no xi"),
        ("Falcon-512", {**ROUND3, "pk": bytes(897), "sk": bytes(1281)}, "897 and 1281 bytes"),
        ("Kyber512", {"seed": ENTROPY, "pk": EK, "sk": DK, "ct": C, "ss": K}, "not a test of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_whole_case_of_another_kind_is_skipped(title, values, reason, read):
    [case] = read(f"# {title}\n\n{text_of(values)}\n")
    assert reason in case.reason


@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n\n"])
def test_line_ends_and_case_change_nothing(newline, read):
    text = text_of(KEM, PURE, ROUND3)
    assert read("\ufeff" + text.upper().replace("\n", newline)) == read(text)


def test_a_core_takes_the_steps_that_it_has(read):
    def outcome(values, operation):
        (case,) = read(text_of(values))
        return case.run(Client(OracleTransport(Configuration.parse(["Dilithium2"], [operation]))))

    grade, reason = outcome(ROUND3, "verify")
    assert grade is Grade.PASSED and "cannot keygen" in reason
    assert outcome({**ROUND3, "sm": bytes(32) + ROUND3["sm"][32:]}, "verify").grade is Grade.FAILED
    assert outcome(ROUND3, "hash").grade is Grade.SKIPPED
