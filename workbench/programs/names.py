"""What a program's constants, resources, inputs and outputs are called, and which of them a name means."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workbench.errors import Undecidable, UsageError
from workbench.formats.reflection import Record
from workbench.programs.form import Port, Resource

LANES = "xyzw"
MAX_SLOTS = 1024  # that are looked at in an array of resources with no bound
ANY_SLOT = -1  # of a resource that an unknown instruction chooses, as from a descriptor heap

_PREFIXES = {"cb": "b", "srv": "t", "uav": "u", "sampler": "s"}
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}")
_CONSTANT_REGISTER = re.compile(r"c?b(\d+)(?:\[(\d+)\])?(?:\.([xyzwrgba]{1,4}))?")
_INDEX = re.compile(r"\[(\d+)\]")


class Load(NamedTuple):
    """One lane of a constant buffer. If `computed`, a value that the program works out is added to `row`."""

    space: int
    slot: int
    row: int
    lane: int
    computed: bool


class Place(NamedTuple):
    """Where a lane lies among the declared constants."""

    steps: tuple[tuple[str, tuple[int, ...]], ...]  # from the block inwards: a name, and the indices that follow it
    lane: int | None  # of a vector
    element: int | None  # of the outermost array or matrix that holds it, counted as they are stored

    @property
    def name(self) -> str:
        return ".".join(name for name, _ in self.steps[1:])


class Wanted(NamedTuple):
    """The constants that a name means."""

    slots: set[int]
    test: Callable[[Load], bool | None]  # None where a computed row may or may not be one of them


class Names:
    def __init__(self, reflection: Record | None) -> None:
        self.reflection = reflection
        self._blocks = {(block["space"], block["slot"]): block for block in (reflection or {}).get("blocks", ())}
        self._sorted: dict[int, list[Record]] = {}

    def place(self, load: Load) -> Place | None:
        """None for padding, and where the reflection was stripped. A computed row is placed by its fixed part."""
        if (block := self._blocks.get(load[:2])) is None:
            return None
        steps: list[tuple[str, tuple[int, ...]]] = [(block["name"], ())]
        offset, fields, element = 16 * load.row + 4 * load.lane, block["fields"], None
        while True:
            listed = self._by_offset(fields)
            if not (after := bisect_right(listed, offset, key=lambda field: field["offset"])):
                return None
            field, indices = listed[after - 1], []
            offset -= field["offset"]
            if field.get("stride"):
                index, offset = divmod(offset, field["stride"])
                # The last array may run on: the games bind more light sets than their programs declare.
                if index >= field["count"] and (after < len(listed) or steps[1:]):
                    return None
                indices, element = [index], index if element is None else element
            if "members" not in field:
                break
            steps.append((field["name"], tuple(indices)))
            fields = field["members"]
        size = 8 if field["type"].endswith("64") else 4
        if field["rows"] == 1:
            lane = offset // size if field["columns"] > 1 else None
            inside = offset // size < min(field["columns"], 4)
        else:
            line, along, lane = offset // 16, offset % 16 // size, None
            row, column = (line, along) if field["row_major"] else (along, line)
            inside, element = row < field["rows"] and column < field["columns"], line if element is None else element
            indices += [row, column]
        return Place((*steps, (field["name"], tuple(indices))), lane, element) if inside else None

    def constant(self, load: Load, index: str = "") -> str:
        """As HLSL would write it. `index` is the text of what is added to a computed row."""
        row = f"{index} + {load.row}".removesuffix(" + 0") if load.computed else load.row
        register = f"b{load.slot}[{row}].{LANES[load.lane]}"
        if (place := self.place(load)) is None:
            return register
        if load.computed:
            return f"{register}<{place.name}>"
        text = ".".join(name + "".join(f"[{n}]" for n in indices) for name, indices in place.steps[1:])
        return text if place.lane is None else f"{text}.{LANES[place.lane]}"

    def resource(self, resource: Resource) -> str:
        """Its declared name, with its index if it is one of an array; "" if it has none."""
        declared = self._declaration(resource)
        if not declared or not declared["name"]:
            return ""
        return declared["name"] + f"[{resource.slot - declared['slot']}]" * (declared["count"] != 1)

    def slots_from(self, resource: Resource) -> range:
        """The slots that a computed index can reach in an array of resources."""
        declared = self._declaration(resource)
        count = declared["slot"] + declared["count"] - resource.slot if declared and declared["count"] else MAX_SLOTS
        return range(resource.slot, resource.slot + min(count, MAX_SLOTS))

    def declares(self, name: str) -> bool:
        if self.reflection is None:
            raise Undecidable(f"the program's names were stripped, so {name} cannot be found: give its register")
        base = _INDEX.sub("", name)
        return any(found["name"] == base for found in self.reflection["resources"]) or bool(self._declared(name)[0])

    def matching(self, pattern: str) -> list[str]:
        """The dotted names of the constants, cut after the first step in which a regular expression is found."""
        if self.reflection is None:
            raise Undecidable(f"the program's names were stripped, so {pattern} cannot be found")
        found: dict[str, None] = {}
        for chain in (chain for block in self._blocks.values() for chain in _chains(block)):
            steps = [field["name"] for field in chain[1:]]
            ends = [end for end, step in enumerate(steps, 1) if re.search(pattern, step)]
            found |= {".".join(steps[:end]): None for end in ends[:1]}
        return list(found)

    def wanted_resources(self, name: str) -> Callable[[Resource], bool]:
        """`name` is a register such as "t25", or a declared name."""
        if re.fullmatch(r"[tus]\d+|(local|shared|table)\d+", name):
            return lambda resource: register(resource) == name
        self._expect(name)
        return lambda resource: name in (found := self.resource(resource), _INDEX.sub("", found))

    def wanted_constants(self, name: str) -> Wanted:
        """`name` is a register such as "b8[72].z", or a declared name such as "cbLight.sets[1].colour.rg"."""
        if found := _CONSTANT_REGISTER.fullmatch(name):
            slot, row, asked = int(found[1]), None if found[2] is None else int(found[2]), _lanes(found[3])
            return Wanted({slot}, lambda load: load.slot == slot and load.lane in asked and self._is_row(load, row))
        self._expect(name)
        chains, lanes = self._declared(name)
        if not chains:
            raise UsageError(f"{name} is a texture, buffer or sampler, and not a constant")
        steps = [(_INDEX.sub("", step), tuple(map(int, _INDEX.findall(step)))) for step in name.split(".")]
        steps = steps if lanes is None else steps[:-1]
        arrays = {(chain[0]["space"], chain[0]["slot"]) for chain in chains if any(map(_is_indexed, chain[1:]))}

        def test(load: Load) -> bool | None:
            place = self.place(load)
            if place and (lanes is None or (place.lane or 0) in lanes):
                for start in range(len(place.steps) - len(steps) + 1):
                    pairs = list(zip(steps, place.steps[start:], strict=False))
                    if all(asked[0] == held[0] for asked, held in pairs):
                        if load.computed and (place.element is None or any(indices for _, indices in steps)):
                            return None if load[:2] in arrays else len(steps) == 1 and start == 0
                        if all(held[1][: len(asked[1])] == asked[1] for asked, held in pairs):
                            return True
            # `list[i - 1]` has its fixed part before the list, so only a first element tells which array is meant.
            return None if load.computed and load[:2] in arrays and (not place or place.element != 0) else False

        return Wanted({chain[0]["slot"] for chain in chains}, test)

    def _declaration(self, resource: Resource) -> Record | None:
        for declared in (self.reflection or {}).get("resources", ()):
            index, count = resource.slot - declared["slot"], declared["count"] or MAX_SLOTS
            if (declared["role"], declared["space"]) == (resource.role, resource.space) and 0 <= index < count:
                return declared
        return None

    def _is_row(self, load: Load, row: int | None) -> bool | None:
        if row is None or not load.computed:
            return row in (None, load.row)
        place = self.place(load._replace(row=row))
        return False if place and place.element is None else None

    def _expect(self, name: str) -> None:
        if not self.declares(name):
            raise Undecidable(f"the program declares no {name}")

    def _declared(self, name: str) -> tuple[list[list[Record]], set[int] | None]:
        """The chains from a block to a constant that hold a dotted name; and the lanes, if it ends in a swizzle."""
        wanted = _INDEX.sub("", name).split(".")
        chains = [chain for block in self._blocks.values() for chain in _chains(block)]

        def holding(names: list[str]) -> list[list[Record]]:
            text = f".{'.'.join(names)}."
            return [chain for chain in chains if text in f".{'.'.join(field['name'] for field in chain)}."]

        if (found := holding(wanted)) or len(wanted) == 1 or not _SWIZZLE.fullmatch(wanted[-1]):
            return found, None
        vectors = [
            chain for chain in holding(wanted[:-1]) if chain[-1]["name"] == wanted[-2] and chain[-1]["rows"] == 1
        ]
        return vectors, _lanes(wanted[-1])

    def _by_offset(self, fields: list[Record]) -> list[Record]:
        if id(fields) not in self._sorted:
            roomy = (field for field in fields if field.get("members") != [])
            self._sorted[id(fields)] = sorted(roomy, key=lambda field: field["offset"])
        return self._sorted[id(fields)]


def register(resource: Resource) -> str:
    return _PREFIXES.get(resource.role, resource.role) + ("?" if resource.slot == ANY_SLOT else str(resource.slot))


def port_name(port: Port) -> str:
    """
    >>> port_name(Port("SV_TARGET", 0, 3)), port_name(Port("SV_POSITION", 0, 1))
    ('SV_TARGET0.w', 'SV_POSITION.y')
    """
    is_single = port.semantic.startswith("SV_") and port.semantic != "SV_TARGET" and not port.number
    return f"{port.semantic}{'' if is_single else port.number}.{LANES[port.lane]}"


def wanted_ports(name: str) -> Callable[[Port], bool]:
    """`name` is a semantic in any letter case, such as "SV_Target1.rgb". As in HLSL, no number means 0."""
    if not (found := re.fullmatch(r"(\w*?)(\d*)(?:\.([xyzwrgba]{1,4}))?", name)):
        raise UsageError(f"expected a semantic such as SV_Target0.rgb or TEXCOORD1, found {name!r}")
    semantic, number, lanes = found[1].upper(), int(found[2] or 0), _lanes(found[3])
    return lambda port: port[:2] == (semantic, number) and port.lane in lanes


def _lanes(swizzle: str | None) -> set[int]:
    return {"xyzwrgba".index(letter) % 4 for letter in swizzle or LANES}


def _is_indexed(field: Record) -> bool:
    return "count" in field or field.get("rows", 1) > 1


def _chains(outer: Record) -> Iterator[list[Record]]:
    if "type" in outer:
        yield [outer]
    for inner in outer.get("fields") or outer.get("members", ()):
        for chain in _chains(inner):
            yield [outer, *chain]
