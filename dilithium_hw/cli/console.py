"""What every command shows: exit statuses, complaints and progress."""

import sys
from typing import Any

from tqdm import tqdm

from ..host.results import Result

SUCCESS = 0
#: A signature or a vector that does not check.
FAILURE = 1
#: Wrong use, input that cannot be read, or output that cannot be written.
MISUSE = 2
#: A fault of this program's own.
UNFORESEEN = 3
#: A hardened core has detected a fault.
ALERT = 4
INTERRUPTED = 130


def complain(message: str) -> None:
    """Say what went wrong, in one line."""
    print("dilithium-hw:", *message.splitlines(), file=sys.stderr)


def report(message: str, result: Result) -> None:
    """Say what was done, on standard error: standard output may be one of the files written."""
    print(f"{message} ({result.cycles:,} cycles)", file=sys.stderr)


def progress(total: int | None, unit: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only if the work lasts. A log gets it seldom."""
    delay, interval = (1, 0.2) if sys.stderr.isatty() else (10, 10)
    return tqdm(total=total, unit=unit, delay=delay, mininterval=interval, leave=False, **options)


def say(bar: tqdm, line: str) -> None:
    """Print a line while a bar may be showing. The bar comes back at its next update."""
    if sys.stderr.isatty():
        bar.clear()
    print(line, flush=True)
