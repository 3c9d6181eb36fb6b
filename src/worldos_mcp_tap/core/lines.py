"""Gathers reads into whole lines. Only 0x0A ends one: a row may hold a raw U+2028."""

from collections.abc import Iterator

from . import limits


class LineBuffer:
    def __init__(self) -> None:
        self._half_line = bytearray()
        self.size = 0  # of the line in hand

    def feed(self, data: bytes) -> Iterator[bytes | None]:
        """Yields batches of whole lines, and None in place of a line past the limit."""
        for at in range(0, len(data), limits.BATCH):
            piece = data[at : at + limits.BATCH]
            start, end = 0, piece.rfind(b"\n") + 1
            if end and self.size:
                start = piece.find(b"\n") + 1
                yield from self._hold(piece[: start - 1])
                yield self.flush()
            if start < end:
                yield piece[start:end]
            if end < len(piece):
                yield from self._hold(piece[end:])

    def peek(self) -> bytes:
        """The line in hand, so far."""
        return bytes(self._half_line)

    def flush(self) -> bytes:
        """Ends the line in hand."""
        line = b"".join((self._half_line, b"\n"))
        self._half_line, self.size = bytearray(), 0
        return line

    def _hold(self, piece: bytes) -> Iterator[None]:
        was_within_limit = self.size <= limits.LINE_BYTES
        self.size += len(piece)
        if self.size <= limits.LINE_BYTES:
            self._half_line += piece
        elif was_within_limit:
            self._half_line = bytearray()
            yield None
