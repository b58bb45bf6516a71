"""What a Windows executable holds in the open: its product version, and public keys."""

import re
import struct

from workbench.errors import FormatError
from workbench.formats import binary

_VERSION_RESOURCE = 16
_FIXED_INFO_AT = 40  # after the block's header and the key "VS_VERSION_INFO"
_OFFSET_BITS = 0x7FFFFFFF  # the top bit marks a subdirectory
_PUBLIC_KEY = re.compile(rb"-----BEGIN RSA PUBLIC KEY-----[A-Za-z0-9+/=\r\n]{1,1000}-----END RSA PUBLIC KEY-----")
MAX_KEYS = 100  # a game has about ten


def public_keys(data: bytes) -> list[bytes]:
    """The RSA public keys that lie there as PEM text. What a protection has packed or encrypted stays unread."""
    return list(dict.fromkeys(_PUBLIC_KEY.findall(data)))[:MAX_KEYS]


def product_version(data: bytes) -> tuple[int, int, int, int]:
    binary.expect_magic(data, b"MZ", "an executable")
    (header,) = binary.unpack("<I", data, 0x3C, "the offset of the PE header")
    binary.expect_magic(data, b"PE\0\0", "an executable", header)
    count, optional_size, kind = binary.unpack("<6xH12xH2xH", data, header, "the PE header")
    directories = header + 24 + (112 if kind == 0x20B else 96)
    (resources,) = binary.unpack("<I", data, directories + 16, "the address of the resources")
    table = binary.span(data, header + 24 + optional_size, 40 * count, "the sections")
    sections = list(struct.iter_unpack("<12xIII16x", table))

    node = root = _file_offset(resources, sections)
    for wanted in (_VERSION_RESOURCE, None, None):  # the type, then any name and language
        node = root + _child(data, node, wanted)
    (address,) = binary.unpack("<I", data, node, "the address of the version resource")
    fixed = _file_offset(address, sections) + _FIXED_INFO_AT
    binary.expect_magic(data, b"\xbd\x04\xef\xfe", "a version resource", fixed)
    minor, major, build, patch = binary.unpack("<16x4H", data, fixed, "the product version")
    return major, minor, patch, build


def _file_offset(address: int, sections: list[tuple[int, int, int]]) -> int:
    for start, size, offset in sections:
        if start <= address < start + size:
            return offset + address - start
    raise FormatError(f"expected resources in a section, found the address {address:#x}")


def _child(data: bytes, directory: int, wanted: int | None) -> int:
    named, numbered = binary.unpack("<12xHH", data, directory, "a directory of resources")
    entries = binary.span(data, directory + 16, 8 * (named + numbered), "a directory's entries")
    for name, offset in struct.iter_unpack("<II", entries):
        if wanted in (None, name):
            return offset & _OFFSET_BITS
    raise FormatError(f"expected a version resource in the directory at offset {directory:#x}, found none")
