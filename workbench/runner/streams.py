"""Standard output and error within the runner's kernels."""

from ipykernel.iostream import OutStream


class Stream(OutStream):
    """A kernel flushes both streams several times a cell, and waits for another thread even if nothing was written."""

    _has_text = False

    def write(self, string: str) -> int | None:  # type: ignore[override]
        count = super().write(string)
        self._has_text = True
        return count

    def flush(self) -> None:
        if self._has_text:
            self._has_text = False
            super().flush()
