"""Writes streams as the claude CLI does, row for row."""

import json
from itertools import count

LOG_EVENT = "mcp__worldos-engine__log_event"
_SESSION = "5e551011-0000-4000-8000-000000000000"
_serial = count(1)


def row(type, parent=None, **fields):
    envelope = {"session_id": _SESSION, "parent_tool_use_id": parent, "uuid": f"{next(_serial):036d}"}
    first = {key: fields.pop(key) for key in ("event", "message", "subtype") if key in fields}
    text = json.dumps({"type": type, **first, **envelope, **fields}, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"  # half a pair is escaped, as JavaScript does it


def event(type, envelope=None, **body):
    return row("stream_event", event={"type": type, **body}, **envelope or {})


def message_start(id="msg_1"):
    return event("message_start", message={"id": id, "type": "message", "role": "assistant", "content": []})


def message_end(stop_reason="tool_use", output_tokens=50, **envelope):
    delta = event("message_delta", envelope, delta={"stop_reason": stop_reason}, usage={"output_tokens": output_tokens})
    return [delta, event("message_stop", envelope)]


def tool_use(id, arguments, name=LOG_EVENT):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def call_start(id="toolu_1", name=LOG_EVENT, index=0, **envelope):
    return event("content_block_start", envelope, index=index, content_block=tool_use(id, {}, name))


def delta(fragment, index=0, **envelope):
    return event(
        "content_block_delta", envelope, index=index, delta={"type": "input_json_delta", "partial_json": fragment}
    )


def cut(whole, size):
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def deltas(source, size=9, index=0, **envelope):
    return [delta(fragment, index, **envelope) for fragment in ["", *cut(source, size)]]


def block_stop(index=0):
    return event("content_block_stop", index=index)


def assistant(*blocks, message="msg_1", **fields):
    return row("assistant", message={"id": message, "role": "assistant", "content": list(blocks)}, **fields)


def answer(id="toolu_1", error=False, content="ok", **fields):
    block = {"tool_use_id": id, "type": "tool_result", "content": content} | ({"is_error": True} if error else {})
    return row("user", message={"role": "user", "content": [block]}, **fields)


def result(**fields):
    return row("result", **{"subtype": "success", "is_error": False, "result": "Your move."} | fields)


def narration(text, **more):
    return {"campaign_id": "c1", "kind": "narration", "text": text} | more


def call(arguments, id="toolu_1", size=9, name=LOG_EVENT, error=False, source=None, ascii=False, **fields):
    """One message with one call in it, and the engine's answer, which is the last row."""
    return [
        message_start(f"msg_{id}"),
        call_start(id, name),
        *deltas(source or json.dumps(arguments, ensure_ascii=ascii), size),
        assistant(tool_use(id, arguments, name), message=f"msg_{id}", **fields),
        block_stop(),
        *message_end(),
        answer(id, error),
    ]


def half_written(text, id="toolu_1", size=9):
    """A call that has got as far as this text."""
    return [message_start(f"msg_{id}"), call_start(id), *deltas(json.dumps(narration(text))[:-2], size)]


def reply(text, size=9, kind="text", message="msg_reply", initial="", **fields):
    """One message with one block of text or thinking."""
    return [
        message_start(message),
        event("content_block_start", index=0, content_block={"type": kind, kind: initial}),
        *(
            event("content_block_delta", index=0, delta={"type": f"{kind}_delta", kind: part})
            for part in cut(text, size)
        ),
        assistant({"type": kind, kind: text}, message=message, **fields),
        block_stop(),
        *message_end("end_turn"),
    ]


def beat(*texts):
    """A whole beat in which the engine accepts each text as narration."""
    calls = (call(narration(text), f"toolu_{number}") for number, text in enumerate(texts, 1))
    return b"".join(line for lines in calls for line in lines) + result()
