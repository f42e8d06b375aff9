// Where the page runs: on its own ("page"), in another app's "drawer", or in the main "daemon".

export const place =
  document.documentElement.dataset.place ?? (window.top === window ? "page" : "drawer");

export const hasKeyboard = () => matchMedia("(pointer: fine)").matches;

export const isWebAddress = (url) => /^(https?:\/\/|mailto:)/i.test(url);

export const isWebPage = (url) => /^https?:\/\//i.test(url);

/** One of the daemon's abilities, which it lends to the page through its bridge. */
export async function door(name) {
  const found = await window.picode?.use(name);
  if (!found) throw new Error("The daemon did not answer. Check that the Cognix extension is on.");
  return found;
}

export async function openOutside(url) {
  if (!isWebAddress(url)) throw new Error("That link is not a web address.");
  if (place === "daemon") await (await door("links")).open(url);
  else window.open(url, "_blank", "noopener");
}

export async function copy(text) {
  if (place === "daemon") await (await door("links")).copy(text);
  else await navigator.clipboard.writeText(text);
}
