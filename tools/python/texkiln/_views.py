"""Rendering camera views, and projecting them back."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

import numpy as np

from texkiln import _core
from texkiln._arrays import Array, ArrayLike, PathLike, Progress, convert_array, convert_image, encode_text, is_tensor
from texkiln._atlas import Raster
from texkiln._messages import emit_warnings
from texkiln._model import ModelLike
from texkiln._options import convert_matrix, convert_model_options, convert_options, document_options, get_declarations

if TYPE_CHECKING:
    from texkiln import _keywords


class PinholeCamera(NamedTuple):
    """A calibrated camera in COLMAP's conventions: +X right, +Y down, +Z forward, and the first pixel's centre at 0.5.

    intrinsics: 3 x 3, in pixels. extrinsics: 3 x 4 or 4 x 4, from world to camera. distortion: OpenCV's k1, k2, p1, p2
    and optionally k3; only project_images() applies it.
    """

    intrinsics: ArrayLike
    extrinsics: ArrayLike
    distortion: ArrayLike | None = None


#: A 4 x 4 matrix from world to OpenGL's clip space, a PinholeCamera, or the camera options of render_view().
Camera: TypeAlias = "ArrayLike | PinholeCamera | Mapping[str, object]"


class View(dict[str, Array]):
    """H x W x C images by map. `camera` is the 4 x 4 matrix from world to OpenGL's clip space."""

    camera: Array


class Projection(NamedTuple):
    """An H x W x 3 texture, the H x W booleans of the texels that a view sees, and the N x 3 gains of the views."""

    image: Array
    seen: Array
    gains: Array


def _convert_camera(name: str, camera: object) -> _core.Camera:
    if isinstance(camera, PinholeCamera):
        return (
            convert_array(f"{name}.intrinsics", camera.intrinsics),
            convert_array(f"{name}.extrinsics", camera.extrinsics),
            None if camera.distortion is None else convert_array(f"{name}.distortion", camera.distortion),
        )
    return convert_options(
        "camera", camera if isinstance(camera, Mapping) else {"matrix": convert_matrix(name, camera)}
    )


def _list_items(name: str, items: object) -> list[Any]:
    if is_tensor(items):
        items = np.atleast_1d(convert_array(name, items)[1])
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping | PinholeCamera):
        raise TypeError(f"{name}: expected a sequence, but it is {type(items).__name__}.")
    if not (listed := list(items)):
        raise ValueError(f"{name}: is empty.")
    return listed


def _convert_cameras(cameras: object) -> list[_core.Camera]:
    return [_convert_camera(f"cameras[{k}]", camera) for k, camera in enumerate(_list_items("cameras", cameras))]


def _extract_camera(camera: object, options: dict[str, Any]) -> _core.Camera:
    """Remove the camera options from `options`, and return the camera that they or `camera` specify."""
    own = {keyword: options.pop(keyword) for keyword in get_declarations("camera") if keyword in options}
    if camera is None or isinstance(camera, str | int):
        return convert_options("camera", {**own, "camera": camera})
    if own:
        raise TypeError(f"camera: cannot be combined with {', '.join(own)}.")
    return _convert_camera("camera", camera)


def _render_cameras(
    model: object, cameras: list[_core.Camera], maps: object, progress: Progress | None, options: Mapping[str, Any]
) -> list[View]:
    names = [encode_text("maps", name) for name in ([maps] if isinstance(maps, str) else _list_items("maps", maps))]
    rendered, warnings = _core.render_views(
        convert_model_options("render_views", options, model), progress, names, cameras
    )
    emit_warnings(warnings, stack_level=2)
    views = []
    for images, camera in rendered:
        views.append(View(images))
        views[-1].camera = camera
    return views


@document_options("camera", "render_views")
def render_view(
    model: ModelLike,
    camera: Camera | str | int | None = None,
    *,
    maps: str | Sequence[str] = "color",
    progress: Progress | None = None,
    **options: Unpack[_keywords.RenderView],
) -> View:
    """Render `model` through `camera`, or through the camera that the options describe.

    Each of `maps` is "color" for the shaded view, "depth", a shader's output, or a map of bake_maps() that traces no
    rays.
    """
    remaining: dict[str, Any] = dict(options)
    return _render_cameras(model, [_extract_camera(camera, remaining)], maps, progress, remaining)[0]


@document_options("render_views")
def render_views(
    model: ModelLike,
    cameras: Iterable[Camera],
    *,
    maps: str | Sequence[str] = "color",
    progress: Progress | None = None,
    **options: Unpack[_keywords.RenderViews],
) -> list[View]:
    """As render_view() for each of `cameras`, but textures are decoded and shaders compiled only once per map."""
    return _render_cameras(model, _convert_cameras(cameras), maps, progress, options)


@document_options("camera", "rasterize_view")
def rasterize_view(
    model: ModelLike,
    camera: Camera | str | int | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.RasterizeView],
) -> Raster:
    """As rasterize_uv(), for the nearest triangle at each pixel of a view. Barycentrics are perspective-correct."""
    remaining: dict[str, Any] = dict(options)
    converted = _extract_camera(camera, remaining)
    return Raster(*_core.rasterize_view(convert_model_options("rasterize_view", remaining, model), progress, converted))


@document_options("project_images")
def project_images(
    model: ModelLike,
    images: Iterable[ArrayLike | PathLike] | PathLike,
    cameras: Iterable[Camera] | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.ProjectImages],
) -> Projection:
    """Blend photographs or generated views of `model` into one texture, and fill what none of them sees.

    `images` are arrays or paths, one for each of `cameras`; pixels whose alpha is below half are ignored. Or `images`
    is the path of a transforms.json, which lists both.
    """
    views, camera_files = [], []
    if cameras is None and isinstance(images, str | os.PathLike):
        camera_files = [encode_text("images", images)]
    else:
        sources = [convert_image(f"images[{k}]", image) for k, image in enumerate(_list_items("images", images))]
        converted = _convert_cameras(cameras)
        if len(converted) != len(sources):
            raise ValueError(f"cameras: there are {len(converted)} for {len(sources)} images.")
        views = list(zip(sources, converted, strict=True))
    given = convert_model_options("project_images", options, model)
    image, seen, report_json = _core.project_images(given, progress, views, camera_files)
    report = json.loads(report_json)
    emit_warnings(report["warnings"])
    return Projection(image, seen[..., 0] > 0, np.array([view["gain"] for view in report["views"]], np.float32))
