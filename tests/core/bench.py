"""A simulated core beside its oracle, and the marks that run one test on every profile."""

from functools import cached_property
from itertools import pairwise

import pytest
from oracle import Oracle

from dilithium_hw.core import Configuration
from dilithium_hw.host.packets import to_beats
from dilithium_hw.host.simulation import Harness
from dilithium_hw.parameters import ML_DSA_44, PARAMETER_SETS, KemParameters, Q
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import Operation, Status

#: Cycles without a transfer that count as a hang here: some forty signing attempts.
PATIENCE = 1_500_000

#: The profiles that have every operation.
SIGNERS = [name for name, profile in PROFILES.items() if Operation.SIGN in profile.operations]


def is_kem(ps):
    return isinstance(ps, KemParameters)


def sets_of(profile):
    return [ps for ps in PARAMETER_SETS if ps in PROFILES[profile].sets]


def configuration_of(sets, operations=None, profile="compact", slots=0):
    """By default with every operation, as the command line's cores are."""
    configuration = Configuration.parse([ps.name for ps in sets], operations, profile, slots)
    return configuration if operations else configuration.with_recover()


def on(*quick, slow=(), nightly=(), profiles=SIGNERS):
    """Run a test for each of these sets in each profile that has it, as `ps` and `profile`.

    The fast profile is slow to simulate, so CI runs it on the first quick set alone. The tiny one
    takes many cycles, so only ML-DSA-44 is quick. The hardened one is the slowest: CI has
    test_hardened.py for it, and these tests run at night, on the sets that compact has in CI.
    """

    def marks(ps, profile):
        if profile == "compact" and ps in quick:
            return []
        if profile == "hardened":
            return [pytest.mark.slow, pytest.mark.nightly]
        if profile == "tiny" and ps not in nightly:
            return [pytest.mark.slow] * (ps is not ML_DSA_44 or ps not in quick)
        in_ci = ps in (slow if profile == "compact" else quick[:1])
        return [pytest.mark.slow] + [pytest.mark.nightly] * (not in_ci)

    every = *quick, *slow, *nightly
    cases = [
        pytest.param(
            ps,
            profile,
            id=f"{profile}-{ps.name}",
            marks=marks(ps, profile),
        )
        for profile in profiles
        for ps in ((*quick, *slow) or nightly[:1] if profile == "hardened" else every)
        if ps in sets_of(profile)
    ]
    return pytest.mark.parametrize(("ps", "profile"), cases)


def beats_of(fields):
    """A field is its bytes, or a list of beats."""
    return [bits for f in fields for bits in (f if isinstance(f, list) else to_beats(f))]


def writes(changes, ram, start):
    """The address, and the data if it was traced, of each write from cycle `start` on."""
    values, found = {}, []
    for change, following in pairwise(changes):
        values[change.name] = change.value
        if values.get(f"{ram}.write_en"):
            write = values.get(f"{ram}.write_address"), values.get(f"{ram}.write_data")
            found += [write] * (following.cycle - max(change.cycle, start))
    return found


def _join_coefficients(address, a, b):
    return sum(((a >> n) % 2**24 + (b >> n) % 2**24) % Q << n for n in range(0, 96, 24)), 0


def _join_k(address, a, b):
    return (a ^ b, 0) if address in range(4, 8) else (a, b)


def _join_slot(address, a, b):
    return (a ^ b, 0) if address % 32 < 16 else (a, b)


#: For each RAM of a hardened core that keeps shares: a function of an address and its two words.
JOINS = {
    "datapath.memory.bank_k": _join_coefficients,
    "datapath.memory.bank_l": _join_coefficients,
    "datapath.memory.rows": _join_k,
    "vault.ram": _join_slot,
}


class CoreBench:
    """Gives each command, a word and its fields, to the core and the oracle. They must agree."""

    def __init__(self, harness: Harness, configuration: Configuration):
        self.harness, self.configuration = harness, configuration
        self.oracle = Oracle(configuration)
        self.power_up()

    def power_up(self, noise=1):
        self.harness.stall(0)
        self.harness.offer_entropy(seed=noise)
        self.harness.fill_rams(noise)
        self.interrupt("reset")

    def interrupt(self, line):
        """Pulse "reset" or "zeroize", and wait for the wipe."""
        getattr(self.harness, line)()
        self.oracle.zeroize()
        assert not self.harness.key_held
        return self.harness.wait_idle()

    def start(self, command, patience=PATIENCE):
        word, fields = command
        self.harness.start(word, beats_of(fields), patience=patience)

    def run_alone(self, command):
        """Without the oracle, which then knows nothing of the held key."""
        self.start(command)
        return self.harness.finish()

    def run(self, command, expect=Status.OK, patience=PATIENCE):
        """`expect` is the status that the test is about, or None for any."""
        word, fields = command
        self.start(command, patience)
        response = self.harness.finish()
        expected = self.oracle.run(word, beats_of(fields))
        assert (response.status, response.fields) == expected, f"command {word:#x}"
        assert self.harness.key_held == self.oracle.key_held, f"command {word:#x}"
        assert expect in (None, response.status)
        if self.configuration.slots:
            assert self.slots == self.expected_slots, f"command {word:#x}"
        return response

    def state(self):
        """A snapshot. In a hardened core, the shares of what it keeps are joined: copy 0 then has
        the key and the slots, and copy 1 nothing in their places."""
        state = self.harness.snapshot()
        for ram, join in JOINS.items():
            zero, one = (f"copy{n}.{ram}" for n in range(2))
            if f"{zero}.cells" not in state:
                continue
            words = enumerate(zip(state[f"{zero}.cells"], state[f"{one}.cells"], strict=True))
            joined = (join(address, *pair) for address, pair in words)
            state[f"{zero}.cells"], state[f"{one}.cells"] = zip(*joined, strict=True)
            # A bank that the wipe spares still shows the last word that was read from it.
            if join is _join_coefficients:
                names = f"{zero}.read_data", f"{one}.read_data"
                state.update(zip(names, join(0, *map(state.get, names)), strict=True))
        return state

    @property
    def slots(self):
        """Each slot of the vault's RAM, less the zeros that end it."""
        words, *other = map(self.harness.get, self._vaults)
        for shares in other:
            pairs = [_join_slot(n, *pair) for n, pair in enumerate(zip(words, shares, strict=True))]
            assert all(rest in (0, word) for word, rest in pairs), "the tags differ"
            words = [word for word, _ in pairs]
        image = b"".join(word.to_bytes(4, "little") for word in words)
        return [image[start : start + 128].rstrip(b"\0") for start in range(0, len(image), 128)]

    @cached_property
    def _vaults(self):
        return [f"{ram}.cells" for ram in self.rams if ram.endswith("vault.ram")]

    @property
    def expected_slots(self):
        """A secret, and 64 bytes on, a tag: its algorithm, and bits for filled and locked."""
        images = [b""] * self.configuration.slots
        for number, (algorithm, secret) in self.oracle.slots.items():
            tag = algorithm | 16 | 32 * (number in self.oracle.locked)
            images[number] = secret.ljust(64, b"\0") + bytes([tag])
        return images

    @property
    def rams(self):
        """The path of each `RAM`."""
        return [name[: -len(".cells")] for name in self.harness.names if name.endswith(".cells")]
