// Small values that outlive a reload. Where the browser allows no storage, they last until one.

function shelf(area) {
  const fallback = new Map();
  return {
    get(key) {
      try {
        return JSON.parse(window[area].getItem(`cognix.${key}`));
      } catch {
        return fallback.get(key) ?? null;
      }
    },
    set(key, value) {
      try {
        window[area].setItem(`cognix.${key}`, JSON.stringify(value));
      } catch {
        fallback.set(key, value);
      }
    },
  };
}

export const inBrowser = shelf("localStorage");
export const inTab = shelf("sessionStorage");
