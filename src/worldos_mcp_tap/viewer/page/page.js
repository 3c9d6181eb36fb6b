// The story so far, from /events, above the scene being written.
import { passageStyles, renderPassage } from "./worldos-scene.js";

const POLL_MS = 1000;

export const scene = /** @type {import("./worldos-scene.js").WorldosScene} */ (document.querySelector("worldos-scene"));
const story = /** @type {HTMLElement} */ (document.getElementById("story"));
const note = /** @type {HTMLElement} */ (document.getElementById("note"));

let cursor = 0;
/** @type {string | null} */
let session = null;
let isConnected = true;
let reading = Promise.resolve();

/**
 * Adds a node after all that the scene has been asked to settle.
 * @param {Node} node
 */
export async function addToStory(node) {
  await scene.settle({ kind: "action", text: "" });
  story.append(node);
}

/** Reads the rows that are new. One read follows another, so no row is read twice. */
export function readChronicle() {
  reading = reading.then(async () => {
    isConnected = await addNewRows().then(
      () => true,
      () => false,
    );
    showNote();
  });
  return reading;
}

/** @returns {Promise<void>} */
async function addNewRows() {
  const { entries, next, sid } = await (await fetch(`events?since=${cursor}`)).json();
  if (sid === null) return;
  const isAnotherLog = cursor > 0 && (sid !== session || next < cursor);
  session = sid;
  cursor = isAnotherLog ? 0 : next;
  if (isAnotherLog) {
    addToStory(document.createElement("hr"));
    return addNewRows();
  }
  for (const row of entries) {
    // The server has guarded the row already, so its own text is the one to show.
    scene.settle(row).then(() => {
      story.append(renderPassage(row));
      showNote();
    });
  }
}

function showNote() {
  const isBlank = !story.hasChildNodes() && !scene.store.getState().attempt;
  const waiting = isBlank ? "The page is blank. The scene will appear here as the DM writes it." : "";
  const text = isConnected ? waiting : "The viewer has stopped. This page will carry on when it is back.";
  if (note.textContent !== text) note.textContent = text;
}

async function keepReading() {
  await readChronicle();
  setTimeout(keepReading, POLL_MS);
}

document.adoptedStyleSheets = [passageStyles];
scene.store.subscribe(showNote);
// The story first, so that a segment which is already in it never shows.
keepReading()
  .then(() => scene.settle({ kind: "action", text: "" }))
  .then(() => scene.setAttribute("src", "stream"));
