"""Between a copy of the datapath and the parts that both copies reach. From the copy's side."""

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hashing.keccak import LIMB_BITS
from ..isa.instructions import Coding, Gadget
from ..parameters import ML_DSA_44, Q

#: A fifth of Keccak's state.
PLANE_BITS = 5 * LIMB_BITS

#: Cycles from a coefficient's shares at the gadgets to its result, whichever the gadget.
GADGET_LATENCY = 28

ChiPort = wiring.Signature(
    {
        #: A register of its own: this copy's share of the plane that goes through chi, else zero.
        "plane": Out(PLANE_BITS),
        #: `cross` takes the products of the two planes; it keeps them. With neither, it is cleared.
        "load": Out(1),
        "hold": Out(1),
        "cross": In(PLANE_BITS),
    }
)


def gadget_port(bits: int = Q.bit_length(), w1_bits: int = ML_DSA_44.w1_bits) -> wiring.Signature:
    return wiring.Signature(
        {
            #: The instruction's. They hold from two cycles before its first coefficient until its
            #: last result.
            "gadget": Out(Gadget),
            "constant": Out(min(bits, Coding.as_shape()["constant"].width)),
            "fine": Out(1),
            #: A WITHIN has come since the last VERDICT. While it is low, the tally is zero.
            "tallying": Out(1),
            #: This copy's share of a coefficient, or zero.
            "valid": Out(1),
            "share": Out(bits),
            #: `GADGET_LATENCY` later: there is a result; this copy's share of it; ROUND's w1; and
            #: whether VERDICT has failed.
            "done": In(1),
            "result": In(bits),
            "w1": In(w1_bits),
            "fail": In(1),
        }
    )


GadgetPort = gadget_port()
