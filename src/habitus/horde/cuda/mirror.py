"""The GPU's copy of the current transition."""

import numpy as np
from numba import cuda

from habitus.core.part import Array
from habitus.horde.bounds import require_shape
from habitus.horde.cuda.arguments import DeviceArray, Features, HostOrDevice
from habitus.horde.cuda.device_arrays import (
    UNCLAIMED,
    DeviceIntake,
    convert,
    is_on_device,
    merge,
    over,
)
from habitus.horde.intake import TERMS


class Mirror:
    """Uploads what came from the host, and converts in place what was already on the GPU."""

    def __init__(self, intake: DeviceIntake) -> None:
        self.intake, self.seen = intake, intake.transition
        self.stream = cuda.default_stream()  # Naming it makes a copy queue, and not wait.
        self.sent_terms = self.seen.terms.copy()
        self.terms, self.outcomes = map(cuda.to_device, (self.sent_terms, self.seen.outcomes))
        self.signals = cuda.to_device(self.seen.signals)
        self.claims = cuda.to_device(np.full(intake.features * intake.sparse, UNCLAIMED, np.int32))
        self.overlaps = cuda.device_array(3, np.float64)
        self._make_room(1)

    def observe(self, x: HostOrDevice, signals: HostOrDevice, x_next: HostOrDevice) -> None:
        intake = self.intake
        device_signals = None
        if is_on_device(signals):
            device_signals, signals = intake.numbers("signals", signals), self.seen.signals
            require_shape("signals", tuple(device_signals.shape), signals.shape)
            intake.require_bounds("signals", device_signals)
        if is_on_device(x) or is_on_device(x_next):
            x, x_next = intake.checked_features("x", x), intake.checked_features("x_next", x_next)
            nothing = np.zeros(0 if intake.sparse else intake.features)
            intake.observe(nothing, signals, nothing)
            self._merge(
                *(each if is_on_device(each) else cuda.to_device(each) for each in (x, x_next))
            )
        else:
            self._send_features(intake.observe(x, signals, x_next))
        if device_signals is None:
            self.signals.copy_to_device(self.seen.signals, self.stream)
        else:
            over(convert, self.signals.size)(device_signals, self.signals)
        self._send_terms()
        if "stop" in intake.on_device or self.seen.stop.any():
            self._send_outcomes()

    def _make_room(self, count: int) -> None:
        self.rows, self.values = np.zeros(count, np.uint32), np.zeros((2, count), np.float32)
        self.features = Features(cuda.to_device(self.rows), cuda.to_device(self.values), 0)

    def _hold(self, count: int) -> Features:
        if count > len(self.rows):
            self._make_room(2 * count)
        if count != self.features.length:
            self.features = self.features._replace(length=count)
        return self.features

    def _send_features(self, count: int) -> None:
        features, seen = self._hold(count), self.seen
        self.rows[:count] = seen.rows[:count]
        self.values[0, :count], self.values[1, :count] = seen.now[:count], seen.then[:count]
        features.rows.copy_to_device(self.rows, self.stream)
        features.values.copy_to_device(self.values, self.stream)

    def _merge(self, x: DeviceArray, x_next: DeviceArray) -> None:
        features = self._hold(len(x) + len(x_next) if self.intake.sparse else len(x))
        over(merge, 1)(x, x_next, features, self.claims, self.overlaps)
        self.seen.set_overlaps(*self.overlaps.copy_to_host())

    def _send_terms(self) -> None:
        for row in np.flatnonzero((self.seen.terms != self.sent_terms).any(axis=1)).tolist():
            self.sent_terms[row] = self.seen.terms[row]
            self.terms[row].copy_to_device(self.sent_terms[row], self.stream)
        for row, name in enumerate(TERMS):
            if name in self.intake.on_device:
                self.sent_terms[row] = np.nan
                over(convert, self.intake.questions)(self.intake.on_device[name], self.terms[row])

    def _send_outcomes(self) -> None:
        outcomes: Array = self.intake.on_device.get("outcomes", self.seen.outcomes)
        if outcomes.size != self.outcomes.size:
            shape = outcomes.size // self.intake.signals, self.intake.signals
            self.outcomes = cuda.device_array(shape, np.float32)
        if is_on_device(outcomes):
            over(convert, outcomes.size)(outcomes, self.outcomes)
        else:
            self.outcomes.copy_to_device(outcomes, self.stream)
