// Keeps a page's [data-live] part fresh, asks before what cannot be undone, and selects all rows.
"use strict";

const REFRESH_MS = 3000;
const PATIENCE_MS = 15000;
const CONTROLS = "a, button, input";

let pressed = false;
document.addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => (pressed = false));

function isInUse(part) {
  const typing = [...part.querySelectorAll("input[type=text]")].some((box) => box.value || box.matches(":focus"));
  return pressed || typing || !getSelection().isCollapsed;
}

// The focus returns only to a control that does the same thing, so Enter never presses another provider's button.
function purposeOf(control) {
  return [control.href, control.form?.action, control.form?.elements.stream?.value, control.form?.elements.row?.value, control.form?.elements.provider?.value, control.textContent].join();
}

function swap(part, fresh) {
  const focused = part.contains(document.activeElement) && purposeOf(document.activeElement);
  const scrolled = [...part.querySelectorAll(".rows")].map((table) => table.scrollLeft);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".rows").forEach((table, place) => (table.scrollLeft = scrolled[place] ?? 0));
  [...fresh.querySelectorAll(CONTROLS)].find((control) => purposeOf(control) === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const part = document.querySelector("[data-live]");
  if (!part) return;
  if (!document.hidden) {
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (response.redirected) return location.reload(); // signed out
      if (!response.ok) throw new Error(response.statusText);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      part.classList.remove("stale");
      // A page that has settled comes back without the mark, as its content's first block.
      if (!isInUse(part)) swap(part, fresh.querySelector("[data-live]") ?? fresh.querySelector("#content > div"));
    } catch {
      part.classList.add("stale");
    }
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-select-all]")) return;
  for (const box of target.closest("table").querySelectorAll("tbody input[type=checkbox]")) box.checked = target.checked;
});
