"""What a program declares, as plain records in the shape that docs/frame-folder.md describes under "Reflection"."""

from typing import Any

from workbench.errors import FormatError

Record = dict[str, Any]

MAX_FIELDS = 1 << 15  # in one program, counting a struct's members each time that it is used
MAX_NESTING = 16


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
