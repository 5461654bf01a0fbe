// A stretch of a trip: each track's segments and unobserved spans above its scores, and then the speed.

import { lengthOf, seconds, spanOf, statusOf, verdictOf } from "./api.js";
import { $, clock, colour, draw, el, words } from "./dom.js";

const STRETCH_S = 120;
const MAX_SPEED_GAP_S = 30;

// What to show around a time. It stays put until the time nears an edge.
export function stretchFor(timeS, lengthS, [fromS, toS] = []) {
  if (lengthS <= 1.5 * STRETCH_S) return [0, Math.max(lengthS, 1)];
  if ((timeS > fromS + 2 || fromS === 0) && (timeS < toS - 2 || toS >= lengthS)) return [fromS, toS];
  const startS = Math.max(0, Math.min(Math.floor(timeS - STRETCH_S / 4), lengthS - STRETCH_S));
  return [startS, startS + STRETCH_S];
}

export function drawTimeline(shown, seek) {
  const { result, scores, stretch } = shown;
  const whole = [0, lengthOf(result.trip)];
  draw($("#timeline"), shown, () => [
    whole[1] > stretch[1] - stretch[0] && [
      el("h3", {}, "Whole trip"),
      scale(whole, seek, el("div", "lane overview", ...marks(shown, whole, null), placed("div", "stretch", stretch, whole))),
    ],
    scale(
      stretch,
      seek,
      axis(stretch),
      ...(scores?.tracks ?? []).flatMap((track) => [
        el("h3", {}, words(track.track)),
        el("div", "lane", ...marks(shown, stretch, track)),
        chart(stretch, scoreLines(track)),
      ]),
      ...speedRows(scores?.speeds ?? [], stretch),
    ),
    el("p", "legend", el("i", "unobserved"), "Not observed", el("i", "normal"), "Marked normal", el("i", "score"), "The model's score"),
  ].flat());
}

export function drawPlayhead(timeS, markS) {
  for (const each of document.querySelectorAll(".scale")) {
    each.style.setProperty("--now", percent(timeS, each.range));
    each.style.setProperty("--from", percent(Math.min(timeS, markS ?? timeS), each.range));
    each.style.setProperty("--to", percent(Math.max(timeS, markS ?? timeS), each.range));
  }
}

const share = (timeS, [fromS, toS]) => Math.max(0, Math.min(1, (timeS - fromS) / (toS - fromS)));
const percent = (timeS, range) => `${100 * share(timeS, range)}%`;

function scale(range, seek, ...rows) {
  const onclick = ({ target, currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    if (!target.closest("a")) seek(range[0] + ((clientX - left) / width) * (range[1] - range[0]));
  };
  return el("div", { className: "scale", range, onclick }, ...rows);
}

function placed(tag, className, [startS, endS], range, { style, ...more } = {}, text = "") {
  if (endS <= range[0] || startS >= range[1]) return null;
  const place = { left: percent(startS, range), right: `${100 - 100 * share(endS, range)}%`, ...style };
  return el(tag, { className, style: place, ...more }, text);
}

// Those of one track, or of them all.
function marks({ result, segmentId }, range, track) {
  const isOwn = (each) => !track || each.track === track.track;
  const { trip } = result;
  const rest = [seconds(trip.processedDuration), lengthOf(trip)];
  const blind = (span, why) => placed("div", "unobserved", span, range, { title: `Not observed: ${why}` }, why);
  return [
    ...result.unobserved.filter(isOwn).map((each) => blind(spanOf(each), words(each.reason))),
    ["processing", "failed"].includes(statusOf(trip)) && rest[0] < rest[1] && blind(rest, "not analysed"),
    ...(track?.normalSpans ?? []).map((each) => placed("div", "normal", spanOf(each), range, { title: "Marked normal" })),
    ...result.segments.filter(isOwn).map((each) => {
      const link = {
        href: `#${each.tripId}/${each.segmentId}`,
        title: `${words(each.label)}, ${verdictOf(each)}`,
        ariaCurrent: each.segmentId === segmentId,
        style: { "--colour": colour(each.label) },
      };
      return placed("a", `span ${verdictOf(each)}`, spanOf(each), range, link, words(each.label));
    }),
  ];
}

function axis([fromS, toS]) {
  const stepS = [1, 2, 5, 10, 20, 30].find((each) => (toS - fromS) / each <= 7) ?? 60;
  const ticks = [];
  for (let timeS = Math.ceil(fromS / stepS) * stepS; timeS < toS - stepS / 3; timeS += stepS) {
    ticks.push(el("span", { style: { left: percent(timeS, [fromS, toS]) } }, clock(timeS)));
  }
  return el("div", "axis", ...ticks);
}

function scoreLines({ labels, windows, step }) {
  const lines = labels.map((label, index) => ({
    colour: colour(label),
    gapS: 1.5 * seconds(step),
    points: windows.map((each) => [seconds(each.startOffset) + seconds(step) / 2, each.probabilities[index]]),
  }));
  return lines.filter(({ points }) => points.some(([, value]) => value > 0.05));
}

function speedRows(speeds, range) {
  if (!speeds.length) return [];
  const top = Math.ceil(Math.max(10, ...speeds.map((each) => each.speedKmh)) / 10) * 10;
  const points = speeds.map((each) => [seconds(each.offset), each.speedKmh / top]);
  return [el("h3", {}, `Speed, 0 to ${top} km/h`), chart(range, [{ colour: "currentColor", gapS: MAX_SPEED_GAP_S, points }])];
}

// Each line has points of a time and a value from 0 to 1, and breaks where they are over `gapS` apart.
function chart([fromS, toS], lines) {
  const svg = (tag, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const element = svg("svg", { viewBox: `0 -0.05 ${toS - fromS} 1.1`, preserveAspectRatio: "none", class: "chart" });
  for (const { colour: stroke, gapS, points } of lines) {
    const steps = points.map(([timeS, value], i) => `${timeS - points[i - 1]?.[0] <= gapS ? "L" : "M"}${timeS - fromS} ${1 - value}`);
    element.append(svg("path", { d: steps.join(""), stroke }));
  }
  return element;
}
