"""Reading images, and writing images and models."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from texkiln import _core
from texkiln._arrays import Array, ArrayLike, PathLike, Progress, convert_array, encode_text
from texkiln._messages import emit_warnings
from texkiln._model import ModelLike, convert_model
from texkiln._options import convert_model_options, document_options

if TYPE_CHECKING:
    from texkiln import _keywords


def read_image(path: PathLike) -> Array:
    """Return an image file as H x W x C in its own dtype, top row first, with straight alpha."""
    return _core.read_image(encode_text("path", path))


def write_image(path: PathLike, image: ArrayLike, *, color: bool = True) -> None:
    """Write `image` with its values unchanged: integers to PNG, TIFF, TGA, WebP or JPEG; floats to EXR or TIFF.

    If `color`, integers are tagged as sRGB, and an EXR is premultiplied by alpha.
    """
    _core.write_image(encode_text("path", path), convert_array("image", image), bool(color))


@document_options("export_model")
def export_model(
    path: PathLike,
    model: ModelLike,
    images: Mapping[str, ArrayLike] | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.ExportModel],
) -> None:
    """Write `model` as a .glb or .gltf, with `images` in its materials.

    Their keys are maps, such as basecolor, normal, orm, ao, emissive and light. Integer colours are sRGB, and floats
    linear.
    """
    if images is not None and not isinstance(images, Mapping):
        raise TypeError(f"images: expected a mapping from map names to arrays, but it is {type(images).__name__}.")
    named = [(encode_text("images", k), convert_array(f"images[{k!r}]", v)) for k, v in (images or {}).items()]
    given = convert_model_options("export_model", options, model)
    emit_warnings(_core.export_model(given, progress, encode_text("path", path), convert_model(model), named))
