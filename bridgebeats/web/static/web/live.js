// What the pages that follow an event stream have in common.

const RETRY_MS = 10_000;

// Follows the stream at `addressOf()`, if that gives one, and tells `showLive` whether it is connected.
// Returns a function that starts again, for when the address has changed.
export function follow(addressOf, listeners, showLive) {
  let source, retry;

  function connect() {
    source?.close();
    clearTimeout(retry);
    const address = addressOf();
    // A browser allows six connections to a host, so a tab that is out of sight gives its own back.
    if (!address || document.hidden) return;
    source = new EventSource(address);
    for (const [name, listener] of Object.entries(listeners)) {
      source.addEventListener(name, (event) => listener(JSON.parse(event.data), event));
    }
    source.addEventListener("open", () => showLive(true));
    source.addEventListener("error", () => {
      const wasRefused = source.readyState === EventSource.CLOSED;
      showLive(false, wasRefused);
      if (wasRefused) retry = setTimeout(connect, RETRY_MS);
    });
  }

  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  addEventListener("offline", () => addressOf() && showLive(false));
  connect();
  return connect;
}

// Replaces only the children that differ, and keeps the focus on its link.
export function fill(place, html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  const parts = [...parsed.content.children];
  const focused = place.contains(document.activeElement) && document.activeElement.href;
  parts.forEach((part, index) => {
    const old = place.children[index];
    if (!old) place.append(part);
    else if (!old.isEqualNode(part)) old.replaceWith(part);
  });
  while (place.children.length > parts.length) place.lastElementChild.remove();
  if (focused) [...place.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}
