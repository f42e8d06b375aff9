// Small values that outlive a reload. Where the browser refuses one, it lasts until the next.

const PREFIX = "cognix.";

function storage(area) {
  const refused = new Map();
  const attempt = (action, otherwise) => {
    try {
      return action(window[area]);
    } catch {
      return otherwise();
    }
  };
  return {
    get(key) {
      if (refused.has(key)) return refused.get(key);
      return attempt(
        (kept) => JSON.parse(kept.getItem(PREFIX + key)),
        () => null,
      );
    },
    /** Null removes the key. */
    set(key, value) {
      refused.delete(key);
      attempt(
        (kept) =>
          value === null
            ? kept.removeItem(PREFIX + key)
            : kept.setItem(PREFIX + key, JSON.stringify(value)),
        () => value !== null && refused.set(key, value),
      );
    },
    isAllowed: () => attempt(Boolean, () => false),
    keys(start) {
      const kept = attempt(Object.keys, () => []).filter((key) => key.startsWith(PREFIX));
      const all = new Set([...kept.map((key) => key.slice(PREFIX.length)), ...refused.keys()]);
      return [...all].filter((key) => key.startsWith(start));
    },
  };
}

export const inBrowser = storage("localStorage");
export const inTab = storage("sessionStorage");

export function newId() {
  const random = crypto.getRandomValues(new BigUint64Array(2));
  return `w${random[0].toString(36)}${random[1].toString(36)}`;
}
