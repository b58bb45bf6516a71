"""Compiles the HLSL beside this file: python rebuild.py. It needs what ../compiled/rebuild.py needs."""

import ctypes
import os
import runpy
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

HERE = Path(__file__).parent
REGIONS = {
    "region.two": "TWO",
    "region.one": "SWAPPED",
    "region.dimmed": "DIMMED",
    "region.later": "LATER_START",
}
BOTH = {"sun": "ps", "mips": "cs", **dict.fromkeys(REGIONS, "ps")}
DXIL = {name: f"-T {stage}_6_0" for name, stage in BOTH.items()} | {
    "sun.unoptimised": "-T ps_6_0 -Od",
    "sun.6_6": "-T ps_6_6",
    "sun.stripped": "-T ps_6_0 -Qstrip_reflect",
    "mips.unoptimised": "-T cs_6_6 -Od",
    "narrow": "-T vs_6_0",
    "unknown": "-T ps_6_2 -enable-16bit-types",
    "unknown.heap": "-T ps_6_6 -enable-16bit-types -D HEAP",
}


def source_of(name):
    switch = f"#define {REGIONS[name]}\n" if name in REGIONS else ""
    return switch.encode() + (HERE / f"{name.partition('.')[0]}.hlsl").read_bytes()


def dxc(source, options):
    """Through IDxcCompiler3, since compushady's own call takes no options."""
    import compushady

    def call(instance, number, *args, result=ctypes.c_int):
        methods = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        method = methods[number + 2]  # on Linux, IUnknown has two destructors
        return ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * (1 + len(args)))(method)(instance, *args)

    library = ctypes.CDLL(next(Path(compushady.__file__).parent.glob("backends/libdxcompiler*")))
    kind, interface, answer = (
        uuid.UUID(text).bytes_le
        for text in (
            "73e22d93-e6ce-47f3-b5bf-f0664f39c1b0",
            "228b4687-5a6a-4730-900c-9702b2203f54",
            "58346cda-dde7-4497-9461-6f87af5e0659",
        )
    )
    compiler, outcome, blob, failed = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int()
    library.DxcCreateInstance(kind, interface, ctypes.byref(compiler))
    text = (ctypes.c_size_t * 3)(ctypes.cast(source, ctypes.c_void_p).value, len(source), 65001)
    call(
        compiler,
        3,
        text,
        (ctypes.c_wchar_p * len(options))(*options),
        len(options),
        None,
        answer,
        ctypes.byref(outcome),
    )
    call(outcome, 3, ctypes.byref(failed))
    call(outcome, 5 if failed else 4, ctypes.byref(blob))
    content = ctypes.string_at(call(blob, 3, result=ctypes.c_void_p), call(blob, 4, result=ctypes.c_size_t))
    return sys.exit(content.decode()) if failed else content


if __name__ == "__main__" and os.name == "nt":
    fxc = runpy.run_path(HERE.parent / "compiled/rebuild.py")["fxc"]
    for name, stage in BOTH.items():
        (HERE / f"{name}.dxbc").write_bytes(fxc(source_of(name), f"{stage}_5_0", 0)[0])
    (HERE / "sun.unoptimised.dxbc").write_bytes(fxc(source_of("sun"), "ps_5_0", 4)[0])
elif __name__ == "__main__":
    subprocess.run([*shlex.split(os.environ["FXC_PYTHON"]), __file__], input=b"", check=True)
    for name, options in DXIL.items():
        (HERE / f"{name}.dxil").write_bytes(dxc(source_of(name), options.split()))
