// The smallest store that React's useSyncExternalStore can read.

/**
 * @template T
 * @typedef {object} Store
 * @property {() => T} getState
 * @property {(change: Partial<T> | ((state: T) => Partial<T>)) => void} setState Merges into a new state.
 * @property {(listener: (state: T, previous: T) => void) => () => void} subscribe Returns how to stop.
 */

/**
 * @template {object} T
 * @param {T} state
 * @returns {Store<T>}
 */
export function createStore(state) {
  /** @type {Set<(state: T, previous: T) => void>} */
  const listeners = new Set();
  return {
    getState: () => state,
    setState(change) {
      const previous = state;
      const changes = typeof change === "function" ? change(state) : change;
      if (changes === state) return;
      state = { ...state, ...changes };
      const next = state;
      for (const listener of [...listeners]) listener(next, previous);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
