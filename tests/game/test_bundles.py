import tracemalloc
from pathlib import Path

import pytest

import workbench as wb
from workbench.claims import evidence
from workbench.claims.facts import Population, Read, Refusal
from workbench.demo.writers import dcx
from workbench.demo.writers.binder import BinderDocument
from workbench.demo.writers.frame import FrameSketch
from workbench.errors import FormatError, MissingInput, Undecidable
from workbench.formats import binder, bundle, oodle

ASKED = Path(__file__).parents[1] / "programs" / "asked"
SUN, MIPS, ONE, TWO, STRIPPED, VERTEX = (
    (ASKED / f"{name}.dxil").read_bytes()
    for name in ("sun", "mips", "region.one", "region.two", "sun.stripped", "narrow")
)


def packed(members):
    document = BinderDocument()
    for name, content in members.items():
        document.add(f"N:\\shader\\{name}", content)
    return document.to_bytes()


def game_of(folder, **bundles):
    (folder / "shader").mkdir(parents=True)
    for name, members in bundles.items():
        data = members if isinstance(members, bytes) else dcx.compress(packed(members))
        (folder / "shader" / f"{name}.shaderbnd.dcx").write_bytes(data)
    return wb.open_game(folder, "elden-ring")


@pytest.fixture
def game(tmp_path):
    inner = packed({"Region[Lerp].ppo": TWO, "Region.metaparam": b"SMD"})
    lights = {"Sun.vpo": VERTEX, "Sun.ppo": SUN + bytes(8), "Mips.cpo": dcx.compress(MIPS)}
    return game_of(
        tmp_path / "game", lights=lights, regions={"Region.shaderbdle": inner}, patch={"Region[Lerp].ppo": ONE}
    )


def test_a_program_by_its_name(game):
    assert [game.program(name).bytecode for name in ("sun", "Sun.vpo", "M*")] == [SUN, VERTEX, MIPS]
    assert game.program("Region[Lerp]", "regions").bytecode == TWO
    assert game.program("Region[Lerp]", "/shader/patch.shaderbnd.dcx").bytecode == ONE
    assert list(game.programs(bundle="LIGHTS").name) == ["Sun", "Sun", "Mips"]
    with pytest.raises(Undecidable, match=r"fits 2 different programs \(Region\[Lerp\].ppo in /shader/patch"):
        game.program("Region[Lerp]")
    with pytest.raises(MissingInput, match="no program Moon was found") as missing:
        game.program("Moon")
    assert missing.value.need == "shaders"


def test_every_use_of_a_program_records_its_bundle(game):
    for _ in range(2):
        with evidence.recording() as facts:
            assert game.program("Sun", "lights").reads("g_Debug")
        assert [fact.path for fact in facts if isinstance(fact, Read)] == ["/shader/lights.shaderbnd.dcx"]


def test_a_frames_event_gives_the_same_program(tmp_path):
    sketch = FrameSketch("elden-ring")
    sketch.draw(1, "Sun", vertex="Sun").bytecode |= {"ps": SUN, "vs": VERTEX}
    sketch.draw(1, "Other").bytecode["ps"] = b"\x03\x02#\x07"
    frame = wb.open_frame(sketch.write(tmp_path))
    for _ in range(2):
        with evidence.recording() as facts:
            assert frame.program(1).constant_reads.equals(wb.open_program(SUN).constant_reads)
        assert any(isinstance(fact, Read) and fact.need == "frames" for fact in facts)
    assert frame.program(1, "vs").stage == "vertex"
    with pytest.raises(MissingInput, match="ran no Direct3D program"):
        frame.program(2)


def test_a_census(game):
    with evidence.recording() as facts:
        table = game.program_census(lambda program: program.reads("g_Blend") if program.declares("cbRegion") else None)
    assert table[["bundle", "program", "answer", "problem"]].to_numpy().tolist() == [
        ["patch", "Region[Lerp]", False, ""],
        ["regions", "Region[Lerp]", True, ""],
    ]
    assert [fact.found for fact in facts if isinstance(fact, Population)] == [3]
    samples = game.program_census(lambda program: program.samples, "Region*", "regions")
    assert list(samples.columns) == [
        "bundle",
        "program",
        "member",
        "bytecode",
        "texture",
        "sampler",
        "operation",
        "problem",
    ]
    assert list(samples.texture) == [25, 26, 27]
    assert list(game.program_census(lambda program: {"stage": program.stage}, "Sun").stage) == ["vertex", "pixel"]


def test_what_a_census_cannot_ask_is_never_dropped_in_silence(tmp_path):
    members = {"Good.ppo": SUN, "Stripped.ppo": STRIPPED, "Cut.ppo": SUN[:3000]}
    game = game_of(tmp_path, lights=members, damaged=b"BND4")
    with evidence.recording() as facts, pytest.warns(UserWarning, match="left out"):
        table = game.program_census(lambda program: program.reads("g_Time"))
    assert (list(table.program), list(table.answer.isna())) == (["Good", "Stripped", "Cut"], [False, True, True])
    assert "names were stripped" in table.problem[1] and "the data ends" in table.problem[2]
    assert [fact.path for fact in facts if isinstance(fact, Refusal)] == [
        "/shader/damaged.shaderbnd.dcx",
        "/shader/lights.shaderbnd.dcx",
    ]


def test_nested_binders_share_one_budget(monkeypatch):
    inner = dcx.compress(packed({"a.ppo": dcx.compress(SUN + bytes(50_000))}))
    monkeypatch.setattr(binder, "MAX_DECODED_BYTES", 150_000)
    assert len(list(bundle.programs(packed({"a": inner, "b": inner})))) == 2
    with pytest.raises(FormatError, match=r"c: expected at most .* 150000 decoded bytes in all binders"):
        list(bundle.programs(packed({"a": inner, "b": inner, "c": inner})))


@pytest.fixture
def long_bundle():
    """Many times as long as what is decoded at once."""
    codes = {f"P{n}": SUN[:4] + n.to_bytes(16) + SUN[20:] for n in range(60)}
    return codes, packed({name: packed({"filler": bytes(400_000), f"{name}.ppo": c}) for name, c in codes.items()})


@pytest.mark.parametrize("codec", ["DFLT", "ZSTD"])
def test_a_bundle_is_never_held_whole(tmp_path, long_bundle, codec):
    codes, plain = long_bundle
    game_of(tmp_path / "imports", a={"a.ppo": SUN}).programs()
    game = game_of(tmp_path / "game", long=dcx.compress(plain, codec))
    tracemalloc.start()
    try:
        assert list(game.programs().name) == list(codes)
        assert tracemalloc.get_traced_memory()[1] < len(plain) / 3
    finally:
        tracemalloc.stop()
    assert all(game.program(name).bytecode == codes[name] for name in ("P0", "P31", "P59"))


def test_a_listed_program_costs_only_its_own_kraken_blocks(tmp_path, long_bundle, monkeypatch):
    codes, plain = long_bundle
    game, decoded, decode = game_of(tmp_path, long=dcx.compress(plain, "KRAK")), [], oodle.Run.__bytes__
    game.programs()
    monkeypatch.setattr(oodle.Run, "__bytes__", lambda run: decoded.append(len(run)) or decode(run))
    assert game.program("P40").bytecode == codes["P40"]
    assert 0 < sum(decoded) < len(plain) / 5


def test_a_bundles_checksum_counts_after_its_last_member(tmp_path, long_bundle):
    stored = dcx.compress(long_bundle[1] + bytes(3 << 20))
    game = game_of(tmp_path, long=stored[:-1] + bytes([stored[-1] ^ 1]))
    with pytest.warns(UserWarning, match="left out"), pytest.raises(FormatError, match="incorrect data check"):
        game.programs()


def test_members_may_be_stored_in_another_order_than_listed(long_bundle):
    codes, plain = long_bundle
    records = [plain[0x40 + 36 * n :][:36] for n in range(len(codes))]
    turned = plain[:0x40] + b"".join(reversed(records)) + plain[0x40 + 36 * len(codes) :]
    assert [member.code for member in bundle.programs(dcx.compress(turned))] == list(codes.values())


def test_a_bundle_that_was_replaced_after_it_was_listed(game, tmp_path):
    game.programs()
    (tmp_path / "game/shader/lights.shaderbnd.dcx").write_bytes(packed({"Sun.ppo": ONE}))
    with pytest.raises(FormatError, match=r"lights\.shaderbnd\.dcx .* has changed since its programs were listed"):
        game.program("Sun")


def test_one_bundle_is_held_at_a_time(tmp_path):
    def peak(count):
        game = game_of(
            tmp_path / str(count), **{"b" * (n + 1): {"a.ppo": SUN, "filler": bytes(4 << 20)} for n in range(count)}
        )
        tracemalloc.start()
        try:
            assert len(game.program_census(lambda program: program.kind)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # imports
    assert peak(5) < 1.2 * peak(1)
