// What a reviewer can do to the open trip. Nothing is shown as done until the server has stored it.

import { call, duration, spanOf } from "./api.js";
import { $, el, toast, words } from "./dom.js";

export function verdictActions(pane) {
  // In turn, so that two quick keys are stored in the order in which they were pressed.
  let queue = Promise.resolve();
  const store = (method, request, done) =>
    (queue = queue.then(async () => {
      try {
        const reply = await call(method, { ...request, reviewer: $("#reviewer").value });
        await pane.refresh();
        toast(done);
        return reply;
      } catch (error) {
        toast(`Not saved. ${error.message}.`, true);
      }
    }));

  const judge = (verdict, done, correction, segment = pane.segment) =>
    segment && store("ReviewSegment", { segmentId: segment.segmentId, verdict: `VERDICT_${verdict}`, correction }, done);
  const here = () => duration(Math.min(pane.player.lengthS, Math.round(10 * pane.player.timeS) / 10));

  // The first press marks one end of a span, and the second gives the whole.
  function marked(purpose) {
    const timeS = parseFloat(here());
    if (!pane.result) return null;
    if (pane.mark?.purpose !== purpose) return void (pane.mark = { purpose, startS: timeS });
    const [startOffset, endOffset] = [pane.mark.startS, timeS].sort((a, b) => a - b).map(duration);
    [pane.mark, pane.player.isPlaying] = [null, false];
    return { startOffset, endOffset };
  }

  const tracks = () => pane.scores.tracks.map((each) => each.track);
  const nearTrack = () => pane.segment?.track;

  return {
    confirm: () => judge("CONFIRMED", "Confirmed"),
    dismiss: () => judge("DISMISSED", "Dismissed"),
    startHere: () => judge("CONFIRMED", "Confirmed, with a new start", { startOffset: here() }),
    endHere: () => judge("CONFIRMED", "Confirmed, with a new end", { endOffset: here() }),

    undo() {
      const { segment, tripId, player } = pane;
      for (const { track, normalSpans } of pane.scores?.tracks ?? []) {
        const span = normalSpans.find((each) => spanOf(each)[0] <= player.timeS && player.timeS <= spanOf(each)[1] + 0.1);
        if (span && !segment) return store("MarkNormal", { ...span, label: undefined, tripId, track, remove: true }, "The mark is gone");
      }
      return segment?.review && !segment.review.original ? judge("DISMISSED", "Dismissed") : judge("UNREVIEWED", "Back to what the model said");
    },

    async relabel() {
      const { segment } = pane;
      const answer = segment && (await ask("What did the driver do?", true, []));
      if (answer) await judge("CONFIRMED", `Confirmed as ${words(answer.label)}`, { label: answer.label }, segment);
    },

    async add() {
      const [span, { tripId }] = [marked("add"), pane];
      const answer = span && (await ask("Add a missed segment", true, tracks(), nearTrack()));
      const reply = answer && (await store("AddSegment", { tripId, track: answer.track, span: { ...span, label: answer.label } }, "Added"));
      if (reply) location.hash = `${tripId}/${reply.segment.segmentId}`;
    },

    async normal() {
      const [span, { tripId }] = [marked("normal"), pane];
      const answer = span && (tracks().length > 1 ? await ask("Mark as normal", false, tracks(), nearTrack()) : {});
      if (answer && (await store("MarkNormal", { tripId, track: answer.track, ...span }, "Marked as normal"))) location.hash = `${tripId}/`;
    },
  };
}

// Gives the label and the track, or null if the dialog is cancelled.
function ask(title, needsLabel, tracks, usual) {
  const dialog = $("#ask");
  const { label, track } = dialog.querySelector("form").elements;
  dialog.querySelector("h2").textContent = title;
  track.replaceChildren(...tracks.map((name) => el("option", { selected: name === usual }, name)));
  [label.value, label.required, label.parentNode.hidden, track.parentNode.hidden] = ["", needsLabel, !needsLabel, tracks.length < 2];
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? { label: label.value, track: track.value } : null);
  });
}
