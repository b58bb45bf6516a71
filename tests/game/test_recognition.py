"""Another game's folder is refused, and so is a mod folder that supplies nothing."""

import shutil
import struct

import pytest
from installs import BASE, OTHER, write_files

import workbench as wb
from workbench.cli import main
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.emevd import ScriptDocument
from workbench.demo.writers.gparam import Gparam
from workbench.demo.writers.msb import Layout
from workbench.errors import FormatError, UsageError
from workbench.formats import dcx, msb

LIGHTS, SCRIPT = "/param/drawparam/m10_00_0000.gparam.dcx", "/event/common.emevd.dcx"


def with_word(data, offset, value):
    return data[:offset] + struct.pack("<I", value) + data[offset + 4 :]


def layout(game):
    return Layout(game).add_part("m1").add_part("m2").add_collision("h1").to_bytes()


def armored_core_layout():
    written = Layout("elden-ring")
    for model, words in enumerate([(0, 0), (0, 1), (5, 0)]):
        written.add_part(f"m{model}", patch={"record": {8: struct.pack("<4i", *words, model, 0)}})
    return with_word(written.to_bytes(), 0x10, 52)


def regulation(project):
    binder = BinderDocument()
    binder.add(f"W:\\{project}\\data\\Param\\GameParam\\WeatherParam.param", b"")
    return compress(binder.to_bytes())


@pytest.mark.parametrize("as_mod", [False, True])
@pytest.mark.parametrize(
    ("files", "given_as", "seems"),
    [
        ({"NightReign.exe": b"", BASE: layout("elden-ring")}, "elden-ring", "Elden Ring Nightreign"),
        ({"armoredcore6.exe": b""}, "elden-ring", "Armored Core VI"),
        ({"DarkSoulsIII.exe": b""}, "sekiro", "Dark Souls III"),
        ({"eldenring.exe": b"", BASE: layout("sekiro")}, "elden-ring", "Sekiro"),
        ({BASE: layout("elden-ring")}, "sekiro", "Elden Ring"),
        ({BASE: armored_core_layout(), "regulation.bin": bytes(64)}, "elden-ring", "Armored Core VI"),
        ({BASE: with_word(layout("sekiro"), 0x10, 3)}, "sekiro", "Dark Souls III"),
        ({LIGHTS: Gparam(version=3).group("LightScattering : ParamEditor").to_bytes()}, "sekiro", "Dark Souls III"),
        ({LIGHTS: with_word(Gparam().to_bytes(), 8, 6)}, "elden-ring", "Elden Ring Nightreign or Armored Core VI"),
        ({SCRIPT: with_word(ScriptDocument("sekiro").to_bytes(), 4, 0x1FF00)}, "sekiro", "Dark Souls III"),
        ({"regulation.bin": regulation("CL")}, "elden-ring", "Elden Ring Nightreign"),
        ({"Data1.bdt": b"", "Data5.bdt": b""}, "elden-ring", "Sekiro or Dark Souls III"),
        ({"Data0.bdt": b"", "Data5.bdt": b""}, "sekiro", "Dark Souls III"),
        ({"data0.bdt": b"", "dlc01.bdt": b""}, "elden-ring", "Elden Ring Nightreign"),
        ({"param/drawparam/m00_00_0000_hotspot.gparam.dcx": b""}, "elden-ring", "Elden Ring Nightreign"),
    ],
    ids=lambda value: value if isinstance(value, str) else " ".join(value),
)
def test_another_game_is_named(tmp_path, files, given_as, seems, as_mod):
    other = write_files(tmp_path / "other", files)
    folder = write_files(tmp_path / "own", {BASE: layout(given_as)}) if as_mod else other
    with pytest.raises(UsageError, match=f"other seems to hold {seems}, not "):
        wb.open_game(folder, given_as, overlays=[other] * as_mod)


@pytest.mark.parametrize("kind", ["map", "param", "event"])
@pytest.mark.parametrize(("real", "given_as"), [("sekiro", "elden-ring"), ("elden-ring", "sekiro")])
def test_one_kind_of_real_file_is_enough(corpus, tmp_path, real, given_as, kind):
    files = sorted((corpus / real / kind).rglob("m1*.dcx"))[:3]
    write_files(tmp_path, {file.relative_to(corpus / real).as_posix(): file.read_bytes() for file in files})
    with pytest.raises(UsageError, match=f"seems to hold {real.replace('-', ' ').title()}"):
        wb.open_game(tmp_path, given_as)


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_commands_give_no_verdict_on_nightreign(corpus, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "game", {BASE: (corpus / "reported/nightreign.msb.dcx").read_bytes()})
    shutil.copytree(corpus / "elden-ring/param", tmp_path / "game/param", copy_function=shutil.copyfile)
    assert main([command, "--elden-ring", "game"]) == 2
    assert "seems to hold Elden Ring Nightreign, not Elden Ring" in capsys.readouterr().err
    assert not list(tmp_path.rglob("results.json"))


def test_a_version_alone_does_not_make_a_layout_nightreigns(corpus, elden_ring):
    nightreign = dcx.decompress((corpus / "reported/nightreign.msb.dcx").read_bytes())
    assert msb.owners_of(with_word(elden_ring.read(BASE), 0x10, 78)) == {"elden-ring"}
    assert msb.owners_of(with_word(layout("elden-ring"), 0x10, 80)) == {"elden-ring"}
    assert msb.owners_of(with_word(nightreign, 0x10, 75)) == {"nightreign"}
    assert msb.owners_of(nightreign.replace("N:\\CL".encode("utf-16-le"), bytes(10))) == {"nightreign"}


def test_sekiros_sky_map_has_an_older_version(tmp_path):
    sky = {"/map/mapstudio/m89_00_00_99.msb.dcx": with_word(layout("sekiro"), 0x10, 33)}
    assert len(wb.open_game(write_files(tmp_path, sky), "sekiro").parts()) == 3


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("folder", "name", "table", "column"),
    [
        ("param/drawparam", "m10_00_0000.gparam.dcx", "gparams", "file"),
        ("event", "m10_00_00_00.emevd.dcx", "instructions", "script"),
        ("map/mapstudio", "m10_00_00_00.msb.dcx", "collisions", "map"),
    ],
)
def test_one_foreign_file_in_a_mod_is_left_out(corpus, tmp_path, folder, name, table, column):
    own = sorted((corpus / "elden-ring" / folder).glob("m11*"))[:3]
    files = {f"{folder}/{file.name}": file.read_bytes() for file in [*own, corpus / "sekiro" / folder / name]}
    game = wb.open_game(
        write_files(tmp_path / "game", {}), "elden-ring", overlays=[write_files(tmp_path / "mod", files)]
    )
    read = getattr(game, table)
    assert set(read()[column].str[:3]) == {"m11"}
    with pytest.raises(FormatError, match=r"\(overlay 1: mod\): .* of Sekiro"):
        read(name.partition(".")[0])


@pytest.fixture
def with_mod(tmp_path):
    game = write_files(tmp_path / "game", {BASE: b"base"})
    return lambda mod: wb.open_game(game, "elden-ring", overlays=[tmp_path / mod])


@pytest.mark.parametrize("given", ["download", "download/v1", "download/v1/mod/map", "download/v1/mod/map/mapstudio"])
def test_a_misplaced_mod_points_at_the_right_folder(tmp_path, with_mod, given):
    write_files(tmp_path / "download", {f"v1/mod{OTHER}": b"", "v1/script/launch.bat": b"", "readme.txt": b""})
    with pytest.raises(UsageError, match="supplies no file as a mod of Elden Ring") as caught:
        with_mod(given)
    assert str(caught.value).endswith(f"give {tmp_path.resolve() / 'download/v1/mod'}")


def test_an_install_is_not_the_mod_inside_it(tmp_path, with_mod):
    write_files(tmp_path / "Install", dict.fromkeys(["eldenring.exe", "Data0.bdt", f"mod{OTHER}"], b""))
    with pytest.raises(UsageError, match=r"give .*Install.mod$"):
        with_mod("Install")


@pytest.mark.parametrize("files", [[], ["readme.txt"], [f"{BASE}.bak"]])
def test_a_mod_of_nothing(tmp_path, with_mod, files):
    write_files(tmp_path / "mod", dict.fromkeys(files, b""))
    with pytest.raises(UsageError, match="supplies no file as a mod of Elden Ring: give the folder that holds"):
        with_mod("mod")


def test_a_mod_of_files_that_no_claim_reads_is_only_noted(tmp_path, with_mod):
    write_files(tmp_path / "armour", {"parts/bd_m_1000.partsbnd.dcx": b""})
    assert with_mod("armour").notices() == ["overlay 1: armour has no file that claims read"]


def test_a_game_one_folder_too_high_is_noted(tmp_path):
    game = wb.open_game(write_files(tmp_path, {f"unpacked{BASE}": b""}), "elden-ring")
    assert game.notices() == ["the folder has no file that claims read: give its subfolder unpacked"]


def test_tab_offers_tables_and_no_plumbing(with_mod, tmp_path):
    game = wb.open_game(tmp_path / "game", "elden-ring")
    assert {"env_boxes", "volumes", "read", "paths", "listed", "notices", "title"} <= set(dir(game))
    assert not {"answer", "still_true", "catalogue", "refuse", "parse"} & set(dir(game))
