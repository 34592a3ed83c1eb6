// Keeps the wall, a station's page and its widget live. Each is complete without it.
// What is on air comes from the event stream. A station's lists are read again from the page's own address,
// so they show what a reload would.

import { follow } from "./live.js";

const FIRST_READ_MS = 400;
const LONGEST_READ_MS = 120_000;
const REFUSALS = { 401: "Signed out", 403: "Not allowed", 404: "Gone", 429: "Too many pages open" };

const words = JSON.parse(document.getElementById("words").textContent);
const address = document.querySelector("[data-events]")?.dataset.events;
const connection = document.getElementById("connection");
const lists = document.getElementById("lists");
let isLive, nextRead, readDelay, lastLists;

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
  keepingFocus(list, () => list.replaceChildren(...Object.entries(links).map(([service, { url }]) =>
    Object.assign(document.createElement("a"), { href: url, rel: "noreferrer", textContent: words.services[service] }))));
}

function keepingFocus(place, change) {
  const focused = place.contains(document.activeElement) && document.activeElement.href;
  change();
  [...place.querySelectorAll("a")].find(link => link.href === focused)?.focus({ preventScroll: true });
}

function showSong(place, track) {
  place.dataset.play = track.play_id ?? "";
  place.querySelector(".song-title").textContent = track.title ?? words.statuses[track.status];
  place.querySelector(".song-artist").textContent = track.artist ?? "";
  showLinks(place, track);
}

function hearTrack(track) {
  const place = document.querySelector(`[data-station="${track.radio_id}"]`);
  const isNew = place.dataset.status !== track.status || place.dataset.play !== (track.play_id ?? "");
  const isRenamed = track.title && track.title !== place.querySelector(".song-title").textContent.trim();
  place.dataset.status = track.status;
  if (isNew || isRenamed) showSong(place, track);
  if (place.matches("[data-events]")) showConnection(track.status === "gone" ? REFUSALS[404] : "Live");
}

function hearLinks(news) {
  document.querySelectorAll(`[data-play="${news.play_id}"]`).forEach(place => showLinks(place, news));
}

function readListsIn(delay) {
  clearTimeout(nextRead);
  readDelay = delay;
  if (lists && !document.hidden) nextRead = setTimeout(readLists, delay * (0.5 + Math.random()));
}

async function readLists() {
  const read = nextRead;
  const response = await fetch(location).catch(() => null);
  const page = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html");
  if (read !== nextRead || response?.status === 404) return;
  const onAir = document.querySelector(".on-air");
  if (page) showLists(page, onAir);
  const isBehind = onAir.dataset.play && !lists.querySelector(`[data-play="${onAir.dataset.play}"]`);
  if (!page || isBehind || lists.querySelector("[data-pending]")) readListsIn(Math.min(3 * readDelay, LONGEST_READ_MS));
}

function showLists(page, onAir) {
  const fresh = page.getElementById("lists");
  if (fresh.innerHTML !== lastLists) {
    lastLists = fresh.innerHTML;
    keepingFocus(lists, () => lists.replaceChildren(...fresh.childNodes));
    lists.querySelectorAll("time").forEach(showTime);
  }
  document.querySelector("h1").textContent = page.querySelector("h1").textContent;
  const links = page.querySelector(`.on-air[data-play="${onAir.dataset.play}"] .song-links`);
  if (links && !onAir.querySelector(".song-links a")) onAir.querySelector(".song-links").replaceWith(links);
}

function showConnection(text) {
  Object.assign(connection, { hidden: false, textContent: text });
  connection.className = `badge ${text === "Live" ? "good" : "warn"}`;
}

// An EventSource does not say why it was refused, so the same address is asked once more.
async function explainRefusal() {
  const stop = new AbortController();
  const response = await fetch(address, { signal: stop.signal }).catch(() => null);
  stop.abort();
  if (isLive) return;
  if (response?.status === 404) hearTrack({ radio_id: document.querySelector("[data-station]").dataset.station, status: "gone", links: {} });
  showConnection(REFUSALS[response?.status] ?? "Reconnecting");
}

function showLive(live, wasRefused) {
  isLive = live;
  if (wasRefused) explainRefusal();
  else showConnection(live ? "Live" : "Reconnecting");
  if (live) readListsIn(FIRST_READ_MS);
}

function thenReadLists(hear) {
  return news => {
    hear?.(news);
    readListsIn(FIRST_READ_MS);
  };
}

document.querySelectorAll("time").forEach(showTime);
if (address) {
  follow(() => address, { track: thenReadLists(hearTrack), links: thenReadLists(hearLinks), edited: thenReadLists() }, showLive);
}
