// Plays a trip's views in step. Each is fetched a few seconds at a time, and none goes on until all can.

import { post } from "./api.js";
import { $, el } from "./dom.js";

const CHUNKS_AHEAD = 2;
const MAX_DRIFT_S = 0.1;
const DAY_S = 86400;

const next = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

class View {
  video = el("video", { muted: true, playsInline: true, disablePictureInPicture: true });
  problem = "";
  #buffer = null;
  #fetching = null;

  constructor(tripId, name, chunkS) {
    Object.assign(this, { tripId, name, chunkS });
    const source = new MediaSource();
    this.video.src = URL.createObjectURL(source);
    this.video.onerror = () => (this.problem = "This browser could not play the video");
    next(source, "sourceopen").then(() => {
      URL.revokeObjectURL(this.video.src);
      source.duration = 2 * DAY_S;
      this.#buffer = source.addSourceBuffer('video/webm; codecs="vp9"');
    });
  }

  has(timeS) {
    const { buffered } = this.video;
    return [...Array(buffered.length).keys()].some((i) => buffered.start(i) <= timeS && timeS < buffered.end(i));
  }

  // Fetches the first of these chunks that it lacks, and gives up any other.
  async want(indices) {
    const index = indices.find((each) => !this.has((each + 0.5) * this.chunkS));
    if (this.#fetching && !indices.includes(this.#fetching.index)) this.stop();
    if (index === undefined || this.#fetching || !this.#buffer || this.problem) return;
    const { signal } = (this.#fetching = Object.assign(new AbortController(), { index }));
    try {
      const bytes = await (await post("Video", { tripId: this.tripId, view: this.name, index }, signal)).arrayBuffer();
      this.#buffer.timestampOffset = index * this.chunkS;
      this.#buffer.appendBuffer(bytes);
      await next(this.#buffer, "updateend");
    } catch (error) {
      if (!signal.aborted) this.problem = error.message;
    }
    this.#fetching = null;
  }

  stop() {
    this.#fetching?.abort();
  }
}

export class Player {
  timeS = 0;
  lengthS = 0;
  isPlaying = false;
  #views = [];
  #stopAtS = Infinity;
  #reopen = null;

  constructor(onTick) {
    setInterval(() => {
      this.#tick();
      onTick();
    }, 40);
  }

  open(trip, chunkS) {
    this.close();
    this.#reopen = () => this.open(trip, chunkS);
    this.#views = trip.views.map((name) => new View(trip.tripId, name, chunkS));
    $("#views").replaceChildren(...this.#views.map((each) => el("figure", {}, each.video, el("figcaption", {}, each.name))));
  }

  close() {
    for (const view of this.#views) view.stop();
    [this.#views, this.isPlaying] = [[], false];
    $("#views").replaceChildren();
  }

  seek(timeS) {
    this.timeS = Math.max(0, Math.min(timeS, this.lengthS));
    this.#stopAtS = Infinity;
    for (const { video } of this.#views) video.currentTime = this.timeS;
  }

  play(fromS, toS = Infinity) {
    if (this.problem) this.#reopen();
    this.seek(fromS);
    [this.isPlaying, this.#stopAtS] = [true, toS];
  }

  toggle() {
    if (this.isPlaying) this.isPlaying = false;
    else this.play(this.timeS < this.lengthS - 0.1 ? this.timeS : 0);
  }

  get problem() {
    return this.#views.find((each) => each.problem)?.problem;
  }

  get isLoading() {
    return this.#views.some((each) => each.video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA);
  }

  #tick() {
    const [leader] = this.#views;
    if (!leader) return;
    if (!leader.video.paused) this.timeS = Math.min(leader.video.currentTime, this.lengthS);
    const endS = Math.min(this.#stopAtS, this.lengthS);
    if (this.timeS >= endS || this.problem) this.isPlaying = false;
    const first = Math.floor(this.timeS / leader.chunkS);
    const last = this.isPlaying ? Math.min(first + CHUNKS_AHEAD, Math.floor((endS + 0.5) / leader.chunkS)) : first;
    const canPlay = this.#views.every((each) => each.has(this.timeS + 0.3) && !each.video.seeking && !this.isLoading);
    for (const view of this.#views) {
      view.want(Array.from({ length: last - first + 1 }, (_, step) => first + step));
      const { video } = view;
      if (!video.seeking && Math.abs(video.currentTime - this.timeS) > MAX_DRIFT_S) video.currentTime = this.timeS;
      if (!(this.isPlaying && canPlay)) video.pause();
      else if (video.paused) video.play().catch(() => {}); // A pause can overtake it.
    }
  }
}
