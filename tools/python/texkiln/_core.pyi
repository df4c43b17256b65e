from collections.abc import Callable, Sequence
from typing import TypeAlias

from texkiln._arrays import Array, NamedArray, Progress

# Text, an image, a mesh by attribute name, or a model.
Value: TypeAlias = bytes | NamedArray | dict[str, NamedArray] | Model
# An option's name on the command line, and the pieces of its value.
GivenOption: TypeAlias = tuple[str, list[Value]]
# Camera options, or intrinsics, extrinsics and distortion.
Camera: TypeAlias = list[GivenOption] | tuple[NamedArray, NamedArray, NamedArray | None]
_Options: TypeAlias = Sequence[GivenOption]
_Progress: TypeAlias = Progress | None
_Warnings: TypeAlias = list[str]

version: str
# By job: each option's name, kind, whether it is repeatable, placeholder, help and words.
declared_options: dict[str, list[tuple[str, str, bool, str, str, list[str]]]]

class Model:
    def get_arrays(
        self,
    ) -> tuple[Array, Array, Array | None, Array | None, list[Array | None], Array, Array, list[str], list[str]]: ...

def make_model(arrays: dict[str, NamedArray], /) -> Model: ...
def load_model(path: bytes, /) -> tuple[Model, _Warnings]: ...
def read_image(path: bytes, /) -> Array: ...
def write_image(path: bytes, image: NamedArray, is_color: bool, /) -> None: ...
def unwrap_mesh(
    options: _Options, progress: _Progress, positions: NamedArray, indices: NamedArray, /
) -> tuple[Array, Array, Array, _Warnings]: ...
def unwrap_model(options: _Options, progress: _Progress, model: Model, /) -> tuple[Model, int, _Warnings]: ...
def rasterize_uv(
    options: _Options, progress: _Progress, uvs: NamedArray, indices: NamedArray, /
) -> tuple[Array, Array]: ...
def rasterize_view(options: _Options, progress: _Progress, camera: Camera, /) -> tuple[Array, Array]: ...
def interpolate_attributes(
    options: _Options,
    progress: _Progress,
    attributes: NamedArray,
    indices: NamedArray,
    triangle_ids: NamedArray,
    barycentrics: NamedArray,
    /,
) -> Array: ...
def dilate_image(options: _Options, progress: _Progress, image: NamedArray, mask: NamedArray, /) -> Array: ...
def bake_maps(options: _Options, progress: _Progress, /) -> tuple[dict[str, Array], _Warnings]: ...
def bake_field(
    options: _Options, progress: _Progress, model: Value, field: Callable[[Array, Array, Array, Array], NamedArray], /
) -> Array: ...
def render_views(
    options: _Options, progress: _Progress, maps: list[bytes], cameras: list[Camera], /
) -> tuple[list[tuple[dict[str, Array], Array]], _Warnings]: ...
def project_images(
    options: _Options, progress: _Progress, views: Sequence[tuple[Value, Camera]], camera_files: list[bytes], /
) -> tuple[Array, Array, str]: ...
def export_model(
    options: _Options, progress: _Progress, path: bytes, model: Value, images: list[tuple[bytes, NamedArray]], /
) -> _Warnings: ...
def verify_image(options: _Options, progress: _Progress, /) -> tuple[str, list[str]]: ...
def compare_images(options: _Options, progress: _Progress, /) -> tuple[str, list[str]]: ...
