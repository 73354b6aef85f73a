"""Running a language model from a page: choose or make a coder, agree to what is sent, and follow the run."""

from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from codecurve.errors import CodecurveError
from codecurve.machines import journal, run, server
from codecurve.machines.answers import WORTH_RETRYING
from codecurve.machines.plan import Plan, Standing, prepare, standings
from codecurve.machines.receipt import by_cause
from codecurve.machines.recipe import Recipe
from codecurve.machines.request import ALL, CODED, Request
from codecurve.study.model import Study
from codecurve.study.origins import hand_coded
from codecurve.ui import clicks, new_coder, session, text
from codecurve.wording import count, count_that, listed

_NEW = ""  # no coder has this name
# In the session: the request that awaits a yes, the coder that is shown, and the run that this tab saw last.
_ASKING, _CHOSEN, _SEEN = "_llm_asking", "llm-coder", "_llm_seen"


def section() -> None:
    study = session.study()
    st.subheader("A language model as a coder", anchor="language-model")
    with st.container(key="language-model"), session.reporting_errors():
        latest = run.latest(session.library(), study)
        if latest and not latest.finished.is_set():
            _follow(latest)
        elif journal.is_running(session.library().home, study):
            text.alert("A language model is coding this study from a command or a program. This page will follow.")
        elif session.can_edit():
            _offer(study, latest)
        else:
            _show_only(study)


def _follow(running: run.Run) -> None:
    """The pulse keeps this up to date, and carries its Cancel."""
    session.visitor().run.follows = running
    cancel = '<button class="cc-button">Cancel the run</button>' * session.can_edit()
    text.plain(f'"{running.coder}" is coding. The run goes on if you close this tab.')
    st.html(
        f'<div class="cc-run"><div><span>{escape(str(running.progress))}</span>'
        f'<progress aria-label="Sentences answered" value="{running.progress.share}"></progress></div>{cancel}</div>'
    )


def _show_only(study: Study) -> None:
    who = "A frozen study cannot be coded." if study.settings.frozen else "Only an editor can start a run."
    text.small(who)
    if known := {own.coder.name: own for own in standings(session.library(), study) if not own.journal}:
        _describe(known[st.selectbox("Language model", list(known), len(known) - 1)])


def _offer(study: Study, latest: run.Run | None) -> None:
    state, known = st.session_state, {own.coder.name: own for own in standings(session.library(), study)}
    if latest:
        receipt = latest.receipt
        if receipt.change is None or study.record.stands[receipt.change : receipt.change + 1].all():
            text.alert(str(receipt), "error" if receipt.problem else "info" if receipt.left else "success")
        if state.get(_SEEN) != latest.progress.began:
            state[_SEEN], state[_CHOSEN] = latest.progress.began, latest.coder if latest.coder in known else _NEW
    if state.get(_CHOSEN) not in [_NEW, *known] or not known:
        state[_CHOSEN] = [_NEW, *known, *(name for name, own in known.items() if own.journal)][-1]
    if known:
        st.selectbox("Language model", [*known, _NEW], format_func=lambda name: name or "A new coder…", key=_CHOSEN)
    if standing := known.get(state[_CHOSEN]):
        _describe(standing)
    try:
        address = server.from_environment()
    except server.NoServer as error:
        text.alert(str(error))
        if not standing:
            new_coder.show_prompt(study)
        return
    if standing:
        _offer_more(standing)
    else:
        text.small(f"It reads the hand-coded sentences first, so that you can judge it. The server is {address}.")
        first = {"Run it on the hand-coded sentences…": CODED}
        _offer_buttons(study, new_coder.form(study), first if hand_coded(study).any() else {"Run it on all…": ALL})


def _describe(standing: Standing) -> None:
    coder, coded = standing.coder, hand_coded(standing.study)
    parts = [
        f"{int(standing.read[own].sum()):,} of {count(int(own.sum()), noun)}"
        for own, noun in ((coded, "hand-coded sentence"), (~coded, "other sentence"))
        if own.any()
    ]
    text.plain(f"It has read {listed(parts)}.")
    unread = {cause: int(own.sum()) for cause, own in standing.unread.items() if own.any()}
    settings = ", ".join(f"{name} {value}" for name, value in (coder.sent or {}).items())
    text.small(
        *[f"Unread, and not counted as a no: {by_cause(unread)}."] * bool(unread),
        *[f"{coder.model}, run on {listed(coder.dates)}, with {settings or 'no settings'}."] * bool(coder.model),
    )
    with st.expander("Its prompt"):
        st.code(coder.recipe.prompt, language=None, wrap_lines=True, height=320)
        if session.can_edit():
            st.button("Make a new coder from it", on_click=_copy, args=(standing.study.name, coder.recipe))


def _copy(study: str, recipe: Recipe) -> None:
    st.session_state[_CHOSEN] = _NEW
    new_coder.fill_from(study, recipe)


def _offer_more(standing: Standing) -> None:
    study, request, coded = standing.study, Request(name=standing.coder.name), hand_coded(standing.study)
    if killed := standing.journal:
        kept = sum(outcome not in WORTH_RETRYING for outcome in killed.outcomes.values())
        text.alert(f"Its last run was cut short. {count_that(kept, 'answer', 'is', 'are')} kept.", "warning")
        _offer_buttons(study, replace(request, limit=killed.limit), {"Go on…": killed.sentences}, has_limit=False)
        clicks.once("Save the answers, and send no more", partial(_save, study.name, request), killed.token)
        return
    steps, first, left = {}, int((standing.left & coded).sum()), int(standing.left.sum())
    if first:
        steps[f"Go on with {count(first, 'hand-coded sentence')}…"] = CODED
    if left > first:
        steps[f"Run it on the rest: {count(left, 'sentence')}…"] = ALL
    if steps:
        _offer_buttons(study, request, steps)


def _offer_buttons(study: Study, request: Request, steps: dict[str, str], has_limit: bool = True) -> None:
    """`steps` gives each button's sentences. A press only asks, about the fields as they are then."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if has_limit:
            why = "Those that two coders read come first, in a random order that is the same for every model."
            limit = st.number_input("At most", 1, None, None, 100, placeholder="No limit", width=180, help=why)
            request = replace(request, limit=limit)
        asked = {sentences: (study.name, replace(request, sentences=sentences)) for sentences in steps.values()}
        for label, sentences in steps.items():
            if st.button(label, key=f"llm-ask-{sentences}"):
                st.session_state[_ASKING] = asked[sentences]
    if st.session_state.get(_ASKING) not in asked.values():
        st.session_state.pop(_ASKING, None)
    elif st.session_state[_CHOSEN] == _NEW and not request.model:
        text.alert("Type the model's name, as the server knows it.", "warning")
    else:
        _ask(prepare(session.library(), *st.session_state[_ASKING]))


def _ask(plan: Plan) -> None:
    if not (len(plan.sentences) or plan.standing.journal):
        text.alert(f'The coder "{plan.coder.name}" has this model, prompt and settings, and has read these sentences.')
        return
    with st.container(border=True):
        text.plain(str(plan))
        with st.container(horizontal=True):
            label = f"Send {count(len(plan.sentences), 'sentence')}"
            # Streamlit keeps a button's action while its tab is open, and that must not keep the study.
            agreed = partial(_start, plan.study.name, plan.request, plan.fingerprint)
            clicks.once(label, agreed, plan.fingerprint, type="primary")
            st.button("Not now", on_click=st.session_state.pop, args=(_ASKING, None))


def _start(study: str, request: Request, agreed_to: str) -> bool:
    try:
        plan = prepare(session.library(), study, request)
        if plan.fingerprint != agreed_to:
            raise CodecurveError("The study has changed, so nothing was sent. Look again at what would be.")
        run.start(plan)
    except CodecurveError as error:
        session.flash(str(error), "error")
        return False
    st.session_state.pop(_ASKING, None)
    return True


def _save(study: str, request: Request) -> bool:
    try:
        plan = prepare(session.library(), study, replace(request, sentences=ALL))
        run.start(replace(plan, sentences=plan.sentences[:0]))
    except CodecurveError as error:
        session.flash(str(error), "error")
        return False
    return True
