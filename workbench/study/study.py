"""An analysis's claims, bound to a data set."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import TYPE_CHECKING

import pandas as pd

from workbench.claims import evidence
from workbench.claims.coverage import Evidence
from workbench.claims.declared import Declared, choose
from workbench.claims.judge import Result, judge
from workbench.errors import MissingInput, UsageError, WorkbenchError
from workbench.game import Game
from workbench.study.analyses import CLAIMS, Analysis
from workbench.study.claim import Claim, Undecided
from workbench.study.datasets import Data
from workbench.study.variables import Variables

if TYPE_CHECKING:
    from workbench.frames import Frames


class Study:
    """Open one with `workbench.open_study`. With `keep_going`, a failing check gets its verdict and does not raise."""

    def __init__(self, analysis: Analysis, data: Data, show: Callable[[Result], None], *, keep_going: bool) -> None:
        self.analysis, self.data = analysis, data
        self.elden_ring, self.sekiro = data.games["elden-ring"], data.games["sekiro"]
        self.games = (self.elden_ring, self.sekiro)
        self.verdicts: dict[tuple[str, str], Result] = {}
        self._show, self._keep_going = show, keep_going
        self._outside = evidence.outside_checks()
        self._inside: evidence.Facts = {}
        self._variables = Variables()

    def __repr__(self) -> str:
        checked = f"{len(self.verdicts)} of {len(self.analysis.claims)} claims checked"
        synthetic = " (synthetic)" if self.data.synthetic else ""
        return f"<study {self.analysis.name} on {self.data.dataset.name}{synthetic}: {checked}>"

    @property
    def frames(self) -> Frames:
        """Every frame, of both games."""
        return self.data.frames

    @property
    def results(self) -> pd.DataFrame:
        """The verdicts so far."""
        columns = ["id", "game", "verdict", "confidence", "published_confidence", "reason"]
        return pd.DataFrame(list(self.verdicts.values()), columns=columns)

    @property
    def facts(self) -> evidence.Facts:
        """Everything that was read or looked for."""
        return self._outside | self._inside | self.data.asked

    def claim(self, name: str, game: Game | str | None = None) -> AbstractContextManager[Claim]:
        """Check one claim in a `with` block. Name the game if the claim is about both."""
        return self._check(self._declared(name, game), sys._getframe(1))

    def unchecked(self, *names: str) -> None:
        """Give their verdicts to claims that no check could decide: cited ones, and those on shader instructions."""
        for name in names:
            for declared in self._named(name):
                if declared.checkable == "yes" and "instructions" not in declared.needs:
                    raise UsageError(f"{declared.id} can be checked: write a `with study.claim(...)` block")
                with self._check(declared, sys._getframe(1)):
                    pass

    def aside(self) -> AbstractContextManager[None]:
        """A `with` block for looking at data outside any claim. It is skipped if an input is missing or damaged."""
        return self._aside(sys._getframe(1))

    @contextmanager
    def _aside(self, frame: FrameType) -> Iterator[None]:
        with self._block(frame):
            try:
                yield
            except WorkbenchError as error:
                print(f"Skipped: {error}")

    @contextmanager
    def _block(self, frame: FrameType) -> Iterator[tuple[evidence.Facts, evidence.Facts]]:
        inherited = self._variables.enter(frame)
        with evidence.recording(pass_on=False) as facts:
            try:
                yield facts, inherited
            finally:
                self._inside.update(facts)
                self._variables.leave(frame, facts | inherited)

    @contextmanager
    def _check(self, declared: Declared, frame: FrameType) -> Iterator[Claim]:
        with self._block(frame) as (facts, inherited):
            claim, failure = Claim(declared, self.data, facts), None
            found = claim.findings
            try:
                yield claim
            except MissingInput as error:
                found.missing[error.need] = str(error)
            except Undecided as doubt:
                found.doubts.append(str(doubt))
            except (Exception, SystemExit) as error:
                found.error, failure = _described(error, frame, declared.id), error
        for need in declared.needs:
            reason = need not in found.missing and self.data.lacks(declared.game, need)
            if reason and (declared.checkable == "yes" or need != "instructions"):
                found.missing[need] = reason
        result = judge(declared, found, Evidence(facts, inherited | self._outside, synthetic_set=self.data.synthetic))
        self.verdicts[declared.id, declared.game] = result
        self._show(result)
        if failure and not self._keep_going:
            raise failure

    def _named(self, name: str) -> list[Declared]:
        choose(f"claim in {self.analysis.name}/{CLAIMS}", name, dict.fromkeys(c.name for c in self.analysis.claims))
        return [claim for claim in self.analysis.claims if claim.name == name]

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
