// Draws the board from the app's own API.

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const ENDED = "The demo has ended. Run “cognix demo” for a new one.";

let drawn = null;

export const byId = (id) => document.getElementById(id);

export async function call(method, path, body) {
  try {
    return await (await fetch(path, { method, body: JSON.stringify(body) })).json();
  } catch (error) {
    byId("trouble").textContent = ENDED;
    throw error;
  }
}

export async function drawBoard() {
  const [tasks, members, announcements, preferences] = await Promise.all(
    ["/tasks", "/members", "/announcements", "/preferences"].map((path) => call("GET", path)),
  );
  const roles = new Map(members.map(({ name, role }) => [name, role]));
  const names = new Set([...roles.keys(), ...tasks.map(assignee)]);
  const tasksOf = (name) => tasks.filter((it) => assignee(it) === name);
  document.documentElement.dataset.theme = preferences.theme;
  byId("announcement").textContent = announcements.at(-1)?.text ?? "";
  byId("board").replaceChildren(...[...names].map((it) => column(it, roles.get(it), tasksOf(it))));
  drawn = new Set(tasks.map((it) => JSON.stringify(it)));
}

const assignee = (task) => task.assignee || "Nobody";

const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);

function column(name, role, tasks) {
  const node = copyOf("column");
  node.ariaLabel = node.querySelector("span").textContent = name;
  node.querySelector("small").textContent = role ?? "";
  node.querySelector("ul").append(...tasks.sort((a, b) => !!a.done - !!b.done).map(card));
  return node;
}

function card(task) {
  const node = copyOf("task");
  const box = node.querySelector("input");
  const due = Date.parse(task.due);
  node.classList.toggle("changed", drawn !== null && !drawn.has(JSON.stringify(task)));
  node.dataset.priority = task.priority;
  node.querySelector("span").textContent = task.title;
  node.querySelector("small").textContent = [
    `#${task.id}`,
    due && DAY.format(due),
    task.priority !== "normal" && task.priority,
  ]
    .filter(Boolean)
    .join(" · ");
  box.checked = task.done;
  box.onchange = () => call("PATCH", `/tasks/${task.id}`, { done: box.checked });
  return node;
}
