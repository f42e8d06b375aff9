// Light or dark. It is kept on this device.

import { inBrowser } from "./storage.js";

export const currentTheme = () => inBrowser.get("theme") ?? "system";

export function applyTheme() {
  document.documentElement.dataset.theme = currentTheme();
}

export function chooseTheme(theme) {
  inBrowser.set("theme", theme);
  applyTheme();
}
