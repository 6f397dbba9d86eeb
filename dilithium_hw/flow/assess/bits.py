"""Fields of equal width in one number, the first lowest."""

from collections.abc import Iterable


def join(fields: Iterable[int], bits: int) -> int:
    return sum(field << n * bits for n, field in enumerate(fields))


def split(number: int, bits: int, count: int) -> list[int]:
    return [number >> n * bits & (1 << bits) - 1 for n in range(count)]
