// One person's place in one study's queue, and what they have done there. It knows nothing of how it is drawn.
//
// An action takes effect here at once, so the next key meets the next question. It stays in the outbox, which is
// sent in order, until the server has answered for it (see coding/meeting.py).

const RETRY_MS = 1000;
const ACTIONS_KEPT = 300;

class Desk {
  constructor(study, onChange) {
    const kept = JSON.parse(sessionStorage.getItem(`desk ${study}`)) ?? {};
    Object.assign(this, { study, onChange, outbox: kept.outbox ?? [], done: kept.done ?? [], notices: kept.notices ?? [] });
    this.drafts = new Map(kept.drafts); // notes that have been typed and not saved, by question
    this.start(null);
  }

  // `at` is a sentence and a code; either may be missing, for the first that is open.
  start(at) {
    Object.assign(this, { at, view: null, screens: new Map(), asked: {}, trail: new Map(), replacing: null });
    [this.isPlaced, this.cameFrom] = [false, undefined];
  }

  // The screens and questions as they will be once the outbox has arrived.

  questionsOf(screen) {
    const questions = screen.questions.map((question) => {
      const waiting = this.outbox.filter((own) => isOn(own, screen.sentence, question.code));
      return Object.assign({}, question, ...waiting.map((own) => own.after));
    });
    const ruledOut = questions.filter(({ answer }) => answer === "No").map(({ code }) => code);
    return questions.filter(({ code }) => !this.asked[code].within.some((parent) => ruledOut.includes(parent)));
  }

  get screen() {
    return this.screens.get(this.at?.sentence);
  }

  get question() {
    return this.screen && this.questionsOf(this.screen).find(({ code }) => code === this.at.code);
  }

  get draftKey() {
    return `${this.at?.sentence}-${this.at?.code}`;
  }

  isWanted = (question) => question.is_open || !this.filters.only_open;

  // Moving about. The place changes only by this person's own keys, so none can land on a question unseen.

  goTo(sentence, code) {
    this.recordNote();
    const screen = this.screens.get(sentence);
    const questions = screen ? this.questionsOf(screen) : [];
    code ??= (questions.find(({ is_open }) => is_open) ?? questions[0])?.code;
    this.at = sentence === undefined ? null : { sentence, code };
    this.replacing = null;
    if (screen) this.trail.set(sentence, code);
    this.changed();
  }

  // The screens that have something to ask, from the next one round to the one before this.
  ahead() {
    const here = this.screen?.place ?? -1;
    const others = (this.view?.screens ?? []).filter((own) => own.place !== here && this.questionsOf(own).some(this.isWanted));
    return [...others.filter(({ place }) => place > here), ...others.filter(({ place }) => place < here)];
  }

  behind() {
    const known = [...(this.view?.screens ?? []), ...[...this.trail.keys()].map((sentence) => this.screens.get(sentence))];
    const earlier = known.filter((own) => own && own.place < this.screen?.place);
    return this.screen ? earlier.sort((a, b) => a.place - b.place).at(-1) : known.findLast(Boolean);
  }

  skip() {
    if (this.ahead().length) this.goTo(this.ahead()[0].sentence);
  }

  back() {
    const sentence = this.behind()?.sentence;
    if (sentence !== undefined) this.goTo(sentence, this.trail.get(sentence));
  }

  step(by) {
    const questions = this.screen ? this.questionsOf(this.screen) : [];
    const next = questions[questions.findIndex(({ code }) => code === this.at.code) + by];
    if (next) this.goTo(this.at.sentence, next.code);
  }

  moveOn() {
    const questions = this.questionsOf(this.screen);
    const next = questions.slice(questions.findIndex(({ code }) => code === this.at.code) + 1).find(this.isWanted);
    if (next) return this.goTo(this.at.sentence, next.code);
    const [following] = this.ahead();
    if (following?.place > this.screen.place) return this.goTo(following.sentence);
    this.cameFrom = this.screen;
    this.goTo(); // the end of the queue, or of what has arrived of it
  }

  // Acting on the question that is shown.

  choose(index) {
    const option = this.question && this.asked[this.at.code].options[index];
    if (!option) return;
    if (!this.question.answer) return this.decide(option);
    if (option.label !== this.question.answer) {
      this.replacing = { option, seen: this.question.seen };
      return this.changed();
    }
    this.moveOn();
  }

  replace() {
    if (this.replacing) this.decide(this.replacing.option, this.replacing.seen);
  }

  keep() {
    this.replacing = null;
    this.changed();
  }

  decide(option, seen = this.question.seen) {
    this.record(option, seen);
    this.moveOn();
  }

  type(note) {
    this.drafts.set(this.draftKey, note);
    this.hasTyped = Boolean(this.question?.answer);
    this.save();
    this.onChange();
  }

  saveNote() {
    this.hasTyped = true;
    this.recordNote();
    this.changed();
  }

  // A note on an open question waits for its decision. One on a settled question is saved when it has been typed.
  recordNote() {
    const option = this.question && this.asked[this.at.code].options.find(({ label }) => label === this.question.answer);
    if (option && this.hasTyped && this.drafts.get(this.draftKey)?.trim()) this.record(option, this.question.seen);
    this.hasTyped = false;
  }

  record({ label, code, applies }, seen) {
    const [token, note] = [newToken(), this.drafts.get(this.draftKey)?.trim() ?? ""];
    const notes = [...this.question.notes, note].filter(Boolean);
    this.drafts.delete(this.draftKey);
    const action = { kind: "decide", token, seen, code, applies, note, round: this.screen.round };
    this.send(action, { answer: label, is_open: false, seen: token, notes });
  }

  reopen() {
    const action = { kind: "reopen", token: newToken(), seen: this.question.seen, code: this.at.code };
    this.send(action, { answer: "", is_open: true, seen: "", notes: [] });
    this.keep();
  }

  send(action, after) {
    const { answer, is_open, seen, notes } = this.question;
    const own = {
      ...this.at,
      action: { ...action, sentence: this.at.sentence, study: this.screen.token },
      what: `${this.screen.where}: ${this.asked[this.at.code].title}`,
      before: { answer, is_open, seen, notes },
      after,
    };
    this.outbox.push(own);
    this.done = [...this.done, own].slice(-ACTIONS_KEPT);
  }

  undo() {
    this.hasTyped = false;
    const own = this.done.pop();
    if (!own) return;
    const { kind, token, study, sentence, code, note } = own.action;
    const action = { kind: "undo", token, study, sentence, code, seen: own.after.seen };
    if (!own.isRefused) this.outbox.push({ ...own, action, after: own.before });
    if (kind === "decide" && note) this.drafts.set(`${own.sentence}-${own.code}`, note);
    this.goTo(own.sentence, own.code);
  }

  // Keeping in step with the server.

  save() {
    const { outbox, done, notices } = this;
    sessionStorage.setItem(`desk ${this.study}`, JSON.stringify({ outbox, done, notices, drafts: [...this.drafts] }));
  }

  changed() {
    this.save();
    this.sync();
    this.onChange();
  }

  request(mine = []) {
    const { study, filters } = this;
    const [token, at] = [this.view?.token ?? this.token, this.at?.sentence ?? this.cameFrom?.sentence ?? null];
    const body = { study, token, filters, at, actions: this.outbox.map(({ action }) => action) };
    return JSON.stringify({ ...body, mine: mine.map(({ sentence, code }) => [sentence, code]) });
  }

  async sync() {
    this.isBehind = true;
    if (this.isSyncing) return;
    this.isSyncing = true;
    while (this.isBehind) {
      this.isBehind = false;
      const [sent, filters, at] = [[...this.outbox], this.filters, this.at?.sentence];
      const mine = [...new Map(this.done.map((own) => [`${own.sentence}-${own.code}`, own])).values()];
      const reply = await post(this.request(mine));
      this.isOffline = !reply;
      if (reply) {
        this.hear(reply, sent, mine);
        if (reply.view && filters === this.filters) this.take(reply.view, at);
      } else {
        this.isBehind = true;
        this.onChange();
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
      this.save();
      this.isSyncing = this.isBehind;
      this.onChange();
    }
  }

  // Tell this person of their actions that were refused, and of their decisions that someone else has changed.
  hear({ refusals, view, error }, sent, mine) {
    this.error = error;
    this.outbox = this.outbox.filter((own) => !sent.includes(own));
    for (const own of sent) {
      const { kind, token, note } = own.action;
      if (!(token in refusals)) {
        const question = this.screens.get(own.sentence)?.questions.find(({ code }) => code === own.code);
        Object.assign(question ?? {}, own.after); // its screen may not be among those that come back
        continue;
      }
      const doing = { decide: `Your ${own.after.answer}`, reopen: "Reopening", undo: "Your undo" }[kind];
      this.tell(own, `${doing} was not saved. ${refusals[token]}`);
      for (const other of this.done) other.isRefused ||= other.action.token === token;
      if (note) this.drafts.set(`${own.sentence}-${own.code}`, note);
    }
    view?.mine.forEach((now, i) => {
      const own = mine[i];
      const isChanged = now.token !== own.after.seen && now.answer !== own.after.answer;
      if (!isChanged || own.isRefused || own.isTold || !own.after.answer || view.is_another_study) return;
      own.isTold = true;
      const how = now.answer ? `replaced your ${own.after.answer} with ${now.answer}` : `set aside your ${own.after.answer}`;
      this.tell(own, `Someone else has ${how}.`);
    });
  }

  tell({ sentence, code, what }, words) {
    this.notices.push({ sentence, code, what, words });
  }

  take(view, askedAt) {
    if (view.is_another_study) {
      this.start(null);
      [this.done, this.notices, this.drafts, this.isPlaced] = [[], [], new Map(), true];
      this.tell({}, "Another study, or a backup, has taken this one's place. Go on with Next.");
    }
    this.screens.delete(askedAt); // unless it is among these, it has left the queue
    for (const screen of view.screens) this.screens.set(screen.sentence, Object.assign(screen, { token: view.token }));
    Object.assign(this.asked, view.asked);
    this.view = view;
    if (!this.isPlaced) {
      this.isPlaced = true;
      const isThere = this.screen?.questions.some(({ code }) => code === this.at.code);
      if (this.at && !this.screen) this.tell({}, "The disagreement that this link names is no longer in the queue.");
      if (!isThere) this.goTo((this.screen ?? this.ahead()[0])?.sentence);
    } else if (!this.at && this.cameFrom && !this.isBehind) {
      const following = this.ahead().find(({ place }) => place > this.cameFrom.place);
      this.cameFrom = undefined;
      if (following) this.goTo(following.sentence);
    }
  }
}

function isOn(own, sentence, code) {
  return own.sentence === sentence && own.code === code;
}

function newToken() {
  return [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function post(body, options) {
  const answer = await fetch("adjudicating", { method: "POST", body, ...options }).catch(() => null);
  return answer?.ok ? answer.json().catch(() => null) : null;
}
