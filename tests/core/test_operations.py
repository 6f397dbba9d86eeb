"""Every operation gives the standard's bytes."""

import hashlib
import random
from pathlib import Path

import commands
import pytest
from oracle import Oracle
from paths import SHARED

from dilithium_hw.cli import main
from dilithium_hw.host import Client
from dilithium_hw.host.simulation import AmaranthTransport, CxxrtlTransport
from dilithium_hw.host.vectors import find_files
from dilithium_hw.parameters import (
    DILITHIUM2,
    HASHES,
    ML_DSA,
    ML_DSA_44,
    ML_KEM,
    ML_KEM_512,
    PARAMETER_SETS,
    ROUND3,
    SHA3_256,
    SHAKE128,
    SHAKE256,
)
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import MessageForm, Status

from . import nightly
from .bench import configuration_of, is_kem, on, sets_of
from .samples import KINDS, noise, prepared, public_use, secret_use

VECTORS = SHARED / "vectors"

#: From C2SP's CCTV: the digest after 100 keys.
ACCUMULATED = {
    "ML-DSA-44": "d51148e1f9f4fa1a723a6cf42e25f2a99eb5c1b378b3d2dbbd561b1203beeae4",
    "ML-DSA-65": "8358a1843220194417cadbc2651295cd8fc65125b5a5c1a239a16dc8b57ca199",
    "ML-DSA-87": "8c3ad714777622b8f21ce31bb35f71394f23bc0fcf3c78ace5d608990f3b061b",
}


@on(*PARAMETER_SETS)
def test_every_form_of_every_operation(core, ps):
    statuses = {core.run(command, expect=None).status for command in commands.tour(ps)}
    assert statuses >= {Status.OK, Status.BAD_KEY}


@on(*ML_KEM, nightly=(*ML_DSA, *ROUND3))
def test_random_keys_and_messages(core, ps):
    chance = random.Random(ps.name)
    for _ in range(10 if is_kem(ps) else 4):
        seed = chance.randbytes(ps.seed_size)
        public_key, secret_key = core.run(commands.keygen(ps, seed)).fields
        key = chance.choice([seed, secret_key])
        if is_kem(ps):
            ciphertext, shared = core.run(commands.encaps(ps, public_key, seed[:32])).fields
            assert core.run(commands.decaps(ps, key, ciphertext)).fields == (shared,)
            core.run(commands.decaps(ps, key, chance.randbytes(ps.ciphertext_size)))
            continue
        form = chance.choice(list(MessageForm)[ps.round3 :])
        message = chance.randbytes(64 if form is MessageForm.MU else chance.randrange(2000))
        context = chance.randbytes(chance.randrange(256) if form is MessageForm.PURE else 0)
        signed = commands.sign(ps, key, message, context, form, rnd=chance.randbytes(32))
        (signature,) = core.run(signed).fields
        core.run(commands.verify(ps, public_key, signature, message, context, form))


@on(ML_DSA_44, profiles=PROFILES)
@pytest.mark.parametrize("function", HASHES, ids=lambda function: function.name)
def test_hashes_of_every_length_to_two_blocks(core, function):
    for size in range(2 * function.rate + 2):
        core.run(commands.digest(function, noise(size, size), 2 * function.rate + 1 - size))


@on(ML_DSA_44)
def test_the_longest_output_and_a_message_past_any_counter(core, ps):
    core.run(commands.digest(SHAKE128, b"", 2**16 - 1))
    message = noise(0, 2**19 + 9)
    core.run(commands.digest(SHAKE256, message))
    core.run(commands.sign(ps, commands.key_pair(ps)[2], message))


@on(ML_DSA_44, ML_KEM_512, nightly=(DILITHIUM2, ML_DSA[2], ML_KEM[2]))
@pytest.mark.parametrize(
    "chances",
    [(0.3, 0.3, 0.3, 0.3), (0.9, 0.9, 0, 0), (0, 0, 0.9, 0.9), (0.02, 0.02, 0.02, 0.02)],
    ids=["all", "inputs", "outputs", "rare"],
)
def test_stalls_change_no_byte(core, ps, chances):
    core.harness.stall(chances, seed=5)
    for kind in KINDS:
        core.run(prepared(core, ps, kind))


@on(slow=ML_DSA[:1], nightly=ML_DSA[1:])
def test_accumulated_digest(core, ps):
    digest = hashlib.shake_128()
    for seed in nightly.seeds(ps, 100):
        public_key, secret_key = core.run_alone(commands.keygen(ps, seed)).fields
        (signature,) = core.run_alone(commands.sign(ps, secret_key, b"")).fields
        digest.update(public_key + signature)
    assert digest.hexdigest(32) == ACCUMULATED[ps.name]


@on(ML_DSA_44, ML_KEM[1])
def test_the_nightly_run_tells_a_good_core_from_a_bad_one(core, ps, monkeypatch):
    with Client(CxxrtlTransport(core.configuration)) as client:
        nightly.check(client, ps, 1)
        keygen = client.keygen
        monkeypatch.setattr(client, "keygen", lambda ps, seed: keygen(ps, seed[::-1]))
        with pytest.raises(nightly.Disagreement, match="public key"):
            nightly.check(client, ps, 1)


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["compact", pytest.param("fast", marks=pytest.mark.nightly)])
def test_public_vectors(cxx, profile, capsys):
    if not VECTORS.is_dir():
        pytest.skip("needs the public vectors in ../shared/vectors")
    has_kem = ML_KEM_512 in sets_of(profile)
    files = [str(path) for path in find_files(VECTORS) if has_kem or "kem" not in path.name.lower()]
    files = [path for path in files if Path(path).parent.name != "benchmark"]
    assert main(["kat", "--profile", profile, *files]) == 0
    assert capsys.readouterr().out.endswith(" passed, 0 failed, 0 skipped\n")


def run_in_amaranth(configuration, tour):
    oracle = Oracle(configuration)
    with AmaranthTransport(configuration, patience=50_000) as transport:
        for command in tour:
            response = transport.execute(*command)
            assert response.status is Status.OK
            assert (response.status, response.fields) == oracle.execute(*command)


def test_hashing_in_amaranth():
    run_in_amaranth(configuration_of([ML_DSA_44], ["hash"]), [commands.digest(SHA3_256, b"abc")])


@on(nightly=(ML_DSA_44, ML_KEM_512), profiles=["compact"])
def test_each_operation_in_amaranth(ps, profile):
    """Round 3 has no instruction that ML-DSA lacks, and this simulator is slow."""
    seed, _, secret_key = commands.key_pair(ps)
    tour = [commands.keygen(ps, seed), commands.load(ps, secret_key), secret_use(ps, None)]
    run_in_amaranth(configuration_of([ps], profile=profile), [*tour, public_use(ps)])
