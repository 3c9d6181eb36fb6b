"""Reply text: what the assistant writes between <scene> and </scene>, for a DM that does not log its scene."""

import re
from collections.abc import Container, Iterable

from . import limits
from .echoes import EchoFilter, outline
from .events import Notice, Reason
from .guard import HIDDEN_ELEMENTS, clean
from .segment import TOO_LONG, Origin, Outbox, Segment
from .text import Digest, mend, split_half_pair

# Where we are, and the markers that lead elsewhere. A marker in backticks, or in thinking, opens no scene.
_MOVES = {
    "outside": {"<scene>": "scene", "`<scene>": "outside"} | {f"<{name}>": "thinking" for name in HIDDEN_ELEMENTS},
    "thinking": {f"</{name}>": "outside" for name in HIDDEN_ELEMENTS},
    "scene": {"</scene>": "outside", "<scene>": "scene"},
}
_LONGEST_MARKER = max(map(len, _MOVES["thinking"]))


class Scene:
    """The text between one pair of markers."""

    def __init__(self, outbox: Outbox, logged: str) -> None:
        self.segment = Segment(outbox, "narration", None, None)
        self.start = ""  # enough of it to know it again if a call logs it
        self.size = 0
        self._echoes = EchoFilter(logged)

    def write(self, text: str, last: bool) -> None:
        self.size += len(text.encode())
        text = self._echoes.feed(text, last)
        text = text if self.start else text.lstrip()
        self.start += text[: limits.COMPARED_CHARACTERS - len(self.start)]
        self.segment.write(text)
        if last:
            self.segment.close(None)


class Replies:
    """The scenes in a beat's replies. Nothing answers them, so they wait for the beat to end well."""

    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self._logged = ""
        self._scenes: dict[Scene, TextBlock] = {}

    def start_scene(self, block: "TextBlock") -> Scene | None:
        if len(self._scenes) >= limits.AWAITED_CALLS:
            self.outbox.add(Notice(f"gave up on a reply, because {limits.AWAITED_CALLS} others still wait"))
            return None
        scene = Scene(self.outbox, self._logged)
        self._scenes[scene] = block
        return scene

    def confirm(self, streamed: Iterable["TextBlock"], text: str, origin: Origin) -> None:
        """Gives a block's final text to the first streamed block that lacks one, or publishes it whole."""
        if origin.row_uuid and any(block.origin == origin for block in self._scenes.values()):
            return
        block = next((block for block in streamed if not block.confirmed), None) or TextBlock(self)
        block.confirm(text, origin)

    def note_logged(self, text: str) -> None:
        """The engine has accepted this text, so no reply may show it again, nor go on showing it."""
        forms = dict.fromkeys(map(outline, (text, clean(text, self.outbox.guard))))  # as written, and as shown
        logged = "".join(f"{form}\n" for form in forms)
        self._logged = (self._logged + logged)[-limits.COMPARED_CHARACTERS :]
        for scene in list(self._scenes):
            if scene.segment.closed and (shown := outline(scene.start)) != "|" and shown in logged:
                self.retract(scene, "superseded")

    def retract(self, scene: Scene, reason: Reason) -> None:
        self._scenes.pop(scene, None)
        scene.segment.retract(reason)

    def retract_from(self, blocks: Container["TextBlock"], reason: Reason) -> None:
        for scene in [scene for scene, block in self._scenes.items() if block in blocks]:
            self.retract(scene, reason)

    def supersede(self, row_uuids: Container[str | None]) -> None:
        self.retract_from(
            {block for block in self._scenes.values() if block.origin.row_uuid in row_uuids}, "superseded"
        )

    def settle(self, accepted: bool) -> None:
        for scene in list(self._scenes):
            if accepted and scene.segment.closed:
                scene.segment.commit()
            else:
                self.retract(scene, "cut")


class TextBlock:
    """Finds the markers in one block of assistant text, however they are cut."""

    def __init__(self, replies: Replies) -> None:
        self.origin = Origin(None, None)
        self.confirmed = False
        self._replies = replies
        self._source = Digest()
        self._place = "outside"
        self._held = ""
        self._scene: Scene | None = None
        self._stalled = False

    def feed(self, fragment: str) -> None:
        if self._stalled:
            return
        text, half_pair = split_half_pair(self._held + fragment)
        at = 0
        while marker := re.compile("|".join(_MOVES[self._place]), re.I | re.A).search(text, at):
            self._take(text[at : marker.start()], marker[0])
            at = marker.end()
        openers = re.compile("[<`]").finditer(text, max(at, len(text) - _LONGEST_MARKER))
        hold = next((opener.start() for opener in openers if self._could_be_marker(text[opener.start() :])), len(text))
        self._take(text[at:hold], "")
        self._held = text[hold:] + half_pair

    def stall(self) -> None:
        """Takes no more deltas. A lost one may have held the closing marker."""
        self._stalled = True

    def confirm(self, text: str, origin: Origin) -> None:
        """Takes the block's final text, which puts right whatever the deltas got wrong."""
        self.origin, self.confirmed = origin, True
        data = mend(text).encode()
        if not self._source.starts(data) or (self._place == "scene" and not self._scene):
            self._replies.retract_from({self}, "revised")
            self._source, self._place, self._scene = Digest(), "outside", None
        self._stalled, self._held = False, ""
        self.feed(data[self._source.size :].decode())
        self.retract_unclosed()

    def retract_unclosed(self) -> None:
        if self._scene:
            self._replies.retract(self._scene, "cut")
        self._scene, self._stalled = None, True

    def _could_be_marker(self, start: str) -> bool:
        return any(marker.startswith(start.lower()) for marker in _MOVES[self._place])

    def _take(self, text: str, marker: str) -> None:
        self._source.add((text + marker).encode())
        if self._scene and marker.lower() == "<scene>":  # the first was only mentioned
            self._replies.retract(self._scene, "revised")
        elif self._scene:
            self._scene.write(text, last=bool(marker))
            if self._scene.size > limits.SEGMENT_BYTES:
                self._replies.outbox.add(Notice(TOO_LONG))
                self._replies.retract(self._scene, "limit")
                self._scene = None
        if marker:
            self._place = _MOVES[self._place][marker.lower()]
            self._scene = self._replies.start_scene(self) if self._place == "scene" else None
