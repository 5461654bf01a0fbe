// Signing in, the address bar, the keyboard, and keeping everything up to date.

import { call, token } from "./api.js";
import { $, colour, el } from "./dom.js";
import { List } from "./list.js";
import { TripPane } from "./trip.js";
import { verdictActions } from "./verdicts.js";

const REFRESH_MS = 1500;

const KEYS = {
  j: ["next", "Next segment"],
  k: ["previous", "Previous segment"],
  " ": ["toggle", "Play or pause", "Space"],
  r: ["replay", "Play the segment again"],
  arrowleft: ["earlier", "A second earlier; a tenth with Shift", "←"],
  arrowright: ["later", "A second later; a tenth with Shift", "→"],
  c: ["confirm", "Confirm"],
  d: ["dismiss", "Dismiss"],
  l: ["relabel", "Confirm with another label"],
  "[": ["startHere", "Confirm, starting at this moment"],
  "]": ["endHere", "Confirm, ending at this moment"],
  a: ["add", "Add a missed segment: once at its start, once at its end"],
  n: ["normal", "Mark normal driving, in the same way"],
  u: ["undo", "Undo the verdict; with no segment chosen, the normal mark at this moment"],
  escape: ["cancel", "Stop marking, or let go of the segment", "Esc"],
  "/": ["filter", "Go to the filters"],
  "?": ["help", "Show these keys"],
};

const session = {};
const list = new List();
const pane = new TripPane(session, (chosen) => list.choose(chosen));

const actions = {
  ...verdictActions(pane),
  next: () => step(1),
  previous: () => step(-1),
  toggle: () => pane.player.toggle(),
  replay: () => pane.replay(),
  earlier: (event) => nudge(event.shiftKey ? -0.1 : -1),
  later: (event) => nudge(event.shiftKey ? 0.1 : 1),
  cancel: () => (pane.mark ? (pane.mark = null) : pane.segmentId && (location.hash = `${pane.tripId}/`)),
  back: () => (location.hash = ""),
  filter: () => $("#filters input").focus(),
  help: () => $("#help").showModal(),
  signOut() {
    token.forget();
    location.reload();
  },
};

function step(by) {
  const inList = list.tab === "segments" && (!pane.tripId || list.items?.some((each) => each.segmentId === pane.segmentId));
  const segments = (inList ? list.items : pane.result?.segments) ?? [];
  const target = segments[Math.max(0, segments.findIndex((each) => each.segmentId === pane.segmentId) + by)];
  if (target) location.hash = `${target.tripId}/${target.segmentId}`;
}

function nudge(byS) {
  pane.player.isPlaying = false;
  pane.player.seek(pane.player.timeS + byS);
}

function follow() {
  const [tripId, segmentId = ""] = location.hash.slice(1).split("/");
  pane.open(tripId, segmentId);
}

async function refresh() {
  const isFirst = !session.labels;
  try {
    Object.assign(session, await call("Session"));
    $("#offline").hidden = true;
  } catch (error) {
    $("#offline").hidden = error.status === 401;
    if (error.status === 403) askForToken(error.message);
  }
  if (isFirst && session.labels) begin();
  await Promise.all([list.refresh(), isFirst || pane.refresh()]);
}

function begin() {
  document.body.classList.toggle("read-only", !session.mayReview);
  session.labels.forEach(colour); // So that they are the same on each visit.
  $("#labels").replaceChildren(...session.labels.map((label) => el("option", {}, label)));
  $("#sign-out").hidden = !token.get();
  Object.assign($("#reviewer"), { value: session.name || localStorage.getItem("reviewer"), disabled: Boolean(session.name) });
  follow();
}

function askForToken(problem) {
  if ($("#sign-in").open) return;
  $("#sign-in .problem").textContent = token.get() ? problem : "";
  $("#sign-in").showModal();
}

$("#sign-in form").onsubmit = ({ target }) => {
  token.set(target.elements.token.value.trim());
  location.reload();
};
$("#reviewer").oninput = ({ target }) => localStorage.setItem("reviewer", target.value);
for (const [key, [, meaning, name]] of Object.entries(KEYS)) {
  $("#help dl").append(el("dt", {}, el("kbd", {}, name ?? key.toUpperCase())), el("dd", {}, meaning));
}

addEventListener("unauthenticated", () => askForToken("That token is unknown or revoked."));
addEventListener("hashchange", follow);
addEventListener("click", (event) => {
  const control = event.target.closest("[data-action], a[aria-current=true]");
  if (control) actions[control.dataset.action ?? "replay"](event);
});
addEventListener("keydown", (event) => {
  // AltGr, with which many keyboards type brackets, counts as Ctrl and Alt on Windows.
  const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey || (event.altKey && event.key.startsWith("Arrow"));
  if ($("dialog[open]") || isShortcut) return;
  if (event.target.matches("input, select")) return void (["Enter", "Escape"].includes(event.key) && event.target.blur());
  const [action] = KEYS[event.key.toLowerCase()] ?? [];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) actions[action](event);
});

pane.draw();
for (;;) {
  if (!document.hidden && !$("#sign-in").open) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
