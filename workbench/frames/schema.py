"""The shape of a frame folder's JSON files, format 1. docs/frame-folder.md explains each field."""

from collections.abc import Collection, Mapping
from typing import Any

from workbench.errors import FormatError

Record = dict[str, Any]
Shape = Mapping[str, tuple[type, ...]]

FORMAT = 1
SLIM_FORMAT = "slim 1"  # the same records, packed, and with few of their blobs
MAX_MIPS = 16
MAX_LAYERS = 2048 * 6
MAX_NESTING = 16
MAX_BLOCK_BYTES = 1 << 24

KINDS = ("draw", "dispatch", "clear", "copy", "resolve", "mips", "present")
STAGES = ("ps", "cs", "vs", "gs", "hs", "ds")  # the first that an event has gives it its name
REGISTERS = {
    "cb": "b{}",
    "srv": "t{}",
    "uav": "u{}",
    "sampler": "s{}",
    "target": "o{}",
    "depth": "depth",
    "vertex": "vb{}",
    "index": "ib",
    "source": "source",
    "destination": "destination",
}
WRITTEN = ("uav", "target", "depth", "destination")
ROLES_OF = {
    "draw": ("cb", "srv", "uav", "sampler", "target", "depth", "vertex", "index"),
    "dispatch": ("cb", "srv", "uav", "sampler"),
    "clear": ("destination",),
    "copy": ("source", "destination"),
    "resolve": ("source", "destination"),
    "mips": ("destination",),
    "present": (),
}
SCALARS = ("float16", "float32", "float64", "int16", "int32", "int64", "uint16", "uint32", "uint64")


def _shape(**names: str) -> Shape:
    kinds = {"text": (str,), "whole": (int,), "number": (int, float), "flag": (bool,), "list": (list,), "map": (dict,)}
    return {name: kinds[kind] for kind, listed in names.items() for name in listed.split()}


MANIFEST = _shape(
    text="game build api tool replay_driver session map label",
    whole="format sequence",
    number="hour",
    flag="finished synthetic filtered partly_named",
    map="notes",
)
EVENT = _shape(
    text="kind marker command_list",
    whole="event count instances first base_vertex",
    list="groups value",
    map="programs state bindings",
)
STATE = _shape(
    list="viewport",
    text="topology cull depth_func stencil_func stencil_pass stencil_fail stencil_depth_fail"
    " back_stencil_func back_stencil_pass back_stencil_fail back_stencil_depth_fail",
    flag="depth_test depth_write stencil_test independent_blend",
    whole="stencil_ref stencil_read_mask stencil_write_mask",
)
BLEND = _shape(
    flag="blend",
    text="blend_source blend_destination blend_op alpha_source alpha_destination alpha_op",
    whole="write_mask",
)
BINDING = {
    **_shape(
        text="stage name resource format fingerprint buffer_fingerprint before after filter address compare",
        whole="slot space mip mips layer layers offset size stride",
        flag="unreadable",
    ),
    **BLEND,
}
RESOURCE = _shape(text="kind name format dimension heap", whole="width height depth mips layers samples size")
PROGRAM = _shape(text="stage name named_by bytecode", list="aliases", map="reflection")
REFLECTION = _shape(list="blocks resources")
BLOCK = _shape(text="name", whole="slot space size", list="fields")
FIELD = _shape(text="name type", whole="offset rows columns count stride", flag="row_major", list="members")
DECLARED = _shape(text="name role", whole="slot space count")


def check(records: Any, shape: Shape, what: str, required: Collection[str] = ()) -> list[Record]:
    """Records whose known fields have the right types. Unknown fields are let through; null is for `resource` alone."""
    if not isinstance(records, list) or not set(map(type, records)) <= {dict}:
        raise FormatError(f"expected each {what} to be a JSON object, in a list or a table of them")
    seen: set[tuple[str, type]] = set()
    # Thousands of records share a handful of signatures, which is much quicker than asking about each value.
    for names, types in {(tuple(record), tuple(map(type, record.values()))) for record in records}:
        if lacking := [name for name in required if name not in names]:
            raise FormatError(f"expected each {what} to have {lacking[0]!r}")
        seen.update(zip(names, types, strict=True))
    for name, found in seen:
        if name in shape and found not in shape[name] and (name, found) != ("resource", type(None)):
            raise FormatError(
                f"expected {name!r} of each {what} to be {shape[name][-1].__name__}, found {found.__name__}"
            )
    return records


def check_table(table: Any, shape: Shape, what: str, required: Collection[str] = ()) -> dict[str, Record]:
    if not isinstance(table, dict):
        raise FormatError(f"expected a JSON object with each {what} under its id")
    check(list(table.values()), shape, what, required)
    return table


def check_choice(found: Any, choices: Collection[str], what: str) -> None:
    if found not in choices:
        raise FormatError(f"expected {what} to be one of {', '.join(choices)}; found {found!r}")


def check_range(record: Record, name: str, least: int, most: int) -> None:
    if not least <= record.get(name, least) <= most:
        raise FormatError(f"expected {name!r} to be from {least} to {most}, found {record[name]}")


def check_numbers(values: list[Any], what: str, count: int | None = None) -> None:
    if not set(map(type, values)) <= {int, float} or count not in (None, len(values)):
        raise FormatError(f"expected {what} to be {count or 'some'} numbers, found {str(values)[:60]}")


def check_resources(table: Any) -> dict[str, Record]:
    for resource in check_table(table, RESOURCE, "resource", ["kind"]).values():
        check_choice(resource["kind"], ("texture", "buffer"), "a resource's kind")
        if resource["kind"] == "texture":
            check([resource], RESOURCE, "texture", ["format", "width", "dimension"])
            for name, most in {"width": 1 << 16, "height": 1 << 16, "depth": 1 << 16}.items():
                check_range(resource, name, 1, most)
            check_range(resource, "mips", 1, MAX_MIPS)
            check_range(resource, "layers", 1, MAX_LAYERS)
    return table


def check_reflection(reflection: Record) -> Record:
    check([reflection], REFLECTION, "reflection", ["blocks"])
    check(reflection.get("resources", []), DECLARED, "declared resource", ["name", "role", "slot"])
    for block in check(reflection["blocks"], BLOCK, "constant block", ["name", "slot", "fields"]):
        _check_fields(block["fields"], MAX_NESTING)
    return reflection


def _check_fields(fields: Any, levels: int) -> None:
    if not levels:
        raise FormatError(f"constants are nested more than {MAX_NESTING} deep")
    for field in check(fields, FIELD, "constant", ["name", "offset"]):
        for name in ("offset", "count", "stride"):
            check_range(field, name, 0, MAX_BLOCK_BYTES)
        for name in ("rows", "columns"):
            check_range(field, name, 1, 4)
        if field.get("count", 0) > 1 and not field.get("stride"):
            raise FormatError(f"expected the array {field['name']!r} to have a 'stride'")
        if "members" in field:
            _check_fields(field["members"], levels - 1)
        else:
            check_choice(field.get("type", "float32"), SCALARS, "a constant's type")
