"""What one check found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A control is a design or a setting that is known to be weak, so the check must fail on it.

    `passed` is the check's own verdict, for a control too.
    """

    check: str
    subject: str
    passed: bool
    detail: str
    is_control: bool = False

    @property
    def as_expected(self) -> bool:
        return self.passed != self.is_control
