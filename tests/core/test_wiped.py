"""The `wiped` port, cycle by cycle, on a core with RAMs to wipe."""

import pytest

from dilithium_hw import Core
from dilithium_hw.host.simulation import Model
from dilithium_hw.protocol import WIPE_LIMIT

pytestmark = pytest.mark.slow

HASH = 0xE6


@pytest.fixture(scope="module")
def compiled(cxx):
    with Model(Core(["ML-KEM-512"], ["encaps", "hash"], wiped_port=True)) as model:
        yield model


@pytest.fixture
def core(compiled):
    """Just out of reset."""
    for name in "zeroize", "cmd__valid", "i__valid":
        compiled.set(name, 0)
    pulse(compiled, "rst")
    return compiled


def pulse(core, name):
    core.set(name, 1)
    core.step()
    core.set(name, 0)


def wait(core, name):
    for _ in range(WIPE_LIMIT):
        if core.get(name):
            return
        core.step()
    raise AssertionError(f"{name} never rose")


def accept(core, word):
    wait(core, "cmd__ready")
    core.set("cmd__payload", word)
    pulse(core, "cmd__valid")


def is_clean(core):
    return all(len(set(core.get(name))) == 1 for name in core.names if name.endswith(".cells"))


def test_it_rises_once_reset_has_wiped(core):
    core.fill_rams(1)
    assert not core.get("wiped") and not is_clean(core)
    wait(core, "wiped")
    assert is_clean(core) and core.get("cmd__ready")


@pytest.mark.parametrize("period", [1, 2, 7, 519, 520, 521, 10_000])
def test_it_rises_whatever_zeroize_does_and_then_stays(core, period):
    accept(core, HASH)
    core.fill_rams(2)
    first = None
    for cycle in range(3 * WIPE_LIMIT):
        if core.get("wiped") and first is None:
            first = cycle
            assert is_clean(core)
        assert core.get("wiped") == (first is not None)
        core.set("zeroize", cycle % period == 0)
        core.step()
    assert first <= WIPE_LIMIT
    core.set("zeroize", 0)
    wait(core, "cmd__ready")


@pytest.mark.parametrize("word", [HASH, 0], ids=["hash", "unsupported"])
def test_any_command_lowers_it_and_its_own_wipe_does_not_raise_it(core, word):
    accept(core, word)
    assert not core.get("wiped")
    for name, value in {"i__payload": 1 << 68, "i__valid": 1, "o__ready": 1}.items():
        core.set(name, value)
    core.set("status__ready", 1)
    wait(core, "cmd__ready")
    assert not core.get("wiped")


def test_a_command_in_the_cycle_of_zeroize_is_void(core):
    wait(core, "wiped")
    core.set("zeroize", 1)
    accept(core, HASH)
    assert core.get("wiped")


def test_it_is_low_while_reset_is_held(core):
    wait(core, "wiped")
    core.set("rst", 1)
    for _ in range(2 * WIPE_LIMIT):
        core.step()
        assert not core.get("wiped") and not core.get("cmd__ready")
    core.set("rst", 0)
