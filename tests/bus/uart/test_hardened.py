"""A real hardened core on the serial link. One that only hashes is enough to fault and starve."""

import hashlib
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44

from dilithium_hw import host as today
from dilithium_hw.core import Configuration
from dilithium_hw.host import AlertError, Client, NoEntropyError, SerialTransport
from dilithium_hw.host.simulation.emulator import CLOCK, Emulator
from dilithium_hw.link.format import MAX_PAYLOAD
from dilithium_hw.link.identity import Health

from .emulated import running
from .wire import Wire

pytestmark = pytest.mark.slow

HASHER = Configuration.parse(operations=["hash"], profile="hardened")
MESSAGE = b"a message of more than two beats"
COUNTER = "core.copy1.datapath.sequencer.pc"


@pytest.fixture(scope="module")
def emulator(cxx):
    with Emulator(HASHER) as emulator:
        yield emulator


@pytest.fixture
def wire(emulator):
    emulator.model.set("entropy__valid", 1)
    emulator.reset()
    return Wire(emulator)


def hashes(client):
    return client.hash("SHA3-256", MESSAGE).digest == hashlib.sha3_256(MESSAGE).digest()


def flip(model):
    model.restore({COUNTER: model.get(COUNTER) ^ 1})


def fault_after(wire, count):
    """Flip a bit once the device has sent so many more bytes."""

    def incoming(data):
        nonlocal count
        if 0 <= count < len(data):
            flip(wire.emulator.model)
        count -= len(data)
        return data

    wire.incoming = incoming


def test_each_command_gets_other_entropy(wire):
    client, model = Client(SerialTransport(wire)), wire.emulator.model
    assert client.transport.configuration == HASHER
    assert client.transport.identity.health == Health(alert=False, starved=False)
    with model.trace(["entropy__payload"]) as changes:
        assert hashes(client) and hashes(client)
    assert len({change.value for change in changes}) == 1 + 2 * 14


# In the input; in the first frame of output; at its end; and in the second.
@pytest.mark.parametrize("count", [0, 30, MAX_PAYLOAD + 30, MAX_PAYLOAD + 100])
def test_a_fault_is_an_alert_until_reset(wire, count):
    client = Client(SerialTransport(wire))
    fault_after(wire, count)
    with pytest.raises(AlertError, match="until it is reset"):
        client.hash("SHAKE256", MESSAGE, MAX_PAYLOAD + 200)
    assert wire.emulator.model.get("alert") and wire.emulator.model.get("failed")
    client.zeroize()
    with pytest.raises(AlertError):
        hashes(client)
    assert "ALERT" in str(SerialTransport(wire).identity)
    wire.emulator.reset()
    assert hashes(Client(SerialTransport(wire)))


def test_a_plain_refusal_is_no_alert(wire):
    with pytest.raises(today.UnsupportedError):
        Client(SerialTransport(wire)).keygen("ML-DSA-44")


def test_a_stopped_source_fails_the_command_and_not_the_board(wire):
    client, model = Client(SerialTransport(wire)), wire.emulator.model
    model.set("entropy__valid", 0)
    start = model.cycle
    with pytest.raises(NoEntropyError, match="entropy source"):
        hashes(client)
    assert CLOCK < model.cycle - start < 2 * CLOCK
    model.set("entropy__valid", 1)
    assert hashes(client)
    with pytest.raises(today.UnsupportedError):
        client.keygen("ML-DSA-44")


def test_the_released_client_works_and_takes_no_fault_for_success(wire, released):
    host = released("host")
    client = host.Client(host.SerialTransport(wire))
    assert client.transport.configuration.profile == "compact" and hashes(client)
    fault_after(wire, 30)
    with pytest.raises(host.BadKeyError):
        client.hash("SHAKE256", MESSAGE, 200)
    with pytest.raises(host.UnsupportedError):
        hashes(host.Client(host.SerialTransport(wire)))


@pytest.mark.nightly
def test_the_commands_on_an_emulated_signer(cxx, cli):
    seed = bytes(range(32))
    _, secret_key = ML_DSA_44.key_derive(seed)
    Path("seed").write_text(seed.hex())
    with running("emulate", "--profile", "hardened", "-a", "ML-DSA-44", "--slots", "1") as port:
        for line in (
            "demo",
            "slot store --slot 0 --secret seed",
            "pubkey --slot 0 --public public",
            "sign --slot 0 --deterministic seed --signature sig",
            "verify --public public seed --signature sig",
        ):
            status, _, err = cli(f"{line} -a ML-DSA-44 --profile hardened --port {port}")
            assert status == 0, err
    signature = ML_DSA_44.sign(secret_key, seed.hex().encode(), deterministic=True)
    assert Path("sig").read_bytes() == signature
