"""The commands on a profile that only verifies and hashes."""

import json
from pathlib import Path

import pytest
from commands import flipped
from paths import SHARED
from vector_files import EXTERNAL, PK, PURE, SIGNED, SK, acvp, write

from .test_kat import DIGEST, KEYS, RESPOND

VECTORS = SHARED / "vectors"
VERIFY = "verify --profile tiny -a ML-DSA-44 --public public --context c m --signature sig"


@pytest.mark.parametrize(
    "line, lacking",
    [
        ("keygen -a ML-DSA-44 --key new --public out", "keygen"),
        ("pubkey -a ML-DSA-44 --key key --public out", "keygen"),
        ("sign -a ML-DSA-44 --key key key --signature out", "sign"),
        ("demo -a ML-KEM-512", "ML-KEM-512"),
        ("emulate --operations sign", "sign"),
        ("generate --operations recover -o out", "recover"),
    ],
)
def test_what_it_lacks_is_refused_with_the_profile_to_use(cli, oracles, line, lacking):
    Path("key").write_bytes(SK)
    status, _, err = cli(f"{line} --profile tiny")
    assert status == 2 and f"the tiny profile has no {lacking}" in err and "compact" in err
    assert not oracles and not Path("out").exists()


def test_the_demo_borrows_a_signature(cli, oracles):
    status, out, _ = cli("demo --profile tiny")
    assert status == 0 and "on the tiny core" in out and "from a simulated compact core" in out
    used = {each.configuration.profile: len(each.log) for each in oracles}
    assert used == {"tiny": 2, "compact": 2}


def test_kat_skips_what_it_lacks_and_responds_to_nothing_of_the_kind(cli, oracles):
    valid = acvp("sigVer", EXTERNAL, {"pk": PK, **SIGNED, "testPassed": True})
    write("prompt.json", [KEYS, valid, DIGEST])
    status, _, err = cli(f"{RESPOND} --profile tiny")
    assert status == 2 and "cannot keygen with ML-DSA-44 (1)" in err and not oracles
    assert cli("kat prompt.json --profile tiny").out.endswith("2 passed, 0 failed, 1 skipped\n")


@pytest.mark.slow
def test_verify(cli, cxx):
    for name, data in {"public": PK, "m": b"m", "sig": PURE}.items():
        Path(name).write_bytes(data)
    assert cli(VERIFY).status == 0
    Path("sig").write_bytes(flipped(PURE, 1000))
    assert cli(VERIFY).status == 1


def public(pattern):
    return sorted(VECTORS.glob(pattern)) or pytest.skip("needs the vectors in ../shared/vectors")


@pytest.mark.slow
def test_nists_signatures(cli, cxx):
    status, out, _ = cli("kat --profile tiny", *map(str, public("acvp/*sigVer*")))
    assert status == 0 and out.endswith(" passed, 0 failed, 0 skipped\n")


@pytest.mark.slow
@pytest.mark.nightly
def test_every_public_signature(cli, cxx):
    files = [*public("acvp/*sigVer*"), *public("wycheproof/*verify*"), *public("round3/*.rsp")]
    status, out, _ = cli("kat --profile tiny", *map(str, files))
    assert status == 0 and out.endswith(" passed, 0 failed, 0 skipped\n")


@pytest.mark.slow
def test_a_report_of_cycles_with_its_timeline(cli, cxx, monkeypatch):
    monkeypatch.setattr("dilithium_hw.flow.report.cycles.KEYS", 1)
    ran = cli("report --profile tiny --only cycles --json --timeline t.svg")
    report, picture = json.loads(ran.out), Path("t.svg").read_text()
    assert [list(each) for each in report["cycles"].values()] == [["verify"]] * 3
    assert report["bytes_per_cycle"]["message"] == report["bytes_per_cycle"]["SHAKE256"]
    k, l = 8, 7
    assert (picture.count(">NTT, word"), picture.count(">INTT, word")) == (k + l + 1, k)
