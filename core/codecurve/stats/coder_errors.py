"""Each coder's misses and false alarms for one code, and whether they exceed those of the other coders.

Arrays that end in [2] hold the figure for misses, and then that for false alarms.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from codecurve.basics.arrays import Array, ratio, sum_by
from codecurve.stats.intervals import jackknife_groups, jackknife_variance, widened, wilson
from codecurve.stats.yardsticks import Yardstick

TIMES_THE_OTHERS = 1.25


@dataclass(frozen=True, eq=False)
class Team:
    """Who made each reading, and in what setting. Coders are compared within a setting, such as a round."""

    coders: int
    groups: int
    group: Array  # [reading]: its jackknife group
    post: Array  # [reading]: its coder in its setting
    weight: Array  # [reading]: that of its sentence
    coder: Array  # [post]
    setting: Array  # [post]

    @classmethod
    def of(cls, coder: Array, coders: int, setting: Array, document: Array, weight: Array | float = 1) -> "Team":
        """The team behind some readings.

        coder, setting, document: [reading], as numbers. The first is under `coders`.
        weight: [reading], or one for all.
        """
        post, found = pd.factorize(setting.astype(np.int64) * coders + coder)
        group, groups = jackknife_groups(document)
        weight = np.broadcast_to(weight, len(coder))
        return cls(coders, groups, group, post, weight, found % coders, pd.factorize(found // coders)[0])

    def by_coder(self, values: Array) -> Array:
        """From `values` [post, ...] to their sums [coder, ...]."""
        return sum_by(self.coder, values, self.coders)

    def of_the_others(self, values: Array) -> Array:
        """From `values` [post, ...] to the sums of the other coders in each post's setting, in that shape."""
        return sum_by(self.setting, values, len(self.setting))[self.setting] - values

    def groups_with(self, readings: Array) -> Array:
        """[coder]: how many groups hold any of their readings at the positions `readings`."""
        found = np.unique(self.coder[self.post[readings]] * self.groups + self.group[readings])
        return np.bincount(found // self.groups, minlength=self.coders)

    @cached_property
    def cell(self) -> Array:
        """[reading]: its flat position in an array [post, group, 2], if it is a no."""
        return 2 * (self.post * self.groups + self.group)


@dataclass(frozen=True, eq=False)
class ErrorRates:
    """Each is [coder, 2], and NaN where it is undefined."""

    errors: Array
    cases: Array  # the sentences where the code applies, and those where it does not
    rate: Array
    low: Array
    high: Array
    others: Array  # the other coders' rate, in this coder's mix of settings
    evidence: Array  # that the rate is above theirs, as a normal score

    def standing_out(self, level: float) -> Array:
        """[coder, 2]: above the others beyond noise at this `level`, and by enough to matter."""
        return (self.evidence > -ndtri(level)) & (self.rate >= TIMES_THE_OTHERS * self.others)


def error_rates(team: Team, said: Array, yardstick: Yardstick) -> ErrorRates:
    """Each coder's rates of misses and false alarms, with Wilson's intervals from a jackknife by document.

    said: [reading]: whether the coder applied the code.
    team, yardstick: Who made those readings, and what each is held against.
    Returns: Arrays [coder, 2].
    """
    by_group = _tallies(team, said, yardstick.applies)
    pulls = by_group if yardstick.pull is yardstick.applies else _tallies(team, said, yardstick.pull)
    # [post, replicate, 2]: on all documents, and then without each group. Rounding keeps an empty sum at 0.
    errors, cases = (
        (own.sum(1, keepdims=True) - np.pad(pull, [(0, 0), (1, 0), (0, 0)])).round(9)
        for own, pull in zip(by_group, pulls, strict=True)
    )
    own_errors = team.by_coder(errors)
    own_cases = team.by_coder(cases)
    rates = ratio(own_errors, own_cases)
    rate = rates[:, 0]
    size = own_cases[:, 0]
    groups = (team.by_coder(by_group[1]) > 0).sum(1)

    def in_the_rate(doubt: Array) -> Array:
        return ratio(doubt * (1 - rate) ** 2 + doubt[:, ::-1] * rate**2, size**2)

    doubt = in_the_rate(yardstick.doubt)
    doubt_if_equal = in_the_rate(yardstick.doubt_if_equal)
    variance = _variance(rates)
    decided_groups = team.groups_with(yardstick.stand_ins)[:, None]
    effective = _effective_groups(groups, decided_groups, variance + doubt, ratio(rate * (1 - rate), size))
    low, high = widened(rate, *wilson(rate, variance, size, effective), np.nan_to_num(doubt), effective)
    others, evidence = _compared(team, errors, cases, doubt_if_equal, groups, decided_groups)
    return ErrorRates(own_errors[:, 0], size, rate, low, high, others, evidence)


def _compared(
    team: Team, errors: Array, cases: Array, doubt_if_equal: Array, groups: Array, decided_groups: Array
) -> tuple[Array, Array]:
    """The others' rate in the settings that a coder shares with them, and the evidence that the coder's is higher."""
    their_cases = team.of_the_others(cases)
    compared = team.by_coder(cases * (their_cases > 0))
    own = ratio(team.by_coder(errors * (their_cases > 0)), compared)
    others = ratio(team.by_coder(cases * np.nan_to_num(ratio(team.of_the_others(errors), their_cases))), compared)
    # A handful of cases that all went one way has no spread between documents, and proves nothing.
    own_size = compared[:, 0]
    their_size = team.by_coder(their_cases[:, 0])
    widest = np.clip(0.5, others[:, 0], own[:, 0])
    least = widest * (1 - widest) * (ratio(1, own_size) + ratio(1, their_size))
    # The others' open splits are in doubt too, and weigh less the more of them there are.
    variance = np.fmax(_variance(own - others), least + doubt_if_equal * (1 + ratio(own_size, their_size)))
    excess = ratio((own - others)[:, 0], np.sqrt(variance.clip(1e-12)))
    effective = _effective_groups(groups, decided_groups, variance, least)
    p_value = np.where(groups > 1, stdtr(np.maximum(effective - 1, 1), -excess), np.nan)
    return others[:, 0], -ndtri(p_value.clip(1e-300, 1 - 1e-15))


def _tallies(team: Team, said: Array, applies: Array) -> tuple[Array, Array]:
    """[post, group, 2] twice: the errors, and the cases in which they could have been made."""
    shape = (len(team.coder), team.groups, 2)
    counted = ~np.isnan(applies)
    cell = (team.cell + said)[counted]
    size = int(np.prod(shape))
    yes = np.bincount(cell, (team.weight * applies)[counted], size).reshape(shape)
    no = np.bincount(cell, team.weight[counted], size).reshape(shape) - yes
    misses = yes[..., 0]
    false_alarms = no[..., 1]
    return np.stack([misses, false_alarms], -1), np.stack([yes.sum(-1), no.sum(-1)], -1)


def _effective_groups(groups: Array, decided: Array, variance: Array, binomial: Array) -> Array:
    """Satterthwaite's. Where decisions stand for open splits, all but the binomial variance rests on them."""
    share = np.nan_to_num(1 - ratio(binomial, variance)).clip(0)
    mixed = 1 + 1 / (share**2 / (decided - 1).clip(1) + (1 - share) ** 2 / (groups - 1).clip(1))
    return np.where(decided > 0, np.minimum(groups, mixed.round()), groups)


def _variance(replicates: Array) -> Array:
    return jackknife_variance(replicates[:, 1:].swapaxes(0, 1))
