// <worldos-scene src="/stream">: the scene being written, until its canonical rows take its place.
import { Feed } from "./feed.js";
import { emptyStory, fold } from "./fold.js";
import { Passage } from "./passage.js";
import { createNode } from "./prose.js";
import { ScrollFollower } from "./scroll.js";
import { Settlements } from "./settlements.js";
import { createStore } from "./store.js";
import { elementStyles, passageStyles } from "./styles.js";

/** @typedef {import("./fold.js").Story} SceneState */

// All that a screen reader could notice happens on a tick, so at most four times a second.
const TICK_MS = 280;
const DEFAULT_POLL_MS = 200;

export class WorldosScene extends HTMLElement {
  static observedAttributes = ["src", "poll"];

  store = createStore(emptyStory);
  #feed = new Feed((row, isHistory) => this.#take(row, isHistory));
  #settlements = new Settlements();
  /** @type {Map<string, Passage>} */
  #passages = new Map();
  /** @type {Set<Passage>} Those that may still change, which keeps a frame's work small in a long story. */
  #active = new Set();
  #log = createNode("div", "log");
  #status = createNode("p", "status");
  #scroll;
  #isHistory = false;
  #frame = 0;
  #timer = 0;
  #lastTick = Number.NEGATIVE_INFINITY;

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    const end = createNode("div", "end");
    root.adoptedStyleSheets = [passageStyles, elementStyles];
    root.append(this.#log, this.#status, end);
    Object.assign(this.#log, { role: "log", ariaLabel: "The scene", ariaLive: "polite", ariaAtomic: "false" });
    this.#status.role = "status";
    this.#scroll = new ScrollFollower(end);
    this.store.subscribe((story, previous) => this.#show(story, previous));
  }

  connectedCallback() {
    const src = this.getAttribute("src");
    if (!src || !this.isConnected) return this.#feed.stop();
    const url = new URL(src, document.baseURI);
    const isPolled = this.hasAttribute("poll") || url.pathname.endsWith("/beat-stream");
    this.#feed.start(url, isPolled ? Math.max(20, Number(this.getAttribute("poll")) || DEFAULT_POLL_MS) : 0);
  }

  disconnectedCallback() {
    this.#feed.stop();
  }

  attributeChangedCallback() {
    if (this.isConnected) this.connectedCallback();
  }

  /**
   * Gives the text to show for a canonical row, at the moment when the row's segment leaves the element.
   * Rows are answered in the order given. An empty text means that the guard left nothing to show.
   * @param {import("./settlements.js").CanonicalRow} row
   */
  settle(row) {
    const text = this.#settlements.claim(row);
    this.#feed.hurry();
    this.#wake();
    return text;
  }

  /**
   * @param {import("./fold.js").Row} row
   * @param {boolean} isHistory
   */
  #take(row, isHistory) {
    this.#isHistory = isHistory;
    const story = fold(this.store.getState(), row);
    if (typeof row.digest === "string") {
      const closed = story.segments.findLast((segment) => segment.key === `${row.attempt}:${row.segment}`);
      if (closed || row.type === "withheld") this.#settlements.noteGuarded(row.digest, closed?.text ?? "");
    }
    this.store.setState(story);
  }

  /**
   * Tells each passage what has changed. Drawing waits for the next frame.
   * @param {SceneState} story
   * @param {SceneState} previous
   */
  #show(story, previous) {
    const changed = story.segments.filter((segment, place) => segment !== previous.segments[place]);
    const shownByHost = this.#hideShownByHost(changed, story.began);
    for (const segment of changed) {
      if (!shownByHost.has(segment)) this.#passageOf(segment).update(segment, this.#isHistory);
    }
    if (story.segments.length < previous.segments.length || story.attempt !== previous.attempt) {
      const keys = new Set(story.segments.map((segment) => segment.key));
      for (const key of this.#passages.keys()) if (!keys.has(key)) this.#release(key)?.leave(performance.now());
    }
    this.#forget(shownByHost);
    this.#wake();
  }

  /**
   * @param {import("./fold.js").Segment[]} segments
   * @param {number} began
   */
  #hideShownByHost(segments, began) {
    const shown = new Set(segments.filter((segment) => this.#settlements.isShownByHost(segment, began)));
    for (const { key } of shown) this.#hide(key);
    return shown;
  }

  /** @param {import("./fold.js").Segment} segment */
  #passageOf(segment) {
    const passage = this.#passages.get(segment.key) ?? new Passage(segment);
    if (!passage.root.parentNode) this.#log.append(passage.root);
    this.#passages.set(segment.key, passage);
    this.#active.add(passage);
    return passage;
  }

  /** @param {string} key */
  #release(key) {
    const passage = this.#passages.get(key);
    this.#passages.delete(key);
    if (passage) this.#active.add(passage);
    return passage;
  }

  /** @param {string} key */
  #hide(key) {
    const passage = this.#release(key);
    passage?.root.remove();
    if (passage) this.#active.delete(passage);
  }

  /** @param {Set<import("./fold.js").Segment>} hidden One that is not yet committed may still turn out to be another. */
  #forget(hidden) {
    const isSettled = (/** @type {import("./fold.js").Segment} */ s) => s.state === "committed" && hidden.has(s);
    if (![...hidden].some(isSettled)) return;
    this.store.setState(({ segments }) => ({ segments: segments.filter((segment) => !isSettled(segment)) }));
  }

  /** @param {number} now */
  #settleWaitingRows(now) {
    const story = this.store.getState();
    const isAtRest = (/** @type {{key: string}} */ { key }) => this.#passages.get(key)?.isAtRest(now) ?? true;
    const taken = this.#settlements.answer(story, this.#feed.lookedAt, isAtRest);
    for (const { key } of taken) this.#hide(key);
    this.#hideShownByHost(
      story.segments.filter((segment) => segment.state !== "committed"),
      story.began,
    );
    this.#forget(taken);
  }

  #wake() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#draw()) this.#wake();
    });
    // A timer, because a tab in the background gets no frames and its rows must still settle.
    this.#timer ||= window.setTimeout(() => this.#tick(), this.#lastTick + TICK_MS - performance.now());
  }

  /** Returns whether there is more to type. */
  #draw() {
    const now = performance.now();
    let isTyping = false;
    this.#scroll.look();
    for (const passage of this.#active) {
      if (!passage.leftAt) passage.draw(now, !isTyping);
      isTyping ||= passage.isTyping;
    }
    this.#scroll.follow(this);
    return isTyping;
  }

  #tick() {
    this.#draw();
    const now = performance.now();
    this.#timer = 0;
    this.#lastTick = now;
    for (const passage of this.#active) {
      if (passage.hasFaded(now)) passage.root.remove();
      else if (!passage.leftAt) passage.expose(now);
      if (passage.leftAt ? passage.hasFaded(now) : passage.isAtRest(now)) this.#active.delete(passage);
    }
    const wasWaiting = this.#settlements.isWaiting;
    if (wasWaiting) this.#settleWaitingRows(now);
    this.#showStatus();
    this.#scroll.follow(this);
    if (this.#active.size || wasWaiting) this.#wake();
  }

  #showStatus() {
    const { running, outcome, segments } = this.store.getState();
    const isWriting = segments.some(({ key, state }) => {
      const passage = this.#passages.get(key);
      return passage?.hasText && (state === "open" || passage.isTyping);
    });
    const isWorking = running && !isWriting;
    const hasFailed = outcome !== null && outcome !== "ok";
    const text = isWorking ? "The DM is at work…" : hasFailed ? "The DM broke off." : "";
    if (text === this.#status.textContent) return;
    this.#status.textContent = text;
    this.#status.classList.toggle("working", isWorking);
  }
}
