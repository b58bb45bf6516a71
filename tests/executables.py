"""The smallest executable that has a version resource, and an install whose keys lie in one."""

import struct

from workbench.demo.writers.archive import pack


def executable(major, minor, patch, build=0):
    headers = struct.pack("<2s58xI4s2xH12xH2xH126xI108x", b"MZ", 64, b"PE", 1, 240, 0x20B, 0x1000)
    section = struct.pack("<8s4x3I16x", b".rsrc", 0x1000, 0x100, 0x200)
    tree = b"".join(struct.pack("<14xH2I", 1, *entry) for entry in ((16, 1 << 31 | 24), (1, 1 << 31 | 48), (9, 72)))
    version = struct.pack("<I12x40xI12x4H", 0x1000 + 88, 0xFEEF04BD, minor, major, build, patch)
    return (headers + section).ljust(0x200, b"\0") + tree + version


def steam_install(loose, folder, spare):
    """Elden Ring as Steam leaves it. The keys and path lists that packing made stay in `spare`."""
    pack(loose, folder, "elden-ring", spare)
    keys = [file.read_bytes() for file in sorted(spare.glob("*/Key/*.pem"), reverse=True)]
    (folder / "eldenring.exe").write_bytes(b"\0\0".join([executable(2, 7, 2), *keys]))
    return folder
