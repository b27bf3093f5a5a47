"""Writing the flat observation vectors of the feedforward policies."""

from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array


@kernel
def write_values(observation: Array, offset: int, values: tuple[float, ...]) -> int:
    """Write `values` to `observation`, starting at `offset`, and return the next free offset."""
    for index in range(len(values)):
        observation[offset + index] = values[index]
    return offset + len(values)
