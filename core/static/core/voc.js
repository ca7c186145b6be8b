// Buttons with data-copy put that text on the clipboard.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    // The clipboard API needs HTTPS, and inside a CRM's frame also the CRM's permission.
    const field = Object.assign(document.createElement("textarea"), { value: button.dataset.copy });
    button.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
});

// Ctrl-Enter sends the form that a text area belongs to.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches(".voc textarea")) {
    event.target.form?.requestSubmit();
  }
});

// The admin's frame hides the page until its scripts have started, and a hidden field misses its autofocus.
document.addEventListener("alpine:initialized", () => {
  requestAnimationFrame(() => document.querySelector(".voc [autofocus]")?.focus());
});

// A page that shows unfinished work carries data-reload, with the pause in milliseconds.
document.addEventListener("DOMContentLoaded", () => {
  const unfinished = document.querySelector("[data-reload]");
  if (unfinished) setTimeout(() => location.reload(), Number(unfinished.dataset.reload));
});
