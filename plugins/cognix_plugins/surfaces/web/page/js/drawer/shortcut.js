// Alt+C, which the app's page and the drawer's frame each have to hear for themselves.

export function onShortcut(action) {
  addEventListener("keydown", (event) => {
    if (!event.altKey || event.ctrlKey || event.metaKey || event.code !== "KeyC") return;
    // On a Mac these keys are also how "ç" is typed.
    const isTyping = event.composedPath()[0].matches?.(":read-write");
    if (isTyping && event.key.toLowerCase() === "ç") return;
    event.preventDefault();
    if (!event.repeat) action();
  });
}
