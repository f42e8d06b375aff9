// Named events inside the page: the service's own, and a few of ours. "*" hears all of them.

const listeners = new Map();

/** Listen to the events whose names are in `names`, split by spaces. Returns the way to stop. */
export function on(names, listener) {
  const sets = names.split(" ").map((name) => {
    if (!listeners.has(name)) listeners.set(name, new Set());
    return listeners.get(name).add(listener);
  });
  return () => sets.forEach((set) => set.delete(listener));
}

export function emit(name, data) {
  for (const listener of [...(listeners.get(name) ?? []), ...(listeners.get("*") ?? [])]) {
    try {
      listener(data);
    } catch (error) {
      reportError(error);
    }
  }
}

/** Listen for as long as `node` is in the document. */
export function whileShown(node, names, listener) {
  const stop = on(names, (data) => (node.isConnected ? listener(data) : stop()));
}

export function once(names, listener) {
  const stop = on(names, (data) => {
    stop();
    listener(data);
  });
}
