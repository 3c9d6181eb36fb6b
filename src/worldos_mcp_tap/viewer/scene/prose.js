// Prose as paragraphs with simple emphasis. It only ever becomes text nodes, never HTML.

/** @typedef {{start: number, end: number, inner: string, marks: string}} Emphasis `end` is infinite while unclosed. */

const PARAGRAPH_BREAK = /[^\S\n]*\n\s*\n\s*|\u2029/;
const OPENER = String.raw`(?<![*\p{N}])\*{1,3}(?!\*)|(?<![_\p{L}\p{N}])_{1,3}(?!_)`;
// Bounded, so that a stray mark costs little and cannot slant a whole scene.
const INNER = String.raw`(?=\S|$)(?:(?!\n\n)[^]){0,600}?`;
const CLOSER = String.raw`(?<=[^\s*])\1(?<=\*)(?!\*)|(?<=[^\s_])\1(?<=_)(?![_\p{L}\p{N}])`;
const CLOSED_EMPHASIS = new RegExp(`(${OPENER})(${INNER})(${CLOSER})`, "gu");
const ANY_EMPHASIS = new RegExp(`(${OPENER})(${INNER})(?:(${CLOSER})|[*_]*$)`, "gu");
const SENTENCE_END = /[.!?…؟।]["'”’»)\]*_]*(?=\s)|[。！？][」』”）]*(?=[^」』”）])|\S(?=[^\S\n]*\n)/gu;

/**
 * @param {string} text
 * @param {boolean} isWhole If not, an opening mark is trusted to be closed later.
 * @returns {Emphasis[]}
 */
function findEmphasis(text, isWhole) {
  return Array.from(text.matchAll(isWhole ? CLOSED_EMPHASIS : ANY_EMPHASIS), (found) => {
    const end = found[3] ? found.index + found[0].length : Number.POSITIVE_INFINITY;
    return { start: found.index, end, marks: found[1], inner: found[2] };
  });
}

/**
 * Where the last sentence ends within `limit`, or 0.
 * @param {string} text
 * @param {number} limit
 * @param {boolean} outsideEmphasis
 */
export function lastSentenceEnd(text, limit, outsideEmphasis) {
  const spans = outsideEmphasis ? findEmphasis(text, false) : [];
  const ends = Array.from(text.matchAll(SENTENCE_END), (found) => found.index + found[0].length);
  return ends.findLast((end) => end <= limit && !spans.some((span) => span.start < end && end < span.end)) ?? 0;
}

/**
 * The nodes of each paragraph, for the first `limit` characters. The text past the limit only tells marks from stars.
 * @param {string} text
 * @param {number} limit
 * @param {boolean} isWhole
 * @returns {(Node | string)[][]}
 */
export function paragraphNodes(text, limit, isWhole) {
  /** @type {(Node | string)[][]} */
  const paragraphs = [[]];
  let at = 0;
  /** @param {number} end */
  const addPlain = (end) => {
    const [first, ...others] = text.slice(at, Math.min(end, limit)).split(PARAGRAPH_BREAK);
    if (first) paragraphs[paragraphs.length - 1].push(first);
    for (const start of others) paragraphs.push(start ? [start] : []);
  };
  for (const span of findEmphasis(text, isWhole)) {
    if (span.start >= limit) break;
    addPlain(span.start);
    const inner = paragraphNodes(span.inner, Math.max(0, limit - span.start - span.marks.length), true).flat();
    const slanted = span.marks.length === 2 ? inner : [createNode("em", "", ...inner)];
    const styled = span.marks.length === 1 ? slanted : [createNode("strong", "", ...slanted)];
    paragraphs[paragraphs.length - 1].push(...styled);
    at = span.end;
  }
  addPlain(limit);
  return paragraphs;
}

/**
 * @param {string} tag
 * @param {string} name Its class, and its name as a ::part().
 * @param {(Node | string)[]} children
 */
export function createNode(tag, name, ...children) {
  const node = document.createElement(tag);
  if (name) {
    node.className = name;
    node.part = name;
  }
  if (tag === "p") node.dir = "auto";
  for (const child of children) node.append(child);
  return node;
}

/**
 * A settled passage, laid out exactly as the element laid it out, so that nothing moves when it takes its place.
 * @param {{text: string, speaker?: string | null}} row
 */
export function renderPassage({ text, speaker }) {
  const trimmed = text.trim();
  const paragraphs = paragraphNodes(trimmed, trimmed.length, true).map((nodes) => {
    const paragraph = createNode("p", "");
    for (const node of nodes) paragraph.append(node);
    return paragraph;
  });
  const name = speaker ? [createNode("p", "speaker", speaker)] : [];
  const passage = createNode("div", speaker ? "passage spoken" : "passage", ...name, ...paragraphs);
  passage.dir = "auto";
  return passage;
}
