"""A systolic array, an eight-lane codec, and a second Keccak that only samples polynomials."""

from typing import Any

from amaranth import EnableInserter, ResetInserter
from amaranth.lib import data
from amaranth.lib.wiring import connect

from ..codec.unit import Codec
from ..hashing.sampling_unit import SamplingUnit
from ..hashing.timing import OVERLAP, sampling_cycles
from ..isa.geometry import EIGHT_LANES
from ..isa.instructions import Sampling
from ..isa.units import Unit
from ..memory.fast import FastMemory
from ..parameters import ML_DSA, ROUND3
from ..systolic.unit import SystolicUnit
from .base import PolynomialUnits, Profile, Site


class Fast(Profile):
    def unit_for(self, layout: Any, sampling: Sampling | None) -> Unit:
        if sampling in (Sampling.UNIFORM, Sampling.ETA2, Sampling.ETA4):
            return Unit.SAMPLING
        return super().unit_for(layout, sampling)

    def cycles(self, unit: Unit, instruction: data.Const) -> tuple[int, int]:
        if unit is Unit.SAMPLING:
            total = sampling_cycles(instruction)
            if instruction.sampling is Sampling.UNIFORM:
                # Entries come in runs. The next one must be offered before this one's product is.
                return total - OVERLAP - 1, total - OVERLAP
            return total, total
        return super().cycles(unit, instruction)

    def polynomial_units(self, site: Site) -> PolynomialUnits:
        m = site.m
        memory = FastMemory(site.slots, site.blocks, site.usage(Unit.CODEC).values("bank"))
        sampling = SamplingUnit(site.usage(Unit.SAMPLING))
        m.submodules.sampling = ResetInserter(site.halt)(sampling)
        connect(m, site.sequencer.sampling, sampling.instruction)
        connect(m, sampling.read, memory.seed_read)
        connect(m, sampling.sample, memory.sample)
        m.d.comb += site.sequencer.unfinished.sampling.eq(~sampling.idle)
        codec = EnableInserter(memory.codec_runs)(Codec(site.usage(Unit.CODEC), self.geometry))
        return PolynomialUnits(self.arithmetic_unit(site.usage(Unit.ARITHMETIC)), codec, memory)


#: The systolic profile, `"fast"`.
FAST = Fast(
    "fast",
    EIGHT_LANES,
    SystolicUnit,
    sets=(*ML_DSA, *ROUND3),
    units=tuple(Unit),
    codec_gives_way=True,
    fast=True,
    roomy=True,
)
