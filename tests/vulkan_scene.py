"""Describe a frame in Python, render it on Mesa's software Vulkan, capture it with RenderDoc and export it.

    from vulkan_scene import Scene

    scene = Scene(tmp_path)  # skips the test where the tools are absent
    source = scene.image("source", "R16G16B16A16_FLOAT", 8, 4, contents=values.astype("f2"))
    half = scene.image("half", "R11G11B10_FLOAT", 4, 2)
    scene.draw("Halve", GLSL, [half], {"b0": np.float32([0.5]), "t3": source})
    frame = scene.export("--game", "elden-ring", "--readback", "*")

In GLSL, `layout(B(0))`, `layout(T(3))` and `layout(U(1), rgba16f)` stand for the registers b0, t3 and u1. Give a
block an instance name (`uniform Block { float scale; } cbGlow;`): the frame knows it by that. A pixel program of the
default vertex program has `layout(location = 0) in vec2 uv`, with (0, 0) at the first texel's corner. Matrices are
stored by columns unless the block says `row_major`.
"""

import argparse
import functools
import glob
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.cli import export_frame
from workbench.errors import UsageError
from workbench.formats.pixels import byte_size

FORMATS = {
    "R8_UNORM": 9,
    "R8G8B8A8_UNORM": 37,
    "R8G8B8A8_UNORM_SRGB": 43,
    "B8G8R8A8_UNORM": 44,
    "R10G10B10A2_UNORM": 64,
    "R16_FLOAT": 76,
    "R16G16_UNORM": 77,
    "R16G16_FLOAT": 83,
    "R16G16B16A16_FLOAT": 97,
    "R32_UINT": 98,
    "R32_FLOAT": 100,
    "R32G32_FLOAT": 103,
    "R32G32B32A32_FLOAT": 109,
    "R11G11B10_FLOAT": 122,
    "D32_FLOAT": 126,
    "D32_FLOAT_S8X24_UINT": 130,  # its contents are given as depths alone
    "BC6H_UF16": 143,
    "BC7_UNORM": 145,
}
FACTORS = {"Zero": 0, "One": 1, "SrcAlpha": 6, "InvSrcAlpha": 7}
PRELUDE = """#version 450
#define B(slot) std140, set = 0, binding = slot
#define T(slot) set = 1, binding = slot
#define U(slot) set = 2, binding = slot
"""
FULL_SCREEN = """
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
void main() { gl_Position = position; uv = position.xy * 0.5 + 0.5; }
"""
TRIANGLE = np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]])
RENDERER = Path(__file__).parent / "vulkan" / "render.c"
DRIVERS = sorted(glob.glob("/usr/share/vulkan/icd.d/lvp_icd*.json"))

_SAMPLED, _STORAGE_IMAGE, _UNIFORM, _STORAGE_BUFFER = 1, 3, 6, 7  # VkDescriptorType
_built = {}


@dataclass
class Image:
    number: int
    description: list
    usage: int = 0b111  # copied from, copied to and sampled


@dataclass
class Sampled:
    """An image with another sampler than the default, which is linear and clamped."""

    image: Image
    linear: bool = True
    wrap: bool = False


@dataclass
class Mip:
    """One mip of an image, to write through a u register."""

    image: Image
    level: int


class Scene:
    def __init__(self, folder):
        if reason := lacking():
            pytest.skip(reason)
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._images, self._uploads, self._steps, self._programs = [], [], [], {}
        self._files = 0

    def image(self, name, format, width, height, depth=1, *, mips=1, layers=1, contents=None):
        """`contents` is the stored bytes in DDS order, or an array of them; zeros by default. Six layers are a cube."""
        aspect = 6 if "S8" in format else 2 if format.startswith("D") else 1
        image = Image(len(self._images), [[name, FORMATS[format], aspect], [width, height, depth, mips, layers]])
        self._images.append(image)
        data, start = None if contents is None else _bytes(contents), 0
        for layer, mip in np.ndindex(layers, mips):
            extent = (max(1, size >> mip) for size in (width, height, depth))
            size = byte_size("D32_FLOAT" if aspect == 6 else format, *extent)
            part, start = bytes(size) if data is None else data[start : start + size], start + size
            self._uploads.append(["upload", image.number, layer, mip, self._file(part)])
        assert data is None or len(data) == start, f"{name} holds {start} bytes, not {len(data)}"
        return image

    def clear(self, image, value=(0, 0, 0, 0)):
        self._steps.append(["clear", image.number, *(*value, 0, 0, 0)[:4]])

    def copy(self, source, destination):
        self._steps.append(["copy", source.number, destination.number])

    def dispatch(self, name, source, groups, bindings):
        """`bindings` is by register: bytes or an array for a buffer, else an Image, Sampled or Mip."""
        self._steps.append(["dispatch", *self._stage(name, source, "comp"), *self._sets(bindings), *groups])

    def draw(
        self,
        name,
        source,
        targets,
        bindings=None,
        *,
        blend=None,
        depth=None,
        depth_write=True,
        stencil_ref=None,
        vertex=FULL_SCREEN,
        vertices=TRIANGLE,
        indices=(0, 1, 2),
        times=1,
    ):
        """`blend` is (source, destination). The depth test is GreaterEqual. A vertex is four floats; none is culled."""
        for image in targets:
            image.usage |= 0x10
        if depth:
            depth.usage |= 0x20
        attached = [image.number for image in (*targets, depth) if image]
        self._steps.append(
            [
                *("draw", *self._stage("Vertices", vertex, "vert"), *self._stage(name, source, "frag")),
                *(*self._sets(bindings or {}), len(attached), *attached),
                *(int(bool(blend)), *(FACTORS[factor] for factor in blend or ("One", "Zero"))),
                *(int(bool(depth)), int(bool(depth) and depth_write), int(stencil_ref is not None), stencil_ref or 0),
                *(self._file(np.float32(vertices)), self._file(np.uint16(indices)), times),
            ]
        )

    def capture(self):
        """Render the frame and return its capture. RenderDoc's layer listens on every interface, so it gets none."""
        if not _built.get("render", Path("absent")).exists():
            _run(["cc", "-O1", RENDERER, "-o", self.folder / "render", "-lvulkan", "-ldl"])
            _built["render"] = self.folder / "render"
        images = [["image", *image.description[0], image.usage, *image.description[1]] for image in self._images]
        steps = [*images, *self._uploads, ["submit"], *self._steps, ["submit"]]
        printed = _run(
            [*_isolated(), _built["render"], self.folder / "scene"],
            input="\n".join(" ".join(map(str, step)) for step in steps),
            cwd=self.folder,
            env=os.environ | {"VK_ICD_FILENAMES": os.pathsep.join(DRIVERS), "ENABLE_VULKAN_RENDERDOC_CAPTURE": "1"},
        )
        return Path(printed.splitlines()[-1])

    def export(self, *options, out=None):
        """Capture, then export with `export-frame`'s options, and open the frame."""
        return export(self.capture(), out or self.folder / "frame", *options)

    def _file(self, contents, suffix="bin"):
        self._files += 1
        (self.folder / f"{self._files}.{suffix}").write_bytes(_bytes(contents))
        return f"{self._files}.{suffix}"

    def _stage(self, name, source, kind):
        if source not in self._programs:
            path = self._file((PRELUDE + source).encode(), kind)
            _run(["glslangValidator", "-V", path, "-o", f"{path}.spv"], cwd=self.folder)
            self._programs[source] = f"{path}.spv"
        return self._programs[source], name or "-"

    def _sets(self, bindings):
        for letter in "btu":
            chosen = {int(register[1:]): bound for register, bound in bindings.items() if register[0] == letter}
            yield len(chosen)
            for slot, bound in chosen.items():
                yield slot
                yield from self._descriptor(letter, bound)

    def _descriptor(self, letter, bound):
        if isinstance(bound, Image):
            bound = Sampled(bound) if letter == "t" else Mip(bound, 0)
        if isinstance(bound, Sampled):
            return _SAMPLED, bound.image.number, int(bound.linear), 0 if bound.wrap else 2
        if isinstance(bound, Mip):
            bound.image.usage |= 0x8
            return _STORAGE_IMAGE, bound.image.number, bound.level
        return _UNIFORM if letter == "b" else _STORAGE_BUFFER, self._file(bound)


def export(capture, out, *options):
    """Run `export-frame`, replaying on the software driver, and open the frame."""
    parser = argparse.ArgumentParser()
    export_frame.add_arguments(parser)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_ICD_FILENAMES", os.pathsep.join(DRIVERS))
        export_frame.run(parser.parse_args([str(capture), "--out", str(out), *options]))
    return wb.open_frame(out)


@functools.cache
def lacking():
    """Why no frame can be rendered here, or ""."""
    for tool in ("cc", "glslangValidator", "unshare"):
        if not shutil.which(tool):
            return f"{tool} is not installed"
    for header in ("vulkan/vulkan.h", "renderdoc_app.h"):
        if not Path("/usr/include", header).exists():
            return f"{header} is not installed"
    if not DRIVERS:
        return "Mesa's software Vulkan driver is not installed"
    try:
        export_frame.find_renderdoc()
    except UsageError:
        return "RenderDoc is not installed"
    return "" if _isolated() else "no network namespace can be made for RenderDoc's capture layer"


@functools.cache
def _isolated():
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        if subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0:
            return command
    return None


def _bytes(contents):
    return contents if isinstance(contents, bytes) else np.ascontiguousarray(contents).tobytes()


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"
    return done.stdout
