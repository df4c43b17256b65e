"""Unwraps a noisy marching-cubes mesh of 500,000 triangles for a 2048x2048 atlas, with 4 texels between charts.

usage: python_unwrap.py [--xatlas]

Needs scikit-image. --xatlas also runs xatlas-python, which takes about ten minutes. Atlas use is the area of the UV
triangles.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from skimage.measure import marching_cubes

import texkiln

SIZE = 2048
GUTTER = 4


def make_mesh(side: int = 293) -> tuple[Any, Any]:
    """Return the surface of a bumpy ball's distance field, with white noise of a quarter of a voxel."""
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 3, indexing="ij", sparse=True)
    field = np.sqrt(x * x + y * y + z * z) - 0.72 - 0.16 * np.sin(5 * x) * np.sin(5 * y + 1) * np.sin(5 * z + 2)
    noise = np.random.default_rng(1).standard_normal(field.shape, dtype=np.float32) * (0.5 / side)
    positions, indices, _, _ = marching_cubes(field + noise, 0)
    return positions, indices.astype(np.uint32)


def unwrap_with_xatlas(positions: Any, indices: Any) -> Any:
    import xatlas

    atlas, packing = xatlas.Atlas(), xatlas.PackOptions()
    packing.resolution = SIZE
    packing.padding = GUTTER // 2  # Around each chart.
    atlas.add_mesh(positions, indices)
    atlas.generate(xatlas.ChartOptions(), packing)
    return atlas[0]


def report_unwrap(name: str, unwrap: Callable[[], Any]) -> None:
    cpu, wall = time.process_time(), time.perf_counter()
    vertex_map, indices, uvs = unwrap()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    corners = uvs[indices].astype(np.float64)
    use = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2
    print(f"{name}: {cpu:.1f} s of CPU, {wall:.1f} s, {use:.1%} of the atlas, {len(vertex_map)} vertices", flush=True)


if __name__ == "__main__":
    mesh = make_mesh()
    print(f"{len(mesh[1])} triangles, {len(mesh[0])} vertices")
    report_unwrap("texkiln", lambda: texkiln.unwrap_mesh(*mesh, size=SIZE, gutter=GUTTER))
    if "--xatlas" in sys.argv:
        report_unwrap("xatlas", lambda: unwrap_with_xatlas(*mesh))
