"""The command line, through pyserial, against `dilithium-hw emulate`."""

import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from oracle import derived
from paths import ROOT

from dilithium_hw.host import SerialTransport, UnreachableError
from dilithium_hw.host.keys import PublicKey
from dilithium_hw.host.simulation.emulator import pseudo_terminal

from .emulated import emulate

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs pseudo-terminals"),
]

SIGN = "sign --key key.pem message --signature message.sig"
VERIFY = "verify --public public.pem message --signature message.sig"


@pytest.fixture(scope="module")
def port(cxx):
    with emulate() as name:
        yield name


@pytest.fixture
def board(cli, port):
    Path("message").write_bytes(b"on the desk")
    return lambda line: cli(f"{line} --port {port}")


def test_keygen_sign_and_verify(board, port):
    made = board("keygen -a ML-DSA-44 --key key.pem --public public.pem")
    assert made.status == 0
    assert f"{port}: emulator at" in made.err and "for ML-DSA-44, ML-KEM-512" in made.err
    assert (board(SIGN).status, board(VERIFY).status) == (0, 0)
    assert board(f"{VERIFY} --context other").status == 1


def test_the_manuals_exchange_with_openssl(board, tool):
    listed = subprocess.run([tool("openssl"), "list", "-signature-algorithms"], capture_output=True)
    if b"ML-DSA" not in listed.stdout:
        pytest.skip("needs OpenSSL 3.5 or later")
    manual = (ROOT / "docs/openssl.md").read_text(encoding="utf-8")
    lines = re.findall(r"^(dilithium-hw|openssl|cmp) (.*)", manual, re.MULTILINE)
    assert len(lines) > 10
    for program, arguments in lines:
        if program == "dilithium-hw":
            assert board(arguments).status == 0, arguments
        else:
            subprocess.run([tool(program), *arguments.split()], check=True)


def test_the_manuals_slots_keep_a_key_from_one_command_to_the_next(board):
    root = bytes(range(32))
    Path("root.hex").write_text(root.hex())
    Path("firmware.bin").write_bytes(b"firmware")
    manual = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    lines = re.findall(r"^dilithium-hw (.*)--port \$PORT(.*)", manual, re.MULTILINE)
    assert [board("".join(line)).status for line in lines] == [0] * 5
    public_key, _ = ML_DSA_44.key_derive(derived(root, 0, b"identity"))
    assert PublicKey.decode(Path("public.pem").read_bytes()).data == public_key
    assert ML_DSA_44.verify(public_key, b"firmware", Path("firmware.sig").read_bytes())
    assert "slot 1 is locked" in board("slot erase --slot 1").err
    assert board("slot erase --all").status == 0
    assert "holds no seed" in board("pubkey --slot 1 --public gone.pem").err


def write_vectors(oracle_client):
    """A key of ML-DSA-44, ML-DSA-87 and ML-KEM-512 each, and one spoiled."""
    groups = []
    for name, spoil in ("ML-DSA-44", 0), ("ML-DSA-87", 0), ("ML-KEM-512", 0), ("ML-KEM-512", 1):
        keys = oracle_client.keygen(name)
        seed, public = keys.seed.hex(), keys.public_key[spoil:].hex()
        test = {"seed": seed, "pk": public, "sk": keys.secret_key.hex()}
        if "KEM" in name:
            test = {"d": seed[:64], "z": seed[64:], "ek": public, "dk": keys.secret_key.hex()}
        groups.append({"parameterSet": name, "tests": [{"tcId": len(groups), **test}]})
    document = {"algorithm": "ML-DSA", "mode": "keyGen", "testGroups": groups}
    Path("vectors.json").write_text(json.dumps(document))


def test_kat_runs_every_family_on_the_one_board(board, oracle_client):
    write_vectors(oracle_client)
    status, out, _ = board("kat vectors.json")
    assert status == 1 and "total: 2 passed, 1 failed, 1 skipped" in out
    assert "cannot keygen with ML-DSA-87" in out


def test_kat_responds_from_the_board(board):
    groups = [{"tgId": 1, "tests": [{"tcId": 1, "msg": "616263", "len": 24}]}]
    Path("prompt.json").write_text(json.dumps({"algorithm": "SHA3-256", "testGroups": groups}))
    assert board("kat --respond prompt.json -o response.json").status == 0
    assert hashlib.sha3_256(b"abc").hexdigest().upper() in Path("response.json").read_text()


def test_kat_stops_when_the_board_is_gone(board, oracle_client, monkeypatch):
    def unplugged(self, command, fields):
        raise UnreachableError("unplugged")

    write_vectors(oracle_client)
    monkeypatch.setattr(SerialTransport, "execute", unplugged)
    status, out, err = board("kat vectors.json")
    assert (status, out) == (2, "") and "unplugged" in err


def test_a_set_that_the_board_lacks(board):
    status, _, err = board("keygen -a ML-DSA-87 --key key.pem --public public.pem")
    assert status == 2 and "cannot keygen with ML-DSA-87" in err and not Path("key.pem").exists()


def test_a_host_that_is_killed_leaves_the_board_usable(board, port):
    assert board("keygen -a ML-DSA-44 --key key.pem --public public.pem").status == 0
    line = f"-m dilithium_hw sign --key key.pem - --signature dead.sig --port {port}"
    with subprocess.Popen([sys.executable, *line.split()], stdin=subprocess.PIPE) as host:
        # This is more than a pipe holds, so the host is in mid-message when the write returns.
        host.stdin.write(bytes(2**16 + 2**14 + 1))
        host.stdin.flush()
        assert "another program is using it" in board(SIGN).err
        host.kill()
    assert not Path("dead.sig").exists()
    assert (board(SIGN).status, board(VERIFY).status) == (0, 0)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--port missing", "missing: there is no such port"),
        ("--port file", "cannot use it as a serial port"),
        ("--port missing --baud 4000000", "9,600 to 3,000,000"),
        ("--port missing --baud fast", "a whole number"),
        ("--port missing --simulator amaranth", "not for --port"),
        ("--baud 9600", "give its --port"),
    ],
)
def test_a_wrong_port_or_rate(cli, options, reason):
    Path("file").write_text("kept")
    status, _, err = cli(f"demo {options}")
    assert status == 2 and reason in err and Path("file").read_text() == "kept"


def test_a_port_with_no_device_on_it(cli):
    with pseudo_terminal() as (_, name):
        status, _, err = cli(f"demo --port {name} --baud 3000000")
    assert status == 2 and "no device answers at 3,000,000 baud" in err
