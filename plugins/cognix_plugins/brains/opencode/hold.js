// Keeps a project's plugins from running. OpenCode has a second loader, which no setting turns off.
// It takes plugins one at a time, ours before the project's, and this one never finishes loading.

export default {
  id: "cognix-hold",
  server: async () => ({}), // for the first loader
  setup: () => new Promise(() => {}),
};
