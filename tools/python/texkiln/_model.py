"""Meshes and loaded models."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from texkiln import _core
from texkiln._arrays import Array, ArrayLike, NamedArray, PathLike, convert_array, encode_text
from texkiln._messages import emit_warnings

if TYPE_CHECKING:
    from texkiln._core import Value


class _ModelArrays(NamedTuple):
    positions: Array
    indices: Array
    normals: "Array | None"
    colors: "Array | None"
    uv_sets: "list[Array | None]"
    object_ids: Array
    material_ids: Array
    object_names: list[str]
    material_names: list[str]


def convert_mesh(positions: object, indices: object, **attributes: object) -> dict[str, NamedArray]:
    arrays = {"positions": positions, "indices": indices} | {k: v for k, v in attributes.items() if v is not None}
    return {name: convert_array(name, value) for name, value in arrays.items()}


class Model:
    """An immutable triangle mesh with its materials: from arrays, which are copied, or from load_model().

    positions: V x 3. indices: F x 3, counter-clockwise. uvs: V x 2, with v running down. normals: V x 3; generated
    when needed if absent. tangents: V x 4, as in glTF. colors: V x 3 or 4, linear floats or 8-bit sRGB. texture: the
    base colour image, linear floats or sRGB integers.
    """

    _scene: _core.Model
    #: The UV set that unwrap_model() generated. It is the default of the `uv` option.
    unwrapped_uv_set: int | None = None

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike,
        uvs: "ArrayLike | None" = None,
        *,
        normals: "ArrayLike | None" = None,
        tangents: "ArrayLike | None" = None,
        colors: "ArrayLike | None" = None,
        texture: "ArrayLike | None" = None,
    ) -> None:
        self._scene = _core.make_model(
            convert_mesh(
                positions, indices, uvs=uvs, normals=normals, tangents=tangents, colors=colors, texture=texture
            )
        )

    @classmethod
    def _wrap_scene(cls, scene: _core.Model, unwrapped_uv_set: int | None = None) -> Self:
        model = cls.__new__(cls)
        model._scene = scene
        model.unwrapped_uv_set = unwrapped_uv_set
        return model

    @cached_property
    def _arrays(self) -> _ModelArrays:
        arrays = _ModelArrays(*self._scene.get_arrays())
        for array in (*arrays[:4], *arrays.uv_sets, arrays.object_ids, arrays.material_ids):
            if array is not None:
                array.flags.writeable = False
        return arrays

    @property
    def positions(self) -> Array:
        """V x 3 in world space: float32, or float64 for a model that is far from the origin."""
        return self._arrays.positions

    @property
    def indices(self) -> Array:
        """F x 3 uint32, of all objects and instances."""
        return self._arrays.indices

    @property
    def uvs(self) -> "Array | None":
        """V x 2: the UV set that unwrap_model() generated, else set 0."""
        return self._arrays.uv_sets[self.unwrapped_uv_set or 0]

    @property
    def uv_sets(self) -> "tuple[Array | None, ...]":
        return tuple(self._arrays.uv_sets)

    @property
    def normals(self) -> "Array | None":
        """V x 3, if the model came with normals."""
        return self._arrays.normals

    @property
    def colors(self) -> "Array | None":
        """V x 4 linear RGBA, if the model has vertex colours."""
        return self._arrays.colors

    @property
    def object_ids(self) -> Array:
        """Per triangle, an index in object_names."""
        return self._arrays.object_ids

    @property
    def material_ids(self) -> Array:
        """Per triangle, an index in material_names."""
        return self._arrays.material_ids

    @property
    def object_names(self) -> tuple[str, ...]:
        return tuple(self._arrays.object_names)

    @property
    def material_names(self) -> tuple[str, ...]:
        return tuple(self._arrays.material_names)

    def __repr__(self) -> str:
        return f"<texkiln.Model: {len(self.positions)} vertices, {len(self.indices)} triangles>"


ModelLike: TypeAlias = Model | PathLike


def convert_model(model: object) -> "Value":
    if isinstance(model, Model):
        return model._scene
    if isinstance(model, str | os.PathLike):
        return encode_text("model", model)
    raise TypeError(f"model: expected a texkiln.Model or a path, but it is {type(model).__name__}.")


def load_model(path: PathLike) -> Model:
    """Load a glTF, GLB, OBJ, FBX, Collada, PLY or STL file. Its textures are read when a map needs them."""
    # The working directory may change before the textures are read.
    scene, warnings = _core.load_model(os.path.abspath(encode_text("path", path)))
    emit_warnings(warnings)
    return Model._wrap_scene(scene)
