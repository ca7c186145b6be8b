// Chatwoot posts the open conversation to a dashboard app, as JSON in a string.
const frame = document.querySelector("iframe");

window.addEventListener("message", (event) => {
  if (event.origin !== frame.dataset.origin) return;
  let context;
  try {
    context = JSON.parse(event.data);
  } catch {
    return;
  }
  if (context?.event !== "appContext") return;
  const address = new URL(location.href);
  address.searchParams.set("ticket", context.data.conversation.id);
  address.searchParams.set("agent", context.data.currentAgent?.email ?? "");
  if (frame.src !== address.href) frame.src = address.href;
});

parent.postMessage("chatwoot-dashboard-app:fetch-info", frame.dataset.origin);
