// Keeps a share page up to date. It is complete without this script.

import { fill, follow } from "./live.js";

const [shared, copy, notLive] = ["shared", "copy", "not-live"].map((id) => document.getElementById(id));

follow(
  () => shared.dataset.events,
  {
    // Until the music is known the page has no title or tags of its own, so it is loaded again.
    music: (html) => (copy ? fill(shared, html) : location.reload()),
    gone: () => location.reload(),
  },
  (live) => (notLive.hidden = live),
);

if (copy) {
  copy.hidden = !navigator.clipboard;
  copy.addEventListener("click", async () => {
    const copied = await navigator.clipboard.writeText(copy.dataset.url).then(() => true, () => false);
    copy.textContent = copied ? "Copied" : "Copy it from the address bar";
  });
}
