"""Observations: a picture of the screen, a vector of variables, or both."""

from typing import Any

import numpy as np
from gymnasium import spaces

from flashgym.errors import Error
from flashgym.library.machines import native_features
from flashgym.machine import Features, Machine, Pixels
from flashgym.task.expression import Values
from flashgym.task.manifest import Manifest

_LARGEST = float(np.finfo(np.float32).max)


class Observer:
    """The builder of a manifest's observations from a machine. `space` is their Gymnasium space."""

    def __init__(self, manifest: Manifest) -> None:
        self._options = options = manifest.options
        names = [name for name, each in manifest.variables.items() if each.type != "text"]
        self._native = native_features(manifest)
        self.features = self._native or Features(
            "variables", names, f"the variables {', '.join(names)}"
        )
        """What the vector of an observation holds."""
        self.names = self.features.names
        if options.obs != "pixels" and not self.names:
            raise Error(
                f"obs={options.obs!r} needs a manifest that lists numbers under [variables]."
            )
        shape = options.size[1], options.size[0], 1 if options.grayscale else 3
        parts: dict[str, spaces.Space[Any]] = {
            "pixels": spaces.Box(0, 255, shape, np.uint8),
            "variables": spaces.Box(-_LARGEST, _LARGEST, (len(self.names),), np.float32),
        }
        self.space = spaces.Dict(parts) if options.obs == "both" else parts[options.obs]

    def observe(self, machine: Machine, values: Values) -> Any:
        options = self._options
        if options.obs == "variables":
            return self._vector(machine, values)
        pixels = self.picture(machine, options.grayscale)
        return (
            pixels
            if options.obs == "pixels"
            else {"pixels": pixels, "variables": self._vector(machine, values)}
        )

    def picture(self, machine: Machine, grayscale: bool) -> Pixels:
        options = self._options
        if not options.crop:
            return machine.screen(options.size, grayscale)
        from flashgym._util.pictures import scaled  # which loads Numba

        x, y, width, height = options.crop
        part = machine.picture()[y:, x:][: height or None, : width or None]
        if not part.size:
            if x >= machine.size[0] or y >= machine.size[1]:
                raise Error(
                    f"The crop {options.crop} lies outside the screen, which is {machine.size}."
                )
            part = np.zeros((1, 1, 3), np.uint8)  # a smaller video mode draws nothing there
        return scaled(part, options.size, grayscale)

    def _vector(self, machine: Machine, values: Values) -> Any:
        if self._native:
            return machine.features()
        return np.array(
            [min(max(float(values[name]), -_LARGEST), _LARGEST) for name in self.names], np.float32
        )
