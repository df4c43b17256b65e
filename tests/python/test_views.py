import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texkiln
from scenes import EXAMPLES, SQUARE, TWELVE_CAMERAS

# Looks at the square's centre from a distance of 2, so that it spans pixels 16 to 48 of 64.
INTRINSICS = np.array([[64, 0, 32], [0, 64, 32], [0, 0, 1]])
EXTRINSICS = np.array([[1, 0, 0, -0.5], [0, -1, 0, 0.5], [0, 0, -1, 2]])


def compute_psnr(reference, candidate, mask):
    return texkiln.compare_images(reference[..., :3], candidate[..., :3], mask=mask)["psnr"]


def test_view_equals_that_of_the_command(pot, run_command, tmp_path):
    report = run_command(
        "view",
        EXAMPLES / "pot/pot.gltf",
        "--orbit=50,10",
        "--headlight",
        "--size=60x40",
        "--aa=4",
        "-o",
        "a.png",
        "--json",
    )
    view = texkiln.render_view(pot, orbit=(50, 10), headlight=True, size=(60, 40), aa=4, depth=8, maps=["color", "uv"])
    assert_array_equal(view["color"], texkiln.read_image(tmp_path / "a.png"), strict=True)
    assert view.camera.T.flatten().tolist() == json.loads(report)["camera"]["clip_from_world"]


def test_many_views_equal_single_ones(rock):
    maps = ["color", "depth", "world-normal"]
    views = texkiln.render_views(rock, TWELVE_CAMERAS[:3], maps=maps, size=32)
    for camera, view in zip(TWELVE_CAMERAS[:3], views, strict=True):
        for name in maps:
            assert_array_equal(view[name], texkiln.render_view(rock, maps=name, size=32, **camera)[name])
    assert_array_equal(texkiln.render_view(rock, views[1].camera, size=32)["color"], views[1]["color"])


def test_pinhole_camera_follows_its_intrinsics():
    camera = texkiln.PinholeCamera(INTRINSICS + np.array([[0, 0, 8], [0, 0, -4], [0, 0, 0]]), EXTRINSICS)
    view = texkiln.render_view(texkiln.Model(*SQUARE), camera, maps=["depth", "uv"], depth_kind="distance", size=64)
    expected = np.zeros((64, 64, 1))
    expected[12:44, 24:56] = 2
    assert_allclose(view["depth"], expected, atol=1e-6)
    assert_allclose(view["uv"][12, 24, :2], 1 / 64, atol=1e-6)


def test_view_shows_an_array_as_the_texture():
    texture = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    camera = texkiln.PinholeCamera(INTRINSICS, EXTRINSICS)
    view = texkiln.render_view(texkiln.Model(*SQUARE), camera, image=texture, size=64, depth=8)
    assert_array_equal(view["color"][16:48, 16:48, :3], texture)


def test_rasterized_view_interpolates_with_perspective(rock):
    raster = texkiln.rasterize_view(rock, orbit=(10, 40), fov=100, size=48)
    view = texkiln.render_view(rock, orbit=(10, 40), fov=100, size=48, maps=["position", "triangle-id"])
    assert_array_equal(raster.triangle_ids + 1, view["triangle-id"][..., 0])
    assert_allclose(texkiln.interpolate_attributes(rock.positions, rock.indices, *raster), view["position"], atol=1e-5)


def project_twelve_views(model, texture_size, view_size, gains=(1,) * 12):
    views = texkiln.render_views(model, TWELVE_CAMERAS, maps="basecolor", size=view_size, depth=8)
    images = [
        view["basecolor"] if gain == 1 else scale_srgb(view["basecolor"], gain)
        for view, gain in zip(views, gains, strict=True)
    ]
    return texkiln.project_images(model, images, [view.camera for view in views], size=texture_size)


def scale_srgb(image, gain):
    encoded = image[..., :3] / 255
    linear = gain * np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return np.round(255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)).astype(
        "u1"
    )


@pytest.mark.parametrize(
    ("path", "texture_size"), [("spot_mtl/spot.obj", 1024), ("WaterBottle/WaterBottle.gltf", 2048)]
)
def test_twelve_views_reproduce_the_texture(external_models, path, texture_size):
    model = texkiln.load_model(external_models / path)
    projection = project_twelve_views(model, texture_size, 1024)
    expected = texkiln.bake_maps(model, size=texture_size, depth=8)["basecolor"]
    assert compute_psnr(expected, projection.image, projection.seen) >= 35
    assert_allclose(projection.gains, 1, atol=0.01)


def test_exposure_is_levelled(rock):
    texture = np.random.default_rng(0).integers(80, 220, (8, 8, 3), np.uint8)
    model = texkiln.Model(rock.positions, rock.indices, rock.uvs, texture=texture)
    gains = np.array([1, 0.5, 1, 0.7, 1, 1, 0.35, 1, 1, 0.9, 1, 1])
    even, uneven = project_twelve_views(model, 128, 128), project_twelve_views(model, 128, 128, gains)
    assert_allclose(uneven.gains * gains[:, None], 1, atol=0.02)
    assert compute_psnr(even.image, uneven.image, even.seen) >= 45


def test_projection_equals_that_of_the_command(rock, run_command, tmp_path):
    for k in range(3):
        report = run_command(
            "view", EXAMPLES / "rock/rock.obj", f"--orbit={120 * k},20", "--size=96", "-o", f"{k}.png", "--json"
        )
        (tmp_path / f"{k}.json").write_text(report)
    run_command(
        "project",
        EXAMPLES / "rock/rock.obj",
        "0.json",
        "1.json",
        "2.json",
        "--size=64",
        "-o",
        "a.png",
        "--save-mask=seen.png",
    )
    cameras = [{"orbit": (120 * k, 20)} for k in range(3)]
    projection = texkiln.project_images(rock, [tmp_path / f"{k}.png" for k in range(3)], cameras, size=64)
    assert_array_equal(projection.image, texkiln.read_image(tmp_path / "a.png"), strict=True)
    assert_array_equal(projection.seen * 255, texkiln.read_image(tmp_path / "seen.png")[..., 0])


def test_transforms_file_with_lens_distortion(tmp_path):
    # Each pixel holds the position on the square that it sees, found by inverting the distortion.
    k1, p1 = 0.4, 0.02
    distorted_x, distorted_y = np.meshgrid(*[(np.arange(64) + 0.5 - 32) / 64] * 2)
    x, y = distorted_x, distorted_y
    for _ in range(30):
        r2 = x * x + y * y
        x, y = (distorted_x - 2 * p1 * x * y) / (1 + k1 * r2), (distorted_y - p1 * (r2 + 2 * y * y)) / (1 + k1 * r2)
    texkiln.write_image(tmp_path / "photo.exr", np.dstack([0.5 + 2 * x, 0.5 - 2 * y, 0 * x]))
    pose = [[1, 0, 0, 0.5], [0, 1, 0, 0.5], [0, 0, 1, 2], [0, 0, 0, 1]]
    # The intrinsics are for an image of twice the size.
    cameras = {"fl_x": 128, "cx": 64, "cy": 64, "w": 128, "h": 128, "k1": k1, "p1": p1}
    (tmp_path / "transforms.json").write_text(
        json.dumps({**cameras, "frames": [{"file_path": "photo.exr", "transform_matrix": pose}]})
    )

    image, seen, _ = texkiln.project_images(texkiln.Model(*SQUARE), tmp_path / "transforms.json", size=32)
    assert seen[2:-2, 2:-2].all()
    assert_allclose(image[seen], texkiln.bake_maps(*SQUARE, maps="position", size=32)["position"][seen], atol=1e-3)


def test_projection_rejects_inconsistent_arguments(rock):
    image = np.zeros((8, 8, 3))
    with pytest.raises(ValueError, match="cameras: there are 2 for 1 images"):
        texkiln.project_images(rock, [image], [{}, {}])
    with pytest.raises(ValueError, match=r"images\[0\]: the matrix of its camera is singular"):
        texkiln.project_images(rock, [image], [np.zeros((4, 4))], size=8)
    with pytest.raises(ValueError, match="no image sees the model"):
        texkiln.project_images(rock, [image], [{"eye": (0, 0, 9), "look_at": (0, 0, 10)}], size=8)
