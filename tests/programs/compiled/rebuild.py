"""Compiles the HLSL beside this file with Microsoft's compilers: python rebuild.py [NAME ...]

NAME.dxbc, NAME.unoptimised.dxbc and their listings come from fxc, which is `d3dcompiler_47.dll` and needs Windows or
Wine. Set FXC_DLL to a copy of it under another name, or Wine loads its own, and FXC_PYTHON to the command that starts
a Windows Python. NAME.dxil and NAME.spv come from DXC, through `pip install compushady`. The tests need neither.
"""

import ctypes
import os
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PROFILES = {
    **dict.fromkeys(["arithmetic", "integers", "flow", "subroutines", "groups", "textures"], "cs_5_0"),
    **dict.fromkeys(["pixels", "tone_map", "rare"], "ps_5_0"),
    "ranges": "ps_5_1",
    "geometry": "gs_5_0",
    "hull": "hs_5_0",
}
UNOPTIMISED = ("flow", "integers", "textures")
WITHOUT_SPIRV = ("rare", "ranges", "geometry")
WITHOUT_DXIL = ("hull",)
SKIP_OPTIMISATION = 4


def fxc(source, profile, flags):
    """The bytecode, and its listing without the comments."""

    def content(blob):
        methods = ctypes.cast(blob, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        return ctypes.string_at(
            *(ctypes.WINFUNCTYPE(ctypes.c_size_t, ctypes.c_void_p)(methods[n])(blob) for n in (3, 4))
        )

    library, blob, errors = ctypes.WinDLL(os.environ["FXC_DLL"]), ctypes.c_void_p(), ctypes.c_void_p()
    text = source, ctypes.c_size_t(len(source)), None, None, None
    if library.D3DCompile(*text, b"main", profile.encode(), flags, 0, ctypes.byref(blob), ctypes.byref(errors)):
        sys.exit(content(errors).decode())
    code = content(blob)
    library.D3DDisassemble(code, ctypes.c_size_t(len(code)), 0, None, ctypes.byref(blob))
    lines = content(blob).rstrip(b"\0").splitlines()
    return code, b"".join(line.rstrip() + b"\n" for line in lines if not line.startswith(b"//"))


def build_dxbc(name):
    for stem, flags in [(name, 0)] + [(f"{name}.unoptimised", SKIP_OPTIMISATION)] * (name in UNOPTIMISED):
        code, listing = fxc((HERE / f"{name}.hlsl").read_bytes(), PROFILES[name], flags)
        (HERE / f"{stem}.dxbc").write_bytes(code)
        (HERE / f"{stem}.txt").write_bytes(listing)


def build_dxil(name):
    import compushady.shaders.hlsl  # loads DXC
    from compushady.backends import dxc

    source, profile = (HERE / f"{name}.hlsl").read_text(), PROFILES[name][:3] + "6_0"
    (HERE / f"{name}.dxil").write_bytes(dxc.compile(source, "main", compushady.SHADER_BINARY_TYPE_DXIL, profile))
    if name not in WITHOUT_SPIRV:
        (HERE / f"{name}.spv").write_bytes(dxc.compile(source, "main", compushady.SHADER_BINARY_TYPE_SPIRV, profile))


if __name__ == "__main__":
    names = sys.argv[1:] or list(PROFILES)
    if os.name != "nt":
        subprocess.run([*shlex.split(os.environ["FXC_PYTHON"]), __file__, *names], input=b"", check=True)
    for name in names:
        if os.name == "nt":
            build_dxbc(name)
        elif name not in WITHOUT_DXIL:
            build_dxil(name)
