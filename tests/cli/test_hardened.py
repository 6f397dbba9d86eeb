"""The commands on the hardened profile."""

import json
import re
from pathlib import Path

import pytest
from faulted import Faulted
from oracle import OracleTransport
from vector_files import EXTERNAL, PK, PURE, SIGNED, SK, acvp, write

from dilithium_hw.cli import device
from dilithium_hw.protocol import Status

from .test_kat import KEYS
from .test_tiny import VECTORS, public

SIGN = "sign -a ML-DSA-44 --key key --context c --deterministic m --signature out"
VERIFY = "verify -a ML-DSA-44 --public public --context c m --signature sig"


@pytest.fixture(autouse=True)
def files(cli):
    for name, data in {"key": SK, "public": PK, "m": b"m", "sig": PURE}.items():
        Path(name).write_bytes(data)
    write("prompt.json", [KEYS])
    # A fault's REJECTED would pass this case.
    write("invalid.json", [acvp("sigVer", EXTERNAL, {"pk": PK, **SIGNED, "testPassed": False})])


@pytest.mark.parametrize(
    "line",
    ["demo -a ML-KEM-512", "keygen -a ML-KEM-768 --key new --public out", "emulate -a ML-KEM-512"],
)
def test_ml_kem_is_refused_with_the_profile_to_use(cli, oracles, line):
    status, _, err = cli(f"{line} --profile hardened")
    assert status == 2 and "the hardened profile has no ML-KEM" in err and "compact" in err
    assert not oracles and not Path("out").exists()


@pytest.mark.parametrize(
    "line",
    [
        "demo",
        "keygen -a ML-DSA-44 --key out --public new",
        "pubkey -a ML-DSA-44 --key key --public out",
        SIGN,
        VERIFY,
        "kat invalid.json",
        "kat --respond prompt.json -o out",
        "slot erase --slot 0",
    ],
)
def test_an_alert_has_its_own_exit_status(cli, monkeypatch, line):
    board = Faulted(Status.REJECTED if "verify" in line or "invalid" in line else Status.BAD_KEY)
    monkeypatch.setattr(device, "SerialTransport", lambda port, baud: board)
    status, out, err = cli(f"{line} --profile hardened --port P")
    assert status == 4 and "detected a fault" in err and "until it is reset" in err
    assert "REJECTED" not in out and not Path("out").exists()


@pytest.mark.parametrize("line", [SIGN, "slot store --slot 0 --root --random"])
def test_no_secret_goes_to_a_board_that_is_not_hardened(cli, monkeypatch, line):
    board = OracleTransport()
    board.identity = "a plain board"
    monkeypatch.setattr(device, "SerialTransport", lambda port, baud: board)
    status, _, err = cli(f"{line} --profile hardened --port P")
    assert status == 2 and "P has a compact core, not a hardened one" in err and not board.log


@pytest.mark.slow
def test_sign_and_verify(cli, cxx):
    assert cli(f"{SIGN} --profile hardened").status == 0 and Path("out").read_bytes() == PURE
    assert cli(f"{VERIFY} --profile hardened").status == 0


@pytest.mark.slow
@pytest.mark.nightly
def test_a_report_of_cycles_with_its_timeline(cli, cxx, monkeypatch):
    monkeypatch.setattr("dilithium_hw.flow.report.cycles.KEYS", 1)
    monkeypatch.setattr("dilithium_hw.flow.report.cycles.REJECTIONS", 1)
    line = "report --profile hardened --operations keygen,sign,verify,hash,load,recover"
    report = json.loads(cli(f"{line} --only cycles --json --timeline t.svg").out)
    # host/transport.py allows each attempt so many.
    assert all(0 < each["sign_rejected"] < 2**16 for each in report["cycles"].values())
    assert "ML-DSA-87 sign" in Path("t.svg").read_text()


@pytest.mark.slow
@pytest.mark.nightly
def test_every_public_vector(cli, cxx):
    public("*")
    status, out, _ = cli("kat --profile hardened", str(VECTORS))
    assert status == 0 and " 0 failed" in out.splitlines()[-1]
    reasons = {reason.rstrip("-0123456789") for reason in re.findall(r"\d skipped: (.*)", out)}
    assert reasons == {"the hardened profile has no ML-KEM"}
