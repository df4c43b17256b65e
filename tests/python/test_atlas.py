import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texkiln
from scenes import EXAMPLES, SQUARE, SQUARE_INDICES, SQUARE_POSITIONS, SQUARE_UVS, compute_square_positions


def test_bake_returns_float_images_with_the_top_row_first():
    images = texkiln.bake_maps(*SQUARE, maps=["position", "ao"], size=(16, 8))
    assert {name: (image.shape, image.dtype) for name, image in images.items()} == {
        "position": ((8, 16, 3), np.float32),
        "ao": ((8, 16, 1), np.float32),
    }
    assert_allclose(images["position"], compute_square_positions(16, 8), atol=1e-6)
    assert_array_equal(images["ao"], 1)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({"maps": ["basecolor", "normal", "triangle-id"], "aa": 4}, "--map basecolor,normal,triangle-id --aa 4"),
        ({"maps": "ao", "rays": 8, "stitch": False, "margin": "full"}, "--map ao --rays 8 --no-stitch --margin full"),
        (
            {"maps": ["light"], "sun": [(1, 2, 3), (0, 1, 0, 2)], "sky": (0.1, 0.2, 0.3), "rays": 4, "bounces": 1},
            "--map light --sun 1,2,3 --sun 0,1,0,2 --sky 0.1,0.2,0.3 --rays 4 --bounces 1",
        ),
        ({"pack": {"mr": ["metallic", "1-roughness", 0]}}, "--pack mr=metallic,1-roughness,0"),
        ({"shader": EXAMPLES / "marble.frag"}, f"--shader {EXAMPLES}/marble.frag"),
    ],
)
def test_texels_equal_those_of_the_command(rock, run_command, tmp_path, options, arguments):
    run_command(
        "bake",
        EXAMPLES / "rock/rock.obj",
        *arguments.split(),
        "--size=64",
        "--depth=float",
        "--name={map}",
        "-o",
        "out",
    )
    images = texkiln.bake_maps(rock, size=64, **options)
    assert sorted(images) == sorted(path.stem for path in (tmp_path / "out").iterdir())
    for name, image in images.items():
        assert_array_equal(image, texkiln.read_image(tmp_path / f"out/{name}.exr"))


def test_integer_depth_equals_the_default_of_the_command(run_command, tmp_path):
    run_command("bake", EXAMPLES / "pot/pot.gltf", "--size=64", "-o", "color.png")
    image = texkiln.bake_maps(EXAMPLES / "pot/pot.gltf", size=64, depth=8)["basecolor"]
    assert_array_equal(image, texkiln.read_image(tmp_path / "color.png"), strict=True)


def test_keys_name_udim_tiles_and_mip_levels():
    images = texkiln.bake_maps(
        SQUARE_POSITIONS, SQUARE_INDICES, SQUARE_UVS * (2, 1), maps="uv", size=2, outside="udim", mips=True
    )
    assert {name: len(image) for name, image in images.items()} == {
        "uv.1001": 2,
        "uv.1001.mip1": 1,
        "uv.1002": 2,
        "uv.1002.mip1": 1,
    }


def test_shader_takes_uniforms_and_arrays_as_textures(tmp_path):
    shader = tmp_path / "tint.frag"
    shader.write_text(
        "#version 450\nin vec2 uv; uniform vec3 tint; uniform sampler2D tile; out vec3 color;\n"
        "void main() { color = tint * texture(tile, uv).rgb; }\n"
    )
    tile = np.random.default_rng(0).random((4, 4, 3), np.float32)
    images = texkiln.bake_maps(
        *SQUARE, size=4, shader=shader, set={"tint": (1, 2, 4)}, texture={"tile": (tile, "nearest")}
    )
    assert_array_equal(images["color"], tile * (1, 2, 4))


def test_models_serve_as_high_poly_meshes():
    high = texkiln.Model(SQUARE_POSITIONS + np.array([0, 0, 0.125]), SQUARE_INDICES)
    assert_allclose(
        texkiln.bake_maps(*SQUARE, maps="position", size=4, high=high)["position"][..., 2], 0.125, atol=1e-6
    )


def test_normals_are_an_array_or_a_mode():
    def bake_normal(normals):
        return texkiln.bake_maps(*SQUARE, normals=normals, maps="world-normal", size=1)["world-normal"][0, 0]

    assert_allclose(bake_normal([[3, 0, 4]] * 4), (0.8, 0.5, 0.9), atol=1e-6)
    assert_allclose(bake_normal("flat"), (0.5, 0.5, 1), atol=1e-6)


def test_integer_vertex_colors_are_srgb():
    colors = np.tile(np.array([10, 128, 250], np.uint8), (4, 1))
    image = texkiln.bake_maps(*SQUARE, colors=colors, maps="vertex-color", size=1, depth=8)["vertex-color"]
    assert image.tolist() == [[[10, 128, 250, 255]]]


def test_distant_doubles_keep_their_precision():
    positions = SQUARE_POSITIONS.astype(np.float64) / 1024 + 4e6
    assert_allclose(texkiln.Model(positions, SQUARE_INDICES).positions, positions, rtol=0, atol=1e-7)


def test_unwrap_keeps_the_triangles_and_gives_each_its_own_texels(rock):
    vertex_map, indices, uvs = texkiln.unwrap_mesh(rock.positions, rock.indices, size=256)
    assert (vertex_map.dtype, indices.dtype, uvs.dtype) == (np.uint32, np.uint32, np.float32)
    assert_array_equal(vertex_map[indices], rock.indices)
    first, second = (uvs[indices[:, k]] - uvs[indices[:, 0]] for k in (1, 2))
    areas = (first[:, 1] * second[:, 0] - first[:, 0] * second[:, 1]) / 2
    assert areas.min() > 0, "v runs down, so counter-clockwise triangles have this sign"
    covered = texkiln.rasterize_uv(uvs, indices, size=256, coverage="center").triangle_ids >= 0
    assert covered.mean() == pytest.approx(areas.sum(), abs=0.005)
    assert covered.mean() > 0.6


def test_unwrapped_model_keeps_its_materials(rock, run_command, tmp_path):
    unwrapped = texkiln.unwrap_model(rock, size=128)
    assert unwrapped.unwrapped_uv_set == 1
    assert unwrapped.uvs is unwrapped.uv_sets[1]
    run_command("bake", EXAMPLES / "rock/rock.obj", "--unwrap", "--size=128", "-o", "color.png")
    assert_array_equal(
        texkiln.bake_maps(unwrapped, size=128, depth=8)["basecolor"], texkiln.read_image(tmp_path / "color.png")
    )


@pytest.mark.parametrize("coverage", ["conservative", "center"])
def test_rasterize_interpolate_and_dilate_compose_to_a_bake(rock, coverage):
    baked = texkiln.bake_maps(
        rock, maps=["position", "triangle-id", "mask"], size=(150, 70), coverage=coverage, margin=3
    )
    triangle_ids, barycentrics = texkiln.rasterize_uv(rock.uvs, rock.indices, size=(150, 70), coverage=coverage)
    mask = triangle_ids >= 0
    assert_array_equal(mask, baked["mask"][..., 0] > 0)
    assert_array_equal(texkiln.dilate_image(triangle_ids + 1, mask, margin=3), baked["triangle-id"][..., 0])
    assert_allclose(barycentrics.sum(axis=-1), mask, atol=1e-6)
    positions = texkiln.interpolate_attributes(rock.positions, rock.indices, triangle_ids, barycentrics)
    assert_allclose(texkiln.dilate_image(positions, mask, margin=3), baked["position"], atol=1e-5)


def test_interpolate_takes_any_channel_count(rock):
    attributes = np.random.default_rng(0).random((len(rock.positions), 7))
    triangle_ids, barycentrics = texkiln.rasterize_uv(rock.uvs, rock.indices, size=40)
    expected = (attributes[rock.indices[triangle_ids]] * barycentrics[..., None]).sum(axis=-2)
    assert_allclose(
        texkiln.interpolate_attributes(attributes, rock.indices, triangle_ids, barycentrics), expected, atol=1e-6
    )


def test_dilate_keeps_the_dtype_and_wraps_unless_clipped():
    image = np.array([[2**40, 0, 0, 0, 0]])
    assert texkiln.dilate_image(image, image, margin=1).tolist() == [[2**40, 2**40, 0, 0, 2**40]]
    assert texkiln.dilate_image(image, image, margin=1, outside="clip").tolist() == [[2**40, 2**40, 0, 0, 0]]
    assert texkiln.dilate_image([[1.0, np.nan]], [[True, False]]).tolist() == [[1, 1]]


def test_field_gets_batches_of_covered_points_on_the_calling_thread(rock):
    batch_sizes = []

    def evaluate_field(points):
        assert threading.current_thread() is threading.main_thread()
        batch_sizes.append(len(points.positions))
        return np.column_stack([points.positions, points.normals / 2 + 0.5, points.uvs, points.triangle_ids + 1])

    image = texkiln.bake_field(rock, evaluate_field, size=96, batch_size=1000)
    baked = texkiln.bake_maps(rock, maps=["position", "world-normal", "uv", "triangle-id", "mask"], size=96)
    assert set(batch_sizes[:-1]) == {1000}
    assert sum(batch_sizes) == baked["mask"].sum()
    expected = np.dstack([baked["position"], baked["world-normal"], baked["uv"][..., :2], baked["triangle-id"]])
    assert_allclose(image, expected, atol=1e-5)


def test_field_exception_reaches_the_caller(rock):
    with pytest.raises(ZeroDivisionError):
        texkiln.bake_field(rock, lambda points: 1 / 0, size=16)


def test_field_rejects_a_change_of_channel_count(rock):
    channel_counts = iter([2, 3])
    with pytest.raises(ValueError, match=r"field\(points\).*as in the first batch"):
        texkiln.bake_field(rock, lambda points: np.zeros((9, next(channel_counts))), size=16, batch_size=9)


def test_arrays_outlive_their_model_and_are_read_only():
    positions = texkiln.Model(*SQUARE).positions
    gc.collect()
    assert_array_equal(positions, SQUARE_POSITIONS)
    with pytest.raises(ValueError, match="read-only"):
        positions[0] = 1


def test_suspect_input_warns_at_the_caller():
    with pytest.warns(texkiln.TexkilnWarning, match="no texel is covered") as caught:
        texkiln.bake_maps(SQUARE_POSITIONS, SQUARE_INDICES, SQUARE_UVS + 2, maps="mask", size=4, outside="clip")
    assert caught[0].filename == __file__
