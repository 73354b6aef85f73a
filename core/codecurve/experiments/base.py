"""What an experiment is: a frozen description of some fitting, which doubles as its cache key."""

from collections.abc import Callable
from dataclasses import dataclass

from codecurve.arrays import Array
from codecurve.study.coding import Coding

Arrays = dict[str, Array]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    pass


Fit = Callable[[Experiment, Coding], Arrays]
