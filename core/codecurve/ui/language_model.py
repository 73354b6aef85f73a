"""Running a language model from a page: choose or make a coder, agree to what is sent, and follow the run."""

from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.conventions.wording import count, count_that, listed
from codecurve.machines import journal, run, server
from codecurve.machines.answers import WORTH_RETRYING
from codecurve.machines.proposal import CoderState, Proposal, coder_states, prepare
from codecurve.machines.receipt import by_cause
from codecurve.machines.recipe import ModelRecipe
from codecurve.machines.request import ALL, CODED, RunRequest
from codecurve.study.origins import hand_coded
from codecurve.study.view import Study
from codecurve.ui import clicks, new_coder, session, text

_NEW = ""  # no coder has this name
# In the session:
_CHOSEN = "llm-coder"  # the coder that is shown
_PRESSED = "_llm_pressed"  # the sentences that a button has just asked for
_ASKING = "_llm_asking"  # the study and the request that await a yes
_REFUSAL = "_llm_refusal"  # why a yes started nothing; the top of the page is out of sight
_SEEN = "_llm_seen"  # the run whose end this tab saw last


def section() -> None:
    study = session.study()
    st.subheader("A language model as a coder", anchor="language-model")
    with st.container(key="language-model"), session.reporting_errors():
        if refusal := st.session_state.pop(_REFUSAL, ""):
            text.alert(refusal, "error")
        latest = run.latest(session.library(), study)
        # One that has ended since this page opened the study is followed too, until the next drawing.
        if latest and latest.ended > session.visitor().run.began:
            _follow(latest)
        elif journal.is_running(session.library().home, study):
            text.alert("A language model is coding this study from a command or a program, which can cancel it.")
        elif session.can_edit():
            _offer(study, latest)
        else:
            _show_only(study)


def _follow(running: run.Run) -> None:
    """The pulse keeps this up to date, and carries its Cancel."""
    session.visitor().run.follows = running
    cancel = '<button class="cc-button">Cancel the run</button>' if session.can_edit() else ""
    text.plain(f'"{running.coder}" is coding. The run goes on if you close this tab.')
    st.html(
        f'<div class="cc-run"><div><span>{escape(str(running.progress))}</span>'
        f'<progress aria-label="Sentences answered" value="{running.progress.share}"></progress></div>{cancel}</div>'
    )


def _show_only(study: Study) -> None:
    who = "A frozen study cannot be coded." if study.settings.frozen else "Only an editor can start a run."
    text.small(who)
    if known := {own.coder.name: own for own in coder_states(session.library(), study) if not own.journal}:
        _describe(known[st.selectbox("Coder", list(known), len(known) - 1)])


def _offer(study: Study, latest: run.Run | None) -> None:
    state = st.session_state
    known = {own.coder.name: own for own in coder_states(session.library(), study)}
    if latest:
        receipt = latest.receipt
        if receipt.problem or study.token == latest.study_token:
            is_done = receipt.read > sum(receipt.unread.values()) and not receipt.left
            if receipt.problem:
                text.alert(str(receipt), "error")
            else:
                text.alert(str(receipt), "success" if is_done else "info")
        if state.get(_SEEN) != latest.ended:
            state[_SEEN] = latest.ended
            state[_CHOSEN] = latest.coder if latest.coder in known else _NEW
    if state.get(_CHOSEN) not in [_NEW, *known] or not known:
        state[_CHOSEN] = [_NEW, *known, *(name for name, own in known.items() if own.journal)][-1]
    if known:
        st.selectbox("Coder", [*known, _NEW], format_func=lambda name: name or "A new coder…", key=_CHOSEN)
    if coder_state := known.get(state[_CHOSEN]):
        _describe(coder_state)
    try:
        address = server.from_environment()
    except server.NoServer as error:
        text.alert(str(error))
        if not coder_state:
            new_coder.show_prompt(study)
        return
    if coder_state:
        _offer_more(coder_state)
    else:
        text.small(f"The server is {address}. Nothing is sent until you have seen what would be, and agreed.")
        first = {"Run it on the hand-coded sentences…": CODED}
        _offer_buttons(study, new_coder.form(study), first if hand_coded(study).any() else {"Run it on all…": ALL})


def _describe(coder_state: CoderState) -> None:
    coder = coder_state.coder
    coded = hand_coded(coder_state.study)
    parts = [
        f"{int(coder_state.read[own].sum()):,} of {count(int(own.sum()), noun)}"
        for own, noun in ((coded, "hand-coded sentence"), (~coded, "other sentence"))
        if own.any()
    ]
    text.plain(f"It has read {listed(parts)}.")
    unread = {cause: int(own.sum()) for cause, own in coder_state.unread.items() if own.any()}
    settings = ", ".join(f"{name} {value}" for name, value in (coder.sent or {}).items())
    if unread:
        text.small(f"Unread, and not counted as a no: {by_cause(unread)}.")
    if coder.model:
        text.small(f"{coder.model}, run on {listed(coder.dates)}, with {settings or 'no settings'}.")
    with st.expander("Its prompt"):
        st.code(coder.recipe.prompt, language=None, wrap_lines=True, height=320)
        if session.can_edit():
            st.button("Make a new coder from it", on_click=_copy, args=(coder_state.study.name, coder.recipe))


def _copy(study: str, recipe: ModelRecipe) -> None:
    st.session_state[_CHOSEN] = _NEW
    new_coder.fill_from(study, recipe)


def _offer_more(coder_state: CoderState) -> None:
    study = coder_state.study
    coded = hand_coded(coder_state.study)
    killed = coder_state.journal
    steps = {}
    first = int((coder_state.left & coded).sum())
    left = int(coder_state.left.sum())
    if first:
        steps[f"Go on with {count(first, 'hand-coded sentence')}…"] = CODED
    if left > first:
        steps[f"Run it on the rest: {count(left, 'sentence')}…"] = ALL
    if not (steps or killed):
        return
    request = RunRequest(name=coder_state.coder.name, **new_coder.settings(study, new_coder.PACE))
    if killed:
        kept = sum(outcome not in WORTH_RETRYING for outcome in killed.outcomes.values())
        text.alert(f"Its last run was cut short. {count_that(kept, 'answer', 'is', 'are')} kept.", "warning")
        with st.container(horizontal=True):
            st.button("Go on…", on_click=st.session_state.update, args=({_PRESSED: killed.sentences},))
            clicks.once("Save the answers, and send no more", partial(_start, study.name, request, None), killed.token)
        _ask_if_pressed(study, replace(request, limit=killed.limit))
    else:
        _offer_buttons(study, request, steps)


def _offer_buttons(study: Study, request: RunRequest, steps: dict[str, str]) -> None:
    """`steps` gives each button's sentences."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        why = "Those that two coders read come first, in a random order that is the same for every model."
        limit = st.number_input("Most sentences", 1, None, None, 100, placeholder="No limit", width=180, help=why)
        for label, sentences in steps.items():
            st.button(label, key=f"llm-{sentences}", on_click=st.session_state.update, args=({_PRESSED: sentences},))
    _ask_if_pressed(study, replace(request, limit=limit))


def _ask_if_pressed(study: Study, request: RunRequest) -> None:
    """About the fields as they are at the press. Changing one takes the question away."""
    state = st.session_state
    if sentences := state.pop(_PRESSED, None):
        state[_ASKING] = study.name, replace(request, sentences=sentences)
    if state.get(_ASKING) not in [(study.name, replace(request, sentences=own)) for own in (CODED, ALL)]:
        state.pop(_ASKING, None)
    elif state[_CHOSEN] == _NEW and not request.model:
        text.alert("Type the model's name, as the server knows it.", "warning")
    else:
        _ask(prepare(session.library(), *state[_ASKING]))


def _ask(proposal: Proposal) -> None:
    if not (len(proposal.sentences) or proposal.state.journal):
        text.alert(
            f'The coder "{proposal.coder.name}" has this model, prompt and settings, and has read these sentences.'
        )
        return
    with st.container(border=True):
        text.plain(str(proposal))
        with st.container(horizontal=True):
            label = f"Send {count(len(proposal.sentences), 'sentence')}"
            # Streamlit keeps a button's action while its tab is open, and that must not keep the study.
            agreed = partial(_start, proposal.study.name, proposal.request, proposal.fingerprint)
            clicks.once(label, agreed, proposal.fingerprint, type="primary")
            st.button("Not now", on_click=st.session_state.pop, args=(_ASKING, None))


def _start(study: str, request: RunRequest, agreed_to: str | None) -> bool:
    """With nothing agreed to, it only saves the answers of a run that was cut short."""
    try:
        proposal = prepare(session.library(), study, request if agreed_to else replace(request, sentences=ALL))
        if agreed_to not in (None, proposal.fingerprint):
            raise Conflict("The study has changed, so nothing was sent. Look again at what would be.")
        run.start(proposal if agreed_to else replace(proposal, sentences=proposal.sentences[:0]))
    except CodecurveError as error:
        st.session_state[_REFUSAL] = str(error)
        return False
    st.session_state.pop(_ASKING, None)
    return True
