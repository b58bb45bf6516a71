"""Our reading of DXIL's function bodies, beside LLVM's own."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from workbench.formats import dxbc, dxil

COMPILED = sorted(Path(__file__).parent.glob("*/*.dxil"))
NAME = r'[%@](?:"[^"]*"|[-\w.$]+)'
TYPES = (
    r'%(?:"(?:class|struct)[^"]*"|(?:dx\.types|struct|class)\.[\w.]+)|[\[<]\d+ x |addrspace\(\d+\)|(?<![.\w%])i\d+\b'
)
TRIMMINGS = r", align \d+|, ![\w.]+ !\d+| #\d+$"
OPERAND = rf"{NAME}|0xH?[0-9A-F]+|-?\d+\.\d+e[+-]\d+|-?\d+|undef|true|false|zeroinitializer"


def theirs(part):
    """The result, the words and the operands of each instruction that llvm-dis prints, and the labels."""
    text = subprocess.run(["llvm-dis-14"], input=part[24:], capture_output=True, check=True).stdout.decode()
    body = re.search(r"^define .*@\w+\(.*\{\n((?:.*\n)*?)\}", text, re.M)[1]
    body = re.sub(r"\[\n((?:.*\n)*?)  \]", lambda cases: " ".join(cases[1].split()), body)
    labels = [f"%{label}" for label in re.findall(r'^("[^"]*"|[-\w.$]+):', body, re.M)]
    lines = []
    for result, rest in re.findall(rf"^  (?:({NAME}) = )?(.*)", body, re.M):
        rest = re.sub(TRIMMINGS, "", re.sub(TYPES, "", rest)).removeprefix("tail ")
        operands = [] if rest.startswith("alloca") else re.findall(OPERAND, rest)
        lines.append((result, rest.split(), list(map(number, operands))))
    return lines, ["%0"] * body.startswith("  ") + labels


def number(token):
    if token.startswith("0x"):
        return struct.unpack(">e" if "H" in token else ">d", bytes.fromhex(token.removeprefix("0x").lstrip("H")))[0]
    if re.match(r"-?\d", token):
        return struct.unpack("f", struct.pack("f", float(token)))[0] if "." in token else int(token)
    return {"true": -1, "false": 0, "zeroinitializer": 0}.get(token, token)


def ours(shader, instruction, names, labels):
    def tokens(value):
        kind, of, content = shader.function.values[value]
        if kind == "number" and of.kind == "float":
            return struct.unpack({16: "<e", 32: "<f", 64: "<d"}[of.size], content.to_bytes(of.size // 8, "little"))
        if kind in ("aggregate", "address", "cast"):
            inner = content if kind == "aggregate" else [content] if kind == "cast" else content.operands
            return [token for member in inner for token in tokens(member)]
        if kind in ("variable", "function"):
            return [names.get(value) or f"@{shader.names[value]}"]
        return (
            content
            if kind == "numbers"
            else [{"number": content, "zero": 0, "undefined": "undef"}.get(kind, names.get(value))]
        )

    listed = [tokens(value) for value in instruction.operands]
    if instruction.op in ("phi", "switch"):
        listed = [[*value, labels[block]] for value, block in zip(listed, instruction.detail, strict=True)]
    elif instruction.op in ("br", "extractvalue", "insertvalue"):
        listed.append([labels[n] if instruction.op == "br" else n for n in instruction.detail])
    return [token for value in listed for token in value]


def assert_agrees(path):
    if not shutil.which("llvm-dis-14"):
        pytest.skip("llvm-dis-14 is not installed")
    part = dxbc.parts(path.read_bytes())["DXIL"]
    shader, (lines, labels) = dxil.read_shader(part), theirs(part)
    instructions = [instruction for block in shader.function.blocks for instruction in block]
    assert (len(instructions), len(shader.function.blocks)) == (len(lines), len(labels))
    names = {instruction.result: line[0] for instruction, line in zip(instructions, lines, strict=True)}
    escaped = {n: re.sub("\x01", r"\\01", name) for n, name in shader.names.items() if re.search(r"[^-\w.$]", name)}
    names |= {n: f'@"{name}"' for n, name in escaped.items()}
    for instruction, (result, words, operands) in zip(instructions, lines, strict=True):
        assert (instruction.op, instruction.result is not None) == (words[0], bool(result)), words
        assert instruction.detail in words or not isinstance(instruction.detail, str), words
        assert ours(shader, instruction, names, labels) == operands, words


@pytest.mark.parametrize("path", COMPILED, ids=lambda path: path.name)
def test_our_own_programs(path):
    assert_agrees(path)


def test_programs_of_others(corpus):
    paths = sorted(corpus.glob("*/*/*.dxil"))
    assert len(paths) == 24
    for path in paths:
        assert_agrees(path)
