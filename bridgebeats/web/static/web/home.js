// Fills results in as providers answer. Without this script the form does the same by reloading.

const form = document.querySelector("form.search");
const [results, status, trouble] = ["results", "status", "trouble"].map((id) => document.getElementById(id));
let stream;

function show(html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  const cards = [...parsed.content.children];
  const focused = results.contains(document.activeElement) && document.activeElement.href;
  cards.forEach((card, place) => {
    const old = results.children[place];
    if (!old) results.append(card);
    else if (!old.isEqualNode(card)) old.replaceWith(card);
  });
  while (results.children.length > cards.length) results.lastElementChild.remove();
  if (focused) [...results.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

function complain(words) {
  stream.close();
  trouble.textContent = words;
  trouble.hidden = false;
}

function follow(query, round) {
  stream?.close();
  trouble.hidden = true;
  stream = new EventSource(`/results${query}`);
  stream.addEventListener("results", ({ data }) => show(JSON.parse(data)));
  stream.addEventListener("refused", ({ data }) => complain(JSON.parse(data)));
  stream.addEventListener("done", ({ data }) => {
    const { summary, waiting } = JSON.parse(data);
    stream.close();
    status.textContent = summary;
    if (waiting && round === 0) follow(query, 1);
    else if (waiting) complain("Some services are slow to answer. Reload the page to look again.");
  });
  stream.addEventListener("error", () => {
    // The server refused, and a script cannot read why. The page itself will say.
    if (stream.readyState === EventSource.CLOSED && round === 0) location.reload();
    else complain("The connection was lost. Reload the page to look again.");
  });
}

if (form) {
  const field = form.elements.q;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const query = `?${new URLSearchParams(new FormData(form))}`;
    if (query !== location.search) history.pushState(null, "", query);
    status.textContent = "Looking…";
    follow(query, 0);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  field.addEventListener("input", (event) => {
    if (event.inputType === "insertFromPaste" && field.value.includes("://")) form.requestSubmit();
  });
  addEventListener("popstate", () => location.hash || location.reload());
  if ("waiting" in results.dataset) follow(location.search, 1);
}
