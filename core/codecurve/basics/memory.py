"""The one cache in memory: studies, labels, features, results and charts. What was used longest ago goes first.

A value that refers to a study names it as its `owner`. The study is then counted once, and outlasts all that it owns.
"""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeVar

import pandas as pd
from cachetools import Cache, LRUCache

_MOST_BYTES = int(os.environ.get("CODECURVE_MEMORY_MB", 1000)) * 10**6
# Small things hold more than can be counted, and no one thing may push out all others.
_LEAST, _MOST = _MOST_BYTES // 400, _MOST_BYTES * 2 // 5

Value = TypeVar("Value")


@dataclass(frozen=True)
class _Entry:
    value: Any
    owner: Hashable
    size: int


_entries: LRUCache[Hashable, _Entry] = LRUCache(_MOST_BYTES, lambda entry: min(max(entry.size, _LEAST), _MOST))
_lock = threading.Lock()


def recall(key: Hashable, compute: Callable[[], Value], owner: Hashable = None) -> Value:
    found = find(key)
    return keep(key, compute(), owner) if found is None else found


def find(key: Hashable) -> Any:
    """None if it is not here."""
    with _lock:
        if entry := _entries.get(key):
            _entries.get(entry.owner)  # counts as a use
        return entry and entry.value


def keep(key: Hashable, value: Value, owner: Hashable = None) -> Value:
    size = _size(value, {id(owner)})
    with _lock:
        _entries[key] = _Entry(value, owner, size)
        if owner is not None and _entries.get(owner) is None:
            _entries[owner] = _Entry(owner, None, _size(owner, set()))
    return value


def forget(owner: Hashable) -> None:
    """Drop a study that has been superseded, with all that it owns."""
    with _lock:
        # The plain cache's way of reading does not count as a use.
        for key in [key for key in _entries if owner in (key, Cache.__getitem__(_entries, key).owner)]:
            del _entries[key]


def clear() -> None:
    with _lock:
        _entries.clear()


def _size(value: Any, counted: set[int]) -> int:
    """The bytes in the arrays and tables that a value holds."""
    if id(value) in counted:
        return 0
    counted.add(id(value))
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if is_dataclass(value) or hasattr(value, "nnz"):  # the second is a sparse array
        value = vars(value)
    if isinstance(value, dict):
        value = tuple(value.values())
    return sum(_size(part, counted) for part in value) if isinstance(value, tuple) else 0
