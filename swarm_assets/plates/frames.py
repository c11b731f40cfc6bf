"""A series whose frames are made as they are asked for, so that memory does not grow with it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

_FRAMES_IN_MEMORY = 8


class Frames(Sequence[Any]):
    def __init__(self, items: Sequence[Any], load: Callable[[Any], Any]) -> None:
        self._indices = range(len(items))
        self._load = lru_cache(_FRAMES_IN_MEMORY)(lambda index: load(items[index]))

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._indices[index]
        return [*map(self._load, chosen)] if isinstance(chosen, range) else self._load(chosen)
