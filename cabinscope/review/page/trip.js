// The open trip: its heading, its video, the chosen segment and the timeline.

import { call, duration, lengthOf, seconds, spanOf, statusOf, verdictOf } from "./api.js";
import { $, chip, clock, dotted, draw, el, moment, notice, speedOf, whose, words } from "./dom.js";
import { labelled, statusChip } from "./list.js";
import { Player } from "./player.js";
import { drawPlayhead, drawTimeline, stretchFor } from "./timeline.js";

const AROUND_S = 3;

export class TripPane {
  tripId = "";
  segmentId = "";
  result = null;
  scores = null;
  mark = null; // Where a span that is being marked began, and what it is for.
  player = new Player(() => this.#tick());
  #stretch = undefined;
  #problem = "";
  #asked = 0;

  constructor(session, onChange) {
    Object.assign(this, { session, onChange });
  }

  get segment() {
    return this.result?.segments.find((each) => each.segmentId === this.segmentId);
  }

  async open(tripId, segmentId) {
    const isNew = tripId !== this.tripId;
    if (isNew) this.#forget();
    Object.assign(this, { tripId, segmentId, mark: null });
    this.draw();
    if (isNew || (segmentId && !this.segment)) await this.refresh();
    if (tripId === this.tripId && segmentId === this.segmentId) this.replay();
  }

  replay() {
    if (!this.segment) return;
    // A live trip may have kept more video since it was fetched.
    if (this.result.trip.live) this.#openVideo();
    const [startS, endS] = spanOf(this.segment);
    this.player.play(startS - AROUND_S, endS + AROUND_S);
  }

  async refresh() {
    const [asked, tripId] = [++this.#asked, this.tripId];
    if (!tripId) return;
    try {
      const result = await resultOf(tripId);
      const focusS = this.result ? this.player.timeS : spanOf(result.segments.find((each) => each.segmentId === this.segmentId) ?? {})[0];
      const stretch = stretchFor(focusS, lengthOf(result.trip), this.#stretch);
      const scores = await call("GetTimeline", { tripId, startOffset: duration(stretch[0]), endOffset: duration(stretch[1]) });
      if (asked !== this.#asked) return;
      const isFirst = !this.result;
      [this.result, this.scores, this.#stretch, this.player.lengthS] = [result, scores, stretch, lengthOf(result.trip)];
      if (isFirst) {
        this.#openVideo();
        this.player.seek(focusS);
      }
    } catch (error) {
      if (asked !== this.#asked) return;
      if ([401, 404].includes(error.status)) this.#forget();
      this.#problem = error.status === 404 ? "It has been erased, has expired, or is not yours." : error.message;
    }
    this.draw();
  }

  draw() {
    const { result, scores, segment, segmentId } = this;
    document.body.classList.toggle("open", Boolean(this.tripId));
    [$("#trip").hidden, $("#no-trip").hidden, $("#segment").hidden] = [!result, Boolean(result), !segment];
    this.onChange({ tripId: result?.trip.tripId, segment });
    if (!result) return draw($("#no-trip"), [this.tripId, this.#problem], () => this.#placeholder());
    draw($("#trip-heading"), [result.trip, result.unusableViews], () => heading(result));
    if (segment) draw($("#segment-facts"), segment, () => facts(segment));
    drawTimeline({ result, scores, segmentId, stretch: this.#stretch }, (timeS) => this.player.seek(timeS));
  }

  #placeholder() {
    if (!this.tripId) return notice("empty", "Choose a segment", "It plays here, with the moments before and after it.");
    return this.#problem ? notice("bad", "This trip cannot be shown", this.#problem) : el("div", "loading stage");
  }

  #openVideo() {
    if (this.session.mayReview) this.player.open(this.result.trip, this.session.chunkS);
  }

  #forget() {
    this.player.close();
    [this.result, this.scores, this.#stretch, this.#problem] = [null, null, undefined, ""];
  }

  #tick() {
    if (!this.result) return;
    const { timeS, lengthS, isPlaying, isLoading, problem } = this.player;
    const note = this.session.mayReview ? (problem ?? (isLoading ? "Loading video…" : "")) : "Video needs a token with the scope review";
    const show = (selector, text) => draw($(selector), text, () => text);
    show("#stage-note", note);
    show("#toggle", isPlaying ? "Pause" : "Play");
    show("#clock", `${clock(timeS, 1)} / ${clock(lengthS)}`);
    show("#marking", this.mark ? `From ${clock(this.mark.startS, 1)}. Go to its end, and press again.` : "");
    $("#stage-note").hidden = !note;
    drawPlayhead(timeS, this.mark?.startS);
    const stretch = stretchFor(timeS, lengthS, this.#stretch);
    if (String(stretch) !== String(this.#stretch)) {
      this.#stretch = stretch;
      this.draw();
      this.refresh();
    }
  }
}

// A trip that has failed has no result, but its cause and its video can still be shown.
async function resultOf(tripId) {
  try {
    return await call("GetTripResult", { tripId, soFar: true });
  } catch (error) {
    if (error.status !== 400) throw error;
    return { ...(await call("GetTrip", { tripId })), segments: [], unobserved: [], unusableViews: [] };
  }
}

function heading({ trip, unusableViews }) {
  const caveats = { partial: "Nothing is known about the hatched spans.", failed: trip.error };
  // Tracks that lost a view for the same time and reason share one note.
  const lostViews = new Set(unusableViews.map((each) => `${words(each.view)} unusable for ${clock(seconds(each.duration))} (${words(each.reason)})`));
  return [
    el("h2", {}, whose(trip)),
    statusChip(trip),
    el("small", {}, dotted(`${trip.live ? "Began" : "Uploaded"} ${moment(trip.createTime)}`, caveats[statusOf(trip)], ...lostViews)),
  ];
}

function facts(segment) {
  const { review } = segment;
  const times = (span) => spanOf(span).map((each) => clock(each, 1)).join(" – ");
  const said = (span) => `${words(span.label)}, ${times(span)}`;
  const isAdded = review && !review.original;
  const isCorrected = review?.original && said(review.original) !== said(segment);
  return [
    labelled("h2", segment.label),
    chip(verdictOf(segment)),
    el("small", {}, dotted(times(segment), isAdded ? "added by a reviewer" : `${Math.round(100 * segment.confidence)}% confidence`, speedOf(segment))),
    review && el("small", {}, dotted(review.reviewer, moment(review.reviewTime), isCorrected && `the model said ${said(review.original)}`)),
  ];
}
