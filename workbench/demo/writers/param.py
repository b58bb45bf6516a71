"""Writes params, and the regulation or binder that holds them."""

import struct
from dataclasses import dataclass, field

from workbench.demo.writers import dcx
from workbench.demo.writers.binder import BinderDocument
from workbench.formats.param_layouts import BUILT_IN
from workbench.formats.paramdef import Layout

_CODES = {"s8": "<b", "u8": "<B", "s16": "<h", "u16": "<H", "s32": "<i", "u32": "<I", "f32": "<f"}


@dataclass
class ParamDocument:
    layout: Layout
    data_version: int = 1
    rows: dict[int, bytearray] = field(default_factory=dict)

    def set(self, id: int, **values: float) -> bytearray:
        """Set fields of a row, which starts as zeros. Returns its bytes, for whatever has no field."""
        row = self.rows.setdefault(id, bytearray(self.layout.row_size))
        fields = {one.name: one for one in self.layout.fields}
        for name, value in values.items():
            one = fields[name]
            if one.bits:
                (stored,) = struct.unpack_from(_CODES[one.type], row, one.offset)
                value = stored & ~((2**one.bits - 1) << one.first_bit) | int(value) << one.first_bit
            struct.pack_into(_CODES[one.type], row, one.offset, value)
        return row

    def to_bytes(self) -> bytes:
        ids, size = sorted(self.rows), self.layout.row_size
        rows_at = 0x40 + 24 * len(ids)
        type_at = rows_at + size * len(ids)
        type_name = self.layout.type_name.encode() + b"\0"
        header = struct.pack("<I4xhH4xq21x2Bxq8x", type_at, self.data_version, len(ids), type_at, 0x85, 7, rows_at)
        table = [struct.pack("<i4xqq", id, rows_at + size * n, type_at + len(type_name)) for n, id in enumerate(ids)]
        return b"".join([header, *table, *(self.rows[id] for id in ids), type_name, b"\0\0"])


@dataclass
class RegulationDocument:
    """Elden Ring's `/regulation.bin`, already decrypted. Unlike other documents it compresses itself."""

    version: str = "11210015"
    params: dict[str, ParamDocument] = field(default_factory=dict)

    def param(self, name: str, layout: Layout | None = None) -> ParamDocument:
        """The param of this name, made on first use. Give a layout for one that is not built in."""
        if name not in self.params:
            self.params[name] = ParamDocument(layout or BUILT_IN[name])
        return self.params[name]

    def to_binder(self) -> BinderDocument:
        """The same params as a plain binder, which is how Sekiro stores them."""
        binder = BinderDocument(self.version)
        for name, param in sorted(self.params.items()):
            binder.add(f"N:\\GR\\data\\Param\\param\\GameParam\\{name}.param", param)
        return binder

    def to_bytes(self) -> bytes:
        return dcx.compress(self.to_binder().to_bytes(), "ZSTD")


def encrypt_regulation(data: bytes, key: bytes, iv: bytes = bytes(16)) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    padding = 16 - len(data) % 16
    return iv + Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor().update(data + bytes([padding]) * padding)
