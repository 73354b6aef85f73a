"""From a request to the coder that will answer and the sentences that will be sent. Nothing here sends anything."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from codecurve.basics.arrays import Array, digest
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import count, figure, listed
from codecurve.machines import coders, journal, prompt, server
from codecurve.machines.answers import WORTH_RETRYING
from codecurve.machines.coders import ModelCoder
from codecurve.machines.form import form_of
from codecurve.machines.journal import Journal
from codecurve.machines.recipe import ModelRecipe
from codecurve.machines.request import ALL, RunRequest
from codecurve.machines.server import Server
from codecurve.study import catalogue
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from codecurve.study.origins import hand_coded
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study

_RESERVED = ADJUDICATED, "none", "classifier", "(classifier)"  # as --machine and --coders take them
_OF_THE_RECIPE = "prompt", "temperature", "max_tokens", "neighbours"


@dataclass(frozen=True, eq=False)
class CoderState:
    """How far a coder is. Each array has a place per sentence of the study."""

    study: Study
    coder: ModelCoder
    journal: Journal | None = None  # of a run that was killed

    @cached_property
    def read(self) -> Array:
        outcomes = self.journal.outcomes if self.journal else {}
        unsaved = [sentence for sentence, outcome in outcomes.items() if not isinstance(outcome, str)]
        return self._among(self.coder.read(self.study)) | self._among(unsaved)

    @cached_property
    def unread(self) -> dict[str, Array]:
        """By cause."""
        causes = {sentence: cause for cause, sentences in self.coder.unread.items() for sentence in sentences}
        if self.journal:
            causes |= {sentence: cause for sentence, cause in self.journal.outcomes.items() if isinstance(cause, str)}
        return {
            cause: self._among([sentence for sentence, own in causes.items() if own == cause]) & ~self.read
            for cause in sorted(set(causes.values()))
        }

    @cached_property
    def left(self) -> Array:
        """Those with text that it has yet to be asked about, or that are worth asking about again."""
        return (self.study.sentences["text"] != "").to_numpy() & ~self.read & ~self.unread_for(retrying=False)

    @property
    def is_outdated(self) -> bool:
        """Whether the codebook has been edited since its prompt was made."""
        record = self.study.record
        made = catalogue.coders(record).things.get(self.coder.id, {}).get("change", record.next_change)
        tables = (*catalogue.CODE_TABLES, "definitions")
        return any((record.standing(table)["change"].to_numpy() > made).any() for table in tables)

    def unread_for(self, retrying: bool) -> Array:
        marks = [own for cause, own in self.unread.items() if (cause in WORTH_RETRYING) == retrying]
        return np.any([self._among([]), *marks], 0)

    def _among(self, ids: Array | list[int]) -> Array:
        marked = np.zeros(len(self.study.record["sentences"]), bool)
        marked[ids] = True
        return marked[self.study.ids]


@dataclass(frozen=True, eq=False)
class Proposal:
    library: Library
    request: RunRequest
    server: Server
    state: CoderState
    sentences: Array  # their numbers, in the order to be sent

    @property
    def study(self) -> Study:
        return self.state.study

    @property
    def coder(self) -> ModelCoder:
        return self.state.coder

    @cached_property
    def passages(self) -> prompt.Passages:
        return prompt.Passages(self.study, self.coder.recipe.neighbours)

    @cached_property
    def tokens(self) -> int:
        return self.passages.tokens(self.sentences, self.coder.recipe.prompt)

    @cached_property
    def fingerprint(self) -> str:
        """The same for as long as the same would be sent to the same place."""
        return digest(str(self), self.coder.recipe, self.study.ids[self.sentences])

    def __str__(self) -> str:
        """What must be said before anything is sent."""
        recipe = self.coder.recipe
        answered = int(self.state.read.sum())
        context = ", each with the text around it," if recipe.neighbours and (self.study.previous >= 0).any() else ""
        tokens = figure(float(f"{self.tokens:.2g}"), 0)
        asked = catalogue.codes(self.study.record).position[[id for own in recipe.form for id in own.codes.values()]]
        others = [code for place, code in enumerate(self.study.codes) if place not in asked]
        lines = [
            f'This sends {count(len(self.sentences), "sentence")}{context} to "{recipe.model}" at {self.server}: '
            f"about {tokens} tokens with the prompt, and the answers besides.",
            self.server.whereabouts(recipe.model),
            f'The coder "{self.coder.name}" has read {answered:,} already, which are not sent again.'
            if answered
            else f'The answers will be those of the coder "{self.coder.name}".',
        ]
        if self.state.is_outdated:
            lines.append("It keeps its own prompt, although the codebook has changed since.")
        if others:
            lines.append(f"It is not asked about {listed(others)}.")
        return "\n".join(lines)


def coder_states(library: Library, study: Study) -> list[CoderState]:
    """Of every coder that codecurve has run on this study, saved or not, oldest first."""
    saved = {coder.id: CoderState(study, coder) for coder in coders.stored(study)}
    unsaved = []
    for own in journal.unsaved(library, study):
        if own.coder.id in saved:
            saved[own.coder.id] = replace(saved[own.coder.id], journal=own)
        elif own.outcomes:
            name = coders.free_name(own.coder.name, study.coders["coder"])
            unsaved.append(CoderState(study, replace(own.coder, name=name), own))
    return [*saved.values(), *unsaved]


def recipe_for(study: Study, request: RunRequest) -> ModelRecipe:
    form = form_of(study)
    text = prompt.whole(request.prompt or prompt.instructions(study, form), form)
    return ModelRecipe(request.model.strip(), text, form, request.temperature, request.max_tokens, request.neighbours)


def state_for(library: Library, study: Study, request: RunRequest) -> CoderState:
    """A coder goes on only with the recipe that it was made with."""
    known = coder_states(library, study)
    name = tidy(request.name)
    named = next((own for own in known if fold(own.coder.name) == fold(name)), None)
    if not request.model.strip():
        if not named:
            made = f", or name a coder to go on with: {listed([own.coder.name for own in known], 8)}" if known else ""
            raise CodecurveError(f"Say which model to ask, by its name on the server{made}.")
        if any(getattr(request, own) != getattr(RunRequest, own) for own in _OF_THE_RECIPE):
            raise CodecurveError("A prompt or a setting of its own makes a new coder. Give a model and a new name too.")
        return named
    recipe = recipe_for(study, request)
    taken = [*_RESERVED, *study.coders["coder"]]
    differences = named.coder.recipe.differences(recipe) if named else []
    if named and differences:
        raise CodecurveError(
            f'"{named.coder.name}" was made with another {listed(differences)}, so this would be a new coder. '
            "Give it a new name, or name no model to go on with that coder as it was made."
        )
    if named:
        return named
    if not name:
        if same := [own for own in known if own.coder.recipe == recipe]:
            return same[-1]
        name = coders.free_name(tidy(recipe.model), [*taken, *(own.coder.name for own in known)])
    if fold(name) in map(fold, taken):
        raise CodecurveError(f'The name "{name}" is taken. Give the language model a name of its own.')
    return CoderState(study, ModelCoder(name, recipe))


def prepare(library: Library, name: str, request: RunRequest) -> Proposal:
    study = library.edit(name, lambda study: study)  # refuses now whoever could not save the answers
    address = server.from_environment()
    state = state_for(library, study, request)
    wanted = (study.sentences["text"] != "").to_numpy()
    if not wanted.any():
        raise NotEnoughData(f'"{study.name}" has no text for a language model to read. Import the sentences.')
    if request.sentences != ALL:
        wanted = wanted & hand_coded(study)
    if not wanted.any():
        raise NotEnoughData(
            f'Nobody has coded the text of "{study.name}" yet, so a language model could not be judged. '
            "Code a pilot first, or send all sentences."
        )
    sentences = _in_order(state, np.flatnonzero(wanted & state.left))
    if limit := request.limit:
        killed = state.journal
        if killed and (killed.sentences, killed.limit) == (request.sentences, limit):
            limit -= sum(outcome not in WORTH_RETRYING for outcome in killed.outcomes.values())
        sentences = sentences[: max(limit, 0)]
    return Proposal(library, request, address, state, sentences)


def _in_order(state: CoderState, sentences: Array) -> Array:
    """What judges a machine best comes first, and what failed before comes last. Like sentences are shuffled, the same
    way for every coder, so that a part speaks for the whole and two prompts meet the same sentences.
    """
    study = state.study
    coded = hand_labels(state.study)
    read_twice, read_once, otherwise_coded, uncoded, failed_before = range(5)
    rank = np.where(hand_coded(study), otherwise_coded, uncoded)
    is_twice = coded.judges.max(1, initial=0) >= 2
    rank[coded.sentences[coded.typical]] = np.where(is_twice, read_twice, read_once)[coded.typical]
    rank[state.unread_for(retrying=True)] += failed_before
    shuffled = np.random.default_rng(0).random(len(study.record["sentences"]))[study.ids[sentences]]
    return sentences[np.argsort(rank[sentences] + shuffled)]
