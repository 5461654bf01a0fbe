// Building the page. Whatever comes from the server goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function el(tag, properties = {}, ...children) {
  const { style, ...rest } = typeof properties === "string" ? { className: properties } : properties;
  const element = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

// Builds anew only when what is shown has changed, so that a refresh keeps the focus and any selected text.
export function draw(parent, shown, build) {
  const key = JSON.stringify(shown);
  if (parent.drawn === key) return;
  parent.drawn = key;
  parent.replaceChildren(...[build()].flat().filter(Boolean));
}

export const notice = (kind, title, detail) => el("div", `notice ${kind}`, el("h2", {}, title), detail && el("p", {}, detail));
export const chip = (kind, text = kind) => el("span", `chip ${kind}`, text);

export function toast(text, isProblem = false) {
  const element = Object.assign($("#toast"), { textContent: text, hidden: false, className: isProblem ? "bad" : "" });
  clearTimeout(element.timer);
  element.timer = setTimeout(() => (element.hidden = true), isProblem ? 8000 : 2000);
}

export function clock(timeS, decimals = 0) {
  const rounded = Number(timeS.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const moment = (text) => new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const words = (label) => label.replaceAll("_", " ");
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const whose = (each) => dotted(each.vehicleId, each.driverId) || "No vehicle or driver";
export const speedOf = (segment) => ("topSpeedKmh" in segment ? `${Math.round(segment.topSpeedKmh)} km/h` : "");

const hues = new Map();

// Each new label is a golden angle on from the last, so that no two are alike.
export function colour(label) {
  if (!hues.has(label)) hues.set(label, (255 + 137.5 * hues.size) % 360);
  return `oklch(0.6 0.15 ${hues.get(label)})`;
}
