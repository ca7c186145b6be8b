// A file over the limit is refused before it is sent.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-max-bytes]")) return;
  target.setCustomValidity(target.files[0]?.size > Number(target.dataset.maxBytes) ? target.dataset.tooLarge : "");
  target.reportValidity();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.closest("table").querySelectorAll("td input[type=checkbox]")) box.checked = target.checked;
});

// The preview follows each choice. Only the answer to the latest one counts.
let latestRefresh = 0;
document.addEventListener("change", async ({ target }) => {
  if (!target.matches("[data-preview] select")) return;
  const refresh = ++latestRefresh;
  const body = new FormData(target.form);
  body.set("refresh", "");
  document.getElementById("first-rows").ariaBusy = "true";
  const response = await fetch(location.href, { method: "POST", body });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (refresh !== latestRefresh) return;
  if (!page.querySelector("[data-preview]")) return location.assign(location.href);

  const focused = document.activeElement.id;
  const ticked = new FormData(document.querySelector("[data-preview]")).getAll("kept");
  for (const box of page.querySelectorAll("[name=kept]")) box.checked = ticked.includes(box.value);
  for (const part of page.querySelectorAll("[data-live]")) document.getElementById(part.id).replaceWith(part);
  document.getElementById(focused)?.focus();
});
