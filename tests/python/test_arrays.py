"""Properties of every array argument: its dtype and layout do not matter, and each defect is reported by its name."""

import contextlib
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as array_strategies
from numpy.testing import assert_equal

import texkiln
from scenes import SQUARE, SQUARE_INDICES, SQUARE_POSITIONS, SQUARE_UVS, Tensor

MODEL = texkiln.Model(*SQUARE)
MESH = {"positions": SQUARE_POSITIONS, "indices": SQUARE_INDICES}
NORMALS = np.tile(np.float32([0, 0, 1]), (4, 1))
IMAGE = np.arange(8 * 8 * 3, dtype=np.float32).reshape(8, 8, 3) % 4
CAMERA = np.float32([[2, 0, 0, -1], [0, 2, 0, -1], [0, 0, -1, 0], [0, 0, 0, 1]])


def project_pinhole(intrinsics, extrinsics, distortion):
    return texkiln.project_images(MODEL, [IMAGE], [texkiln.PinholeCamera(intrinsics, extrinsics, distortion)], size=4)


# Each function, with valid arguments whose values every dtype of their kind holds exactly.
CALLS = [
    (lambda **arrays: texkiln.unwrap_mesh(**arrays, size=32), MESH),
    (
        lambda **arrays: texkiln.bake_maps(**arrays, maps=["position", "world-normal"], size=4),
        {**MESH, "uvs": SQUARE_UVS, "normals": NORMALS},
    ),
    (
        lambda **arrays: texkiln.bake_maps(texkiln.Model(**arrays), size=4),
        {**MESH, "uvs": SQUARE_UVS, "tangents": np.ones((4, 4)), "colors": np.ones((4, 3)), "texture": IMAGE},
    ),
    (lambda **arrays: texkiln.rasterize_uv(**arrays, size=4), {"uvs": SQUARE_UVS, "indices": SQUARE_INDICES}),
    (
        texkiln.interpolate_attributes,
        {
            "attributes": SQUARE_POSITIONS,
            "indices": SQUARE_INDICES,
            "triangle_ids": np.array([[0, 1]]),
            "barycentrics": np.ones((1, 2, 3)),
        },
    ),
    (texkiln.dilate_image, {"image": IMAGE, "mask": np.ones((8, 8))}),
    (lambda field: texkiln.bake_field(MODEL, lambda points: field, size=2), {"field": np.ones((4, 2))}),
    (lambda camera: texkiln.render_view(MODEL, camera, size=4), {"camera": CAMERA}),
    (
        lambda images, cameras: texkiln.project_images(MODEL, [images], [cameras], size=4, depth="float"),
        {"images": IMAGE, "cameras": CAMERA},
    ),
    (
        project_pinhole,
        {
            "intrinsics": np.float32([[4, 0, 4], [0, 4, 4], [0, 0, 1]]),
            "extrinsics": np.eye(4, k=0) + np.eye(4, k=1) * [0, 0, 0, 1],
            "distortion": np.zeros(5),
        },
    ),
]
ARGUMENTS = [
    pytest.param(call, arrays, name, id=f"{k}-{name}") for k, (call, arrays) in enumerate(CALLS) for name in arrays
]
any_argument = st.sampled_from([argument.values for argument in ARGUMENTS])


def is_index(name):
    return name in ("indices", "triangle_ids")


def to_structured_field(array):
    records = np.zeros(array.shape, [("padding", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def to_read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


LAYOUTS = [
    np.asfortranarray,
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: np.repeat(array, 2, axis=0)[::2],
    lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    lambda array: np.concatenate([array, array], axis=-1)[..., : array.shape[-1]],
    lambda array: array.astype(array.dtype.newbyteorder(">")),
    lambda array: array.tolist(),
    lambda array: Tensor(array) if array.itemsize <= 8 else array,
    to_structured_field,
    to_read_only,
]


@pytest.mark.parametrize(("call", "arrays", "name"), ARGUMENTS)
def test_dtype_and_layout_do_not_change_the_result(call, arrays, name):
    expected = call(**arrays)
    dtypes = "i1 u1 i2 u2 i4 u4 i8 u8" if is_index(name) else "f2 f4 f8 g"
    if name in ("positions", "uvs", "normals", "attributes", "mask"):
        dtypes += " u1 i2 i8"
    for dtype in dtypes.split():
        for layout in LAYOUTS:
            assert_equal(call(**{**arrays, name: layout(arrays[name].astype(dtype))}), expected)


def expect_rejection(error, argument, value):
    call, arrays, name = argument
    with pytest.raises(error, match=re.escape(name)):
        call(**{**arrays, name: value})


@given(any_argument, st.data())
def test_invalid_element_is_named(argument, data):
    _, arrays, name = argument
    array = arrays[name].astype(np.int64 if is_index(name) else data.draw(st.sampled_from(["f2", "f4", "f8"])))
    invalid = (
        st.integers(4, 2**63 - 1) | st.integers(-(2**63), -2)
        if is_index(name)
        else st.sampled_from([np.nan, np.inf, -np.inf])
    )
    array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(invalid)
    expect_rejection(ValueError, argument, data.draw(st.sampled_from(LAYOUTS))(array))


@given(any_argument, st.data())
def test_empty_array_is_named(argument, data):
    _, arrays, name = argument
    expect_rejection(
        ValueError, argument, np.take(arrays[name], [], axis=data.draw(st.integers(0, arrays[name].ndim - 1)))
    )


@given(any_argument, array_strategies.array_shapes(min_dims=4, max_dims=6, min_side=2, max_side=3) | st.just(()))
def test_wrong_rank_is_named(argument, shape):
    _, arrays, name = argument
    expect_rejection(ValueError, argument, np.zeros(shape, arrays[name].dtype))


@given(any_argument, st.sampled_from(["c8", "c16", "U3", "S3", "O", "M8[s]", "f4,f4"]))
def test_wrong_dtype_is_named(argument, dtype):
    _, arrays, name = argument
    expect_rejection(TypeError, argument, np.zeros(arrays[name].shape, dtype))


@given(any_argument, st.sampled_from([object(), {1, 2}, b"bytes", [[1, 2], [3]], [None], print]))
def test_other_object_is_named(argument, value):
    expect_rejection((TypeError, ValueError), argument, value)


@given(any_argument, st.data())
def test_arbitrary_array_gives_a_result_or_a_clear_error(argument, data):
    call, arrays, name = argument
    shapes = st.just(arrays[name].shape) | array_strategies.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)
    dtypes = st.sampled_from(["?", "i1", "u1", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
    value = data.draw(array_strategies.arrays(dtypes, shapes))
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(TypeError, ValueError):
        assert len(call(**{**arrays, name: value})) > 0


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("indices", [[0, 1, 4]], ValueError, "indices[0, 2] is 4, but must be from 0 to 3."),
        ("indices", np.uint32([[0, 2**32 - 1, 1]]), ValueError, "indices[0, 1] is 4294967295"),
        ("indices", [[0, 1, 2**32]], ValueError, "indices[0, 2] is 4294967296"),
        ("indices", [[0.0, 1.0, 2.0]], TypeError, "indices: expected integers"),
        ("indices", [[False, True, True]], TypeError, "indices: expected integers"),
        ("indices", [[0, 1, 2, 3]], ValueError, "indices: expected the shape (N, 3)"),
        ("positions", SQUARE_POSITIONS.astype("f8") * 1e300, ValueError, "positions[1, 0] is 1e+300"),
        ("positions", np.broadcast_to(np.float32(0), (2**40, 3)), ValueError, "positions: expected the shape"),
        ("uvs", SQUARE_UVS[:3], ValueError, "uvs: expected the shape (4, 2), a row per position, but it is (3, 2)."),
    ],
)
def test_message_gives_the_element_and_the_requirement(name, value, error, message):
    with pytest.raises(error, match=re.escape(message)):
        texkiln.bake_maps(**{**MESH, "uvs": SQUARE_UVS, name: value}, size=4)


def test_tensor_on_another_device_is_named():
    class DeviceTensor(Tensor):
        def __dlpack__(self, **arguments):
            raise BufferError("unsupported device")

    with pytest.raises(TypeError, match=r"positions: .* on the CPU"):
        texkiln.unwrap_mesh(DeviceTensor(SQUARE_POSITIONS), SQUARE_INDICES)


def test_results_are_shared_through_dlpack():
    image = texkiln.bake_maps(*SQUARE, maps="position", size=4)["position"]
    assert np.shares_memory(np.from_dlpack(image), image)
    assert image.flags.writeable
