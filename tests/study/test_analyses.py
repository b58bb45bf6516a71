import pytest

from workbench.errors import UsageError
from workbench.study.analyses import analysis_folders, find_analyses, load_analysis

CLAIM = '[claims.a]\nstatement = "映りこみ"\ngames = ["sekiro", "elden-ring"]\n'


def loaded(tmp_path, text):
    folder = tmp_path / "analyses" / "mine"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "claims.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_analysis(folder)


def test_a_game_can_have_its_own_figures(tmp_path):
    claims = loaded(tmp_path, CLAIM + "figures = { n = 1, m = 2 }\nsekiro.figures = { n = 3 }").claims
    assert {claim.game: claim.figures for claim in claims} == {
        "sekiro": {"n": 3, "m": 2},
        "elden-ring": {"n": 1, "m": 2},
    }


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    assert loaded(tmp_path, "\ufeff" + CLAIM.replace("\n", "\r\n")) == loaded(tmp_path, CLAIM)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLAIM + "figure = {}", "claim 'a': unknown key 'figure': did you mean 'figures'"),
        (CLAIM + 'published = "observed"', "did you mean 'Observed'"),
        (CLAIM + 'needs = "layouts"', "needs must be a list"),
        (CLAIM + 'needs = ["layout"]', "did you mean 'layouts'"),
        (CLAIM + 'figures = { n = "1,5" }', "with a decimal point"),
        (CLAIM + "figures = { n = nan }", "finite"),
        (CLAIM + "figures = { n = 1,5 }", "not valid TOML.*line 4"),
        (CLAIM + "figures = { n = " + "[" * 5000 + "]" * 5000 + " }", "nested too deeply"),
        ("[claims.a]", "needs a statement"),
        (CLAIM.encode("utf-16"), "save it again as UTF-8"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=rf"claims\.toml: .*{message}"):
        loaded(tmp_path, text)


def test_a_workspace_adds_analyses(tmp_path, monkeypatch):
    loaded(tmp_path, CLAIM)
    monkeypatch.chdir(tmp_path)
    assert {"mine", "gparam-format"} <= set(analysis_folders())
    assert find_analyses(["Mine", "analyses/mine"])[0].claims[0].id == "mine.a"
    with pytest.raises(UsageError, match="did you mean 'mine'"):
        find_analyses(["mnie"])
