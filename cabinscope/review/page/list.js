// The list of segments or trips, under its filters.

import { call, lengthOf, spanOf, statusOf, verdictOf } from "./api.js";
import { $, chip, clock, colour, dotted, draw, el, moment, notice, speedOf, whose, words } from "./dom.js";

const PAGE = 50;
const MOST = 1000;

export class List {
  tab = "segments";
  items = null;
  chosen = {};
  #size = PAGE;
  #asked = 0;
  #reply = null;
  #problem = "";

  constructor() {
    let typing;
    $("#filters").oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.restart(), 200);
    };
    $("#filters").onsubmit = (event) => event.preventDefault();
    const tabs = document.querySelectorAll("[data-tab]");
    for (const tab of tabs) {
      tab.onclick = () => {
        this.tab = tab.dataset.tab;
        for (const each of tabs) each.ariaSelected = each === tab;
        $("#back").textContent = `‹ All ${this.tab}`;
        this.restart();
      };
    }
    this.#draw();
  }

  restart() {
    [this.items, this.#size, this.#problem] = [null, PAGE, ""];
    this.#draw();
    return this.refresh();
  }

  async refresh() {
    const asked = ++this.#asked;
    const request = { filter: filter(), pageSize: this.#size };
    let reply, problem;
    try {
      reply = await (this.tab === "trips" ? call("ListTrips", request) : call("ListSegments", { ...request, newestFirst: true }));
    } catch (error) {
      problem = error.message;
    }
    if (asked !== this.#asked) return;
    if (reply) [this.items, this.#reply] = [this.#keepingPlace(reply[this.tab]), reply];
    this.#problem = problem ?? "";
    this.#draw();
  }

  // `chosen` has the open trip's id, and the chosen segment as it now stands.
  choose(chosen) {
    const hasMoved = chosen.segment?.segmentId !== this.chosen.segment?.segmentId;
    this.chosen = chosen;
    this.items &&= this.items.map((each) => (this.#isChosen(each) && each.segmentId ? chosen.segment : each));
    this.#draw();
    if (hasMoved) $("#list [aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  #isChosen(item) {
    return item.segmentId ? item.segmentId === this.chosen.segment?.segmentId : item.tripId === this.chosen.tripId;
  }

  // A verdict can take a segment out of the filter. It stays while it is chosen, so that "next" still means something.
  #keepingPlace(items) {
    const index = (this.items ?? []).findIndex((each) => this.#isChosen(each));
    if (index < 0 || items.some((each) => this.#isChosen(each))) return items;
    const later = new Set(this.items.slice(index).map(idOf));
    const place = items.findIndex((each) => later.has(idOf(each)));
    return items.toSpliced(place < 0 ? items.length : place, 0, this.items[index]);
  }

  #draw() {
    const isFiltered = Object.values(filter()).some(Boolean);
    draw($("#list"), [this.tab, this.items, this.#reply, this.chosen, this.#problem, isFiltered], () => {
      if (!this.items && this.#problem) return notice("bad", `The ${this.tab} could not be loaded`, this.#problem);
      if (!this.items) return Array.from({ length: 6 }, () => el("div", "row loading"));
      if (this.items.length) return [...this.items.map((each) => this.#row(each)), this.#more()];
      if (isFiltered) return notice("empty", `No ${this.tab} match`, "Ids must match whole. Try fewer filters.");
      if (this.tab === "trips") return notice("empty", "No trips yet", "Upload one with cabinscope submit, or add a camera.");
      return notice("empty", "No segments yet", "New ones appear here as they end. Trips shows what could not be seen.");
    });
  }

  #row(item) {
    const link = { className: "row", href: `#${item.tripId}/${item.segmentId ?? ""}`, ariaCurrent: this.#isChosen(item) };
    if (!item.segmentId) {
      const waiting = this.#reply.unreviewedCounts[item.tripId];
      const facts = dotted(moment(item.createTime), clock(lengthOf(item)), waiting && `${waiting} to review`);
      return el("a", link, el("strong", {}, whose(item)), statusChip(item), el("small", {}, facts));
    }
    const [startS, endS] = spanOf(item);
    const when = item.startTime ? moment(item.startTime) : `at ${clock(startS)}`;
    const facts = dotted(whose(item), when, `${Math.round(endS - startS)} s`, speedOf(item));
    return el("a", link, labelled("strong", item.label), chip(verdictOf(item)), el("small", {}, facts));
  }

  #more() {
    if (!this.#reply.nextPageToken) return null;
    if (this.#size >= MOST) return el("p", "more", `These are the newest ${MOST}. Narrow the filters for older ones.`);
    const onclick = () => {
      this.#size = Math.min(2 * this.#size, MOST);
      this.refresh();
    };
    return el("button", { className: "more", onclick }, "Show more");
  }
}

export const labelled = (tag, label) => el(tag, { className: "label", style: { "--colour": colour(label) } }, words(label));
export const statusChip = (trip) => chip(trip.live && statusOf(trip) === "processing" ? "live" : statusOf(trip));
const idOf = (item) => item.segmentId ?? item.tripId;

function filter() {
  const { vehicle, driver, label, verdict, from, to } = Object.fromEntries(new FormData($("#filters")));
  return {
    vehicleId: vehicle.trim(),
    driverId: driver.trim(),
    labels: label.trim() ? [label.trim()] : null,
    verdicts: verdict ? [verdict] : null,
    minStartTime: from ? new Date(from).toISOString() : null,
    maxStartTime: to ? new Date(to).toISOString() : null,
  };
}
