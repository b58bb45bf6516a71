"""The container of Direct3D programs, and the reflection (RDEF) of shader models 4 and 5.

`reflect` gives plain records in the shape that docs/frame-folder.md describes under "Reflection".
"""

from typing import Any

from workbench.errors import FormatError
from workbench.formats import binary

Record = dict[str, Any]

MAGIC = b"DXBC"
MAX_PARTS = 64
MAX_FIELDS = 1 << 15  # in one program, counting a struct's members each time that it is used
MAX_NESTING = 16

_ROLES = {0: "cb", 1: "srv", 2: "srv", 3: "sampler", 5: "srv", 7: "srv"} | dict.fromkeys((4, 6, 8, 9, 10, 11), "uav")
_SCALARS = {1: "uint32", 2: "int32", 19: "uint32", 39: "float64", 54: "int32", 55: "int32", 56: "int32", 57: "uint32"}
_ROW_MAJOR, _COLUMN_MAJOR, _STRUCT = 2, 3, 5


def parts(data: bytes) -> dict[str, bytes]:
    """A container's parts by their four-letter names."""
    binary.expect_magic(data, MAGIC, "a Direct3D program")
    (count,) = binary.unpack("<I", data, 28, "the number of parts")
    if count > MAX_PARTS:
        raise FormatError(f"expected at most {MAX_PARTS} parts at offset 0x1c, found {count}")
    found = {}
    for offset in binary.unpack(f"<{count}I", data, 32, "the parts' offsets"):
        name, size = binary.unpack("<4sI", data, offset, "a part's header")
        found[name.decode("latin-1")] = binary.span(data, offset + 8, size, f"the part {name!r}")
    return found


def reflect(data: bytes) -> Record | None:
    """A program's constant blocks and resources, from DXBC or DXIL. None if its reflection was stripped."""
    from workbench.formats import dxil

    found = parts(data)
    if "DXIL" in found:  # newer compilers move the names to a second module, in STAT
        return dxil.reflect(found["STAT"] if found.get("STAT", b"")[8:12] == b"DXIL" else found["DXIL"])
    return _Definitions(found["RDEF"]).reflection() if "RDEF" in found else None


def extent(field: Record) -> int:
    """The bytes from a constant's start to its end, by HLSL's packing: each element and matrix line starts a row."""
    if "members" in field:
        one = max((member["offset"] + extent(member) for member in field["members"]), default=0)
    else:
        item = int(field["type"][-2:]) // 8
        by_columns = field["rows"] > 1 and not field["row_major"]
        lines, length = (field["columns"], field["rows"]) if by_columns else (field["rows"], field["columns"])
        one = (lines - 1) * whole_rows(length * item) + length * item
    return one + max(field.get("count", 0) - 1, 0) * field.get("stride", 0)


def whole_rows(size: int) -> int:
    return -(-size // 16) * 16


def as_array(field: Record, count: int) -> Record:
    return field | {"count": count, "stride": whole_rows(extent(field))} if count else field


class Budget:
    """Types can refer to each other, so a small program could describe an endless tree of constants."""

    def __init__(self) -> None:
        self.left = MAX_FIELDS

    def spend(self, depth: int) -> None:
        self.left -= 1
        if self.left < 0 or depth > MAX_NESTING:
            raise FormatError(f"expected at most {MAX_FIELDS} constants, nested at most {MAX_NESTING} deep")


class _Definitions:
    def __init__(self, data: bytes) -> None:
        self.data, self.budget = data, Budget()

    def reflection(self) -> Record:
        blocks, blocks_at, bindings, bindings_at, minor, major = self._unpack("<4I2B", 0, "the reflection's header")
        binding_size = 40 if (major, minor) >= (5, 1) else 32
        resources = [self._resource(bindings_at + n * binding_size, binding_size) for n in range(bindings)]
        places = {found["name"]: found for found in resources if found["role"] == "cb"}
        declared = []
        for n in range(blocks):
            self.budget.spend(0)
            name_at, count, at, size, _, kind = self._unpack("<6I", blocks_at + 24 * n, "a constant block")
            if kind == 0 and (place := places.get(self._text(name_at))):  # others describe structured buffers
                fields = [self._variable(at + m * (40 if major >= 5 else 24)) for m in range(count)]
                declared.append(
                    {key: place[key] for key in ("name", "slot", "space")} | {"size": size, "fields": fields}
                )
        return {"blocks": declared, "resources": [found for found in resources if found["role"] != "cb"]}

    def _resource(self, at: int, size: int) -> Record:
        self.budget.spend(0)
        name_at, kind, _, _, _, slot, count, _, *more = self._unpack(f"<{size // 4}I", at, "a resource")
        role = _ROLES.get(kind, str(kind))
        return {
            "name": self._text(name_at),
            "role": role,
            "slot": slot,
            "space": more[0] if more else 0,
            "count": count,
        }

    def _variable(self, at: int) -> Record:
        name_at, offset, _, _, type_at = self._unpack("<5I", at, "a constant")
        return self._field(name_at, offset, type_at, 0)

    def _field(self, name_at: int, offset: int, type_at: int, depth: int) -> Record:
        self.budget.spend(depth)
        kind, scalar, rows, columns, count, members, members_at = self._unpack("<6HI", type_at, "a constant's type")
        field: Record = {"name": self._text(name_at), "offset": offset}
        if kind > _COLUMN_MAJOR:  # a struct, or an object or interface, which has no members and takes no room
            listed = (self._unpack("<3I", members_at + 12 * n, "a member") for n in range(members * (kind == _STRUCT)))
            field["members"] = [self._field(name, start, inner, depth + 1) for name, inner, start in listed]
        else:
            field |= {"type": _SCALARS.get(scalar, "float32"), "rows": rows, "columns": columns}
            field["row_major"] = kind == _ROW_MAJOR
        return as_array(field, count)

    def _unpack(self, layout: str, at: int, what: str) -> tuple[Any, ...]:
        return binary.unpack(layout, self.data, at, what)

    def _text(self, at: int) -> str:
        return binary.text(self.data, at, "a name", "utf-8")
