import gzip
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from installs import assert_goes_stale, facts_of, write_files

import workbench as wb
from workbench.demo.writers.dcx import compress
from workbench.demo.writers.param import ROWS, ParamDocument, RegulationDocument, Row, encrypt_regulation
from workbench.errors import FormatError, MissingInput
from workbench.formats.param_layouts import BUILT_IN

KEY, KEY_FILE = random.Random(1).randbytes(32), "EldenRing_PC/Key/regulation.txt"
OWN = Row("OWN_ST", 4, "value:i")
DEFINITION = b"""<PARAMDEF><ParamType>OWN_ST</ParamType><Fields>
<Field Def="s32 value"/><Field Def="s32 later" FirstVersion="11300000"/></Fields></PARAMDEF>"""


def regulation(version="11210015", weather=ROWS["WeatherParam"]):
    document = RegulationDocument(version)
    document.param("WeatherParam", weather).set(5, GparamId=130, WetTime=1.5)
    document.param("Own", OWN).set(1, value=-3)
    return document


@pytest.fixture
def opened(tmp_path):
    def open_it(files=None, game="elden-ring"):
        return wb.open_game(write_files(tmp_path, files or {}), game, tmp_path, paramdefs=tmp_path)

    return open_it


@pytest.mark.parametrize("codec", ["ZSTD", "DFLT"])
def test_a_built_in_param_of_an_unknown_version(opened, codec):
    game = opened({"regulation.bin": compress(regulation("99999999").to_binder().to_bytes(), codec)})
    assert game.param("weatherparam")[["id", "GparamId", "WetTime"]].to_numpy().tolist() == [[5, 130, 1.5]]
    assert game.param_names() == ["Own", "WeatherParam"]
    with pytest.raises(MissingInput, match="no param WetherParam; is WeatherParam meant"):
        game.param("WetherParam")


@pytest.mark.parametrize(
    ("key", "message"),
    [({}, f"put its key in {KEY_FILE}"), ({KEY_FILE: b"12"}, "64 hexadecimal"), ({KEY_FILE: b"12" * 32}, "not fit")],
)
def test_an_encrypted_regulation_waits_for_its_key(opened, tmp_path, key, message):
    encrypted = encrypt_regulation(regulation().to_bytes(), KEY, b"sixteen bytes iv")
    game = opened({"regulation.bin": encrypted, "event/a": b"unaffected"} | key)
    with pytest.raises(MissingInput, match=message):
        game.param("WeatherParam")
    assert game.read("/event/a") == b"unaffected"
    right = {KEY_FILE: f"\ufeff{KEY.hex(' ').upper()}\r\n".encode()}
    assert_goes_stale(opened, lambda game: game.param("WeatherParam"), lambda: opened(right))
    assert opened().param("WeatherParam").GparamId.item() == 130
    assert KEY.hex()[:8] not in repr(facts_of(lambda: opened().param("WeatherParam"))).lower()
    assert_goes_stale(opened, lambda game: game.param("WeatherParam"), (tmp_path / KEY_FILE).unlink)


def test_another_row_size_is_refused(opened):
    game = opened({"regulation.bin": regulation(weather=replace(ROWS["WeatherParam"], size=72)).to_bytes()})
    with pytest.raises(FormatError, match="WeatherParam: expected rows of 68 bytes, found 72"):
        game.param("WeatherParam")
    assert game.param_rows("WeatherParam").rows.shape == (1, 72)


def test_other_params_need_a_definition_of_their_version(opened):
    with pytest.raises(MissingInput, match=r"nothing describes the rows of Own \(OWN_ST\)"):
        opened({"regulation.bin": regulation().to_bytes()}).param("Own")
    assert_goes_stale(opened, lambda game: game.param("Own"), lambda: opened({"ER/Defs/Own.xml": DEFINITION}))
    assert opened().param("Own").to_dict("list") == {"id": [1], "value": [-3]}
    with pytest.raises(FormatError, match="expected rows of 8 bytes, found 4"):
        opened({"regulation.bin": regulation("11300000").to_bytes()}).param("Own")


def test_sekiro_has_a_binder_and_params_in_its_maps(opened):
    far = ParamDocument(Row("FAR_MODEL_PARAM_ST", 8))
    far.set(4)
    files = {
        "param/gameparam/gameparam.parambnd.dcx": compress(regulation().to_binder().to_bytes()),
        "map/m11_00_00_00/m11_00_00_00_farmodel.param.dcx": compress(far.to_bytes()),
        "SDT/Defs/Own.xml": DEFINITION.replace(b"FirstVersion", b"RemovedVersion"),
    }
    game = opened(files, "sekiro")
    assert game.param("Own").value.item() == -3
    assert game.param_rows("m11_00_00_00_farmodel").ids.tolist() == [4]
    with pytest.raises(MissingInput, match="nothing describes"):
        game.param("WeatherParam")


def test_the_real_regulation_equals_the_reference(corpus, elden_ring):
    compared = set()
    for file, expected in json.loads(
        gzip.decompress((corpus / "expected/elden-ring/params.json.gz").read_bytes())
    ).items():
        name, rows = file.removesuffix(".param"), expected["Rows"]
        assert elden_ring.param_rows(name).type_name == expected["ParamType"]
        assert elden_ring.param_rows(name).ids.tolist() == [row["ID"] for row in rows]
        if name in BUILT_IN and rows[0]["Cells"]:
            for column, values in elden_ring.param(name).drop(columns="id").items():
                assert (values == np.array([row["Cells"][column] for row in rows], values.dtype)).all()
            compared.add(name)
    assert len(compared) == 5


def test_every_real_param_has_rows_and_paramdex_reads_the_same(corpus):
    game = wb.open_game(corpus / "elden-ring", "elden-ring", paramdefs=corpus / "paramdefs")
    assert sum(game.param_rows(name).row_size > 0 for name in game.param_names()) == 194
    for name in BUILT_IN:
        assert game.param(name).equals(game.param(name, supplied=True)[game.param(name).columns])
    assert game.param_fields("MapDefaultInfoParam").set_index("name").offset["IsEnableBlendTimezoneEnvmap"] == 0x1A


def test_the_real_encrypted_regulation_asks_for_its_key(corpus, opened):
    with pytest.raises(MissingInput, match=r"regulation\.bin is encrypted"):
        opened({"regulation.bin": (corpus / "loose/regulation-encrypted.bin").read_bytes()}).param_names()
