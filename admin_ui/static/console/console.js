// Keeps a page's [data-live] part fresh, asks before what cannot be undone, selects all rows, and keeps
// what was typed into a form through a sign-in.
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
  else if (event.target.method === "post" && !isSignIn) saveDraft(event.target);
});

const isSignIn = document.body.classList.contains("login");
const typedIn = (form) => [...form.querySelectorAll("input:is([type=text], [type=number], [type=url], [type=checkbox]), select:not([multiple]), textarea")];
const keyOf = (box) => (box.type === "checkbox" ? `${box.name}=${box.value}` : box.name);
const stateOf = (box) => (box.type === "checkbox" ? "checked" : "value");

function isEdited(box) {
  if (box.options) return box.selectedIndex !== Math.max(0, [...box.options].findIndex((option) => option.defaultSelected));
  return box.type === "checkbox" ? box.checked !== box.defaultChecked : box.value !== box.defaultValue;
}

function saveDraft(form) {
  const edits = typedIn(form).filter(isEdited).map((box) => [keyOf(box), box[stateOf(box)]]);
  sessionStorage.draft = JSON.stringify({ page: location.pathname, action: form.getAttribute("action"), edits });
}

// A form that reached the server leads to another page, or to a message. Any other is filled in again.
function restoreDraft() {
  const draft = JSON.parse(sessionStorage.draft ?? "null");
  sessionStorage.removeItem("draft");
  if (draft?.page !== location.pathname || document.querySelector(".messagelist, .errornote")) return;
  const form = [...document.forms].find((one) => one.getAttribute("action") === draft.action);
  if (!form || !draft.edits.length) return;
  const edits = new Map(draft.edits);
  for (const box of typedIn(form)) if (edits.has(keyOf(box))) box[stateOf(box)] = edits.get(keyOf(box));
  const note = "That was not saved. What you had entered is filled in again, so you can send it now.";
  document.getElementById("content").prepend(Object.assign(document.createElement("p"), { className: "errornote", role: "alert", textContent: note }));
}

if (!isSignIn) restoreDraft();

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-select-all]")) return;
  for (const box of target.closest("table").querySelectorAll("tbody input[type=checkbox]")) box.checked = target.checked;
});
