const copy = document.getElementById("copy");
copy.hidden = !navigator.clipboard;
copy.addEventListener("click", async () => {
  const copied = await navigator.clipboard.writeText(copy.dataset.url).then(() => true, () => false);
  copy.textContent = copied ? "Copied" : "Copy it from the address bar";
});
