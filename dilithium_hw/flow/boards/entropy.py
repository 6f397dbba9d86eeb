"""A board's own source of the random words that a hardened core needs."""

from typing import Any

from amaranth import Shape
from amaranth.lib import stream, wiring

from ...protocol import ENTROPY_BITS
from .board import Board


def require_source(board: Board) -> None:
    if board.entropy is None:
        raise ValueError(
            f"a hardened core needs an entropy source for its masks, and {board.name} has none; "
            "give --board a .py file whose Board has your own as `entropy` (see boards/README.md)"
        )


def make_source(board: Board) -> Any:
    """An elaboratable whose stream `o` has been checked."""
    require_source(board)
    assert board.entropy
    try:
        source = board.entropy()
    except Exception as error:
        raise ValueError(f"{board.name}'s `entropy`: {type(error).__name__}: {error}") from None
    if not (hasattr(source, "elaborate") and _gives_words(getattr(source, "o", None))):
        raise ValueError(
            f"{board.name}'s `entropy` must make an elaboratable with the output "
            f"`o: Out(stream.Signature({ENTROPY_BITS}))`"
        )
    return source


def _gives_words(port: Any) -> bool:
    signature = getattr(port, "signature", None)
    if not isinstance(signature, stream.Signature) or signature.always_ready:
        return False
    payload = signature.members["payload"]
    return payload.flow is wiring.Out and Shape.cast(payload.shape).width == ENTROPY_BITS
