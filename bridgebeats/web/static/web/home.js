// Fills results in as providers answer. Without this script the form does the same by reloading.

import { fill, follow } from "./live.js";

const PATIENCE_MS = 20_000;
const UNREACHABLE = "The server cannot be reached. Check your connection, and try again.";

const form = document.querySelector("form.search");
const [field, results, status, trouble, notLive] =
  ["q", "results", "status", "trouble", "not-live"].map((id) => document.getElementById(id));
let followedAs = results.dataset.followedAs;
let searchedFor = field?.defaultValue;
let searches = 0;

const reconnect = follow(
  () => followedAs && `/results/events?${followedAs}`,
  { results: show, expired: clear },
  (live) => (notLive.hidden = live),
);

function show({ html, summary }) {
  fill(results, html);
  if (status.textContent !== summary) status.textContent = summary;
}

function clear(complaint) {
  followedAs = "";
  reconnect();
  show({ html: "", summary: complaint ? "" : "Looking…" });
  notLive.hidden = true;
  Object.assign(trouble, { textContent: complaint, hidden: !complaint });
}

async function search(query) {
  const number = ++searches;
  clear("");
  const response = await fetch(`/results${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (number !== searches) return;
  if (response?.status === 401) return location.reload(); // for the page that offers a sign-in
  if (!(answer && response.ok)) return clear(answer?.detail ?? UNREACHABLE);
  show(answer);
  followedAs = answer.followed_as;
  reconnect();
}

if (form) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const query = `?${new URLSearchParams(new FormData(form))}`;
    if (query !== location.search) history.pushState(null, "", query);
    searchedFor = field.value;
    search(query);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  // A paste replaces what has been looked up. A phone's keyboard pastes a link as if it were typed.
  field.addEventListener("beforeinput", ({ inputType, data }) => {
    const isPaste = inputType === "insertFromPaste" || data?.includes("://");
    if (isPaste && field.value === searchedFor && field.selectionStart === field.selectionEnd) field.select();
  });
  field.addEventListener("input", ({ inputType }) => {
    if (inputType === "insertFromPaste" && field.value.includes("://")) form.requestSubmit();
  });
  addEventListener("popstate", () => location.hash || location.reload());
}
