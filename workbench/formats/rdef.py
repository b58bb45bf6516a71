"""The reflection of a shader model 4 or 5 program, from its container's RDEF part."""

from typing import Any

from workbench.formats import binary
from workbench.formats.reflection import Budget, Record, as_array

_ROLES = {0: "cb", 1: "srv", 2: "srv", 3: "sampler", 5: "srv", 7: "srv"} | dict.fromkeys((4, 6, 8, 9, 10, 11), "uav")
_SCALARS = {1: "uint32", 2: "int32", 19: "uint32", 39: "float64", 54: "int32", 55: "int32", 56: "int32", 57: "uint32"}
_ROW_MAJOR, _COLUMN_MAJOR, _STRUCT = 2, 3, 5
_USED = 2


def reflect(part: bytes) -> Record:
    """The constant blocks and resources. Each variable of a block has `used`: whether the compiler saw it read."""
    return _Definitions(part).reflection()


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
        name_at, offset, _, flags, type_at = self._unpack("<5I", at, "a constant")
        return self._field(name_at, offset, type_at, 0) | {"used": bool(flags & _USED)}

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
