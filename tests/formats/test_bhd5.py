import struct

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from damage import assert_survives_damage

from workbench.demo.writers.archive import write_archive
from workbench.errors import FormatError
from workbench.formats import bhd5


@pytest.mark.parametrize(("game", "expected"), [("sekiro", 47 * 37 + 97), ("elden-ring", 47 * 133 + 97)])
def test_hashes(game, expected):
    variant, paths = bhd5.VARIANTS[game], ["/a", "/map/mapstudio/m10_00_00_00.msb.dcx", "/空"]
    assert variant.hash("/a") == expected
    assert variant.hashes(paths).tolist() == [variant.hash(path) for path in paths]


def test_unwrap_with_an_ordinary_rsa_key():
    key = rsa.generate_private_key(65537, 2048).private_numbers()
    n, plain = key.public_numbers.n, b"BHD5".ljust(255, b"x") + b"y".rjust(255, b"\0")
    wrapped = b"".join(pow(int.from_bytes(plain[at : at + 255]), key.d, n).to_bytes(256) for at in (0, 255))
    public = bhd5.PublicKey(n, 65537)
    assert public.fits(wrapped) and public.unwrap(wrapped) == plain
    assert not bhd5.PublicKey(n, 3).fits(wrapped)
    with pytest.raises(FormatError, match="block at offset 0x100 is damaged"):
        public.unwrap(wrapped[:-1])


@pytest.mark.parametrize(("stated", "kept"), [(0, 48), (48, 48), (33, 33), (32, 48), (5, 48)])
def test_a_stated_size_counts_only_where_it_explains_the_padding(stated, kept):
    assert len(bhd5.without_padding(bytes(48), stated)) == kept


@pytest.mark.parametrize("ranges", [(0, 48), (0, 7), (16, 0), (0, 32, 0, 32)])
def test_bad_aes_ranges_are_refused(ranges):
    with pytest.raises(FormatError, match="separate AES ranges of whole blocks in 32 bytes"):
        bhd5.decrypt_body(bytes(32), struct.pack(f"<16xI{len(ranges)}q", len(ranges) // 2, *ranges), 0)


@pytest.mark.parametrize("game", bhd5.VARIANTS)
def test_damage(tmp_path, game):
    write_archive(tmp_path, game, "data1", [(f"/a/{n}", bytes(400)) for n in range(20)])

    def parse(index):
        for cipher in filter(None, bhd5.read_entries(index, bhd5.VARIANTS[game])["cipher"].tolist()):
            bhd5.decrypt_body(bytes(400), index, cipher)

    assert_survives_damage(parse, (tmp_path / "Data1.bhd").read_bytes(), 300)
