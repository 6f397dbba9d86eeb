"""Sign a 64 KiB firmware image, boot it in simulation, and try four images that must not boot.

Each profile's core gets the same five images. A table of their areas and boot times follows.
"""

import argparse
import hashlib
import sys
import tempfile
from pathlib import Path

from area import FIGURES, area_of
from board import Board
from image import build_firmware, build_rom, flash_image, make_key, sign, signed_part
from soc import SoC

from dilithium_hw import Configuration
from dilithium_hw.flow import ToolError

VERSION = 7
GENUINE = "The genuine image"


def main(folder: Path, profiles: list[str]) -> int:
    rom, firmware = build_rom(folder), build_firmware(folder)
    owner, stranger = make_key(folder, "owner"), make_key(folder, "stranger")

    def image(signer: tuple[Path, bytes], version: int) -> bytearray:
        key, public_key = signer
        signed = signed_part(firmware, version)
        return bytearray(flash_image(public_key, sign(key, signed, folder), signed))

    genuine = image(owner, VERSION)
    images = {
        GENUINE: genuine,
        "One bit changed": genuine[:-1] + bytes([genuine[-1] ^ 1]),
        "Signed with another key": image(stranger, VERSION),
        "A blank key": bytearray(len(owner[1])) + genuine[len(owner[1]) :],
        "An older version": image(owner, VERSION - 1),
    }

    # The factory's part: the chip itself hashes with its core.
    fused_hash = hashlib.sha3_256(owner[1]).digest()
    rows: list[list[object]] = [["profile", *FIGURES.values(), "cycles to boot"]]
    for profile in profiles:
        booted = boot_each(rom, profile, images, fused_hash, aloud=profile == profiles[0])
        if list(booted) != [GENUINE]:
            print(f"The {profile} core booted: {', '.join(booted) or 'nothing'}", file=sys.stderr)
            return 1
        figures = (f"{value:,}" for value in (*area_of(profile).values(), booted[GENUINE]))
        rows.append([profile, *figures])
    print()
    for row in rows:
        print("{:<8}{:>8}{:>8}{:>11}{:>5}{:>16}".format(*row))
    return 0


def boot_each(
    rom: bytes, profile: str, images: dict[str, bytearray], fused_hash: bytes, *, aloud: bool
) -> dict[str, int]:
    """The cycles of each image that boots."""

    def say(line: str) -> None:
        if aloud:
            print(line, flush=True)

    board, booted = Board(SoC(rom, profile=profile)), {}
    for title, flash in images.items():
        say(f"\n{title}, on the {profile} core")
        for cycle, line in board.boot(flash, fused_hash, minimum_version=VERSION):
            say(f"{cycle:>12,}  {line}")
        if board.boot_cycles is not None:
            say(f"Booted in {board.boot_cycles:,} cycles, from a ROM of {len(rom):,} bytes.")
            booted[title] = board.boot_cycles
    return booted


def profile_name(text: str) -> str:
    try:
        configuration = Configuration.parse(profile=text.lower())
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if configuration.machine.masked:
        raise argparse.ArgumentTypeError(
            f"a {configuration.profile} core needs an entropy source, and this chip has none"
        )
    return configuration.profile


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--profile",
        action="append",
        type=profile_name,
        metavar="NAME",
        help="repeat for more; the first one's terminal is shown (default: compact, then tiny)",
    )
    profiles = list(dict.fromkeys(parser.parse_args().profile or ["compact", "tiny"]))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            sys.exit(main(Path(scratch), profiles))
        except ToolError as error:
            sys.exit(str(error))
