"""What a design for Caravel has in place of a plain macro's ports, die and files."""

from collections.abc import Mapping
from dataclasses import dataclass

from amaranth.lib import wiring

from ..design import Design
from ..floorplan import Floorplan
from ..logic import Logic
from . import layout
from .firmware import firmware_files
from .user_project import UserProject, user_defines

TOP = "user_project_wrapper"

SRAM_WARNING = (
    "ChipFoundry's precheck (cf-precheck 1.4.0) refuses OpenRAM macros, and this design has them: "
    "ask your shuttle before you rely on it"
)


@dataclass(frozen=True)
class CaravelDesign(Design):
    """One flat design, with the cells and the SRAMs directly on Caravel's power grid."""

    SUPPLIES = layout.POWER_NETS + layout.GROUND_NETS
    SPARE_PORTS = ("inout wire [28:0] analog_io",)
    BOUNDARY = layout.BOUNDARY
    TIMING = "caravel/ports.sdc"
    README = "caravel/README.in"

    def __post_init__(self) -> None:
        if self.bus not in (None, "wishbone"):
            raise ValueError(f"Caravel's bus is wishbone, not {self.bus}")
        if self.seed_port or self.entropy_port:
            raise ValueError("Caravel has nothing to drive a seed or entropy port")
        if self.configuration.machine.masked:
            raise ValueError(
                "a hardened core needs an entropy source for its masks, and Caravel has none; "
                "leave out --caravel, and feed the macro's `entropy` pins from your own"
            )
        if self.name not in (Design.name, TOP):
            raise ValueError(f"Caravel's top module must be named {TOP}")
        object.__setattr__(self, "name", TOP)

    def _top_options(self) -> list[str]:
        return ["--caravel"]

    @property
    def bench_driver(self) -> str:
        return "caravel"

    def gateware(self) -> wiring.Component:
        return UserProject(self._behind("wishbone"))

    def floorplan(self, outlines: Mapping[str, tuple[int, int]], flip_flops: int) -> Floorplan:
        return layout.plan(outlines, flip_flops)

    def own_files(self, logic: Logic) -> dict[str, str]:
        firmware = firmware_files(self.configuration)
        return {
            "user_defines.v": user_defines(),
            **{f"firmware/{name}": text for name, text in firmware.items()},
        }
