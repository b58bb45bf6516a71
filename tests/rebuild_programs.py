"""Compiles the project's HLSL with Microsoft's compilers: python tests/rebuild_programs.py [NAME ...]

A NAME is a source in workbench/demo/hlsl, or `compiled` or `asked` for those folders of tests/programs.
Run it on Linux. DXBC comes from fxc, which is `d3dcompiler_47.dll` and needs Wine. Set FXC_DLL to a copy of it under
another name, or Wine loads its own, and FXC_PYTHON to the command that starts a Windows Python. DXIL and SPIR-V come
from DXC, through `pip install compushady`. The tests need neither.
"""

import ctypes
import hashlib
import io
import itertools
import os
import pickle
import re
import shlex
import subprocess
import sys
import tarfile
import uuid
from pathlib import Path

HLSL = Path(__file__).parent.parent / "workbench/demo/hlsl"
COMPILED, ASKED = (Path(__file__).parent / "programs" / name for name in ("compiled", "asked"))
BREAKS = re.compile(r'BREAKS\("([^"]+)"\)')

PROFILES = {
    **dict.fromkeys(["arithmetic", "integers", "flow", "subroutines", "groups", "textures"], "cs_5_0"),
    **dict.fromkeys(["pixels", "tone_map", "rare"], "ps_5_0"),
    "ranges": "ps_5_1",
    "geometry": "gs_5_0",
    "hull": "hs_5_0",
}
UNOPTIMISED = ("flow", "integers", "textures")
WITHOUT_SPIRV = ("rare", "ranges", "geometry", "hull")
SKIP_OPTIMISATION = 4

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


def fxc_in_wine(jobs):
    """`fxc` of each job, in one Windows process, since Wine is slow to start."""
    command = [*shlex.split(os.environ["FXC_PYTHON"]), __file__]
    done = subprocess.run(command, input=pickle.dumps(list(jobs.values())), capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return dict(zip(jobs, pickle.loads(done.stdout), strict=True))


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


def build_compiled():
    import compushady.shaders.hlsl  # loads DXC
    from compushady.backends import dxc as plain_dxc

    jobs = {name: ((COMPILED / f"{name}.hlsl").read_bytes(), profile, 0) for name, profile in PROFILES.items()}
    jobs |= {f"{name}.unoptimised": (*jobs[name][:2], SKIP_OPTIMISATION) for name in UNOPTIMISED}
    for stem, (code, listing) in fxc_in_wine(jobs).items():
        (COMPILED / f"{stem}.dxbc").write_bytes(code)
        (COMPILED / f"{stem}.txt").write_bytes(listing)
    kinds = {"dxil": compushady.SHADER_BINARY_TYPE_DXIL, "spv": compushady.SHADER_BINARY_TYPE_SPIRV}
    for name, suffix in itertools.product(PROFILES, kinds):
        if suffix == "dxil" or name not in WITHOUT_SPIRV:
            code = plain_dxc.compile(jobs[name][0].decode(), "main", kinds[suffix], PROFILES[name][:3] + "6_0")
            (COMPILED / f"{name}.{suffix}").write_bytes(code)


def build_asked():
    def source_of(name):
        switch = f"#define {REGIONS[name]}\n" if name in REGIONS else ""
        return switch.encode() + (ASKED / f"{name.partition('.')[0]}.hlsl").read_bytes()

    jobs = {name: (source_of(name), f"{stage}_5_0", 0) for name, stage in BOTH.items()}
    jobs["sun.unoptimised"] = source_of("sun"), "ps_5_0", SKIP_OPTIMISATION
    for name, (code, _) in fxc_in_wine(jobs).items():
        (ASKED / f"{name}.dxbc").write_bytes(code)
    for name, options in DXIL.items():
        (ASKED / f"{name}.dxil").write_bytes(dxc(source_of(name), options.split()))


def demo_text(file_name):
    """A source of the demo, with the files that it includes."""
    return re.sub(r'#include "(.+)"', lambda found: demo_text(found[1]), (HLSL / file_name).read_text("utf-8"))


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest().encode()


def variant_of(text, switches, claim):
    defines = "".join(f"#define {name} {value or 1}\n" for name, _, value in (s.partition("=") for s in switches))
    return (defines + "#line 1\n" + BREAKS.sub(lambda found: str(int(found[1] == claim)), text)).encode()


def build_demo(name):
    """Every build, style and variant goes into one archive, where their likeness makes them small."""
    from workbench.demo.programs import UNBROKEN
    from workbench.demo.world import STYLES

    text = demo_text(f"{name}.hlsl")
    builds = [line.split() for line in re.findall(r"^// build (.+)", text, re.MULTILINE)]
    claims = [UNBROKEN, *sorted(set(BREAKS.findall(text)))]
    for_fxc, codes = {}, {}
    for (build, profile, *switches), style, claim in itertools.product(builds, STYLES, claims):
        source = variant_of(text, [*switches, f"REARRANGED={int('rearranged' in style)}"], claim)
        if profile[3] == "5":
            for_fxc[build, style, claim] = source, profile, SKIP_OPTIMISATION * ("unoptimised" in style)
        else:
            codes[build, style, claim] = dxc(source, ["-T", profile, "-Od" if "unoptimised" in style else "-O3"])
    codes |= {key: code for key, (code, _) in (fxc_in_wine(for_fxc) if for_fxc else {}).items()}
    members = {"source": digest(text)} | {
        f"{build}/{style}/{claim}": code
        for (build, style, claim), code in codes.items()
        if claim == UNBROKEN or code != codes[build, style, UNBROKEN]
    }
    with tarfile.open(HLSL / f"{name}.tar.xz", "w:xz") as archive:
        for path, content in members.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__" and os.name == "nt":
    pickle.dump([fxc(*job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
elif __name__ == "__main__":
    of_tests = {"compiled": build_compiled, "asked": build_asked}
    for name in sys.argv[1:] or [*of_tests, *(file.stem for file in HLSL.glob("*.hlsl"))]:
        if name in of_tests:
            of_tests[name]()
        else:
            build_demo(name)
