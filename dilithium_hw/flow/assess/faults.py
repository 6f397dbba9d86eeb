"""Campaigns of single flipped bits, on the hardened core and on the compact one as a control."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from . import designs
from .bench import Bench, Store
from .finding import Finding
from .injection import Flip, Outcome, Signing, Target, Verifying
from .near_misses import near_misses

#: What no flip may cause.
HARMS = (Outcome.RELEASED, Outcome.ACCEPTED)

#: Random flips, in the full form and in the short one.
_WHILE_SIGNING, _WHILE_VERIFYING, _IN_THE_CONTROL = (3_000, 120), (3_000, 120), (500, 60)

#: The aimed flips fall in each of so many cycles at the end of a VERIFY.
_LAST_CYCLES = 24

_EXAMPLES = 8


@dataclass(frozen=True)
class Campaign:
    subject: str
    is_control: bool
    #: How often each `Outcome` came, by its name.
    outcomes: dict[str, int]
    #: The first few flips that did harm or broke a rule.
    examples: list[str]

    @property
    def flips(self) -> int:
        return sum(self.outcomes.values())

    def finding(self) -> Finding:
        """A control has shown nothing if it only hangs."""
        forbidden = HARMS if self.is_control else (*HARMS, Outcome.BROKEN)
        passed = not any(self.outcomes[outcome.name] for outcome in forbidden)
        counts = (f"{n:,} {Outcome[name].value}" for name, n in self.outcomes.items() if n)
        detail = f"{self.flips:,} flips: {'; '.join(counts)}"
        if not passed and not self.is_control:
            detail += f"; as by {self.examples[0]}"
        return Finding("faults", self.subject, passed, detail, self.is_control)


def draw_flip(stores: Sequence[Store], cycles: int, chance: random.Random) -> Flip:
    """Most bits are in RAMs, and most of the rest in a few wide registers. So a third of the flips
    go to any bit of the registers, a third to any register, and a third to any RAM or ROM."""
    way = chance.choice(["bit", "register", "memory"])
    among = [store for store in stores if store.is_memory == (way == "memory")]
    (store,) = chance.choices(among, [len(each.bits) if way == "bit" else 1 for each in among])
    bit, row = chance.choice(list(store.bits)), chance.randrange(store.depth)
    return Flip(chance.randrange(cycles), store.name, bit, row)


def _at_random(
    targets: Sequence[Target], count: int, chance: random.Random
) -> Iterator[tuple[Target, Flip]]:
    stores = list(targets[0].bench.stores.values())
    for target in chance.choices(targets, k=count):
        yield target, draw_flip(stores, target.cycles, chance)


def _at_verdicts(targets: Sequence[Target]) -> Iterator[tuple[Target, Flip]]:
    for target in targets:
        for copy in target.bench.copies:
            for cycle in range(target.cycles - _LAST_CYCLES, target.cycles):
                yield target, Flip(cycle, f"{copy}datapath.sequencer.failed")


def _run(subject: str, is_control: bool, flips: Iterable[tuple[Target, Flip]]) -> Campaign:
    results = [(target.inject(flip), flip) for target, flip in flips]
    counts = Counter(outcome for outcome, _ in results)
    examples = [
        f"bit {flip.bit} of row {flip.row} of {flip.name} in cycle {flip.cycle}"
        for outcome, flip in results
        if outcome in (*HARMS, Outcome.BROKEN)
    ]
    outcomes = {outcome.name: counts[outcome] for outcome in Outcome}
    return Campaign(subject, is_control, outcomes, examples[:_EXAMPLES])


def _targets(bench: Bench, chance: random.Random) -> tuple[list[Target], list[Target]]:
    signs = Signing(bench, chance)
    misses = near_misses(bench, chance, signs.public_key, signs.signature, signs.message)
    return [signs], [Verifying(bench, request) for request in misses.values()]


def campaigns(*, short: bool, seed: int) -> Iterator[Campaign]:
    """The hardened core's, and then the controls. Few random flips would hit a verdict."""
    aimed = "VERIFY, aimed at the verdict"
    with Bench(designs.hardened()) as bench:
        signs, verifies = _targets(bench, chance := random.Random(seed))
        yield _run("SIGN", False, _at_random(signs, _WHILE_SIGNING[short], chance))
        yield _run("VERIFY", False, _at_random(verifies, _WHILE_VERIFYING[short], chance))
        yield _run(aimed, False, _at_verdicts(verifies))
    with Bench(designs.compact()) as bench:
        signs, verifies = _targets(bench, chance := random.Random(seed))
        yield _run("SIGN; compact core", True, _at_random(signs, _IN_THE_CONTROL[short], chance))
        yield _run(f"{aimed}; compact core", True, _at_verdicts(verifies))
