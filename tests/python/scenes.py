from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"

# The unit square, facing +Z. A texel's position is (u, 1 - v, 0).
SQUARE_POSITIONS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
SQUARE_INDICES = np.array([[0, 1, 2], [0, 2, 3]], np.uint32)
SQUARE_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)
SQUARE = (SQUARE_POSITIONS, SQUARE_INDICES, SQUARE_UVS)

# Three rings of four, each turned against the next.
TWELVE_CAMERAS = [
    {"orbit": (90 * k + offset, elevation)} for offset, elevation in ((0, 0), (45, 45), (45, -45)) for k in range(4)
]


def compute_square_positions(width, height):
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)
    return np.stack([x, y, np.zeros_like(x)], axis=-1)


class Tensor:
    """Exposes an array only through DLPack, as the tensors of other libraries do."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **arguments):
        return self._array.__dlpack__(**arguments)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()
