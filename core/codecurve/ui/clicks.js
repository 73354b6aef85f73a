// What only the browser can know about a click on a button that acts once (see clicks.py).

const BUTTON = '[class*="st-key-once-"] button';
const GRID = '[data-testid="stDataFrame"], #portal';
const STILL_PX = 8; // a hand that stays within this has not aimed anew
const DRAGGED_PX = 40;
const GRID_MS = 250; // a grid reports an edit 150 ms after it is made
const QUIET_MS = 500;

let last = null; // the last click, until its user moves on
let pressed = null; // the press that has not ended
let lastInGrid = -Infinity;
let waiting;

const keyOf = (button) => button.closest('[class*="st-key-once-"]').className.match(/st-key-once-\S+/)[0];
const distance = (event, from) => Math.hypot(event.clientX - from.clientX, event.clientY - from.clientY);
const isRunning = () => !document.querySelector('[data-test-script-state="notRunning"]');
const listen = (kinds, listener) => kinds.forEach((kind) => addEventListener(kind, listener, true));

export default function ({ data, setTriggerValue }) {
  clearInterval(waiting);
  const report = () => {
    if (!isIdle()) return;
    clearInterval(waiting);
    setTriggerValue("idle", true);
  };
  if (data.behind) waiting = setInterval(report, 100);
  return () => clearInterval(waiting);
}

function isIdle() {
  const isInCell = document.querySelector("#portal .gdg-clip-region");
  return !isRunning() && !isInCell && !pressed && performance.now() - lastInGrid > QUIET_MS;
}

listen(["keydown", "input", "paste", "pointerup"], ({ target }) => {
  if (target.closest?.(GRID)) lastInGrid = performance.now();
});
listen(["keydown", "input"], () => (last = null));
listen(["pointermove"], (event) => last && distance(event, last.event) > STILL_PX && (last = null));
listen(["pointerup", "pointercancel"], () => setTimeout(() => (pressed = null)));

// A grid answers each key a moment later, and throws the cell's text away if Enter has overtaken the last letter.
listen(["keydown"], (event) => {
  const leavesCell = ["Enter", "Tab", "Escape"].includes(event.key);
  if (!leavesCell && event.target.matches?.("#portal textarea")) event.stopPropagation();
});

// Leaving a field redraws the page, which may move the button while it is held down.
listen(["pointerdown"], (event) => {
  const button = event.target.closest?.(BUTTON);
  pressed = { event, button, key: button && keyOf(button) };
  button?.setPointerCapture(event.pointerId);
});

// A redraw may also build it anew, and the browser then gives neither the old nor the new one a click.
listen(["mouseup"], (event) => {
  if (event.button !== 0 || !pressed?.button || pressed.button.isConnected) return;
  document.querySelector(`.${pressed.key} button`)?.dispatchEvent(new MouseEvent("click", event));
});

listen(["click"], (event) => {
  if (!event.detail) return; // not the pointer's
  const button = event.target.closest?.(BUTTON);
  // The second click of a pair, however late. Only a button whose work failed is still there to be tried again.
  const isRetry = button && keyOf(button) === last?.key && event.detail === 1 && !isRunning();
  const isUnaimed = last && distance(event, last.event) <= STILL_PX && !isRetry;
  const isCalledOff = button && pressed && distance(event, pressed.event) > DRAGGED_PX;
  if (isUnaimed || isCalledOff) return stop(event);
  last = button && { event, key: keyOf(button) };
  const early = lastInGrid + GRID_MS - performance.now();
  if (button && early > 0) {
    stop(event);
    setTimeout(() => button.click(), early);
  }
});

function stop(event) {
  event.stopPropagation();
  event.preventDefault();
}
