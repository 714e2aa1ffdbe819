// Plays all videos of a case on one clock, in seconds, and ties every chart to that clock.
"use strict";

const SNAP = 5; // How far from a spike a click may land, in the chart's units.
const MOST_LEAD = 0.1; // Seconds. A video further ahead of the clock waits, until it leads by LEAST_LEAD.
const LEAST_LEAD = 0.02;
const PATIENCE = 2000; // Milliseconds that a seek may take at first.
const LONGEST_TICK = 0.25; // Seconds by which the clock may jump after the page was not drawn.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const [stage, screens, transport, playButton, slider, readout] = [".stage", ".screens", ".transport", "#play", "#clock", "#time"]
  .map((selector) => document.querySelector(selector));

// One video, with frames numbered as in its source. Without a preview, it only has its charts.
class Clip {
  constructor(figure) {
    this.figure = figure;
    this.video = figure.querySelector("video");
    this.label = figure.querySelector("output");
    this.rate = Number(figure.dataset.rate);
    this.shift = Number(figure.dataset.shift);
    [this.first, this.last, this.step] = JSON.parse(this.video?.dataset.frames ?? "[0, 0, 1]");
    this.previewRate = Number(this.video?.dataset.rate);
    this.markers = [];
    this.astray = true; // Whether it has yet to seek to the clock.
  }

  timeOf = (frame) => (frame + this.shift) / this.rate;
  positionAt = (time) => time * this.rate - this.shift + 1e-6;
  get end() { return this.timeOf(this.last + this.step); }

  frameAt(time) {
    const steps = Math.floor((this.positionAt(time) - this.first) / this.step);
    return clamp(this.first + steps * this.step, this.first, this.last);
  }

  // A browser cannot seek in a video from a server that sends no ranges, as Python's does not.
  // Previews are small, so the video is played from a copy in memory.
  async load() {
    if (!this.video) return;
    const response = location.protocol.startsWith("http") && await fetch(this.video.src).catch(() => null);
    if (response?.ok) this.video.src = URL.createObjectURL(await response.blob());
    const speed = clamp(this.rate / this.previewRate, 0.07, 16);
    Object.assign(this.video, { controls: false, preload: "auto", defaultPlaybackRate: speed, playbackRate: speed });
    for (const name of ["loadedmetadata", "seeked", "timeupdate"]) this.video.addEventListener(name, () => show());
    // WebKitGTK may never finish a seek from the end. The video then starts afresh, with more patience.
    let timer, patience = PATIENCE;
    this.video.addEventListener("seeking", () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        if (!this.video.seeking) return;
        [this.held, this.astray, patience] = [null, true, 2 * patience];
        this.video.load();
      }, patience);
    });
    this.video.load();
  }

  // The time on the clock that it has played up to. One that has nothing to play holds nobody back.
  get reached() {
    const { video } = this;
    if (!video || video.error || this.positionAt(now) < this.first || now >= this.end) return Infinity;
    if (this.astray || video.seeking) return now;
    return video.ended ? Infinity : this.timeOf(this.first + video.currentTime * this.previewRate);
  }

  // WebKit stalls at each change of speed, and loses a seek that is made during another.
  // So videos keep in step only by waiting, and seek one time after the other.
  follow() {
    const frame = this.frameAt(now), position = this.positionAt(now), { video } = this;
    if (!video && !this.markers.length) return;
    this.label.textContent = position < this.first ? "starts later" : now >= this.end ? "ended" : `frame ${frame}`;
    for (const move of this.markers) move(frame);
    if (!video?.readyState || video.seeking) return;
    if (playing && !this.astray && position >= this.first) {
      const lead = this.reached - now;
      if (lead <= LEAST_LEAD && video.paused) video.play().catch(() => {}); // A pause cut it short.
      else if (lead > MOST_LEAD && lead < Infinity) video.pause();
      this.held = null;
    } else if (this.held !== frame) {
      video.pause();
      // The middle of a frame's time, since its start may round to the frame before.
      video.currentTime = (frame - this.first + this.step / 2) / this.previewRate;
      this.held = frame;
    }
    this.astray = false;
  }
}

const clips = new Map([...document.querySelectorAll(".clip")].map((one) => [one.dataset.clip, new Clip(one)]));
const all = [...clips.values()];
const clipOf = (element) => clips.get(element.closest("[data-clip]").dataset.clip);
let now = 0, playing = false, request;

const slowest = () => Math.min(...all.map((clip) => clip.reached));

// The clock follows the slowest video, also while a busy or hidden page is not drawn.
function show() {
  if (playing && slowest() < Infinity) now = Math.max(now, slowest());
  slider.value = now;
  readout.textContent = `${now.toFixed(2)} s`;
  playButton.textContent = playing ? "Pause" : "Play";
  for (const clip of all) clip.follow();
}

function seek(time) {
  cancelAnimationFrame(request);
  [now, playing] = [clamp(time, 0, lastTime), false];
  for (const clip of all) clip.astray = true;
  show();
}

// Where no video plays, the clock runs by itself. It starts again when the longest has ended.
function play(before = performance.now()) {
  playing = true;
  request = requestAnimationFrame(() => {
    const stamp = performance.now();
    if (slowest() === Infinity) now += Math.min((stamp - before) / 1000, LONGEST_TICK);
    if (now >= duration) seek(0);
    else show();
    play(stamp);
  });
}

// By one frame of a clip: unless one is given, of the fastest that has a frame there.
function step(direction, own) {
  const moving = (own ? [own] : all)
    .filter((clip) => clip.frameAt(now) !== (direction > 0 ? clip.last : clip.first))
    .filter((clip) => own || (now < clip.end && clip.positionAt(now) >= clip.first));
  const [clip] = moving.sort((a, b) => b.rate / b.step - a.rate / a.step);
  seek(clip ? clip.timeOf(clip.frameAt(now) + direction * clip.step) : now);
}

// The arrow keys step anywhere on the page. A chart, or the slider, also takes Home, End and Space.
function steerByKeys(element, own) {
  element.addEventListener("keydown", (event) => {
    const act = {
      ArrowLeft: () => step(-1, own),
      ArrowRight: () => step(1, own),
      Escape: () => enlarge(null),
      ...(element !== document && {
        Home: () => seek(own ? own.timeOf(own.first) : 0),
        End: () => seek(own ? own.timeOf(own.last) : lastTime),
        " ": () => playButton.click(),
      }),
    }[event.key];
    const scrolls = event.target.matches(".scroll") && event.target.scrollWidth > event.target.clientWidth;
    if (!act || scrolls || event.defaultPrevented || event.altKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    act();
  });
}

function enlarge(chosen) {
  for (const clip of all) {
    clip.figure.classList.toggle("alone", clip === chosen);
    clip.figure.querySelector("button").setAttribute("aria-pressed", clip === chosen);
  }
}

// Seeks to a frame of one video, and shows which of them that is.
function goTo(chosen, frame) {
  if (screens.querySelector(".alone")) enlarge(chosen.video ? chosen : null);
  for (const clip of all) clip.figure.classList.toggle("meant", clip === chosen && all.length > 1);
  screens.scrollTo(chosen.figure.offsetLeft - 3, chosen.figure.offsetTop - 3); // With its outline.
  seek(chosen.timeOf(frame));
}

function connect(figure) {
  const clip = clipOf(figure);
  const points = JSON.parse(figure.dataset.points).map(([frame, value, x, y]) => ({ frame, value, x, y }));
  const [chart, pointer, playhead, output] = ["svg", ".pointer", ".playhead", "output"]
    .map((selector) => figure.querySelector(selector));
  const isMap = "map" in figure.dataset, worse = Number(figure.dataset.worse);
  const least = (some, measure) => some.reduce((a, b) => (measure(b) < measure(a) ? b : a));
  if (!clip.video) clip.last = Math.max(clip.last, least(points, (point) => -point.frame).frame);

  const pointAt = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(point.x - x, (point.y - y) * (isMap ? 1 : 1e-3));
    const near = worse ? points.filter((point) => distance(point) <= SNAP) : [];
    return near.length > 2 ? least(near, (point) => -worse * point.value) : least(points, distance);
  };
  const mark = (point) => {
    pointer.setAttribute("visibility", point ? "visible" : "hidden");
    if (point) pointer.setAttribute("transform", `translate(${point.x} ${point.y})`);
    if (output) output.textContent = point ? `frame ${point.frame}: ${point.value}${figure.dataset.unit}` : "";
  };
  chart.addEventListener("pointermove", (event) => event.pointerType === "mouse" && mark(pointAt(event)));
  chart.addEventListener("pointerleave", () => mark(null));
  chart.addEventListener("click", (event) => goTo(clip, pointAt(event).frame));
  steerByKeys(chart, clip);

  let shown;
  clip.markers.push((frame) => {
    if (frame === shown) return;
    shown = frame;
    const point = least(points, (one) => Math.abs(one.frame - frame));
    playhead.setAttribute("transform", `translate(${point.x} ${isMap ? point.y : 0})`);
    playhead.setAttribute("visibility", "visible");
    if (output) output.textContent = `frame ${point.frame}: ${point.value}${figure.dataset.unit}`;
  });
}

document.querySelectorAll("[data-points]").forEach(connect);
for (const button of document.querySelectorAll("button[data-frame]")) {
  const clip = clipOf(button), frame = Number(button.dataset.frame);
  if (!clip.video) clip.last = Math.max(clip.last, frame);
  button.addEventListener("click", () => goTo(clip, frame));
}
const duration = Math.max(...all.map((clip) => clip.end));
const lastTime = Math.max(...all.map((clip) => clip.timeOf(clip.last)));

slider.max = lastTime;
slider.addEventListener("input", () => seek(slider.valueAsNumber + 1e-9));
steerByKeys(slider);
steerByKeys(document);
playButton.addEventListener("click", () => (playing ? seek(now) : play()));
document.getElementById("back").addEventListener("click", () => step(-1));
document.getElementById("on").addEventListener("click", () => step(1));
transport.hidden = !all.some((clip) => clip.video);
for (const clip of all) {
  clip.load();
  if (!clip.video || all.length === 1) continue;
  const button = clip.figure.querySelector("button");
  button.disabled = false;
  button.setAttribute("aria-label", `Enlarge ${button.textContent}`);
  for (const one of [clip.video, button]) one.addEventListener("click", () => enlarge(clip.figure.matches(".alone") ? null : clip));
}

// A link to a result opens at its worst moment, below the videos.
const leaveRoom = () => { document.documentElement.style.scrollPaddingTop = `${stage.offsetHeight}px`; };
function arrive() {
  const result = document.getElementById(location.hash.slice(1));
  result?.querySelector(".charts")?.setAttribute("open", "");
  result?.querySelector("button[data-frame]")?.click();
  result?.scrollIntoView();
}
new ResizeObserver(leaveRoom).observe(stage);
addEventListener("hashchange", arrive);
leaveRoom();
show();
arrive();
