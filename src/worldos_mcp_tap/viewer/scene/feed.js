// Brings sidecar rows from /stream or from the game's /beat-stream: each once, and in order.

/** @typedef {import("./fold.js").Row} FeedRow */

const RECONNECT_MS = 1000;
const HISTORY_WINDOW_MS = 2000;
const REQUEST_TIMEOUT_MS = 5000;

export class Feed {
  /** @type {number | null} When the latest look at the sidecar began. A stream is always looking. */
  lookedAt = null;
  /** @type {Map<string, number>} The last seq of each attempt. It outlives a connection, so nothing plays again. */
  #seen = new Map();
  #stop = new AbortController();
  #lookNow = () => {};
  #onRow;

  /** @param {(row: FeedRow, isHistory: boolean) => void} onRow History was written before we connected. */
  constructor(onRow) {
    this.#onRow = onRow;
  }

  /**
   * @param {URL} url
   * @param {number} pollMs 0 for server-sent events.
   */
  start(url, pollMs) {
    this.stop();
    this.#stop = new AbortController();
    this.lookedAt = pollMs ? 0 : Number.POSITIVE_INFINITY;
    if (pollMs) this.#poll(url, pollMs, this.#stop.signal);
    else this.#listen(url, this.#stop.signal);
  }

  stop() {
    this.#stop.abort();
    this.lookedAt = null;
  }

  hurry() {
    this.#lookNow();
  }

  /**
   * @param {URL} url
   * @param {AbortSignal} signal
   */
  #listen(url, signal) {
    if (signal.aborted) return;
    const source = new EventSource(url);
    let openedAt = 0;
    source.onopen = () => {
      openedAt = Date.now();
    };
    source.onmessage = ({ data }) => {
      const row = JSON.parse(data);
      this.#take(row, Date.now() - openedAt < HISTORY_WINDOW_MS && row.ts * 1000 < openedAt);
    };
    // The browser retries a dropped connection by itself, with Last-Event-ID, but gives up on an error status.
    source.onerror = () => {
      if (source.readyState === EventSource.CLOSED) setTimeout(() => this.#listen(url, signal), RECONNECT_MS);
    };
    signal.addEventListener("abort", () => source.close());
  }

  /**
   * The route notices a new file only when the cursor is past its end. So we ask again for the last row that we have:
   * if that row is not the same, the file is another, and we read it from the top.
   * @param {URL} url
   * @param {number} pollMs
   * @param {AbortSignal} signal
   */
  async #poll(url, pollMs, signal) {
    /** @type {FeedRow | undefined} */
    let last;
    let isHistory = true;
    while (!signal.aborted) {
      const started = performance.now();
      const pause = Promise.withResolvers();
      this.#lookNow = () => pause.resolve(null);
      try {
        let rows = await fetchRows(url, Number(last?.seq ?? 0), signal);
        const isSameFile = rows[0]?.seq === 0 || (rows[0]?.attempt === last?.attempt && rows[0]?.seq === last?.seq);
        if (!isSameFile) rows = await fetchRows(url, 0, signal);
        for (const row of rows) this.#take(row, isHistory);
        last = rows.at(-1);
        isHistory = false;
      } catch {
        // The game's viewer is restarting. The next poll picks up from the same row.
      }
      if (!signal.aborted) this.lookedAt = started;
      setTimeout(pause.resolve, pollMs);
      await pause.promise;
    }
  }

  /**
   * @param {FeedRow} row
   * @param {boolean} isHistory
   */
  #take(row, isHistory) {
    const [attempt, seq] = [String(row.attempt), Number(row.seq)];
    if (seq <= (this.#seen.get(attempt) ?? -1)) return;
    this.#seen.set(attempt, seq);
    this.#onRow(row, isHistory);
  }
}

/**
 * @param {URL} url
 * @param {number} since
 * @param {AbortSignal} stop
 * @returns {Promise<FeedRow[]>}
 */
async function fetchRows(url, since, stop) {
  url.searchParams.set("since", String(since));
  const signal = AbortSignal.any([stop, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
  const { chunks } = await (await fetch(url, { signal, cache: "no-store" })).json();
  // The game's old tailer writes rows with no attempt to the same file.
  return chunks.filter((/** @type {FeedRow} */ row) => typeof row?.attempt === "string" && Number.isInteger(row.seq));
}
