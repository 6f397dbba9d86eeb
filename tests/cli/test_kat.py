"""`kat`'s responses, its limits, and the cores that it uses."""

import gzip
import hashlib
import json
import os
import threading
from pathlib import Path

import pytest
from oracle import OracleTransport
from vector_files import FILES, PK, SEED, SK, D, acvp, hashing, sha3_rounds, shake_rounds, write

from dilithium_hw.cli import device, kat
from dilithium_hw.core import Configuration
from dilithium_hw.host import LinkError
from dilithium_hw.host.vectors import files
from dilithium_hw.host.vectors.acvp import hashes

RESPOND = "kat --respond prompt.json -o response.json"
HEADER = {"acvVersion": "1.0"}

ANSWERS = {
    "keyGen": {"pk", "sk", "ek", "dk"},
    "sigGen": {"signature"},
    "encapsulation": {"c", "k"},
    "decapsulation": {"k"},
}

KEYS = acvp("keyGen", {}, {"seed": SEED, "pk": PK, "sk": SK})
DIGEST = hashing("SHA3-256", {}, {"msg": D, "len": 256, "md": hashlib.sha3_256(D).digest()})


def halves(document, number=1):
    """The prompt of a file of one case, and the response that the server expects."""
    [group] = document["testGroups"]
    [test] = group["tests"]
    kind = group.get("function", document.get("mode"))
    names = ANSWERS.get(kind, {"testPassed", "md", "resultsArray"})
    asked = {name: value for name, value in test.items() if name not in names}
    answer = {name: test[name] for name in test if name in names or name in ("tcId", "outLen")}
    top = {"vsId": number, **document}
    return (
        {**top, "testGroups": [{**group, "tests": [asked]}]},
        {**top, "testGroups": [{"tgId": 1, "tests": [answer]}]},
    )


def load(path):
    return json.loads(Path(path).read_text())


def large(size):
    message = {"content": b"\1", "contentLength": 8, "fullLength": 8 * size}
    return hashing("SHA3-512", {"testType": "LDT"}, {"largeMsg": message})


@pytest.fixture
def board(monkeypatch):
    """`board(...)` puts the oracle of that core behind any `--port`."""

    def board(*core):
        transport = OracleTransport(Configuration.parse(*core))
        monkeypatch.setattr(device, "SerialTransport", lambda *_: transport)
        transport.identity = "a board"
        return transport

    return board


def test_the_response_to_every_mode_is_the_expected_one(cli, oracles, monkeypatch):
    monkeypatch.setattr(hashes, "_HASHES", 3)
    limits = {"testType": "MCT", "minOutLen": 16, "maxOutLen": 512}
    sha3, shake = sha3_rounds(256, D, False, 100, 3), shake_rounds(256, D, 16, 512, 100, 3)
    documents = [document for document, _ in FILES if "tgId" in document["testGroups"][0]]
    documents += [
        hashing("SHA3-256", {"testType": "MCT"}, {"msg": D, "resultsArray": sha3}, "2.0"),
        hashing("SHAKE-256", limits, {"msg": D[:16], "resultsArray": shake}),
    ]
    prompts, expected = zip(*map(halves, documents, range(99)), strict=False)
    write("prompt.json", [HEADER, *prompts])
    assert cli(f"{RESPOND} -j 2") == (0, "", f"response.json: {len(documents)} answered\n")
    assert load("response.json") == load(write("wanted.json", [HEADER, *expected]))
    assert Path("response.json").stat().st_mode & 0o077 == 0

    Path("response.json").rename("expectedResults.json")
    status, out, _ = cli("kat prompt.json")
    assert status == 0 and f"total: {len(documents)} passed, 0 failed, 0 skipped" in out


@pytest.mark.parametrize(
    "wrap",
    [
        lambda one: one,
        lambda one: {**HEADER, "isSample": True, **one},
        lambda one: [one],
        lambda one: [{"url": "/testSessions/1", "vectorSetUrls": ["/1", "/2"]}, one, one],
        lambda one: [[HEADER, one], [HEADER, one]],
    ],
)
def test_a_response_has_the_prompts_envelope(cli, oracles, wrap):
    prompt, expected = halves(DIGEST)
    write("prompt.json", wrap(prompt))
    assert cli(RESPOND).status == 0
    assert load("response.json") == load(write("wanted.json", wrap(expected)))


def test_a_response_comes_from_the_core_and_not_from_answers_at_hand(cli, oracles):
    write("prompt.json", acvp("keyGen", {}, {"seed": SEED, "pk": b"wrong", "sk": b"wrong"}))
    assert cli(RESPOND).status == 0
    assert bytes.fromhex(load("response.json")["testGroups"][0]["tests"][0]["pk"]) == PK


def test_a_large_case_is_answered_on_request(cli, oracles):
    write("prompt.json", large(40_000))
    assert cli(f"{RESPOND} --large").status == 0
    [test] = load("response.json")["testGroups"][0]["tests"]
    assert test == {"tcId": 1, "md": hashlib.sha3_512(b"\1" * 40_000).hexdigest().upper()}


@pytest.mark.parametrize(
    "other, reason",
    [
        (hashing("SHA3-224", {}, {"msg": D}), "no core has SHA3-224 (1)"),
        (hashing("SHA3-256", {}, {"msg": b"\1", "len": 1}), "not whole bytes (1)"),
        (large(2**30), "only with --large"),
        (hashing("SHA3-256", {}, {"msg": "xy"}), "vector set 2, tcId 1: msg is not hex"),
        (hashing("SHA3-256", {}, {"msg": D, "tcId": None}), "has no tcId"),
        (acvp("keyGen", {}, {"seed": b"short"}), "tcId 1 has no answer"),
        (FILES[-1][0], "not an ACVP prompt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_response_is_whole_or_not_written(cli, oracles, other, reason):
    write("prompt.json", [HEADER, DIGEST, other])
    Path("response.json").write_text("old")
    status, _, err = cli(f"{RESPOND} --force")
    assert status == 2 and reason in err and err.count("\n") == 1
    assert Path("response.json").read_text() == "old" and len(os.listdir()) == 2


def test_a_fault_of_the_link_is_no_verdict(cli, oracles, monkeypatch):
    def fail(*_):
        raise LinkError("a frame was damaged")

    monkeypatch.setattr(OracleTransport, "execute", fail)
    write("prompt.json", acvp("sigVer", {}, {"pk": PK, "message": D, "signature": D}))
    status, _, err = cli(RESPOND)
    assert status == 2 and "a frame was damaged" in err and not Path("response.json").exists()


@pytest.mark.parametrize(
    "line, reason",
    [
        ("kat --respond prompt.json", "go together"),
        ("kat prompt.json -o response.json", "go together"),
        ("kat --respond prompt.json old.json -o response.json", "takes one file"),
        ("kat --respond . -o response.json", "takes one file"),
        ("kat --respond prompt.json -o prompt.json --force", "named twice"),
        ("kat --respond prompt.json -o old.json", "old.json exists"),
        ("kat --respond old.json -o response.json", "its prompt.json"),
    ],
)
def test_wrong_use_is_refused_before_any_core_is_opened(cli, oracles, line, reason):
    for name, half in zip(("prompt.json", "old.json"), halves(DIGEST), strict=True):
        write(name, half)
    status, _, err = cli(line)
    assert status == 2 and reason in err and not oracles


def test_expected_results_name_their_prompt(cli, oracles):
    prompt, expected = halves(KEYS)
    write("expectedResults.json", expected)
    status, _, err = cli("kat expectedResults.json")
    assert status == 2 and "prompt.json" in err
    write("prompt.json", prompt)
    write("response.json", expected)
    once = "prompt.json: 1 passed, 0 failed, 0 skipped\ntotal: 1 passed, 0 failed, 0 skipped\n"
    for paths in "expectedResults.json", "expectedResults.json prompt.json", ".":
        assert cli(f"kat {paths}")[:2] == (0, once)


def test_the_cores_are_those_of_the_other_commands_and_one_that_only_hashes(cli, oracles):
    assert cli("keygen -a ML-DSA-65 --key key --public public").status == 0
    assert cli("kat -j 1", write("both.json", [KEYS, DIGEST])).status == 0
    keygen, keys, digest = (transport.configuration for transport in oracles)
    assert keys == keygen and digest.operation_names == ["hash"]


def test_a_board_that_lacks_an_operation_says_which(cli, board):
    transport = board(["ML-DSA-44"], ["keygen"])
    write("prompt.json", [KEYS, DIGEST])
    status, _, err = cli(f"{RESPOND} --port board")
    assert status == 2 and "cannot hash with SHA3-256 (1)" in err
    assert not transport.log and not Path("response.json").exists()
    status, out, _ = cli("kat prompt.json --port board")
    assert status == 0 and "1 skipped: this core cannot hash with SHA3-256" in out


def test_an_interrupt_ends_the_long_cases_under_way(cli, oracles, monkeypatch):
    started, execute, sent = threading.Event(), OracleTransport.execute, []

    def watched(self, command, fields):
        if isinstance(fields[0], bytes):
            assert started.wait(60)
            return execute(self, command, fields)
        for chunk in fields[0]:
            started.set()
            sent.append(len(chunk))

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(OracleTransport, "execute", watched)
    monkeypatch.setattr(kat, "say", interrupt)
    long = large(2**36)
    long["testGroups"][0]["tests"][0]["md"] = D
    assert cli("kat --large -j 2", write("a.json", DIGEST), write("b.json", long)).status == 130
    assert 0 < sum(sent) < 2**36


def test_hashes_and_a_response_on_the_simulated_core(cli, cxx):
    limits = {"testType": "MCT", "minOutLen": 16, "maxOutLen": 4096}
    chain = {"msg": D[:16], "resultsArray": shake_rounds(128, D, 16, 4096, 1)}
    longest = {"msg": D, "outLen": 8 * 65535, "md": hashlib.shake_256(D).digest(65535)}
    write(
        "a.json", [DIGEST, hashing("SHAKE-128", limits, chain), hashing("SHAKE-256", {}, longest)]
    )
    assert cli("kat a.json").out.endswith("total: 3 passed, 0 failed, 0 skipped\n")
    write("prompt.json", large(100_000))
    assert cli(f"{RESPOND} --large").status == 0
    assert (
        hashlib.sha3_512(b"\1" * 100_000).hexdigest().upper() in Path("response.json").read_text()
    )


def test_a_compressed_file_is_read(cli, oracles):
    data = gzip.compress(json.dumps(DIGEST, default=bytes.hex).encode())
    Path("a.json.gz").write_bytes(data)
    assert "total: 1 passed" in cli("kat .").out
    Path("a.json.gz").write_bytes(data[:-9])
    status, _, err = cli("kat .")
    assert status == 2 and "a.json.gz: not valid gzip" in err


@pytest.fixture(params=["kat prompt.json", RESPOND], ids=["check", "respond"])
def refusal(cli, request):
    def refusal():
        status, out, err = cli(request.param)
        assert (status, out, err.count("\n")) == (2, "", 1)
        return err

    return refusal


@pytest.mark.parametrize("depth", [65, 500, 200_000])
@pytest.mark.parametrize("opening, closing", ["[]", ('{"a":', "}")])
def test_deep_json_is_refused(refusal, depth, opening, closing):
    Path("prompt.json").write_text(f"{opening * depth}0{closing * depth}")
    assert "at most 64 levels" in refusal()


def test_json_at_the_limit_is_read(refusal):
    Path("prompt.json").write_text("[" * 64 + "]" * 64)
    assert "no testGroups" in refusal()


def test_a_huge_file_is_refused_unread(refusal, monkeypatch):
    with open("prompt.json", "wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    monkeypatch.setattr(files, "open", None, raising=False)
    assert "prompt.json: too large: a file of vectors has at most 256 MiB" in refusal()


def test_a_source_with_no_end_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    Path("prompt.json").symlink_to("/dev/zero")
    assert "too large" in refusal()


@pytest.mark.parametrize("item", ["\n", "\r", "0,"])
def test_a_flood_of_small_items_is_refused(refusal, item):
    Path("prompt.json").write_text(item * (files.MAX_ITEMS + 1))
    assert "10,000,000 lines or values" in refusal()


def test_a_small_file_that_unpacks_past_the_limit_is_refused(cli, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    Path("a.rsp.gz").write_bytes(gzip.compress(bytes(2**20 + 1)))
    assert "too large" in cli("kat a.rsp.gz").err


def test_a_set_that_the_profile_lacks_is_skipped_and_has_no_response(cli, oracles):
    kem = acvp("keyGen", {"parameterSet": "ML-KEM-512"}, {"d": D, "z": D, "ek": D, "dk": D})
    write("prompt.json", [KEYS, kem])
    status, _, err = cli(f"{RESPOND} --profile fast")
    assert status == 2 and "cannot keygen with ML-KEM-512 (1)" in err and not oracles
    status, out, _ = cli("kat prompt.json --profile fast")
    assert status == 0 and "1 skipped: the fast profile has no ML-KEM-512" in out
