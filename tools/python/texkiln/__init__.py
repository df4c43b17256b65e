"""Unwraps meshes, bakes textures and verifies images on the CPU, with the same bytes on every machine.

Arrays may have any real dtype and layout, or be CPU tensors. Images are height x width x channels, top row first.
Invalid input raises ValueError or TypeError, and a system failure OSError.
"""

import importlib
import os

try:
    _extension = importlib.import_module("texkiln._core")
except ImportError as error:
    with open(os.path.join(os.path.dirname(__file__), "system-packages.txt")) as _file:
        _packages = " ".join(line.strip() for line in _file if not line.startswith("#"))
    raise ImportError(f"{error}. On Debian 12, texkiln needs: apt install {_packages}") from error

from texkiln._atlas import (
    Raster,
    SurfacePoints,
    UnwrappedMesh,
    bake_field,
    bake_maps,
    dilate_image,
    interpolate_attributes,
    rasterize_uv,
    unwrap_mesh,
    unwrap_model,
)
from texkiln._checks import Report, compare_images, verify_image
from texkiln._files import export_model, read_image, write_image
from texkiln._messages import TexkilnWarning
from texkiln._model import Model, load_model
from texkiln._views import PinholeCamera, Projection, View, project_images, rasterize_view, render_view, render_views

__version__: str = _extension.version

__all__ = [
    "Model",
    "PinholeCamera",
    "Projection",
    "Raster",
    "Report",
    "SurfacePoints",
    "TexkilnWarning",
    "UnwrappedMesh",
    "View",
    "bake_field",
    "bake_maps",
    "compare_images",
    "dilate_image",
    "export_model",
    "interpolate_attributes",
    "load_model",
    "project_images",
    "rasterize_uv",
    "rasterize_view",
    "read_image",
    "render_view",
    "render_views",
    "unwrap_mesh",
    "unwrap_model",
    "verify_image",
    "write_image",
]
