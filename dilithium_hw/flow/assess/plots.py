"""Draws the t-tests and the outcomes of the flipped bits."""

import math
from collections.abc import Sequence

from ..report.svg import INK, Picture
from .faults import HARMS, Campaign
from .injection import Outcome
from .leakage import THRESHOLD, TTest

_WIDTH = 760
_BLUE, _RED, _GREY = "#4477aa", "#cc3311", "#6e7781"

_PANEL_WIDTH, _PANEL_HEIGHT, _PANEL_STEP = 330, 90, 136

#: The ends of the axis of |t|, which is logarithmic. A curve is cut off at both.
_LOWEST, _HIGHEST = 1, 1000

_BAR_LEFT, _BAR_WIDTH, _BAR_STEP = 320, 370, 18


def draw_t_tests(tests: Sequence[TTest]) -> str:
    """The tests on the left, and the controls on the right."""
    columns = [[test for test in tests if bool(test.weakness) == weak] for weak in (False, True)]
    picture = Picture(_WIDTH, 44 + _PANEL_STEP * max(map(len, columns)))
    _heading(picture, "Fixed against random: the greatest |t| of any channel, along the trace")
    picture.text(_WIDTH - 16, 24, f"dashed: the threshold, {THRESHOLD}", "end", fill=_GREY)
    for column, stack in enumerate(columns):
        for row, test in enumerate(stack):
            _panel(picture, 44 + column * (_WIDTH // 2 - 10), 60 + row * _PANEL_STEP, test)
    return str(picture)


def _panel(picture: Picture, left: int, top: int, test: TTest) -> None:
    right, bottom = left + _PANEL_WIDTH, top + _PANEL_HEIGHT

    def y(t: float) -> float:
        part = math.log(min(max(t, _LOWEST), _HIGHEST) / _LOWEST, _HIGHEST / _LOWEST)
        return bottom - part * _PANEL_HEIGHT

    for tick in 1, 10, 100, 1000:
        picture.line(left, y(tick), right, y(tick))
        picture.text(left - 4, y(tick) + 4, str(tick), "end", font_size="10")
    step = _PANEL_WIDTH / len(test.curve)
    points = " ".join(f"{left + (n + 0.5) * step:.1f},{y(t):.1f}" for n, t in enumerate(test.curve))
    colour = _RED if test.peak > THRESHOLD else _BLUE
    picture.add("polyline", points=points, fill="none", stroke=colour)
    picture.line(left, y(THRESHOLD), right, y(THRESHOLD), stroke=INK, stroke_dasharray="6 5")
    size = {"width": _PANEL_WIDTH, "height": _PANEL_HEIGHT}
    picture.add("rect", x=left, y=top, fill="none", stroke=INK, tip="", **size)
    picture.text(left, top - 6, test.title, font_weight="bold", font_size="11")
    note = f"{test.traces:,} traces, {test.points:,} points, peak {test.peak:.1f}"
    picture.text(right, bottom + 14, note, "end", fill=_GREY, font_size="11")


def draw_faults(campaigns: Sequence[Campaign]) -> str:
    """A bar for each outcome that came, as a part of its campaign."""
    lines = sum(2 + sum(map(bool, campaign.outcomes.values())) for campaign in campaigns)
    picture, y = Picture(_WIDTH, 36 + _BAR_STEP * lines), 54
    _heading(picture, "What came of one flipped bit")
    for campaign in campaigns:
        picture.text(16, y, f"{campaign.subject}: {campaign.flips:,} flips", font_weight="bold")
        for name, count in campaign.outcomes.items():
            if not count:
                continue
            y += _BAR_STEP
            outcome, width = Outcome[name], max(_BAR_WIDTH * count / campaign.flips, 1)
            colour = _RED if outcome in (*HARMS, Outcome.BROKEN) else _BLUE
            picture.text(_BAR_LEFT - 8, y, outcome.value, "end")
            picture.add("rect", x=_BAR_LEFT, y=y - 10, width=width, height=12, fill=colour)
            picture.text(_BAR_LEFT + width + 6, y, f"{count:,}")
        y += 2 * _BAR_STEP
    return str(picture)


def _heading(picture: Picture, title: str) -> None:
    picture.text(16, 24, title, font_weight="bold", font_size="14")
