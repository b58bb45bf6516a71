"""The names of programs, and the patterns that choose among them."""

# ruff: noqa: UP006, UP031, UP035

import re
import struct
from typing import Iterable, List

# The passes whose pixels the claims need. The region draws are many and large, so only a few are read.
READBACKS = """
    GXEnvMapRegion_CopyCubeToCube* GXLightDeferredAO* GXLightOrganize* GXRend_TileBasedLighting*
    GXLightComposite* OutputColor* M[Clouds9]* GXVolumetricFog* GXFogVolume* *SampleBilateralDepthBlurTwo* *TempAA*
    *SharpenFilter* *EmissiveToGlow* *Sample13Weight* *GlowCompositeSingle* ToneMap_AdaptedLuminance*
""".split()  # noqa: SIM905
READ_AT_ENDS = "GXEnvMapRegion[*"


def matches(names: Iterable[str], patterns: Iterable[str]) -> bool:
    """Whether any name fits any pattern. Only * is special, and case is ignored."""
    expression = "|".join(".*".join(map(re.escape, pattern.split("*"))) for pattern in patterns)
    return any(name and re.fullmatch(expression, name, re.IGNORECASE) for name in names)


def names_of(code: bytes, bundled: List[str], debug_name: str) -> List[str]:
    """Every name of a program, the bundles' first."""
    own = [name for name in (program_name(debug_name), embedded_name(code)) if name]
    return sorted(set(bundled + own), key=(bundled + own).index)


def shown_names(digest: str, names: List[str]) -> List[str]:
    """The names by which a frame's reader knows a program."""
    return names or ["unnamed:" + digest[:16]]


def unpadded(code: bytes) -> bytes:
    """A game may hand Direct3D a program with its bundle's padding, which the bundles' hashes leave out."""
    return code[: struct.unpack_from("<I", code, 24)[0]] if code[:4] == b"DXBC" else code


def program_name(path: str) -> str:
    """A program's name without the folders and extensions that compilers and bundles give it."""
    return re.sub(
        r"(\.([vpfcghd]po|pdb|lld|hlsl|fx|cso|dxil|dxbc|dcx))+$", "", re.split(r"[\\/]", path)[-1], flags=re.I
    )


def embedded_name(code: bytes) -> str:
    """The debug name in a Direct3D program's ILDN part, unless it is only a hash."""
    if code[:4] != b"DXBC":
        return ""
    for at in struct.unpack_from("<%dI" % struct.unpack_from("<I", code, 28)[0], code, 32):
        if code[at : at + 4] == b"ILDN":
            (length,) = struct.unpack_from("<H", code, at + 10)
            name = program_name(code[at + 12 : at + 12 + length].decode("utf-8", "replace"))
            return "" if re.fullmatch(r"[0-9a-fA-F]{16,}", name) else name
    return ""
