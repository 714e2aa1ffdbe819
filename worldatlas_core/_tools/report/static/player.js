// Ties the timelines to the player, and plays the two videos of an example together.
"use strict";

const player = document.getElementById("player");
const rate = Number(player?.dataset.rate);
const step = Number(player?.dataset.step);
const SNAP = 5; // How far from a spike a click may land, in the chart's units.

const shownFrame = () => Math.floor((player.currentTime * rate) / step + 1e-3) * step;

function seek(frame) {
  if (!player) return;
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
    readout.textContent = point ? `frame ${point.frame}: ${point.value} ${figure.dataset.unit}` : "";
  };

  chart.addEventListener("pointermove", (event) => mark(pointAt(event)));
  chart.addEventListener("pointerleave", () => mark(null));
  chart.addEventListener("click", (event) => seek(pointAt(event).frame));
  chart.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || !player) return;
    event.preventDefault();
    const frame = Math.min(Math.max(shownFrame() + direction * step, 0), lastFrame);
    seek(frame);
    mark(points.find((point) => point.frame === frame));
  });
  button.addEventListener("click", () => seek(Number(button.dataset.frame)));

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

for (const button of document.querySelectorAll(".together")) {
  button.addEventListener("click", () => {
    for (const video of button.closest(".example").querySelectorAll("video")) {
      video.currentTime = 0;
      video.play();
    }
  });
}
