"use strict";
// Every track plays at once and all but one are muted, so that switching leaves no gap.
const all = (selector) => [...document.querySelectorAll(selector)];
const lanes = document.getElementById("lanes");
const players = all("audio");
const start = Number(lanes.dataset.start);
const seconds = Number(lanes.dataset.seconds);
const mostZoom = Math.max(1, Math.min(32, seconds / 2));
const within = (value, low, high) => Math.min(Math.max(value, low), high);
let heard = players[0];
let zoom = 1;
let from = 0;

function clock(time, digits) {
  const scale = 10 ** digits;
  const rounded = Math.round(time * scale) / scale;
  const minutes = Math.floor(rounded / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${head}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

function look(newZoom, newFrom) {
  zoom = within(newZoom, 1, mostZoom);
  from = within(newFrom, 0, 1 - 1 / zoom);
  lanes.style.setProperty("--zoom", zoom);
  lanes.style.setProperty("--from", from);
  const [left, span] = [start + from * seconds, seconds / zoom];
  const least = (span * 70) / Math.max(200, all(".view")[0].clientWidth);
  const step = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800].find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);
  for (const axis of all(".times")) {
    axis.replaceChildren();
    for (let index = Math.ceil(left / step); index * step < left + 0.97 * span; index++) {
      const mark = axis.appendChild(document.createElement("span"));
      mark.textContent = clock(index * step, step < 1 ? 1 : 0);
      mark.style.left = `${(100 * (index * step - left)) / span}%`;
    }
  }
}

function draw() {
  const now = heard.currentTime / seconds;
  if (now < from || now > from + 1 / zoom) look(zoom, now - 0.05 / zoom);
  lanes.style.setProperty("--now", now);
  document.getElementById("clock").textContent = `${clock(start + heard.currentTime, 1)} / ${clock(start + seconds, 1)}`;
  document.getElementById("play").textContent = heard.paused ? "Play" : "Pause";
}

function keepInStep() {
  for (const player of players) {
    const allowed = heard.paused ? 0 : 0.05;
    if (!player.seeking && Math.abs(player.currentTime - heard.currentTime) > allowed) player.currentTime = heard.currentTime;
  }
}

function choose(index) {
  keepInStep();
  heard = players[index];
  players.forEach((player) => (player.muted = player !== heard));
  all(".choose").forEach((button, at) => button.setAttribute("aria-pressed", at === index));
  all(".track").forEach((track, at) => track.classList.toggle("heard", at === index));
}

function seek(time) {
  players.forEach((player) => (player.currentTime = within(time, 0, seconds)));
  draw();
}

function playOrPause() {
  const play = heard.paused;
  if (heard.ended) seek(0);
  // A play that is interrupted by a pause is rejected, and that is no error.
  players.forEach((player) => (play ? player.play().catch(() => {}) : player.pause()));
  keepInStep();
  draw();
}

function zoomBy(factor) {
  look(zoom * factor, heard.currentTime / seconds - 0.5 / within(zoom * factor, 1, mostZoom));
}

document.getElementById("play").onclick = playOrPause;
document.getElementById("in").onclick = () => zoomBy(2);
document.getElementById("out").onclick = () => zoomBy(0.5);
all(".choose").forEach((button, index) => (button.onclick = () => choose(index)));
all(".view").forEach((view, index) => {
  view.onclick = (event) => {
    const box = view.getBoundingClientRect();
    if (index < players.length) choose(index);
    seek((from + (event.clientX - box.left) / box.width / zoom) * seconds);
  };
});
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " ") playOrPause();
  else if (event.key === "ArrowLeft") seek(heard.currentTime - 5);
  else if (event.key === "ArrowRight") seek(heard.currentTime + 5);
  else if (players[Number(event.key) - 1]) choose(Number(event.key) - 1);
  else return;
  event.preventDefault();
};
for (const player of players) {
  player.onerror = () => (document.getElementById("unplayable").hidden = false);
  if (player.error) player.onerror();
  player.ontimeupdate = player.onpause = player.onplay = () => player === heard && draw();
}
window.onresize = () => look(zoom, from);
setInterval(() => heard.paused || draw(), 40);
setInterval(keepInStep, 1000);
choose(0);
look(1, 0);
draw();
