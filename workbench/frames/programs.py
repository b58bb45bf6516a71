"""The shader programs of a frame's events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.claims.evidence import remembered
from workbench.errors import MissingInput
from workbench.frames.recording import Recording

if TYPE_CHECKING:
    from workbench.programs.program import Program


class Programs(Recording):
    @remembered
    def program(self, event: int, stage: str | None = None) -> Program:
        """The shader program that an event ran.

        Parameters
        ----------
        event
            The event's number.
        stage
            "vs", "ps", "cs" and so on. Without it, the pixel or compute program is taken.
        """
        from workbench.formats import dxbc
        from workbench.programs.program import Program

        key, code = self._program_id(event, stage), self.bytecode(event, stage)
        if not code.startswith(dxbc.MAGIC):
            raise MissingInput(
                f"event {event} of frame {self.name} ran no Direct3D program: capture Direct3D", "frames"
            )
        return Program(code, f"frame {self.name}: {self._programs()[key].get('name') or key[:16]}")
