import numpy as np
import pytest
import xarray as xr

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Population, Read, Refusal
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.textures import PackageDocument, VolumeInfoDocument
from workbench.errors import FormatError, MissingInput, UsageError
from workbench.formats import pixels
from workbench.formats.ivinfo import read_ivinfo
from workbench.models.irradiance import decode_coefficient

MAP = "m10_00_00_00"
Z, Y, X = np.mgrid[:3, :10, :6]
LIGHT = (1 + 0.05 * X + 0.1 * Y + Z)[..., None] * [1, 0.5, -0.75]
SKY = np.arange(1, 7)[:, None, None, None] * np.linspace(20, 22, 8)[:, None, None] * np.ones((8, 3))


def save(folder, document, path=None):
    file = folder / (path or document.path)[1:]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(compress(document.to_bytes()))
    return file


def package(game, state=5, tier="high"):
    document = PackageDocument(game, MAP, state, tier)
    document.add_group(2)
    document.add_volume(2, "Y", size=(8, 4, 3))
    document.add_volume(900, "W", LIGHT)
    document.add_cube(900, SKY, mips=4)
    return document


@pytest.fixture(params=["sekiro", "elden-ring"])
def game(request, tmp_path):
    for state in (5, 6):
        save(tmp_path, package(request.param, state))
    return wb.open_game(tmp_path, request.param)


def of_kind(facts, kind):
    return [fact for fact in facts if isinstance(fact, kind)]


def test_an_inventory_with_no_list_reads_nothing_and_is_not_complete(game):
    with evidence.recording() as facts:
        table = game.packages("m10_00")
    assert table[["map", "state", "present"]].values.tolist() == [[MAP, 5, True], [MAP, 6, True]]
    assert not of_kind(facts, Read)
    assert [population.complete for population in of_kind(facts, Population)] == [False]


def test_real_names_make_a_complete_inventory_without_the_files(elden_ring, sekiro):
    with evidence.recording() as facts:
        table = elden_ring.packages()
    assert [population.complete for population in of_kind(facts, Population)] == [True]
    assert table.tier.value_counts().to_dict() == {"middle": 5478, "high": 5473, "low": 5457}
    assert (table.part == "01").sum() == 16
    assert not table.present.any()
    assert len(elden_ring.packages(MAP)) == 21
    assert elden_ring.packages("m99_99").empty
    assert sekiro.packages().part.value_counts().to_dict() == {"": 37, "second": 1}
    with pytest.raises(MissingInput, match="has no /map/"):
        elden_ring.textures(MAP)


def test_textures_come_from_headers(game, monkeypatch):
    monkeypatch.delattr(pixels, "decode")
    table = game.textures(MAP, 5).set_index("name")
    assert table.fingerprint.to_dict() == {name: item.fingerprint for name, item in package(game.name).textures.items()}
    shown = table.loc[:, "kind":"faces"]
    assert shown.loc[f"{MAP}_GIIV0900_05_W"].tolist() == ["GIIV", 900, "W", "BC7_UNORM", 98, 102, 6, 10, 3, 1, 1]
    assert shown.loc[f"{MAP}_GILM0900_05"].tolist() == ["GILM", 900, "", "BC6H_UF16", 95, 115, 8, 8, 1, 4, 6]
    assert game.textures(MAP).query("group == 2").fingerprint.nunique() == 10


def test_a_damaged_package_is_refused_aloud(game, tmp_path):
    (tmp_path / package(game.name, 6).path[1:]).write_bytes(b"TPF\0")
    with evidence.recording() as facts, pytest.warns(UserWarning, match="left out .*envmap_06"):
        assert set(game.textures(MAP).state) == {5}
    assert len(of_kind(facts, Refusal)) == 1
    with pytest.raises(FormatError, match="envmap_06"), pytest.warns(UserWarning, match="left out"):
        game.volumes(MAP, 6)


def test_a_volume_comes_back_on_its_axes(game):
    volume = game.volumes(MAP, 5, group=900).W
    assert volume.dims == ("z", "y", "x", "channel")
    np.testing.assert_allclose(volume, LIGHT, rtol=0.1)  # one step of the stored exponent is 5.6 %
    stored = game.volumes(MAP, 5, group=900, decoded=False).W
    np.testing.assert_array_equal(decode_coefficient(stored), volume)


def test_only_the_volumes_asked_for_are_decoded(game, monkeypatch):
    sizes, decode = [], pixels.decode
    monkeypatch.setattr(pixels, "decode", lambda data, *shape: sizes.append(shape[1:]) or decode(data, *shape))
    assert list(game.volumes(MAP, 5, group=2, coefficients="Y")) == ["Y"]
    tree = game.volumes(MAP, 5)
    assert (list(tree), sizes) == (["0002", "0900"], [(8, 4, 3)])
    xr.testing.assert_identical(tree["0900"].to_dataset(), game.volumes(MAP, 5, group=900))


def test_volumes_of_two_sizes_fill_the_same_box(game):
    volumes = game.volumes(MAP, 5, group=2, box=[(-8, 100, 0), (8, 104, 6)])
    assert (volumes.W.dims, volumes.Y.dims) == (("z", "y", "x", "channel"), ("z_3", "y", "x_8", "channel"))
    np.testing.assert_allclose(volumes.x, [-6, -2, 2, 6])
    np.testing.assert_allclose(volumes.y, [100.5, 101.5, 102.5, 103.5])
    np.testing.assert_allclose(volumes.z_3, [1, 3, 5])
    assert volumes.x.units == "m"


def test_a_turned_box_gives_world_coordinates(game):
    quarter_turn = [[0, 0, 2, 100], [0, 4, 0, 200], [-8, 0, 0, 300], [0, 0, 0, 1]]
    first = game.volumes(MAP, 5, group=2, box=quarter_turn).W[0, 0, 0]
    assert [first[name].item() for name in ("x", "y", "z")] == [-6, -3, -1]
    assert [first[f"world_{name}"].item() for name in "xyz"] == [99, 197, 306]


def test_a_cube_keeps_hdr_faces_and_mips(game):
    cube = game.cube(MAP, 5, group=900)
    assert [cube[name].shape for name in cube] == [(6, side, side, 3) for side in (8, 4, 2, 1)]
    np.testing.assert_allclose(cube.mip0, SKY, rtol=0.02)
    np.testing.assert_allclose(cube.mip3.sel(face="-Y"), 4 * 21, rtol=0.02)


def test_a_second_part_adds_its_groups(tmp_path):
    first, second = package("elden-ring"), PackageDocument("elden-ring", MAP, 5)
    second.add_group(7)
    save(tmp_path, first)
    save(tmp_path, second, first.path.replace("high_00", "high_01"))
    assert list(wb.open_game(tmp_path, "elden-ring").volumes(MAP, 5)) == ["0002", "0007", "0900"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"group": 3}, MissingInput, "has no volumes of group 0003"),
        ({"coefficients": "Q"}, UsageError, "letters of WXYZ, not 'Q'"),
        ({"box": np.eye(4)}, UsageError, "name the group"),
        ({"group": 2, "box": [1, 2]}, UsageError, "two corners"),
        ({"map": "m10*"}, UsageError, "one package"),
    ],
)
def test_wrong_calls(game, options, error, message):
    with pytest.raises(error, match=message):
        game.volumes(**{"map": MAP, "state": 5} | options)


def test_volume_records(tmp_path):
    document = VolumeInfoDocument(MAP, "low")
    document.add(901, 6, (0.5, 1, -2, 4))
    save(tmp_path, document)
    game = wb.open_game(tmp_path, "elden-ring")
    row = game.volume_info(MAP).iloc[0]
    assert row[["map", "tier", "group", "state", *"xyzw"]].tolist() == [MAP, "low", 901, 6, 0.5, 1, -2, 4]
    with pytest.raises(UsageError, match="unknown tier 'best'"):
        game.volume_info(MAP, "best")
    with pytest.raises(FormatError, match="record of 28 bytes, found 27"):
        read_ivinfo(bytes(27))
