"""The four checks as one assessment, whose parts can be run apart and kept as JSON."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from ...core import Configuration
from . import separation
from .faults import Campaign, campaigns
from .finding import Finding
from .leakage import TTest, t_tests
from .plots import draw_faults, draw_t_tests

CHECKS = ("separation", "probing", "leakage", "faults")

#: The file of each check that has a plot.
PLOTS = {"leakage": "leakage.svg", "faults": "faults.svg"}


@dataclass
class Assessment:
    short: bool
    seed: int
    findings: list[Finding] = field(default_factory=list)
    t_tests: list[TTest] = field(default_factory=list)
    campaigns: list[Campaign] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        """Whether every check passed and every control failed."""
        return all(finding.as_expected for finding in self.findings)

    def run(self, check: str) -> Iterator[Finding]:
        """Add the findings of one of `CHECKS`, and give each as it comes."""
        for finding in self._findings(check):
            self.findings.append(finding)
            yield finding

    def _findings(self, check: str) -> Iterable[Finding]:
        match check:
            case "separation":
                configuration = Configuration.parse(profile="hardened", slots=2).with_recover()
                yield from separation.findings(configuration, short=self.short)
            case "probing":
                from . import probing  # It loads NumPy, which no other command should wait for.

                yield from probing.findings(short=self.short)
            case "leakage":
                for test in t_tests(short=self.short, seed=self.seed):
                    self.t_tests.append(test)
                    yield test.finding()
            case "faults":
                for campaign in campaigns(short=self.short, seed=self.seed):
                    self.campaigns.append(campaign)
                    yield campaign.finding()
            case _:
                raise ValueError(f"unknown check {check!r}; choose from {', '.join(CHECKS)}")

    def plots(self) -> dict[str, str]:
        """By their files' names."""
        drawn = {}
        if self.t_tests:
            drawn[PLOTS["leakage"]] = draw_t_tests(self.t_tests)
        if self.campaigns:
            drawn[PLOTS["faults"]] = draw_faults(self.campaigns)
        return drawn

    def to_json(self) -> dict[str, Any]:
        return {"holds": self.holds, **asdict(self)}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> Self:
        return cls(
            kept["short"],
            kept["seed"],
            [Finding(**each) for each in kept["findings"]],
            [TTest(**each) for each in kept["t_tests"]],
            [Campaign(**each) for each in kept["campaigns"]],
        )
