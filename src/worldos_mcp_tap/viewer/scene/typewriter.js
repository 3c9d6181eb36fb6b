// Decides how much of a growing text to show at each moment.
import { lastSentenceEnd } from "./prose.js";

// An unfinished sentence waits this long, in case the guard erases it.
const HOLD_MS = 780;
// Everything is on screen this long after it came, which leaves a few frames to spare within a second.
const DUE_MS = 920;
const SLOWEST_PER_MS = 0.07;
const GRAPHEMES = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const LONGEST_GRAPHEME = 256;
// A joiner, or the first half of a flag: more of this grapheme is sure to come.
const UNFINISHED_GRAPHEME = /\u200d$|^\p{Regional_Indicator}$/u;

export class Typewriter {
  text = "";
  /** How many characters are on show. Never inside a grapheme. */
  shown = 0;
  #position = 0;
  #isWhole = false;
  /** @type {{length: number, at: number}[]} When the text reached each length that is not yet on show. */
  #arrivals = [];
  #lastStep = 0;

  get isBusy() {
    return this.#arrivals.length > 0;
  }

  /**
   * @param {string} text The text so far, which has only grown.
   * @param {boolean} isWhole
   * @param {number} at When it came. Text that came long ago is shown at once.
   */
  extend(text, isWhole, at) {
    if (!this.isBusy) this.#lastStep = performance.now();
    if (text.length > this.shown) this.#arrivals.push({ length: text.length, at });
    this.text = text;
    this.#isWhole = isWhole;
  }

  /** @param {string} text What is left after an erase. */
  cutTo(text) {
    this.text = text;
    this.shown = Math.min(this.shown, text.length);
    this.#position = Math.min(this.#position, text.length);
    for (const arrival of this.#arrivals) arrival.length = Math.min(arrival.length, text.length);
  }

  /**
   * Types at the slowest steady speed that meets every deadline.
   * @param {number} now
   * @param {boolean} isItsTurn If not, it types only what is due.
   * @param {boolean} bySentence For reduced motion.
   */
  step(now, isItsTurn, bySentence) {
    let [due, safe, speed] = [0, 0, SLOWEST_PER_MS];
    for (const { length, at } of this.#arrivals) {
      const age = now - at;
      if (age >= HOLD_MS) safe = length;
      if (age >= DUE_MS) due = length;
      else speed = Math.max(speed, (length - this.#position) / (DUE_MS - age));
    }
    const sentences = this.#isWhole ? this.text.length : this.#endOfSentences();
    const typed = bySentence ? sentences : this.#position + speed * (now - this.#lastStep);
    this.#position = Math.max(this.#position, due, isItsTurn ? Math.min(typed, Math.max(safe, sentences)) : 0);
    // With reduced motion, a late sentence comes in one piece and not in a trickle.
    if (bySentence && due > sentences) this.#position = this.text.length;
    this.#lastStep = now;
    this.#arrivals = this.#arrivals.filter(({ length }) => length > this.#position);
    this.shown = Math.max(this.shown, this.#startOfGrapheme(Math.floor(this.#position)));
  }

  #endOfSentences() {
    const from = Math.max(0, this.shown - 8); // the mark that ends a sentence may be on show already
    const rest = this.text.slice(from);
    const end = lastSentenceEnd(rest, rest.length, false);
    return end && from + end;
  }

  /** @param {number} position */
  #startOfGrapheme(position) {
    const isAtEnd = position >= this.text.length;
    if (position <= this.shown || (isAtEnd && this.#isWhole)) return position;
    // Start from a known boundary, or a run of flags would pair up wrongly.
    const from = Math.max(this.shown, this.text.lastIndexOf(" ", position - 1));
    const around = this.text.slice(from, position + LONGEST_GRAPHEME);
    const grapheme = GRAPHEMES.segment(around).containing(position - from - Number(isAtEnd));
    if (!grapheme || (isAtEnd && !UNFINISHED_GRAPHEME.test(grapheme.segment))) return position;
    return from + grapheme.index;
  }
}
