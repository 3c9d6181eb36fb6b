// One segment on screen. Its text is there once: whole sentences join the accessibility tree, and the tail that is
// still being typed is hidden from it. So a frame redraws only the tail, and a screen reader hears each sentence once.
import { createNode, lastSentenceEnd, paragraphNodes } from "./prose.js";
import { Typewriter } from "./typewriter.js";

/** @typedef {import("./fold.js").Segment} ShownSegment */

const FADE_MS = 450;
// Time for a screen reader to take up the last sentence before its passage is replaced.
const HEARD_MS = 250;
// A text with no sentence ends still has to leave the tail, which is redrawn on every frame.
const LONGEST_TAIL = 2000;

/** @param {HTMLElement} node */
function hiddenFromReaders(node) {
  node.ariaHidden = "true";
  return node;
}

export class Passage {
  root = hiddenFromReaders(createNode("div", "passage"));
  /** When it began to fade away, if it has. */
  leftAt = 0;
  #typewriter = new Typewriter();
  #speaker = createNode("p", "speaker");
  #paragraph = createNode("p", "");
  #tail = hiddenFromReaders(createNode("span", ""));
  #tailParagraphs = hiddenFromReaders(createNode("div", ""));
  #exposed = 0;
  #exposedAt = 0;
  #drawn = "";
  #isHistory = false;
  #segment;

  /** @param {ShownSegment} segment */
  constructor(segment) {
    this.#segment = segment;
    this.root.dir = "auto";
    this.root.hidden = true;
    this.#clear();
  }

  get isTyping() {
    return !this.leftAt && this.#typewriter.isBusy;
  }

  get hasText() {
    return !this.leftAt && this.#typewriter.shown > 0;
  }

  /** Whether `expose` has more to do, now or once more is typed. */
  get hasUnexposed() {
    return this.#exposed < this.#typewriter.text.length && (this.isTyping || this.#segment.state !== "open");
  }

  /** @param {number} now */
  isAtRest(now) {
    return !this.isTyping && !this.hasUnexposed && now - this.#exposedAt >= HEARD_MS;
  }

  /** @param {number} now */
  hasFaded(now) {
    return this.leftAt > 0 && now - this.leftAt >= FADE_MS;
  }

  /**
   * @param {ShownSegment} segment As one row has changed it.
   * @param {boolean} isHistory
   */
  update(segment, isHistory) {
    const typewriter = this.#typewriter;
    const isWhole = segment.state !== "open";
    const text = isWhole ? segment.text.trim() : segment.text.trimStart();
    if (text.length < typewriter.text.length) {
      this.#fadeOut(typewriter.text.slice(text.length, typewriter.shown));
      typewriter.cutTo(text);
      if (text.length < this.#exposed) this.#clear();
    }
    typewriter.extend(text, isWhole, isHistory ? Number.NEGATIVE_INFINITY : performance.now());
    this.#segment = segment;
    this.#isHistory ||= isHistory;
    if (this.root.ariaHidden) this.#name();
  }

  /** @param {number} now */
  leave(now) {
    this.leftAt = now;
    if (this.root.hidden) return;
    const height = `${this.root.offsetHeight}px`;
    const gone = { opacity: 0, height: "0", marginBlockEnd: "0", overflow: "hidden" };
    this.#animate(this.root, [{ opacity: 1, height, overflow: "hidden" }, { opacity: 0, height, offset: 0.6 }, gone]);
  }

  /**
   * @param {number} now
   * @param {boolean} isItsTurn
   */
  draw(now, isItsTurn) {
    const typewriter = this.#typewriter;
    if (typewriter.isBusy) typewriter.step(now, isItsTurn, prefersStillness());
    const isWhole = this.#segment.state !== "open";
    const hasCursor = !isWhole || typewriter.isBusy;
    const look = `${this.#exposed} ${typewriter.shown} ${hasCursor}`;
    if (look === this.#drawn) return;
    this.#drawn = look;
    const [first, ...others] = this.#nodesUpTo(typewriter.shown, isWhole);
    const paragraphs = others.filter((nodes) => nodes.length).map((nodes) => createNode("p", "", ...nodes));
    this.#tail.replaceChildren(...first);
    this.#tailParagraphs.replaceChildren(...paragraphs);
    if (hasCursor) (paragraphs.at(-1) ?? this.#tail).append(createNode("span", "cursor"));
    if (this.root.hidden === this.hasText) this.root.hidden = !this.hasText;
  }

  /**
   * Moves the sentences that have been typed into the accessibility tree.
   * @param {number} now
   */
  expose(now) {
    this.#name();
    const end = this.#endOfExposable();
    if (end <= this.#exposed) return;
    // What was written before the page opened is there to be read, but is not news.
    const live = this.#isHistory ? "off" : null;
    if (this.root.ariaLive !== live) this.root.ariaLive = live;
    this.#isHistory = false;
    const [first, ...others] = this.#nodesUpTo(end, true);
    if (first.length) this.#tail.before(createNode("span", "", ...first));
    for (const nodes of others) {
      this.#paragraph = createNode("p", "", ...nodes, this.#tail);
      this.#tailParagraphs.before(this.#paragraph);
    }
    this.#exposed = end;
    this.#exposedAt = live ? 0 : now;
    this.root.removeAttribute("aria-hidden");
    this.draw(now, false);
  }

  #endOfExposable() {
    const { text, shown } = this.#typewriter;
    if (shown === text.length && this.#segment.state !== "open") return shown;
    const end = this.#exposed + lastSentenceEnd(text.slice(this.#exposed), shown - this.#exposed, true);
    return shown - end > LONGEST_TAIL ? text.slice(0, shown).trimEnd().length : end;
  }

  /**
   * @param {number} end
   * @param {boolean} isWhole
   */
  #nodesUpTo(end, isWhole) {
    return paragraphNodes(this.#typewriter.text.slice(this.#exposed, end + LONGEST_TAIL), end - this.#exposed, isWhole);
  }

  #name() {
    const speaker = this.#segment.speaker ?? "";
    if (speaker === this.#speaker.textContent) return;
    this.#speaker.textContent = speaker;
    this.root.className = speaker ? "passage spoken" : "passage";
    this.root.part = this.root.className;
    if (speaker) this.root.prepend(this.#speaker);
    else this.#speaker.remove();
  }

  #clear() {
    this.#exposed = 0;
    this.#paragraph = createNode("p", "", this.#tail);
    this.root.replaceChildren(
      ...(this.#speaker.textContent ? [this.#speaker] : []),
      this.#paragraph,
      this.#tailParagraphs,
    );
  }

  /** @param {string} erased */
  #fadeOut(erased) {
    if (!erased.trim()) return;
    const ghost = hiddenFromReaders(createNode("span", "", erased));
    this.#tail.after(ghost);
    this.#animate(ghost, [{ opacity: 0.6 }, { opacity: 0 }]).finished.then(() => ghost.remove());
  }

  /**
   * @param {HTMLElement} node
   * @param {Keyframe[]} frames
   */
  #animate(node, frames) {
    return node.animate(frames, { duration: prefersStillness() ? 0 : FADE_MS, easing: "ease", fill: "forwards" });
  }
}

const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

function prefersStillness() {
  return REDUCED_MOTION.matches;
}
