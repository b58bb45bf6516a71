"""Runs an event's program on what the frame recorded."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from workbench.frames.contents import Contents
from workbench.frames.programs import Programs

if TYPE_CHECKING:
    from workbench.programs.executor import Run


class Running(Contents, Programs):
    def run(self, event: int, stage: str | None = None, **options: Any) -> Run:
        """Run an event's program on its recorded constants, textures, buffers and samplers.

        A dispatch has its recorded groups, and a pixel program covers its first target unless `inputs` gives
        SV_Position. Frames hold no vertices or interpolated values, so those are given in `inputs`. What the program
        uses and the frame did not record raises MissingInput.

        Parameters
        ----------
        event
            The event's number.
        stage
            "vs", "ps" or "cs". Without it, the pixel or compute program is taken.
        **options
            As for `Program.run`. What `constants` and `resources` give is used in place of what was recorded.
        """
        from workbench.frames.recorded_inputs import RecordedInputs

        program = self.program(event, stage)
        recorded = RecordedInputs(self, event, program.stage, options.pop("watch", None))
        return program.run(**recorded.extent(options), recorded=recorded.bound_to, watch=recorded.watch)
