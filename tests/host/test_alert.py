"""How the simulators feed a hardened core, and what the client makes of its alert."""

import hashlib

import pytest
from amaranth import Fragment
from amaranth.sim import Simulator
from faulted import Faulted

from dilithium_hw import Algorithm, Core, Operation, Status
from dilithium_hw.core import Configuration
from dilithium_hw.host import AlertError, Client, SelfTestError, command_word, simulate
from dilithium_hw.host.testbench import run_command
from dilithium_hw.parameters import ML_DSA_44
from dilithium_hw.protocol import ENTROPY_WORDS

SHAKE = command_word(Operation.HASH, Algorithm.SHAKE256, length=64)


@pytest.mark.parametrize("status", [Status.BAD_KEY, Status.REJECTED, Status.UNSUPPORTED, Status.OK])
def test_an_alert_is_no_verdict_and_no_refusal(status):
    ps, client = ML_DSA_44, Client(Faulted(status))
    with pytest.raises(AlertError, match="until it is reset"):
        client.verify(ps, bytes(ps.public_key_size), b"", bytes(ps.signature_size))


def test_an_alert_fails_a_self_test():
    with pytest.raises(SelfTestError, match="alert"):
        Client(Faulted()).self_test()


@pytest.mark.slow
def test_the_compiled_core(cxx):
    words, counter = set(), "copy0.datapath.sequencer.pc"
    for _ in range(2):
        with Client(simulate(Configuration.parse(None, ["hash"], "hardened"))) as client:
            harness = client.transport.harness
            assert client.hash("SHA3-256", b"").digest == hashlib.sha3_256().digest()
            words.add(harness.get("entropy__payload"))
            harness.restore({counter: harness.get(counter) ^ 1})
            with pytest.raises(AlertError):
                client.hash("SHA3-256", b"")
            harness.reset()
            assert client.hash("SHA3-256", b"").digest == hashlib.sha3_256().digest()
    assert len(words) == 2


@pytest.mark.slow
def test_a_test_bench_feeds_the_core_and_drops_what_a_fault_cuts_short():
    core, words, faults = Core(operations=["hash"], profile="hardened"), [], []
    design = Fragment.get(core, None)
    guard = design.find_subfragment("guard").origins[0]

    async def meddle(ctx):
        watched = core.entropy.valid & core.entropy.ready, core.entropy.payload, core.o.valid
        async for _, _, drawn, word, gives in ctx.tick().sample(*watched):
            words.extend([word] * drawn)
            if gives and faults:
                ctx.set(guard.alert, faults.pop())

    async def bench(ctx):
        response = await run_command(ctx, core, SHAKE, [b"abc"])
        assert response.fields == (hashlib.shake_256(b"abc").digest(64),) and not response.alert
        assert len(set(words)) == ENTROPY_WORDS

        faults.append(1)
        response = await run_command(ctx, core, SHAKE, [b"abc"])
        assert (response.status, response.fields, response.alert) == (Status.BAD_KEY, (), True)

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.add_testbench(meddle, background=True)
    simulator.run()
