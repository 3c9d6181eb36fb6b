// Pairs the engine's canonical rows with the segments that they stand for, in whichever order the two arrive.
import { digest } from "./digest.js";

/** @typedef {import("./fold.js").Segment} Preview */
/** @typedef {import("./fold.js").Story} PreviewStory */
/** @typedef {{text: string, kind?: string, speaker?: string | null, digest?: string}} CanonicalRow */
/**
 * @typedef {object} Claim
 * @property {CanonicalRow} row
 * @property {string} digest
 * @property {number} madeAt On the page's clock.
 * @property {number} ts In Unix seconds.
 * @property {(text: string) => void} resolve
 */

// The sidecar is written before the engine's log, so a row's segment is at most a poll or a packet away.
const WAIT_MS = 400;
const WAIT_FOR_LOOKALIKE_MS = 3000;
const CLOCK_SLACK_S = 2;
const REMEMBERED = 256;
const NEVER_STREAMED = new Set(["roll", "system", "combat", "action"]);

/** @type {Set<string>} The latest settled segments. A host that remounts the element still shows their rows. */
const settledKeys = new Set();

/** @param {Preview} segment */
function noteSettled({ key }) {
  settledKeys.add(key);
  forgetOldest(settledKeys);
}

/** @param {Set<string> | Map<string, string>} memory */
function forgetOldest(memory) {
  if (memory.size > REMEMBERED) memory.delete(memory.keys().next().value ?? "");
}

export class Settlements {
  /** @type {Claim[]} Rows that the host has yet to show, in its order. */
  #waiting = [];
  /** @type {Claim[]} Rows that the host shows already, whose segments may still turn up. */
  #shown = [];
  /** @type {Map<string, string>} What the guard left of each recent call, by its digest. */
  #guarded = new Map();

  get isWaiting() {
    return this.#waiting.length > 0;
  }

  /**
   * @param {CanonicalRow} row
   * @returns {Promise<string>}
   */
  claim(row) {
    const text = String(row.text ?? "");
    const made = { digest: row.digest ?? digest(text), madeAt: performance.now(), ts: Date.now() / 1000 };
    return new Promise((resolve) => this.#waiting.push({ ...made, row: { ...row, text }, resolve }));
  }

  /**
   * @param {string} callDigest
   * @param {string} text
   */
  noteGuarded(callDigest, text) {
    this.#guarded.delete(callDigest);
    this.#guarded.set(callDigest, text);
    forgetOldest(this.#guarded);
  }

  /**
   * Answers the waiting rows, in order, as far as it can.
   * @param {PreviewStory} story
   * @param {number | null} lookedAt When the sidecar was last looked at, or null if it is not being followed.
   * @param {(segment: Preview) => boolean} isAtRest
   * @returns {Set<Preview>} The segments whose places the host now fills.
   */
  answer(story, lookedAt, isAtRest) {
    const taken = new Set();
    while (this.isWaiting) {
      const claim = this.#waiting[0];
      const free = NEVER_STREAMED.has(claim.row.kind ?? "") ? null : story.segments.filter((s) => !taken.has(s));
      const waited = lookedAt !== null && lookedAt < claim.madeAt ? 0 : performance.now() - claim.madeAt;
      const isOverdue = !free || lookedAt === null || waited >= WAIT_MS;
      // One that is only closed may yet be refused, and the row may be for the DM's second try at the same words.
      const segments = matchesOf(claim, free?.filter((s) => s.state === "committed" || isOverdue) ?? []);
      const isMatched = segments.length > 0;
      if (isMatched ? !segments.every(isAtRest) : !isOverdue) break;
      if (!isMatched && waited < WAIT_FOR_LOOKALIKE_MS && free?.some((s) => isLookalike(claim, s))) break;
      for (const segment of segments) taken.add(segment);
      if (segments[0]?.state === "committed") segments.forEach(noteSettled);
      if (free && segments[0]?.state !== "committed") this.#shown = [...this.#shown.slice(-REMEMBERED), claim];
      const unmatchedText = (free && this.#guarded.get(claim.digest)) ?? claim.row.text;
      claim.resolve(isMatched ? segments.map((segment) => segment.text).join("\n\n") : unmatchedText);
      this.#waiting.shift();
    }
    return taken;
  }

  /**
   * Whether the host already shows this segment of the current attempt. Once it is committed, that uses the row up.
   * @param {Preview} segment
   * @param {number} began A row cannot stand for a segment of an attempt that began after it.
   */
  isShownByHost(segment, began) {
    if (settledKeys.has(segment.key)) return true;
    this.#shown = this.#shown.filter((claim) => began <= claim.ts + CLOCK_SLACK_S);
    const place = this.#shown.findIndex((claim) => {
      return segment.state === "open" ? claim.row.text.startsWith(segment.text) : standsFor(claim, segment);
    });
    if (place >= 0 && segment.state === "committed") {
      noteSettled(segment);
      if (!segment.isReply) this.#shown.splice(place, 1);
    }
    return place >= 0;
  }
}

/**
 * A reply's canonical row is the whole reply, markers and all, so no digest can match it.
 * @param {Claim} claim
 * @param {Preview} segment
 */
function standsFor(claim, segment) {
  if (segment.digest === claim.digest) return true;
  return segment.isReply && segment.state !== "open" && !!segment.text && claim.row.text.includes(segment.text.trim());
}

/**
 * Of two segments with the same words, the one with the row's speaker; failing that, the earlier.
 * A reply may hold several scenes, and its row stands for them all.
 * @param {Claim} claim
 * @param {Preview[]} segments
 */
function matchesOf(claim, segments) {
  const matches = segments.filter((segment) => standsFor(claim, segment));
  const calls = matches.filter((segment) => !segment.isReply);
  const call = calls.find((segment) => segment.speaker === (claim.row.speaker || null)) ?? calls.at(0);
  return call ? [call] : matches;
}

/**
 * @param {Claim} claim
 * @param {Preview} segment
 */
function isLookalike(claim, segment) {
  return segment.state === "open" && segment.text.length >= 8 && claim.row.text.includes(segment.text.slice(0, 32));
}
