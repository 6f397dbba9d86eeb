"""What the registers see of a command's fields, whether those travel as words or on streams."""

from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .registers import WORD_BITS, WORD_BYTES


class Word(data.Struct):
    """What a write of input carries. `size` counts only with `last`."""

    data: WORD_BITS
    size: range(WORD_BYTES + 1)
    last: 1


#: From the registers' side.
FieldPort = wiring.Signature(
    {
        "busy": Out(1),
        #: Throw input away and, while `busy`, close each field that the core still waits for.
        "flushing": Out(1),
        #: Throw output away.
        "discarding": Out(1),
        #: No more will come of an unfinished packet, and nobody waits for one.
        "forget": Out(1),
        #: Keep no data.
        "zeroize": Out(1),
        #: `put` is high for a cycle, and only if there is `room`.
        "word": Out(Word),
        "put": Out(1),
        "room": In(1),
        #: High for a cycle as each input field ends.
        "closed": In(1),
        #: The waiting beat. `take` is high for a cycle when `data` is read.
        "valid": In(1),
        "size": In(4),
        "last": In(1),
        "data": In(WORD_BITS),
        "take": Out(1),
        #: The beat that was waiting a cycle ago has gone, though it was not taken.
        "withdrawn": In(1),
        #: Output that the core has given is still on its way, so the command has not ended.
        "owing": In(1),
    }
)
