"""The practice exercise of lesson 00."""

from typing import Any

import numpy as np

from graphmode.checking.toolkit import Case, Dial, Formula


class ToFahrenheit(Formula):
    points, fed, batched, atol = 0, ("celsius",), ("celsius",), 1e-3

    def cases(self) -> list[Case]:
        return [Case("0, 20, 37 and 100 °C", celsius=np.array([0, 20, 37, 100], np.float32))]

    def reference(self, dial: Dial, celsius: Any) -> Any:
        # The straight line through two temperatures that both scales name.
        slope, freezing = np.polyfit([0, 100], [32, 212], 1)
        slope = dial(slope, no_scaling=1, ratio_inverted=1 / slope, wrong_direction=1 / slope)
        offset = freezing * dial(1, missing_offset=0, offset_first=slope, wrong_direction=-slope)
        return np.polyval([slope, offset], celsius)
