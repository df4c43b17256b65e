"""Unwrapping, rasterizing and baking in UV space."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Unpack

from texkiln import _core
from texkiln._arrays import Array, ArrayLike, NamedArray, Progress, convert_array
from texkiln._messages import emit_warnings
from texkiln._model import Model, ModelLike, convert_mesh, convert_model, load_model
from texkiln._options import convert_model_options, convert_options, document_options

if TYPE_CHECKING:
    from texkiln import _keywords


class UnwrappedMesh(NamedTuple):
    vertex_map: Array
    indices: Array
    uvs: Array


class Raster(NamedTuple):
    triangle_ids: Array
    barycentrics: Array


class SurfacePoints(NamedTuple):
    """A batch of N points: N x 3 world positions, N x 3 unit normals, N x 2 UVs and N triangle indices."""

    positions: Array
    normals: Array
    uvs: Array
    triangle_ids: Array


@document_options("unwrap_mesh")
def unwrap_mesh(
    positions: ArrayLike,
    indices: ArrayLike,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.UnwrapMesh],
) -> UnwrappedMesh:
    """Generate UVs without overlaps for V x 3 `positions` and F x 3 `indices`.

    Returns the input vertex of each output vertex, the new indices, and UVs with v running down. Triangles and their
    corners keep their order. Bake at the same `size`.
    """
    vertex_map, new_indices, uvs, warnings = _core.unwrap_mesh(
        convert_options("unwrap_mesh", options), progress, *convert_mesh(positions, indices).values()
    )
    emit_warnings(warnings)
    return UnwrappedMesh(vertex_map, new_indices, uvs)


@document_options("unwrap_model")
def unwrap_model(
    model: ModelLike, *, progress: Progress | None = None, **options: Unpack[_keywords.UnwrapModel]
) -> Model:
    """Return `model` with a new UV set, which the other functions then use. It keeps its materials and other UVs."""
    convert_model(model)
    source = model if isinstance(model, Model) else load_model(model)
    scene, uv_set, warnings = _core.unwrap_model(convert_options("unwrap_model", options), progress, source._scene)
    emit_warnings(warnings)
    return Model._wrap_scene(scene, uv_set)


@document_options("rasterize_uv")
def rasterize_uv(
    uvs: ArrayLike, indices: ArrayLike, *, progress: Progress | None = None, **options: Unpack[_keywords.RasterizeUv]
) -> Raster:
    """Return each texel's triangle, H x W int32 with -1 for none, and its H x W x 3 barycentrics.

    A texel whose centre is outside its triangle gets the triangle's closest point, so no weight extrapolates.
    """
    given = convert_options("rasterize_uv", options)
    return Raster(*_core.rasterize_uv(given, progress, convert_array("uvs", uvs), convert_array("indices", indices)))


@document_options("interpolate_attributes")
def interpolate_attributes(
    attributes: ArrayLike,
    indices: ArrayLike,
    triangle_ids: ArrayLike,
    barycentrics: ArrayLike,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.InterpolateAttributes],
) -> Array:
    """Interpolate V x C `attributes` at the result of rasterize_uv() or rasterize_view(), to H x W x C float32.

    `indices` has the rasterized triangles in order, but may refer to other vertices. Empty texels are 0.
    """
    return _core.interpolate_attributes(
        convert_options("interpolate_attributes", options),
        progress,
        convert_array("attributes", attributes),
        convert_array("indices", indices),
        convert_array("triangle_ids", triangle_ids),
        convert_array("barycentrics", barycentrics),
    )


@document_options("dilate_image")
def dilate_image(
    image: ArrayLike, mask: ArrayLike, *, progress: Progress | None = None, **options: Unpack[_keywords.DilateImage]
) -> Array:
    """Return a copy of `image` in which the texels where `mask` is above 0 spread into the others, as in a bake.

    `image` is H x W or H x W x C, of any dtype.
    """
    given = convert_options("dilate_image", options)
    return _core.dilate_image(given, progress, convert_array("image", image), convert_array("mask", mask))


@document_options("bake_maps")
def bake_maps(
    positions: ArrayLike | ModelLike,
    indices: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
    *,
    normals: ArrayLike | str | float | None = None,
    colors: ArrayLike | None = None,
    progress: Progress | None = None,
    **options: Unpack[_keywords.BakeMaps],
) -> dict[str, Array]:
    """Bake maps or a shader, on a mesh of arrays, or on a Model or a file given in place of `positions`.

    Returns H x W x C images by map, top row first. If the UVs need several images, the keys are SET_MAP or MAP.UDIM.
    `normals` is V x 3, or the option of that name. `colors` is as for Model.
    """
    is_mode = isinstance(normals, str | numbers.Real)
    all_options = {**options, "normals": normals if is_mode else None}
    attributes = {"uvs": uvs, "normals": None if is_mode else normals, "colors": colors}
    if isinstance(positions, Model | str | os.PathLike) and indices is None:
        for name, value in attributes.items():
            if value is not None:
                raise TypeError(f"{name}: an array cannot be combined with a model.")
        given = convert_model_options("bake_maps", all_options, positions)
    elif uvs is None:
        raise TypeError("positions: an array needs indices and uvs too. unwrap_mesh() generates UVs.")
    else:
        given = [
            ("MODEL", [convert_mesh(positions, indices, **attributes)]),
            *convert_options("bake_maps", all_options),
        ]
    images, warnings = _core.bake_maps(given, progress)
    emit_warnings(warnings)
    return images


@document_options("bake_field")
def bake_field(
    model: ModelLike,
    field: Callable[[SurfacePoints], ArrayLike],
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.BakeField],
) -> Array:
    """Bake `field`, which maps a batch of N SurfacePoints to N or N x C values, to a dilated H x W x C float32 image.

    It runs on the calling thread, once per batch, and only for covered texels.
    """
    if not callable(field):
        raise TypeError(f"field: expected a callable, but it is {type(field).__name__}.")

    def evaluate_field(positions: Array, normals: Array, uvs: Array, triangle_ids: Array) -> NamedArray:
        return convert_array("field(points)", field(SurfacePoints(positions, normals, uvs, triangle_ids)))

    given = convert_options("bake_field", options, model)
    return _core.bake_field(given, progress, convert_model(model), evaluate_field)
