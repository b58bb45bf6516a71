import hashlib

import pytest

import workbench as wb
from workbench.demo.writers.flver import ModelDocument
from workbench.demo.writers.materials import MaterialsDocument
from workbench.errors import UsageError


def opened(folder, game, path, document):
    file = folder / path[1:]
    file.parent.mkdir(parents=True)
    file.write_bytes(document.to_bytes())
    return wb.open_game(folder, game)


def test_a_mesh_row_says_where_its_bytes_lie(tmp_path):
    model = ModelDocument("o005900", bones=["root", "moon"])
    model.add_mesh("N:\\mtd\\M[A].mtd", [(0, 0, 0)], [0])
    mesh = model.add_mesh("M[Moon].mtd", [(1, -2, 3), (-4, 5, 6)], [0, 1, 0], bone=1, textures=["N:\\m99_Moon_3m.tif"])
    game = opened(tmp_path, "sekiro", "/obj/o005900.objbnd.dcx", model)
    table = game.meshes("/obj/*.objbnd.dcx")
    assert table.definition.tolist() == ["M[A]", "M[Moon]"]
    row, (block, _) = table.iloc[1], model.block()
    assert (row.model, row.textures, row.bound_bones) == ("o005900", ("m99_Moon_3m",), (1,))
    assert (row.indices, row.vertices, row["min_x":"max_z"].tolist()) == (3, 2, [-4, -2, 3, 1, 5, 6])
    for kind, expected in (("index", mesh.indices.tobytes()), ("vertex", mesh.vertices.tobytes())):
        assert block[row[f"{kind}_offset"] :][: row[f"{kind}_bytes"]] == expected
        assert row[f"{kind}_sha256"] == hashlib.sha256(expected).hexdigest()
    assert row.block_sha256 == hashlib.sha256(block).hexdigest()
    assert game.models("/obj/o005900.objbnd.dcx")["o005900"].bones == ("root", "moon")
    with pytest.raises(UsageError, match="reads one binder"):
        game.models("/obj/*")


@pytest.mark.parametrize("name", ["sekiro", "elden-ring"])
def test_materials_by_name_with_literal_brackets(tmp_path, name):
    document = MaterialsDocument(name)
    document.add("M[Sky]_Evening", "sky.spx", {"g_BlendMode": 2, "g_Intensity": 1.5})
    document.add("MS_Empty", "none.spx", {})
    game = opened(tmp_path, name, document.path, document)
    assert game.materials().material.tolist() == ["M[Sky]_Evening"] * 2 + ["MS_Empty"]
    values = game.materials("m[sky]_*").set_index("parameter").value
    assert values.to_dict() == {"g_BlendMode": 2, "g_Intensity": 1.5}
    assert isinstance(values["g_BlendMode"], int)
    assert game.materials("absent").empty


def test_every_real_sekiro_material_reads(sekiro):
    table = sekiro.materials()
    assert (table.id.nunique(), table.member.nunique()) == (3170, 3169)
    assert "M[Sky]_SkyDome_Evening" in set(table.material)


def test_real_elden_ring_sky_materials(elden_ring):
    table = elden_ring.materials("Field_Skysphere_10")
    assert table.shader.str.endswith("M[Sky9].spx").all()
    assert table[table.parameter.str.endswith("BlendMode")].value.tolist() == [0]
