// Folds sidecar rows into a story, as sidecar/fold.py does. Here, committed segments outlive their attempt.

/** @typedef {Record<string, unknown>} Row */

/**
 * @typedef {object} Segment
 * @property {string} key Its attempt and its number.
 * @property {string} kind
 * @property {string | null} speaker
 * @property {string} text
 * @property {"open" | "closed" | "committed"} state
 * @property {string | null} digest
 * @property {boolean} isReply It came from reply text, not from a call.
 */

/**
 * @typedef {object} Story
 * @property {string | null} attempt
 * @property {number | null} beat
 * @property {number} began When the attempt did, in Unix seconds.
 * @property {boolean} running
 * @property {string | null} outcome
 * @property {Segment[]} segments
 */

/** @type {Story} */
export const emptyStory = { attempt: null, beat: null, began: 0, running: false, outcome: null, segments: [] };

/** @param {unknown} value */
const textOf = (value) => (typeof value === "string" ? value : null);

/** @type {Map<unknown, (segment: Segment, row: Row) => Segment | null>} */
const CHANGES = new Map();
CHANGES.set("text", (segment, row) => ({ ...segment, text: segment.text + (textOf(row.text) ?? "") }));
CHANGES.set("erase", (segment, row) => {
  const suffix = textOf(row.suffix);
  return suffix && segment.text.endsWith(suffix)
    ? { ...segment, text: segment.text.slice(0, -suffix.length) }
    : segment;
});
CHANGES.set("close", (segment, row) => {
  return { ...segment, state: "closed", speaker: textOf(row.speaker), digest: textOf(row.digest) };
});
CHANGES.set("commit", (segment) => ({ ...segment, state: "committed" }));
CHANGES.set("retract", () => null);

/**
 * Rows of an unknown type or the wrong shape change nothing.
 * @param {Story} story
 * @param {Row} row
 * @returns {Story}
 */
export function fold(story, row) {
  if (row.type === "begin") {
    const segments = story.segments.filter((segment) => segment.state === "committed");
    const beat = typeof row.beat === "number" ? row.beat : null;
    return { attempt: textOf(row.attempt), beat, began: Number(row.ts) || 0, running: true, outcome: null, segments };
  }
  if (row.type === "end") return { ...story, running: false, outcome: textOf(row.outcome) };
  if (!Number.isInteger(row.segment)) return story;
  const key = `${row.attempt}:${row.segment}`;
  if (row.type === "open") {
    const [kind, speaker, isReply] = [textOf(row.kind) || "narration", textOf(row.speaker), row.tool_use_id === null];
    /** @type {Segment} */
    const opened = { key, kind, speaker, text: "", state: "open", digest: null, isReply };
    return { ...story, segments: [...story.segments.filter((segment) => segment.key !== key), opened] };
  }
  const change = CHANGES.get(row.type);
  const place = story.segments.findLastIndex((segment) => segment.key === key);
  if (!change || place < 0) return story;
  const changed = change(story.segments[place], row);
  return { ...story, segments: changed ? story.segments.with(place, changed) : story.segments.toSpliced(place, 1) };
}
