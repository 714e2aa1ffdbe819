// Ties the timelines to the player, and plays the two videos of an example together.
"use strict";

const player = document.getElementById("player");
const rate = Number(player?.dataset.rate);
const step = Number(player?.dataset.step);
const SNAP = 5; // How far from a spike a click may land, in the chart's units.

const shownFrame = () => Math.floor((player.currentTime * rate) / step + 1e-3) * step;

// A browser cannot seek in a video from a server that sends no ranges, as Python's does not.
// Previews are small, so the video is played from a copy in memory.
async function holdInMemory(video) {
  if (!location.protocol.startsWith("http")) return;
  const response = await fetch(video.src).catch(() => null);
  if (!response?.ok) return; // The video then fails or plays by itself.
  const copy = URL.createObjectURL(await response.blob());
  const { currentTime, paused } = video;
  Object.assign(video, { src: copy, currentTime, autoplay: !paused });
}

const playerReady = player && holdInMemory(player).then(() => {
  player.preload = "auto";
});

async function seek(frame) {
  if (!player) return;
  await playerReady;
  player.pause();
  // The middle of a frame's time, since its start may round to the frame before.
  player.currentTime = ((Math.floor(frame / step) + 0.5) * step) / rate;
}

// Returns a function that moves the timeline's playhead to a frame.
function connect(figure) {
  const points = JSON.parse(figure.dataset.points).map(([frame, value, x, y]) => ({ frame, value, x, y }));
  const [left, right, lastFrame] = JSON.parse(figure.dataset.axis);
  const worse = Number(figure.dataset.worse);
  const [chart, pointer, playhead, readout, button] = ["svg", ".pointer", ".playhead", "output", "button"]
    .map((selector) => figure.querySelector(selector));

  const pointAt = (event) => {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distance = (point) => Math.abs(point.x - x);
    const near = points.filter((point) => distance(point) <= SNAP);
    if (near.length > 2) return near.reduce((a, b) => (worse * b.value > worse * a.value ? b : a));
    return points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  };
  const mark = (point) => {
    pointer.setAttribute("visibility", point ? "visible" : "hidden");
    pointer.setAttribute("transform", point ? `translate(${point.x} ${point.y})` : "");
    readout.textContent = point ? `frame ${point.frame}: ${point.value}${figure.dataset.unit}` : "";
  };

  chart.addEventListener("pointermove", (event) => mark(pointAt(event)));
  chart.addEventListener("pointerleave", () => mark(null));

  let visited = points[0].frame;
  const visit = (frame) => {
    visited = frame;
    seek(frame);
    mark(points.find((point) => point.frame === frame));
  };
  // Without a player there is nothing to see between the points.
  const beside = (direction) => {
    if (player) return Math.min(Math.max(shownFrame() + direction * step, 0), lastFrame);
    return points[points.findIndex((point) => point.frame === visited) + direction]?.frame ?? visited;
  };

  chart.addEventListener("click", (event) => visit(pointAt(event).frame));
  chart.addEventListener("keydown", (event) => {
    const frame = { ArrowLeft: beside(-1), ArrowRight: beside(1), Home: points[0].frame, End: points.at(-1).frame }[event.key];
    if (frame === undefined) return;
    event.preventDefault();
    visit(frame);
  });
  button.addEventListener("click", () => visit(Number(button.dataset.frame)));

  return (frame) => {
    playhead.setAttribute("visibility", "visible");
    playhead.setAttribute("transform", `translate(${left + (right - left) * Math.min(frame / lastFrame, 1)})`);
  };
}

const playheads = [...document.querySelectorAll(".timeline")].map(connect);

function follow() {
  const frame = shownFrame();
  document.getElementById("frame").textContent = frame;
  for (const move of playheads) move(frame);
}

player?.addEventListener("timeupdate", follow);
player?.addEventListener("play", function everyFrame() {
  follow();
  if (!player.paused) requestAnimationFrame(everyFrame);
});

for (const video of document.querySelectorAll(".example video")) {
  video.addEventListener("play", () => holdInMemory(video), { once: true });
}

for (const button of document.querySelectorAll(".together")) {
  button.addEventListener("click", () => {
    for (const video of button.closest(".example").querySelectorAll("video")) {
      video.currentTime = 0;
      video.play().catch(() => {}); // The copy in memory cuts it short, and plays by itself.
    }
  });
}
