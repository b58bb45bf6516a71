"""A stand-in for a game's executable, for claims that search its bytes. It holds no code and no version."""

from dataclasses import dataclass, field


@dataclass
class ExecutableDocument:
    """Share it with `world.document(game, traits(game).executable, ExecutableDocument)`."""

    pieces: list[bytes] = field(default_factory=list)

    def add(self, content: bytes | str) -> None:
        """Add a table's bytes, or text, which is stored as UTF-16. Each piece starts at a multiple of 16."""
        self.pieces.append(content if isinstance(content, bytes) else f"{content}\0".encode("utf-16-le"))

    def to_bytes(self) -> bytes:
        return b"".join(piece + bytes(-len(piece) % 16) for piece in [b"MZ", *self.pieces])
