"""Giving a network's dormant units a fresh start (Sokar et al., 2023).

Under noisy targets most rectified units fall silent for good, and learning stalls.
"""

from habitus.approximators.network import Network
from habitus.core.jit import kernel
from habitus.core.random import Random

RECYCLE_EVERY = 500
"""Updates between two looks at the units."""


@kernel
def recycle(network: Network, dormant: float, random: Random) -> None:
    """Restart the units whose activity is at most `dormant` times their layer's mean."""
    for layer in range(2):
        activity, total = network.activity[layer], 0.0
        for amount in activity:
            total += amount
        for unit in range(layer, len(activity)):  # The top layer's first unit is a bias.
            if activity[unit] <= dormant * total / len(activity):
                _restart(network, layer, unit, random)
        activity[:] = 0


@kernel
def _restart(network: Network, layer: int, unit: int, random: Random) -> None:
    """Draw the weights into a unit again and clear those out of it, so no value jumps."""
    first, end = (network.first_unit, network.first_output) if layer else (0, network.first_unit)
    for row in range(first, end):
        _set(network, row, unit, 3**0.5 * network.deviations[layer] * (2 * random.uniform() - 1))
    if layer:
        for row in range(end, len(network.weights)):
            _set(network, row, unit, 0.0)
    else:
        for column in range(network.weights.shape[1]):
            _set(network, end + unit, column, 0.0)


@kernel
def _set(network: Network, row: int, column: int, weight: float) -> None:
    network.weights[row, column] = network.averages[row, column] = weight
    network.velocities[row, column] = 0
