"""From an axis and its values to pixels and ticks."""

import math

import numpy as np

from vimstab.report.charts.model import Axis

_MARGIN = 0.05


class Scale:
    def __init__(self, axis: Axis, values: np.ndarray) -> None:
        self._axis = axis
        if axis.rows:
            self._low, self._high = len(axis.rows) - 0.5, -0.5
            return
        known = self._linear(np.array(axis.limits) if axis.limits else values)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
        # Equal values, or values that differ only by rounding, still need some room.
        if high - low <= 1e-9 * abs(high):
            margin = abs(high) / 10 or 1
        else:
            margin = 0 if axis.limits else _MARGIN * (high - low)
        self._low, self._high = low - margin, high + margin

    def _linear(self, values: np.ndarray) -> np.ndarray:
        if not self._axis.log:
            return values
        with np.errstate(divide="ignore"):
            return np.log10(np.maximum(values, self._axis.zero_at or 0))

    def share(self, values: np.ndarray | float) -> np.ndarray:
        """How far along the axis each value is, from 0 to 1. What lies beyond stops at the end."""
        return np.clip(
            (self._linear(np.asarray(values)) - self._low) / (self._high - self._low), 0, 1
        )

    def ticks(self, most: int) -> dict[float, str]:
        """At most so many round values, with their labels."""
        axis = self._axis
        if axis.rows:
            return {}
        values = self._log_ticks(most) if axis.log else []
        if len(values) < 2:
            ends = (10**self._low, 10**self._high) if axis.log else (self._low, self._high)
            values = _even_ticks(*ends, most, axis.whole)
        labels = {value: f"{value:.0%}" if axis.percent else _label(value) for value in values}
        if axis.zero_at is None:
            return labels
        clear = self.share(axis.zero_at) + 0.6 / most
        return {axis.zero_at: "0"} | {at: s for at, s in labels.items() if self.share(at) > clear}

    def _log_ticks(self, most: int) -> list[float]:
        powers = range(math.floor(self._low), math.ceil(self._high) + 1)
        for steps in ((1, 2, 5), (1, 3), (1,)):
            values = [float(f"{step}e{power}") for power in powers for step in steps]
            values = [v for v in values if v and self._low <= math.log10(v) <= self._high]
            if len(values) <= most:
                break
        return [v for v in values[:: math.ceil(len(values) / most) or 1] if v >= self._axis.whole]


def _even_ticks(low: float, high: float, most: int, whole: bool) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (max(factor * unit, whole) for factor in (1, 2, 5, 10, 20)):
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(multiples) <= most:
            break
    return [multiple * step for multiple in multiples]


def _label(value: float) -> str:
    size = abs(value)
    if 1e3 <= size < 1e9 and value % 1000 == 0:
        text = f"{value / 1e6:.9g}M" if size >= 1e6 else f"{value / 1e3:.9g}k"
    else:
        text = f"{value:,.10g}" if size < 1e9 else f"{value:.7g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
