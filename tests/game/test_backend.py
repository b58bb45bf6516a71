import numpy as np
import pytest
import xarray as xr

from workbench.demo.writers.dcx import compress
from workbench.demo.writers.textures import PackageDocument
from workbench.errors import FormatError, UsageError
from workbench.formats import pixels
from workbench.formats.dds import read_dds

VOLUME, CUBE = "m10_00_00_00_GIIV0001_00_W", "m10_00_00_00_GILM0001_00"


@pytest.fixture(params=[("sekiro", "空.TPF.DCX"), ("elden-ring", "x.tpfbnd.dcx")])
def package(request, tmp_path):
    game, name = request.param
    document = PackageDocument(game, "m10_00_00_00", 0)
    document.add_group(1, cube_size=8, mips=2)
    (tmp_path / name).write_bytes(compress(document.to_bytes()))
    return tmp_path / name, document


def test_xarray_finds_the_backend_and_decodes_on_use(package, monkeypatch):
    file, document = package
    with monkeypatch.context() as patch:
        patch.delattr(pixels, "decode")
        dataset = xr.open_dataset(file)
        assert VOLUME in repr(dataset)
    assert set(dataset) == set(document.textures)
    expected = read_dds(document.textures[VOLUME].to_bytes()).decode()
    np.testing.assert_array_equal(dataset[VOLUME].isel(z=1, x=[3, 0]), expected[1][:, [3, 0]])


def test_mips_and_dropped_variables(package):
    file, _ = package
    assert xr.open_dataset(file, mip=1)[CUBE].sizes == {"face": 6, "y": 4, "x": 4, "channel": 3}
    assert CUBE not in xr.open_dataset(file, drop_variables=CUBE)
    with pytest.raises(UsageError, match="has a mip 2"):
        xr.open_dataset(file, mip=2)


def test_a_wrong_file_is_named(tmp_path):
    (tmp_path / "x.tpf").write_bytes(b"text")
    with pytest.raises(FormatError, match=r"x\.tpf: not a texture package"):
        xr.open_dataset(tmp_path / "x.tpf")


def test_real_cubes(corpus):
    dataset = xr.open_dataset(corpus / "loose/sysenvtex.tpf.dcx")
    assert dataset.GILM0010_rem.shape == (6, 128, 128, 3)
    # The uncompressed diffuse cube is a blur of the same scene, so it is a witness to BC6H's scale and faces.
    sharp, blurred = (dataset[f"GILM0010_{kind}"].values[..., :3].mean(axis=(1, 2, 3)) for kind in ("rem", "iem"))
    assert sharp.mean() == pytest.approx(blurred.mean(), rel=0.05)
    assert np.corrcoef(sharp, blurred)[0, 1] > 0.8
