"""A tiny core on the serial link, where it holds a frame up for longest."""

import hashlib

import pytest
from commands import key_pair
from dilithium_py.ml_dsa import ML_DSA_87 as DSA

from dilithium_hw import host as today
from dilithium_hw.core import Configuration
from dilithium_hw.host.simulation.emulator import Emulator
from dilithium_hw.parameters import ML_DSA_87

from .emulated import running
from .test_real_core import MESSAGE
from .wire import Wire

pytestmark = [pytest.mark.slow, pytest.mark.nightly]

TINY = Configuration.parse(profile="tiny")


@pytest.mark.parametrize("version, profile", [("today", "tiny"), ("released", "compact")])
def test_each_client_verifies_and_hashes(cxx, request, version, profile):
    host = today if version == "today" else request.getfixturevalue("released")("host")
    _, public_key, secret_key = key_pair(ML_DSA_87)
    signature = DSA.sign(secret_key, MESSAGE, deterministic=True)

    def broken():
        yield MESSAGE
        raise EOFError

    with Emulator(TINY) as emulator:
        client = host.Client(host.SerialTransport(Wire(emulator)))
        assert client.transport.configuration.profile == profile
        with pytest.raises(EOFError):
            client.verify("ML-DSA-87", public_key, broken(), signature)
        with pytest.raises(host.BadLengthError):
            client.verify("ML-DSA-87", public_key[:9], MESSAGE, signature[:9])
        with pytest.raises(host.UnsupportedError):
            client.sign("ML-DSA-87", secret_key, MESSAGE)
        assert client.verify("ML-DSA-87", public_key, MESSAGE, signature)
        assert not client.verify("ML-DSA-87", public_key, MESSAGE[1:], signature)
        assert client.hash("SHA3-256", MESSAGE).digest == hashlib.sha3_256(MESSAGE).digest()


def test_the_demo_that_emulate_suggests(cxx, cli):
    with running("emulate", "--profile", "tiny") as port:
        status, out, err = cli(f"demo --port {port}")
    assert status == 0 and "on the tiny core" in out and "tiny: verify, hash for" in err
