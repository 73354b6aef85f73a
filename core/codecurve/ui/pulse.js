// The browser's end of the pulse (see pulse.py), and what every page needs of the browser.

const QUIET_MS = 400; // a redraw this soon after a click could overtake it
const RETRY_MS = 1000;
const UNKNOWN_TAB = 4404;
const NO_LINE = "Not connected, so this may be out of date.";
const BUTTONS = {
  cancel: ["Cancel", "Anyone else waiting for the same experiment still gets it."],
  resume: ["Start it again", ""],
};

const box = Object.assign(document.createElement("div"), { className: "cc-pulse" });
box.innerHTML = `<div><b></b><span></span>
  <progress hidden aria-label="Progress"></progress></div><button class="cc-button" hidden></button>`;
const [old, doing, bar, button] = box.querySelectorAll("b, span, progress, button");

let token, socket, status, redraw, warning;
let asked = { run: null, at: 0 };
let lastInput = -Infinity;
let isPressing = false;

export default function ({ data, parentElement, setTriggerValue }) {
  if (box.parentNode !== parentElement) parentElement.append(box);
  redraw = () => setTriggerValue("redraw", true);
  if (token !== data.token) {
    const wasForgotten = Boolean(token);
    [token, status, warning] = [data.token, null, wasForgotten ? "Reconnected. Check anything that was unsaved." : ""];
    connect();
  }
  if (!status || data.status.run > status.run) show(data.status);
  window.drawnRun = `${token} ${data.status.run}`; // tells tests and benchmarks that a request has been answered
}

function connect(query = "") {
  const address = new URL(`pulse/${token}${query}`, location.href.replace(/^http/, "ws"));
  socket?.close();
  const own = (socket = new WebSocket(address));
  own.onmessage = ({ data }) => {
    if (own !== socket) return;
    if (warning === NO_LINE) warning = "";
    show(JSON.parse(data));
  };
  own.onclose = async ({ code }) => {
    if (own !== socket) return;
    warning = NO_LINE;
    show({ ...status, doing: "", share: null, button: "", redraw: code === UNKNOWN_TAB });
    const answer = await fetch("_stcore/health").catch(() => null);
    if (answer?.status === 403) location.reload(); // the link was renewed, which the gate says in its own words
    else setTimeout(() => own === socket && connect("?again"), RETRY_MS);
  };
}

function show(news) {
  if (status && news.run < status.run) return;
  status = news;
  document.body.classList.toggle("cc-old", status.old || warning === NO_LINE);
  old.textContent = status.old ? "Out of date: the study has changed." : warning;
  doing.textContent = status.doing;
  bar.hidden = status.share === null;
  bar.value = status.share ?? 0;
  button.hidden = !status.button;
  const [label, help] = BUTTONS[status.button] ?? ["", ""];
  if (button.textContent !== label) Object.assign(button, { textContent: label, title: help });
  showModel(status.model);
  holdAnswerHeight();
  const now = performance.now();
  if (status.redraw && isIdle() && (asked.run !== status.run || now - asked.at > 3 * RETRY_MS)) {
    asked = { run: status.run, at: now };
    redraw();
  }
}

// A language model's run has its own place, in language_model.py's part of the page.
function showModel(model) {
  const place = model && document.querySelector(".cc-run");
  if (!place) return;
  place.querySelector("span").textContent = model.doing;
  place.querySelector("progress").value = model.share;
}

function isIdle() {
  const isRunning = document.querySelector('[data-test-script-state="running"], [data-test-script-state="rerunRequested"]');
  return !isRunning && !isPressing && performance.now() - lastInput > QUIET_MS;
}

// The answer stands above the sliders, which must not jump when it gets shorter.
function holdAnswerHeight() {
  const answer = document.querySelector(".st-key-answer");
  if (answer?.dataset.page !== location.pathname) answer?.style.removeProperty("min-height");
  if (answer) Object.assign(answer.dataset, { page: location.pathname });
  answer?.style.setProperty("min-height", `${answer.offsetHeight}px`);
}

button.onclick = ({ detail }) => {
  if (detail <= 1) send(status.button); // a double click on Cancel must not start it again
};

// Nor must a double click on the button that began a run cancel it.
addEventListener("click", ({ target, detail }) => detail <= 1 && target.closest?.(".cc-run button") && send("cancel-model"));

function send(pressed) {
  const own = socket;
  if (own.readyState === WebSocket.OPEN) own.send(pressed);
  else own.addEventListener("open", () => own.send(pressed));
}

for (const kind of ["pointerdown", "pointerup", "pointercancel", "keydown", "blur"]) {
  const note = (event) => {
    if (kind === "blur" && event.target !== window) return;
    if (kind === "pointerdown" && warning !== NO_LINE) warning = "";
    [isPressing, lastInput] = [kind === "pointerdown" && event.button === 0, performance.now()];
  };
  addEventListener(kind, note, true);
}

// Without this, a link button would open a tab for each download.
addEventListener("click", ({ target }) => target.closest?.('a[href^="download/"]')?.setAttribute("download", ""), true);

// Streamlit adds a step to the history whenever the server completes an address. Back should leave the page.
const push = history.pushState.bind(history);
history.pushState = (state, title, address) =>
  new URL(address, location.href).pathname === location.pathname
    ? history.replaceState(state, title, address)
    : push(state, title, address);

// It also empties the address of the page that is being left, so take the step to the next page before it does.
addEventListener("click", ({ target, ctrlKey, metaKey }) => {
  const link = target.closest?.('a[data-testid="stSidebarNavLink"]');
  if (link && !ctrlKey && !metaKey) history.pushState({}, "", link.pathname + location.search);
}, true);
