"""A sense's values that wait for the next frame."""

import math
from array import array
from typing import Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _wire as wire
from ._errors import MistakeError, unknown
from ._records import Sense

FLOATS = "f"
BOOLS = "B"


class PendingSense:
    """Holds either one value for each agent, by position, or single values, by id.

    The column is an `array` and not an ndarray, since it grows and shrinks with each spawn and despawn.
    """

    def __init__(self, info: Sense) -> None:
        self.info = info
        self.in_plan = True
        # The named values of earlier versions, which a running game may go on setting.
        self._former_choices: set[str] = set()
        self.column: array[Any] | None = None
        self.singles: dict[int, float] = {}

    def number_for(self, value: SupportsFloat | str) -> float:
        if isinstance(value, str):
            if value in self.info.choices:
                return self.info.choices.index(value)
            if value in self._former_choices:
                return self.info.start
            raise unknown(f"the sense {self.info.name!r}", "value", value, self.info.choices)
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            raise MistakeError(f"{value!r} is not a value for the sense {self.info.name!r}") from None

    def set_one(self, agent: int, position: int, value: float) -> None:
        """`position` may be one past the end of the column."""
        column = self.column
        if column is None:
            self.singles[agent] = value
            return
        if column.typecode == BOOLS:
            if value in (0, 1):
                value = int(value)
            else:
                column = self.column = array(FLOATS, column)
        if position == len(column):
            column.append(value)
        else:
            column[position] = value

    def set_all(self, values: NDArray[Any]) -> None:
        typecode = BOOLS if values.dtype == np.bool_ else FLOATS
        self.column = array(typecode, values.astype(typecode, copy=False).tobytes())
        self.singles.clear()

    def follow(self, info: Sense) -> None:
        """Takes up another version of the sense. Named values keep their names."""
        old, self.info, self.in_plan = self.info, info, True
        self._former_choices.update(old.choices)
        if old.choices != info.choices:
            self.singles = {agent: renumber(value, old, info) for agent, value in self.singles.items()}
            if self.column is not None:
                self.column = array(FLOATS, (renumber(value, old, info) for value in self.column))

    def write(self, batch: wire.Batch, rows: dict[int, dict[str, float]]) -> None:
        """Moves what waits into a frame's parts."""
        column, self.column = self.column, None
        name = self.info.name
        if self.in_plan:
            if column and column.typecode == BOOLS:
                batch.columns.add(sense=name, bools=column.tobytes())
            elif column:
                batch.columns.add(sense=name, floats=np.asarray(column, "<f4").tobytes())
            for agent, value in self.singles.items():
                rows.setdefault(agent, {})[name] = value
        self.singles.clear()


def renumber(value: float, old: Sense, new: Sense) -> float:
    """The number that a named value has in another version."""
    if not old.choices or not new.choices or old.choices == new.choices or math.isnan(value):
        return value
    name = old.choices[int(value)] if 0 <= value < len(old.choices) else None
    return new.choices.index(name) if name in new.choices else new.start


def numbers_in(values: ArrayLike, sense: str) -> NDArray[Any]:
    try:
        numbers = np.asarray(values)
    except ValueError as error:
        raise MistakeError(f"the values of {sense!r} are not an array: {error}") from None
    if numbers.ndim != 1 or numbers.dtype.kind not in "biuf":
        given = f"{numbers.dtype} in the shape {numbers.shape}"
        raise MistakeError(f"the values of {sense!r} must be one row of numbers or booleans, not {given}")
    return numbers


def values_in(column: wire.Column) -> list[float]:
    values = np.frombuffer(column.floats, "<f4") if column.floats else np.frombuffer(column.bools, np.uint8)
    return [float(value) for value in values]
