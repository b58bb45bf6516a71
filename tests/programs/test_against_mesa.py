"""The executor beside Mesa: DXBC through vkd3d-compiler, and DXIL through the SPIR-V that DXC made of the same HLSL."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from programs import mesa

from workbench.formats import dxbc
from workbench.programs.execute_bindings import Bindings, location
from workbench.programs.execute_inputs import semantic
from workbench.programs.execute_textures import Sampler, Texture
from workbench.programs.form import Access, Constant
from workbench.programs.program import Program

COMPILED = Path(__file__).parent / "compiled"
KINDS = ["dxbc", "dxil"]
SIZE = 8


class Pair:
    """One program, for us and for Mesa."""

    def __init__(self, file):
        self.data, self.is_dxbc = file.read_bytes(), file.suffix == ".dxbc"
        self.program = Program(self.data, file.name)
        self.module = mesa.from_dxbc(self.data) if self.is_dxbc else mesa.Module(file.with_suffix(".spv").read_bytes())
        names = Bindings(self.program.reflection, {}, {}, None, None).names
        self.names = {name.removeprefix("type_"): at for name, at in names.items()}  # as the corpus's DXIL names blocks

    def job(self, bound):
        return mesa.Job(self.module, bound | {name: bound[at] for name, at in self.names.items() if at in bound})

    def run(self, bound, **options):
        constants = {name: value for name, value in bound.items() if name[0] == "b"}
        return self.program.run(constants=constants, resources=bound, **options)

    def dispatch(self, bound, groups):
        """Each UAV as we leave it, and as Mesa does."""
        theirs = {self.names.get(name, name): value for name, value in self.job(bound).dispatch(groups).items()}
        return {name: (ours, theirs[name]) for name, ours in self.run(bound, groups=groups).written.items()}

    def places(self, direction):
        """The location and lanes of each input or output that has one."""
        elements = dxbc.signatures(self.data)[direction == mesa.OUTPUT]
        named = {semantic(p.name.rpartition(".")[2]): p.location for p in self.module.ports if p.storage == direction}
        for element in elements:
            name = f"{element.semantic.upper()}{element.number}"
            if self.is_dxbc and (not element.system_value or "TARGET" in name) and element.register is not None:
                yield name, element.register, list(element.lanes), element.type
            elif not self.is_dxbc and name in named:
                yield name, named[name], list(range(len(element.lanes))), element.type

    def shade_vertices(self, bound, rng):
        count = 3 if any(element.system_value for element in dxbc.signatures(self.data)[0]) else 16
        attributes = rng.uniform(-1, 1, (count, mesa.LOCATIONS, 4)).astype(np.float32)
        inputs = {"SV_VertexID": np.arange(count), "SV_InstanceID": 0}
        for name, at, lanes, kind in self.places(mesa.INPUT):
            words = attributes.view(kind)[:, at]
            if kind != "float32":
                words[:] = rng.integers(0, 8, words.shape)
            inputs[name] = words[:, lanes]
        ours, theirs = self.run(bound, inputs=inputs).outputs, self.job(bound).vertices(attributes)
        found = {name: theirs[:, at, lanes] for name, at, lanes, _ in self.places(mesa.OUTPUT)}
        return {name: (value, (found | {"SV_POSITION0": theirs[:, -1]})[name]) for name, value in ours.items()}

    def shade_pixels(self, bound, rng):
        """The inputs are planes with few bits, which interpolation keeps exact."""
        corners = (rng.integers(1, 128, (3, mesa.LOCATIONS, 4)) / 128).astype(np.float32)
        y, x = (np.mgrid[:SIZE, :SIZE][..., None, None] + 0.5) / (2 * SIZE)
        planes = corners[0] + x * (corners[1] - corners[0]) + y * (corners[2] - corners[0])
        inputs = {name: planes[:, :, at, lanes] for name, at, lanes, _ in self.places(mesa.INPUT)}
        inputs["SV_Position"] = np.dstack(
            [2 * SIZE * x[..., 0], 2 * SIZE * y[..., 0], np.full((SIZE, SIZE, 2), [0.5, 1])]
        )
        ours, theirs = self.run(bound, inputs=inputs, size=(SIZE, SIZE)).outputs, self.job(bound).pixels(corners, SIZE)
        found = {f"SV_TARGET{n}": image for n, image in enumerate(theirs)} | {"SV_DEPTH0": theirs[-1]}
        ours |= {name: value.clip(0, 1) for name, value in ours.items() if name == "SV_DEPTH0"}
        return {name: (value, found[name][..., : value.shape[-1]].view(value.dtype)) for name, value in ours.items()}

    def anything(self, rng):
        """Random contents for all that the program declares. Texels are mild enough to make a normal map."""
        shapes = {"2d": (SIZE, SIZE, 4), "2d-array": (2, SIZE, SIZE, 4), "cube": (6, SIZE, SIZE, 4)}
        bound = {f"s{slot}": Sampler(address="wrap") for slot in range(8)}
        bound |= {f"b{slot}": rng.uniform(0.1, 1, (256, 4)).astype(np.float32) for slot in range(8)}
        for detail in (node.detail for node in self.program.form.nodes if isinstance(node.detail, Access | Constant)):
            resource = detail[0]
            if resource.role == "cb":
                bound.setdefault(location(resource), bound["b0"])
                continue
            bound[location(resource)] = rng.uniform(0.2, 0.8, shapes.get(resource.kind, (256, 4))).astype(np.float32)
            if detail.sampler:
                bound[location(detail.sampler)] = bound["s0"]
        return bound


def compiled(name, kind):
    return Pair(COMPILED / f"{name}.{kind}")


def assert_agrees(pair, rng):
    bound = pair.anything(rng)
    if pair.program.stage == "compute":
        results = pair.dispatch(bound, (1, 1, 1))
    else:
        results = (pair.shade_vertices if pair.program.stage == "vertex" else pair.shade_pixels)(bound, rng)
    for name, (ours, theirs) in results.items():
        assert_allclose(
            ours, theirs[..., : ours.shape[-1]], rtol=1e-4, atol=1e-5, err_msg=f"{pair.program.name}: {name}"
        )
    return len(results)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.mark.parametrize("kind", KINDS)
def test_float_arithmetic(kind, rng):
    given = rng.uniform(-3, 3, (128, 4)).astype(np.float32)
    given[:8] = np.round(given[:8]) + 0.5
    given[8:12, 2] = given[8:12, 3]
    bound = {"t0": given, "u0": np.zeros((512, 4), "f"), "u1": np.zeros((384, 4), "f"), "u2": np.zeros((128, 4), "I")}
    found = compiled("arithmetic", kind).dispatch(bound, (2, 1, 1))
    assert_array_equal(*found["u0"])
    assert_allclose(*found["u1"], rtol=2**-20, atol=2**-19)
    assert_array_equal(*found["u2"])


@pytest.mark.parametrize("kind", [*KINDS, "unoptimised.dxbc"])
def test_integer_arithmetic(kind, rng):
    given = rng.integers(0, 1 << 32, (128, 4), np.uint32)
    given[:48] = rng.choice([0, 1, 31, 32, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF], (48, 4))
    ours, theirs = compiled("integers", kind).dispatch({"t0": given, "u0": np.zeros((128, 32), "I")}, (2, 1, 1))["u0"]
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("kind", [*KINDS, "unoptimised.dxbc"])
def test_control_flow(kind, rng):
    scene = rng.uniform(0, 9, (7, 4)).astype(np.float32)
    scene.view(np.uint32)[0, 0], scene[0, 2], scene.view(np.uint32)[1:5, 3] = 9, 4.5, [0, 2, 5, 9]
    bound = {"b2": scene, "t0": rng.integers(0, 1 << 20, 96, np.uint32), "u0": np.ones((96, 4), "I")}
    ours, theirs = compiled("flow", kind).dispatch(bound, (3, 1, 1))["u0"]
    assert_array_equal(ours, theirs)
    assert len(np.unique(ours, axis=0)) > 80


@pytest.mark.parametrize("kind", KINDS)
def test_shared_memory_and_atomics(kind, rng):
    bound = {"t0": rng.integers(0, 1000, 192, np.uint32), "u0": np.zeros((6, 4), "I"), "u1": np.zeros(15, "I")}
    for ours, theirs in compiled("groups", kind).dispatch(bound, (3, 2, 1)).values():
        assert_array_equal(ours, theirs)


def levels(rng, *outer):
    return Texture(*(rng.random((*outer, 16 >> level, 16 >> level, 4), np.float32) for level in range(4)))


@pytest.mark.parametrize("kind", [*KINDS, "unoptimised.dxbc"])
def test_textures(kind, rng):
    bound = {
        "t0": rng.uniform(-0.3, 1.3, (64, 4)).astype(np.float32),
        "t1": levels(rng),
        "t2": rng.random((3, 4, 8, 4)),
        "t3": rng.random((2, 4, 8, 4)),
        "t4": levels(rng, 6),
        "t5": rng.random((8, 4, 1)),
        "t6": rng.random((8, 4), np.float32),
        "s0": Sampler(),
        "s1": Sampler(address=("wrap", "mirror", "wrap")),
        "s2": Sampler("point", "mirror"),
        "s3": Sampler(address="border"),
        "s4": Sampler(compare="less"),
        "u0": np.zeros((64, 8, 4), "f"),
        "u1": np.zeros((64, 8, 4), "f"),
        "u2": np.zeros((4, 16, 4), "f"),
    }
    found = compiled("textures", kind).dispatch(bound, (1, 1, 1))
    assert_allclose(*found["u0"], atol=1e-5)
    assert_array_equal(*found["u1"])
    assert_array_equal(*found["u2"])


@pytest.mark.parametrize("kind", KINDS)
def test_derivatives_levels_and_discard(kind, rng):
    bound = {"b0": np.array([0.5, 1.25, 0, 0], "f"), "t0": levels(rng), "s0": Sampler()}
    found = compiled("pixels", kind).shade_pixels(bound, rng)
    assert 0 < np.isnan(found["SV_TARGET0"][0]).mean() < 1
    assert_array_equal(*found["SV_TARGET0"])
    assert_allclose(*found["SV_TARGET1"], atol=1e-5)
    assert_allclose(*found["SV_TARGET2"], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_tone_map(kind, rng):
    assert assert_agrees(compiled("tone_map", kind), rng) == 1


def test_the_corpus_of_dxbc(corpus, rng):
    files = [file for file in sorted((corpus / "programs/dxbc").glob("*.dxbc")) if not file.name.startswith("BC")]
    assert len(files) == 115
    for file in files:
        assert assert_agrees(Pair(file), rng)


def test_the_corpus_of_dxil(corpus, rng):
    files = sorted((corpus / "programs/dxil").glob("*.dxil"))
    assert len(files) == 23
    assert [file.stem for file in files if not assert_agrees(Pair(file), rng)] == ["Empty.frag"]


@pytest.mark.parametrize("name", ["BC6HEncode_EncodeBlockCS", "BC6HEncode_TryModeLE10CS"])
def test_a_texture_encoder_gives_the_same_bits(corpus, name, rng):
    """Thousands of instructions, with loops, barriers and tables. Mesa takes too long over the three for BC7."""
    best = np.array([[0x7F000000, mode, partition, 0] for mode, partition in [(1, 0), (3, 5), (6, 9), (7, 13)]], "I")
    settings = np.array([8, 2, 95, 3, 0, 4, 0, 0], "I")  # width, blocks across, format, mode, first block, blocks
    bound = {"b0": settings, "t0": rng.random((8, 8, 4), np.float32), "t1": best, "u0": np.zeros((4, 4), "I")}
    ours, theirs = Pair(corpus / f"programs/dxbc/{name}.dxbc").dispatch(bound, (2, 1, 1))["u0"]
    assert ours.any()
    assert_array_equal(ours, theirs)


def test_subroutines(rng):
    """vkd3d takes no subroutines, so Mesa runs the SPIR-V of the same HLSL."""
    bound = {"t0": rng.integers(0, 1000, 64, np.uint32), "u0": np.zeros(64, "I")}
    theirs = compiled("subroutines", "dxil").dispatch(bound, (2, 1, 1))["u0"][1]
    assert_array_equal(
        Program((COMPILED / "subroutines.dxbc").read_bytes()).run(resources=bound, groups=(2, 1, 1))["found"], theirs
    )
