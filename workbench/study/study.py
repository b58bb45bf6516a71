"""An analysis's claims, bound to a data set."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from types import FrameType

import pandas as pd

from workbench.claims import evidence
from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared, choose
from workbench.claims.findings import Findings
from workbench.claims.judge import TWO_BLOCKS, Result, judge
from workbench.claims.marks import Setting
from workbench.errors import MissingInput, Undecidable, UsageError, WorkbenchError
from workbench.frames import Frame, Frames
from workbench.game import Game
from workbench.study.analyses import CLAIMS, Analysis, reloaded, saved_cells
from workbench.study.claim import Claim
from workbench.study.datasets import Data
from workbench.study.isolation import Outside, cells_run, isolated


class Study:
    """Open one with `workbench.open_study`. With `keep_going`, a failing check gets its verdict and does not raise."""

    __slots__ = (
        "_analysis",
        "_blocks",
        "_keep_going",
        "_setting",
        "_show",
        "_verdicts",
        "data",
        "elden_ring",
        "games",
        "sekiro",
    )
    _checking = False

    def __init__(
        self, analysis: Analysis, data: Data, setting: Setting, show: Callable[[Result], None], *, keep_going: bool
    ) -> None:
        self.data, self.elden_ring, self.sekiro = data, data.games["elden-ring"], data.games["sekiro"]
        self.games = (self.elden_ring, self.sekiro)
        self._analysis, self._setting, self._show, self._keep_going = analysis, setting, show, keep_going
        self._verdicts: dict[tuple[str, str], Result] = {}
        self._blocks: dict[tuple[str, str], dict[str, int]] = {}  # each cell that checked a claim, and when it last ran

    def __repr__(self) -> str:
        checked = f"{len(self._verdicts)} of {len(self.analysis.claims)} claims checked"
        synthetic = " (synthetic)" if self.data.synthetic else ""
        return f"<study {self.analysis.name} on {self.data.dataset.name}{synthetic}: {checked}>"

    @property
    def analysis(self) -> Analysis:
        """The claims, as they are saved now."""
        self._analysis = reloaded(self._analysis)
        return self._analysis

    @property
    def frames(self) -> Frames:
        """Every frame, of both games."""
        return self.data.frames

    @property
    def verdicts(self) -> dict[tuple[str, str], Result]:
        """The results so far, by claim and game."""
        if Study._checking:
            raise Outside("study.results")
        return self._verdicts

    @property
    def results(self) -> pd.DataFrame:
        """The verdicts so far."""
        columns = ["id", "game", "verdict", "confidence", "published_confidence", "reason"]
        return pd.DataFrame(list(self.verdicts.values()), columns=columns)

    def claim(self, name: str, game: Game | str | None = None) -> AbstractContextManager[Claim]:
        """Check one claim in a `with` block, which can use only the notebook's definitions and what it reads itself.

        Parameters
        ----------
        name
            The claim's name in claims.toml.
        game
            Needed if the claim is about both games.
        """
        return self._check(self._declared(name, game), sys._getframe(1))

    def unchecked(self, *names: str) -> None:
        """Give their verdicts to claims that no check could decide: cited ones, and those on shader instructions."""
        for name in names:
            for declared in self._named(name):
                if declared.checkable == "yes" and "instructions" not in declared.needs:
                    raise UsageError(f"{declared.id} can be checked: write a `with study.claim(...)` block")
                self._conclude(declared, Findings(), {}, sys._getframe(1))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """A `with` block for looking at data outside any claim. It is skipped if an input is missing or damaged."""
        try:
            yield
        except WorkbenchError as error:
            print(f"Skipped: {error}")

    @contextmanager
    def _check(self, declared: Declared, frame: FrameType) -> Iterator[Claim]:
        if Study._checking:
            raise UsageError(f"the block for {declared.id} is inside another claim's: give each its own")
        with evidence.recording() as facts:
            claim, failure = Claim(declared, self.data, facts), None
            found = claim.findings
            try:
                Study._checking = True
                with isolated(frame, (Study, Game, Frames, Frame)):
                    yield claim
            except MissingInput as error:
                found.missing[error.need] = str(error)
            except Undecidable as doubt:
                found.doubts.append(str(doubt))
            except (Exception, SystemExit) as error:
                found.error, failure = _described(error, frame, declared.id), error
            finally:
                Study._checking = False
        self._conclude(declared, found, facts, frame)
        if failure and not self._keep_going:
            raise failure

    def _conclude(self, declared: Declared, found: Findings, facts: evidence.Facts, frame: FrameType) -> None:
        for need in declared.needs:
            reason = need not in found.missing and self.data.lacks(declared.game, need)
            if reason and (declared.checkable == "yes" or need != "instructions"):
                found.missing[need] = reason
        if self._has_other_block(declared, cells_run(frame)):
            found, facts = Findings(error=TWO_BLOCKS), {}
        setting = replace(self._setting, edited=self._analysis.edited, packaged=self._analysis.packaged)
        result = judge(declared, found, Evidence(facts, synthetic_set=self.data.synthetic), setting)
        self._verdicts[declared.id, declared.game] = result
        self._show(result)

    def _has_other_block(self, declared: Declared, history: list[str]) -> bool:
        """A cell that is run again, edited or not, is the same block. Two cells of the saved notebook are two."""
        cell, blocks = history[-1].strip(), self._blocks.setdefault((declared.id, declared.game), {})
        same_run, blocks[cell] = blocks.get(cell) == len(history) > 1, len(history)
        saved = saved_cells(self._analysis.folder) if len(history) > 1 else []
        return same_run or (cell in saved and sum(map(saved.count, blocks)) > 1)

    def _named(self, name: str) -> list[Declared]:
        analysis = self.analysis
        if not analysis.claims:
            raise UsageError(
                f"no {CLAIMS} beside this notebook declares a claim: start with `souls-workbench new NAME`"
            )
        choose(f"claim in {analysis.name}/{CLAIMS}", name, dict.fromkeys(claim.name for claim in analysis.claims))
        return [claim for claim in analysis.claims if claim.name == name]

    def _declared(self, name: str, game: Game | str | None) -> Declared:
        by_game = {claim.game: claim for claim in self._named(name)}
        if game is None and len(by_game) > 1:
            raise UsageError(f"{name} is about both games: loop over `study.games` and pass each")
        wanted = next(iter(by_game)) if game is None else getattr(game, "name", game)
        return by_game[choose(f"game for {name}", wanted, by_game)]


def _described(error: BaseException, frame: FrameType, claim: str) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    steps = [step for step in traceback.extract_tb(error.__traceback__) if step.filename == frame.f_code.co_filename]
    where = f" at line {steps[-1].lineno} of the cell for {claim}" if steps else ""
    return f"The check failed{where}: {type(error).__name__}: {error}"
