// Keeps the wall and the station page live. Both are complete without it.

import { follow } from "./live.js";

const words = JSON.parse(document.getElementById("words").textContent);
const address = document.querySelector("[data-events]")?.dataset.events;
const connection = document.getElementById("connection");
const plays = document.getElementById("history");
let lastEventId;

function showTime(time) {
  const at = new Date(time.dateTime);
  const day = at.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  time.textContent = at.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  time.title = at.toLocaleString();
}

function showLinks(place, { links, artwork_url }) {
  const image = place.querySelector(".art img");
  image.hidden = !artwork_url;
  if (artwork_url) image.src = artwork_url;

  const list = place.querySelector(".song-links");
  if (!list) return;
  const focused = list.contains(document.activeElement) && document.activeElement.href;
  list.replaceChildren(...Object.entries(links).map(([service, { url }]) =>
    Object.assign(document.createElement("a"), { href: url, rel: "noreferrer", textContent: words.services[service] })));
  [...list.children].find(link => link.href === focused)?.focus();
}

function showSong(place, track) {
  place.dataset.play = track.play_id ?? "";
  place.querySelector(".song-title").textContent = track.title ?? words.statuses[track.status];
  place.querySelector(".song-artist").textContent = track.artist ?? "";
  showLinks(place, track);
}

function addToHistory(track) {
  // A song that comes back shows that whatever came after it was a stray title.
  while (plays.firstElementChild && BigInt(plays.firstElementChild.dataset.play) > BigInt(track.play_id)) {
    plays.firstElementChild.remove();
  }
  if (plays.firstElementChild?.dataset.play === track.play_id) return;
  const row = document.getElementById("row").content.firstElementChild.cloneNode(true);
  showSong(row, track);
  showTime(Object.assign(row.querySelector("time"), { dateTime: track.started_at }));
  plays.prepend(row);
  plays.children[plays.dataset.most]?.remove();
}

function hearTrack(track) {
  const place = document.querySelector(`[data-station="${track.radio_id}"]`);
  if (place.dataset.status === track.status && place.dataset.play === (track.play_id ?? "")) return;
  place.dataset.status = track.status;
  showSong(place, track);
  if (plays && track.play_id) addToHistory(track);
}

function hearLinks(news) {
  document.querySelectorAll(`[data-play="${news.play_id}"]`).forEach(place => showLinks(place, news));
}

function showConnection(live) {
  Object.assign(connection, { hidden: false, textContent: live ? "Live" : "Reconnecting" });
  connection.className = `badge ${live ? "good" : "warn"}`;
}

function addressNow() {
  const url = new URL(address, location);
  if (lastEventId) url.searchParams.set("since", lastEventId);
  return url;
}

function onTrack(track, event) {
  lastEventId = event.lastEventId;
  hearTrack(track);
}

document.querySelectorAll("time").forEach(showTime);
if (address) follow(addressNow, { track: onTrack, links: hearLinks }, showConnection);
