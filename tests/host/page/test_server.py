"""The page's server, with the oracle in the place of every core."""

import base64
import hashlib
import http.client
import json
import re
from pathlib import Path

import pytest
from commands import flipped, key_pair
from faulted import Faulted

from dilithium_hw.host import page
from dilithium_hw.host.keys import PublicKey, SecretKey
from dilithium_hw.host.page.request import FILE_LIMIT, SMALL_LIMIT
from dilithium_hw.parameters import ML_DSA_44, ML_KEM_512
from dilithium_hw.protocol import Status

STATIC = Path(page.__file__).with_name("static")
JSON = {"Content-Type": "application/json"}

SEED, PUBLIC, SECRET = key_pair(ML_DSA_44)
KEM_SEED, KEM_PUBLIC, KEM_SECRET = key_pair(ML_KEM_512)


@pytest.fixture
def fetch(server):
    def fetch(path, body=None, **headers):
        connection = http.client.HTTPConnection(*server.server_address)
        try:
            connection.request("GET" if body is None else "POST", path, body, JSON | headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    return fetch


@pytest.fixture
def ask(fetch):
    def ask(action, **members):
        """The reply, or the error. Bytes are sent as base64."""
        defaults = {"device": "simulator", "algorithm": "ML-DSA-44", "context": "", "prehash": ""}
        defaults |= {"message": b"message", "deterministic": False, "kind": "secret", "use": "sign"}
        request = json.dumps(
            defaults | members, default=lambda data: base64.b64encode(data).decode()
        )
        *news, last = map(json.loads, fetch(f"/api/{action}", request)[1].splitlines())
        assert all(line.keys() == {"progress"} for line in news)
        return last.get("reply", last)

    return ask


def test_an_alert_is_shown_in_place_of_a_verdict(ask, monkeypatch):
    monkeypatch.setattr(page.devices, "SerialTransport", lambda *_: Faulted(Status.REJECTED))
    reply = ask("verify", device="board", key=PUBLIC, signature=bytes(ML_DSA_44.signature_size))
    assert list(reply) == ["error"] and "detected a fault" in reply["error"]


@pytest.mark.parametrize("server", ["hardened"], indirect=True)
def test_a_hardened_page_sends_nothing_to_an_unmasked_board(server, ask):
    reply = ask("verify", device="board", key=PUBLIC, signature=bytes(ML_DSA_44.signature_size))
    assert reply == {"error": "board has a compact core, not a hardened one"}
    assert server.cores.log == []


def test_it_listens_on_loopback_only(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("body", [None, "{}"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:PORT", "Origin": "http://localhost:PORT"}, 200),
        ({"Host": "other.example:PORT"}, 403),
        ({"Host": "other.example:PORT", "Origin": "http://other.example:PORT"}, 403),
        ({"Host": "127.0.0.1.other.example:PORT"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(server, fetch, body, headers, status):
    headers = {
        key: value.replace("PORT", str(server.server_port)) for key, value in headers.items()
    }
    assert fetch("/api/devices" if body else "/", body, **headers)[0] == status


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/server.py", None, {}, 404),
        ("/../server.py", None, {}, 404),
        ("/api/keygen", None, {}, 404),
        ("/api/nothing", "", {}, 404),
        ("/api/devices", "", {"Content-Type": "text/plain"}, 415),
        ("/api/devices", "", {"Content-Length": "-1"}, 411),
        ("/api/devices", "", {"Content-Length": str(2**40)}, 413),
        ("/api/devices", "{", {}, 400),
        ("/api/devices", "[]", {}, 400),
        pytest.param("/api/devices", "[" * 10**5, {}, 400, id="deep"),
        ("/api/keygen", '{"algorithm": 4}', {}, 400),
    ],
)
def test_a_malformed_request_gets_a_reason(fetch, path, body, headers, status):
    answer = fetch(path, body, **headers)
    assert answer[0] == status and json.loads(answer[1])["error"]


@pytest.mark.parametrize("path", [f"/{file.name}" for file in sorted(STATIC.iterdir())])
def test_nothing_comes_from_outside_and_no_text_becomes_markup(fetch, path):
    status, body, headers = fetch(path)
    assert status == 200 and headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert not re.search(r"https?:|@import|innerHTML|outerHTML|insertAdjacentHTML", body)


@pytest.mark.parametrize("server", ["tiny"], indirect=True)
def test_a_simulator_that_only_verifies_says_so_and_keys_are_still_read(ask):
    built = ask("describe")
    assert built["operations"] == ["verify", "hash"] and "ML-KEM-512" not in built["algorithms"]
    assert base64.b64decode(ask("load", file=SECRET)["public"]["raw"]) == PUBLIC
    assert "cannot sign" in ask("sign", key=SECRET)["error"]


def test_only_an_offered_port_is_opened(ask, tmp_path):
    assert [name for name, _ in ask("devices")["devices"]][-2:] == ["missing", "simulator"]
    assert "there is no such port" in ask("keygen", device="missing")["error"]
    assert "there is no device" in ask("keygen", device=str(tmp_path))["error"]


@pytest.mark.parametrize("algorithm", ["ML-DSA-65", "Dilithium2"])
def test_signing(ask, algorithm):
    keys = ask("keygen", algorithm=algorithm)
    loaded = ask("load", algorithm=algorithm, file=keys["secret"]["file"])
    assert loaded["public"] == keys["public"]
    assert loaded["secret"]["fingerprint"] == keys["secret"]["fingerprint"]
    signature = ask("sign", algorithm=algorithm, key=keys["secret"]["raw"])["signature"]
    inputs = {"algorithm": algorithm, "key": keys["public"]["raw"], "signature": signature}
    assert ask("verify", **inputs)["valid"]
    assert not ask("verify", **inputs, message=b"")["valid"]
    verdict = ask("verify", **inputs | {"signature": b"ffffff"})
    assert "has 3 bytes" in verdict["reason"] and "read as hex" in verdict["notices"][0]


def test_the_files_may_be_as_large_as_the_page_says(ask):
    largest = {"key": PUBLIC, "message": bytes(FILE_LIMIT), "signature": bytes(SMALL_LIMIT)}
    assert ask("verify", **largest, device="signer")["error"].startswith("this core cannot verify")
    for name, limit in ("message", 16), ("signature", 1):
        inputs = {"key": PUBLIC, name: largest[name] + b"!"}
        assert f"limit of {limit} MiB" in ask("verify", **inputs)["error"]


@pytest.mark.parametrize(
    ("file", "kind", "use", "algorithms", "seed"),
    [
        (SecretKey(ML_DSA_44, SEED).encode(), "secret", "sign", 1, None),
        (PublicKey(ML_KEM_512, KEM_PUBLIC).encode(), "public", "agree", 1, None),
        (KEM_SECRET, "secret", "agree", 1, None),
        (SEED, "secret", "sign", 6, 32),
        (SEED.hex().encode(), "secret", "sign", 6, 32),  # It has the length of a raw ML-KEM seed.
        (b"\xff" * 2592, "public", "sign", 2, None),
    ],
    ids=["pem", "other pem", "other raw", "seed", "hex seed", "two sets"],
)
def test_a_key_file_is_identified_with_no_core(ask, server, file, kind, use, algorithms, seed):
    found = ask("identify", file=file)
    assert (found["kind"], found["use"], found["seed"]) == (kind, use, seed)
    assert len(found["algorithms"]) == algorithms and not server.cores.log


def test_fingerprints_agree_across_forms_and_differ_for_any_byte(ask):
    def fingerprint(file, kind="secret"):
        return ask("load", file=file, kind=kind)[kind]["fingerprint"]

    forms = SEED, SECRET, SecretKey(ML_DSA_44, SEED, SECRET).encode()
    assert set(map(fingerprint, forms)) == {hashlib.sha3_256(SECRET).digest()[:16].hex(" ", 2)}
    assert fingerprint(flipped(SECRET, 32)) != fingerprint(SECRET)  # Its public key is the same.
    publics = PUBLIC, flipped(PUBLIC, 0), flipped(PUBLIC, 700), flipped(PUBLIC, -1)
    assert len({fingerprint(key, "public") for key in publics}) == len(publics)


@pytest.mark.parametrize(
    ("device", "kind", "file", "worker"),
    [
        ("board", "secret", SECRET, "board"),
        ("signer", "public", PUBLIC, "signer"),
        ("signer", "secret", SECRET, "simulator"),
        ("signer", "secret", SEED, "simulator"),
        ("verifier", "public", PUBLIC, "simulator"),
    ],
    ids=["all", "hash", "no recover", "no keygen", "no hash"],
)
def test_the_simulator_reads_a_key_that_the_device_cannot(ask, server, device, kind, file, worker):
    loaded = ask("load", device=device, kind=kind, file=file)
    assert {name for name, *_ in server.cores.log} == {worker}
    assert loaded == ask("load", kind=kind, file=file) and "public" in loaded


@pytest.mark.parametrize(
    ("action", "members", "reason"),
    [
        ("identify", {"file": ""}, "empty"),
        ("identify", {"file": "!"}, "not base64"),
        ("identify", {"file": b"a letter."}, "not PEM or DER"),
        ("identify", {"file": SEED, "kind": "public"}, "not the length of a public key"),
        ("identify", {"file": SEED, "use": "other"}, "sign or agree"),
        ("load", {"file": SecretKey(ML_DSA_44, bytes(32), SECRET).encode()}, "disagree"),
        ("load", {"file": flipped(SECRET, 896), "device": "signer"}, "t0 or tr"),
        ("load", {"file": flipped(KEM_SECRET, 0), "algorithm": "ML-KEM-512"}, "damaged"),
        ("sign", {"context": "é" * 128}, "the context has 256 bytes"),
        ("sign", {"context": "x", "algorithm": "Dilithium2"}, "has no context"),
        ("verify", {"algorithm": "ML-KEM-512"}, "no signatures"),
        ("encaps", {}, "is for signatures"),
        ("decaps", {}, "no ciphertexts"),
    ],
)
def test_wrong_input_gets_a_reason(ask, action, members, reason):
    assert reason in ask(action, key=SEED, **members)["error"]


def test_the_options_of_serve(cli, server):
    assert "use --listen 8000" in cli("serve --port 8000").err
    assert "up to 65535" in cli("serve --listen 70000").err
    assert "cannot listen on port" in cli(f"serve --listen {server.server_port}").err
