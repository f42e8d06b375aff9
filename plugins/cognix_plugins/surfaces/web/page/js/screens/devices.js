// Who can reach Cognix: this device, a phone, read-only links and every other token.

import { get, post, remove, route } from "../core/api.js";
import { askButton, button } from "../core/controls.js";
import { fill, h, svg } from "../core/dom.js";
import { moment } from "../core/format.js";
import { live } from "../core/live.js";
import { place } from "../core/place.js";
import { state } from "../core/state.js";
import { inBrowser } from "../core/storage.js";
import { worded } from "../core/words.js";
import { deleteButton, linkField, row, rows, rowsOr, section, textField } from "./parts.js";
import { notificationsRow } from "./push.js";

const QUIET_ZONE = 4;
const LOGIN_MS = 5 * 60_000;
const SCOPES = {
  browser: "Browser",
  login: "One-time link",
  notify: "Hook",
  read: "Read-only link",
  brain: "Brain",
};

const lastUse = (time) => (time ? ` · Last used ${moment(time)}` : "");

export function tokens() {
  const session = inBrowser.get("session");
  const revoke = (id) => remove(route`/tokens/${id}`);
  const entry = ({ id, scope, name, brain, created_at, used_at }) =>
    row(
      name || brain || SCOPES[scope],
      `${SCOPES[scope] ?? scope} · ${moment(created_at)}${lastUse(used_at)}`,
      id === session?.id ? h("span.tag", "This browser") : deleteButton("Revoke", () => revoke(id)),
    );
  const signOut = async () => {
    await revoke(session.id);
    location.reload();
  };
  const thisDevice = () =>
    rows(
      place === "page" && live("", notificationsRow),
      row(
        "Signed in",
        "Signing out also signs out each drawer and phone that was signed in from here.",
        button("Sign out", signOut),
      ),
    );
  return [
    session && section("This device", thisDevice()),
    session && section("Share", rows(phone(), readOnlyLink())),
    section(
      "Tokens",
      live("token.changed session.changed", async () =>
        rowsOr(
          (await get("/tokens")).tokens,
          entry,
          "There are no tokens.",
          "What are tokens for?",
        ),
      ),
    ),
  ];
}

function phone() {
  const title = "Sign in a phone";
  const url = state.status?.url ?? "";
  if (!url.startsWith("https://")) {
    return row(
      title,
      worded("A phone needs an HTTPS address. Set `public_url` in config.toml."),
      askButton("How do I use Cognix on my phone?"),
    );
  }
  const shown = h(".secret");
  async function show() {
    const { token } = await post("/tokens", { scope: "login" });
    const link = `${url}/web/#login=${token}`;
    const code = qrCode((await post("/web/qr", { url: link })).rows);
    fill(shown, code, linkField(link));
    setTimeout(() => code.isConnected && fill(shown), LOGIN_MS);
  }
  return h(
    "div",
    row(title, "The code works once, within five minutes.", button("Show QR code", show)),
    shown,
  );
}

function readOnlyLink() {
  const shown = h(".secret");
  const name = Object.assign(textField("Who is it for?"), { ariaLabel: "Who is the link for?" });
  async function create() {
    fill(shown, linkField((await post("/tokens", { scope: "read", name: name.value })).url));
    name.value = "";
  }
  return h(
    ".sharing",
    row(
      "Read-only link",
      "Anyone who has it can read the thread until you revoke it.",
      name,
      button("Create link", create),
    ),
    shown,
  );
}

function qrCode(matrix) {
  const size = matrix.length + 2 * QUIET_ZONE;
  const squares = matrix.flatMap((cells, y) =>
    cells.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const viewBox = `${-QUIET_ZONE} ${-QUIET_ZONE} ${size} ${size}`;
  return svg(
    "svg",
    { class: "qr", viewBox, role: "img", "aria-label": "QR code" },
    svg("path", { d: squares.join("") }),
  );
}
