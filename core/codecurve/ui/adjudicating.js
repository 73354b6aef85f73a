// Draws a Desk (desk.js, which is loaded before this), and turns keys and clicks into its verbs.
// Users' words only ever become text nodes.

const desks = new Map();
const root = make("div.cc-desk");
const noteField = make("input.cc-note", { placeholder: "Note (optional)", ariaLabel: "Note", maxLength: 2000 });
const [headline, card, tools, notices] = [make("p.cc-headline"), make("div"), make("div.cc-row"), make("div.cc-notices")];
const buttons = make("div.cc-row");
tools.append(noteField, buttons);
root.append(headline, card, tools, notices);
let desk, canEdit;

export default function ({ data, parentElement }) {
  const isNew = root.parentNode !== parentElement;
  if (isNew) parentElement.append(root);
  parentElement.querySelector(".cc-waiting")?.removeAttribute("aria-busy");
  if (!desks.has(data.study) && desks.has(data.formerly)) {
    desks.set(data.study, Object.assign(desks.get(data.formerly), { study: data.study }));
    desks.delete(data.formerly);
  }
  if (!desks.has(data.study)) desks.set(data.study, new Desk(data.study, draw));
  const before = desk;
  [desk, canEdit] = [desks.get(data.study), data.can_edit];
  if (isNew || desk !== before || JSON.stringify(desk.filters) !== JSON.stringify(data.filters)) {
    const [, sentence, code] = /^(\d{1,9})-(\d{1,9})$/.exec(new URLSearchParams(location.search).get("at")) ?? [];
    desk.filters = data.filters;
    desk.start(isNew && sentence ? { sentence: Number(sentence), code: Number(code) } : null);
    document.activeElement?.blur(); // off the filter that was just chosen, so that keys decide again
  }
  desk.token = data.token;
  desk.changed();
}

function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties, { className: classes.join(" ") });
  element.append(...children.filter(Boolean));
  return element;
}

// It acts when pressed, as it may be drawn anew before it is released. The second press of a double click does
// nothing, since another question may have come under the pointer.
function button(label, key, action, { kind = "", disabled = false } = {}) {
  const onmousedown = (event) => event.button === 0 && event.detail < 2 && action();
  const onclick = (event) => event.detail === 0 && action();
  const hint = key && make("kbd", { ariaHidden: true }, key);
  return make(`button.cc-button${kind}`, { disabled, onmousedown, onclick }, label, hint);
}

function small(...words) {
  return make("p.cc-small", {}, ...words);
}

function draw() {
  if (!root.isConnected) return;
  root.ariaBusy = Boolean(desk.isSyncing);
  headline.textContent = desk.view?.headline ?? "";
  replace(card, desk.question ? drawScreen(desk.screen) : drawNoQuestion());
  replace(buttons, ...drawTools());
  replace(notices, ...drawNotices());
  noteField.hidden = !canEdit || !desk.question;
  if (noteField.value !== (desk.drafts.get(desk.draftKey) ?? "")) noteField.value = desk.drafts.get(desk.draftKey) ?? "";
  const address = new URL(location.href);
  if (desk.at) address.searchParams.set("at", desk.draftKey);
  else address.searchParams.delete("at");
  if (address.href !== location.href && !desk.isSyncing) history.replaceState(history.state, "", address);
}

// What has not changed is left alone, with its focus and any text that is selected in it.
function replace(parent, ...children) {
  const wanted = children.filter(Boolean);
  const isSame = wanted.length === parent.children.length && wanted.every((own, i) => own.isEqualNode(parent.children[i]));
  if (!isSame) parent.replaceChildren(...wanted);
  if (!isSame) parent.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

function drawScreen(screen) {
  const sentence = [make("span", {}, screen.before), " ", make("mark", {}, screen.text), " ", make("span", {}, screen.after)];
  return make(
    "div.cc-card",
    { id: `sentence-${screen.sentence}` },
    small(screen.where),
    make("p.cc-sentence", {}, ...sentence),
    ...screen.notes.map(([coder, note]) => small(make("b", {}, `${coder}'s note: `), note)),
    ...desk.questionsOf(screen).map((question) => drawQuestion(screen, question)),
  );
}

function drawQuestion({ sentence }, question) {
  const { title, about, options, is_yes_or_no } = desk.asked[question.code];
  const isCurrent = question.code === desk.at.code;
  const here = (action) => () => {
    if (desk.at.code !== question.code) desk.goTo(sentence, question.code);
    action?.();
  };
  const said = [...question.choices];
  if (question.answer) said.push(["Decided", question.answer]);
  else if (question.unseated) said.push(["Decided earlier", question.unseated]);
  const chips = said.map(([who, answer]) => make(answer === "Yes" ? "div.cc-info" : "div", {}, `${who}: `, make("b", {}, answer)));
  const keyOf = (i) => isCurrent && (is_yes_or_no ? "YN"[i] : i < 9 && String(i + 1));
  const choose = options.map(({ label }, i) =>
    button(label, keyOf(i), here(() => desk.choose(i)), { kind: isCurrent && !question.answer ? ".cc-primary" : "" }),
  );
  const reopen = question.answer && button("Reopen", "", here(() => desk.reopen()));
  return make(
    "section.cc-question",
    { id: `question-${sentence}-${question.code}`, ariaCurrent: isCurrent },
    make(
      "div.cc-row",
      {},
      make("b.cc-title", { onclick: here() }, title),
      make("div.cc-choices", {}, ...chips),
      canEdit && make("div.cc-row.cc-answers", {}, reopen, ...choose), // so that Reopen never takes an answer's place
    ),
    isCurrent && desk.replacing && drawReplacing(question),
    ...about.map((line) => small(line)),
    ...options.map((own) => own.about.length && small(make("b", {}, `${own.label}: `), own.about.join(" "))),
    ...question.notes.map((note) => small(`Note: ${note}`)),
    !question.answer && question.unseated && small("A later reading differs from that decision, so it is asked again."),
  );
}

function drawReplacing(question) {
  return make(
    "div.cc-alert.cc-warning.cc-row",
    { role: "status" },
    `This has been decided: ${question.answer}. Replace that with ${desk.replacing.option.label}?`,
    button("Replace", "R", () => desk.replace()),
    button("Keep it", "Esc", () => desk.keep()),
  );
}

function drawNoQuestion() {
  if (!desk.view || desk.isSyncing) return make("div.cc-card", {}, small(desk.error ?? "Loading…"));
  const more = desk.ahead().length ? " Next leads to the first that is left." : "";
  if (desk.at) return make("div.cc-card", {}, `This question has left the queue.${more && " Go on with Next."}`);
  return make("div.cc-card", {}, `You are at the end of the queue.${more}`);
}

function drawTools() {
  const canSaveNote = canEdit && desk.question?.answer;
  return [
    !canSaveNote && desk.drafts.get(desk.draftKey) && small("Saved when you decide."),
    canSaveNote && button("Save the note", "", () => desk.saveNote()),
    button("Back", "←", () => desk.back(), { disabled: !desk.behind() }),
    button("Next", "→", () => desk.skip(), { disabled: !desk.ahead().length }),
    canEdit && button("Undo my last decision", "U", () => desk.undo(), { disabled: !desk.done.length }),
  ];
}

function drawNotices() {
  const offline = `The server does not answer. Not saved yet: ${desk.outbox.length}. Keep this tab open.`;
  if (desk.isOffline && desk.outbox.length) return [make("div.cc-alert.cc-error", { role: "alert" }, offline)];
  if (!desk.notices.length) return [];
  const [{ sentence, code, what, words }, older] = [desk.notices.at(-1), desk.notices.length - 1];
  const look = () => {
    desk.notices.pop();
    desk.goTo(sentence, code);
  };
  const dismiss = () => {
    desk.notices = [];
    desk.changed();
  };
  const said = make("span", {}, words, small(what, older && ` And ${older} before this.`));
  return [make("div.cc-alert.cc-warning.cc-row", { role: "alert" }, said, what && button("Show it", "", look), button("Dismiss", "", dismiss))];
}

noteField.oninput = () => desk.type(noteField.value);
noteField.onkeydown = ({ key, isComposing }) => {
  if (isComposing || (key !== "Enter" && key !== "Escape")) return;
  if (key === "Enter" && desk.question) desk.saveNote();
  noteField.blur();
};

function verbOf(key) {
  const moves = {
    arrowleft: () => desk.back(),
    arrowright: () => desk.skip(),
    arrowup: () => desk.step(-1),
    arrowdown: () => desk.step(1),
  };
  if (key in moves || !canEdit) return moves[key];
  const keys = desk.asked[desk.at?.code]?.is_yes_or_no ? ["y", "n"] : [..."123456789"];
  if (keys.includes(key)) return () => desk.choose(keys.indexOf(key));
  return { u: () => desk.undo(), r: () => desk.replace(), escape: desk.replacing && (() => desk.keep()) }[key];
}

function onKey(event) {
  const { target, key = "" } = event;
  const isTyping = target.matches?.("input:not([type=radio]), textarea") && target.ariaExpanded !== "false";
  const isInWidget = key.startsWith("Arrow") && target !== document.body && target.closest?.("[role=radiogroup], [role=grid], input, canvas");
  if (!root.isConnected || isTyping || isInWidget || event.ctrlKey || event.metaKey || event.altKey) return;
  const verb = verbOf(key.toLowerCase());
  if (!verb) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) verb(); // a key that is held down counts once
}

addEventListener("keydown", onKey, true);
addEventListener("beforeunload", (event) => [...desks.values()].some((own) => own.isOffline && own.outbox.length) && event.preventDefault());
addEventListener("pagehide", () => desks.forEach((own) => own.outbox.length && post(own.request(), { keepalive: true })));
