// The annotation queue. The next messages are here already, so a key shows one at once while its answer is saved.

const form = document.getElementById("queue");
const byId = (id) => document.getElementById(id);
const button = (action) => form.querySelector(`[data-action="${action}"]`);
const search = byId("search");
const options = [...form.querySelectorAll(".option")];
const nameOf = (option) => option.querySelector("strong").textContent;
const allowsSeveral = "multiple" in form.dataset;
const hasKeys = !("always" in search.dataset);

let hand = []; // The first one is on show.
const done = []; // What undo takes back, the latest last: a message and its labels, which are null for a skip.
const handled = new Set(); // A reply that was on its way can still list these.
const picked = new Set();
let marked = null; // The label that Enter takes while searching.
let unsaved = 0;
let saving = Promise.resolve();

// One request at a time, so that an undo never overtakes its answer.
function send(action, message, labels, onFailure) {
  const body = new FormData(form);
  body.set("action", action);
  if (message) body.set("message", message.id);
  for (const option of labels ?? []) body.append("labels", option.value);
  unsaved += 1;
  saving = saving.then(async () => {
    const reply = await post(body);
    unsaved -= 1;
    byId("problem").textContent = reply.error ?? byId("problem").textContent;
    if (reply.error) onFailure?.();
    else receive(reply);
    show();
  });
  show();
}

async function post(body) {
  try {
    return await (await fetch(form.dataset.url, { method: "POST", body })).json();
  } catch {
    return { error: "That was not saved. Check your connection and try again, or reload the page to log in." };
  }
}

function receive({ messages, answered, skipped }) {
  hand.push(...messages.filter(({ id }) => !handled.has(id) && !hand.some((held) => held.id === id)));
  byId("tally").textContent = `You have labelled ${answered}` + (skipped ? ` and skipped ${skipped}` : "");
  button("unskip").hidden = !skipped;
}

function finish(labels) {
  if (!hand.length) return;
  const step = { message: hand.shift(), labels };
  done.push(step);
  handled.add(step.message.id);
  startAfresh();
  send(labels ? "answer" : "skip", step.message, labels, () => {
    if (!done.includes(step)) return;
    done.splice(done.indexOf(step), 1);
    bringBack(step);
  });
}

function undo() {
  const step = done.pop();
  if (!step) return;
  startAfresh();
  bringBack(step);
  send("undo", step.message);
}

function bringBack({ message, labels }) {
  handled.delete(message.id);
  hand = [message, ...hand];
  picked.clear();
  if (allowsSeveral) labels?.forEach((option) => picked.add(option));
}

function choose(option) {
  if (!allowsSeveral) return finish([option]);
  if (!picked.delete(option)) picked.add(option);
  clearSearch();
  show();
}

const actions = {
  save: () => picked.size && finish([...picked]),
  none: () => allowsSeveral && finish([]),
  skip: () => finish(null),
  undo,
  unskip() {
    handled.clear();
    done.length = 0;
    send("unskip");
  },
};

function startAfresh() {
  byId("problem").textContent = "";
  byId("message").scrollTop = 0;
  picked.clear();
  clearSearch();
}

function clearSearch() {
  search.value = "";
  filter();
  if (hasKeys) document.activeElement.blur();
  else search.focus();
}

// Labels whose name starts with the words come first, then other matches in the name, then in the description.
function filter() {
  const query = search.value.trim().toLowerCase().replaceAll("_", " ");
  const hasWords = (text) => query.split(" ").every((word) => text.toLowerCase().includes(word));
  const rank = (option) => {
    const name = nameOf(option).toLowerCase();
    const tests = [name === query, name.startsWith(query), hasWords(name), hasWords(option.lastElementChild.textContent)];
    return tests.indexOf(true);
  };
  const ranked = options.map((option) => [rank(option), option]).filter(([place]) => place >= 0);
  const found = ranked.sort(([first], [second]) => first - second).map(([, option]) => option);
  byId("labels").replaceChildren(...found);
  mark(query ? found[0] : null);
}

function mark(option) {
  marked?.classList.remove("marked");
  marked = option;
  marked?.classList.add("marked");
  marked?.scrollIntoView({ block: "nearest" });
}

function show() {
  const [message] = hand;
  const problem = byId("problem");
  const previous = done.at(-1);
  problem.hidden = !problem.textContent;
  if (byId("message").textContent !== (message?.text ?? "")) byId("message").textContent = message?.text ?? "";
  byId("message").hidden = !message;
  byId("loading").hidden = Boolean(message) || !unsaved;
  byId("finished").hidden = Boolean(message || unsaved || problem.textContent);
  byId("sample")?.toggleAttribute("hidden", !message);
  byId("previous").textContent = previous ? `Previous: ${describe(previous.labels)}` : "";
  byId("picked").replaceChildren(...[...picked].map(chip));
  for (const option of options) option.setAttribute("aria-pressed", picked.has(option));
  for (const [action, isPossible] of Object.entries({ save: message && picked.size, none: message, skip: message, undo: previous })) {
    button(action)?.toggleAttribute("disabled", !isPossible);
  }
}

const describe = (labels) => (labels ? labels.map(nameOf).join(", ") || "none applies" : "skipped");
const chip = (option) => Object.assign(document.createElement("span"), { className: "chip sure", textContent: nameOf(option) });

function actionFor({ key, target }) {
  if (target === search) {
    if (key === "ArrowDown") return () => mark(marked ? (marked.nextElementSibling ?? marked) : byId("labels").firstElementChild);
    if (key === "ArrowUp") return () => mark(marked?.previousElementSibling);
    if (key === "Escape") return clearSearch;
    if (key === "Enter" && marked) return () => choose(marked);
    if (search.value) return null;
  } else {
    if (target.closest("input, textarea, select") || (key === "Enter" && target.closest("a, button"))) return null;
    if (key === "/") return () => search.focus();
    const option = options.find((each) => each.dataset.key === key.toLowerCase());
    if (option) return () => choose(option);
    if (!hasKeys && /^[\p{L}\d]$/u.test(key)) search.focus(); // The letter lands in the search.
  }
  return { Enter: actions.save, "-": actions.none, ArrowRight: actions.skip, ArrowLeft: actions.undo }[key];
}

// Ahead of the admin's own shortcuts, which would take some of the labels' keys.
window.addEventListener(
  "keydown",
  (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey || event.isComposing ? null : actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down must not label messages that nobody has read.
    if (!event.repeat || ["ArrowUp", "ArrowDown"].includes(event.key)) action();
  },
  { capture: true },
);
form.addEventListener("click", ({ target }) => {
  const pressed = target.closest("button");
  if (pressed?.matches(".option")) choose(pressed);
  else if (pressed) actions[pressed.dataset.action]();
});
form.addEventListener("submit", (event) => event.preventDefault());
search.addEventListener("input", filter);
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

clearSearch();
send("start");
