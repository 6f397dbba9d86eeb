"""How flips are drawn and judged. test_aimed_faults.py runs them."""

import random
from collections import Counter

import pytest

from dilithium_hw.flow.assess.bench import Store
from dilithium_hw.flow.assess.bits import join
from dilithium_hw.flow.assess.designs import SET
from dilithium_hw.flow.assess.faults import Campaign, draw_flip
from dilithium_hw.flow.assess.injection import Outcome, share_a_mask
from dilithium_hw.parameters import N


def test_a_flag_is_not_drowned_by_wide_registers_or_rams():
    def store(name, width, **more):
        return Store(name, dict.fromkeys(range(width), (0, 0)), **more)

    stores = [store("flag", 1), store("state", 1600), store("ram", 96, depth=512, is_memory=True)]
    chance = random.Random(0)
    flips = [draw_flip(stores, 100, chance) for _ in range(3000)]
    counts = Counter(flip.name for flip in flips)
    assert counts == pytest.approx({"flag": 500, "state": 1500, "ram": 1000}, rel=0.15)
    assert {flip.cycle for flip in flips} == set(range(100))
    assert max(flip.row for flip in flips) > 500


def test_one_polynomial_of_y_in_any_place_is_a_shared_mask():
    chance = random.Random(0)

    def mask():
        return [chance.randrange(SET.beta, 2 * SET.gamma1 - SET.beta) for _ in range(N)]

    def signature(y):
        z = [value + chance.randint(-SET.beta, SET.beta) for part in y for value in part]
        packed = join(z, SET.z_bits).to_bytes(len(z) * SET.z_bits // 8, "little")
        return chance.randbytes(SET.c_tilde_size) + packed + bytes(SET.omega + SET.k)

    first, second = ([mask() for _ in range(SET.l)] for _ in range(2))
    assert not share_a_mask(signature(first), signature(second))
    assert share_a_mask(signature(first), signature([*second[1:], first[0]]))


@pytest.mark.parametrize("outcome", Outcome)
def test_which_outcomes_fail(outcome):
    def passes(is_control):
        counts = {each.name: int(each is outcome) for each in Outcome}
        return Campaign("SIGN", is_control, counts, ["a flip"]).finding().passed

    harms = outcome in (Outcome.RELEASED, Outcome.ACCEPTED)
    assert passes(is_control=True) == (not harms)
    assert passes(is_control=False) == (not harms and outcome is not Outcome.BROKEN)
