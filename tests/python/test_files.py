"""Export, verification, comparison and the package itself."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import texkiln
from scenes import EXAMPLES, ROOT, SQUARE

TEXTURE = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)


def test_readme_example_gives_the_texels_of_the_command(run_command, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    variables = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], variables)
    size = len(variables["images"]["ao"])
    run_command(
        "bake", "examples/knot.obj", "--unwrap", "--map=position,ao", f"--size={size}", "--depth=float", "-o", "."
    )
    for name in ("position", "ao"):
        assert_array_equal(variables["images"][name], texkiln.read_image(f"knot_{name}.exr"), strict=True)


@pytest.mark.parametrize("texture", [TEXTURE, TEXTURE / 255])
def test_exported_arrays_load_with_their_texture(tmp_path, texture):
    texkiln.export_model(tmp_path / "square.glb", texkiln.Model(*SQUARE), {"basecolor": texture})
    loaded = texkiln.load_model(tmp_path / "square.glb")
    assert_array_equal(loaded.positions[loaded.indices], SQUARE[0][SQUARE[1]])
    baked = texkiln.bake_maps(loaded, size=8, depth=8 if texture.dtype == np.uint8 else "float")["basecolor"]
    assert_allclose(baked[..., :3], texture, atol=1e-4)


def test_export_of_a_gltf_keeps_its_other_textures(pot, tmp_path):
    unwrapped = texkiln.unwrap_model(pot, size=64)
    texkiln.export_model(tmp_path / "pot.glb", unwrapped, {"ao": np.full((64, 64), 51, np.uint8)})
    images = texkiln.bake_maps(tmp_path / "pot.glb", maps=["basecolor", "orm"], size=32, uv=0)
    assert_array_equal(images["basecolor"], texkiln.bake_maps(pot, size=32, uv=0)["basecolor"])
    assert images["orm"][..., 0].max() == pytest.approx(0.2)


def test_export_reports_maps_that_gltf_cannot_hold(tmp_path):
    with pytest.warns(texkiln.TexkilnWarning, match="no slot for position"):
        texkiln.export_model(tmp_path / "a.glb", texkiln.Model(*SQUARE), {"position": TEXTURE})
    with pytest.raises(ValueError, match=r"images: .*albedo"):
        texkiln.export_model(tmp_path / "a.glb", texkiln.Model(*SQUARE), {"albedo": TEXTURE})


def test_export_does_not_overwrite_the_source(tmp_path):
    shutil.copytree(EXAMPLES / "pot", tmp_path, dirs_exist_ok=True)
    with pytest.raises(ValueError, match=r"pot\.gltf"):
        texkiln.export_model(tmp_path / "pot.gltf", texkiln.load_model(tmp_path / "pot.gltf"))
    assert (tmp_path / "pot.gltf").read_bytes() == (EXAMPLES / "pot/pot.gltf").read_bytes()


def test_export_rejects_a_source_that_changed_after_loading(pot, tmp_path):
    texkiln.export_model(tmp_path / "source.glb", pot)
    model = texkiln.load_model(tmp_path / "source.glb")
    texkiln.export_model(tmp_path / "source.glb", texkiln.Model(*SQUARE))
    with pytest.raises(ValueError, match="the file changed"):
        texkiln.export_model(tmp_path / "copy.glb", model)


def test_helper_program_loads_stl(tmp_path):
    (tmp_path / "a.stl").write_text(
        "solid\nfacet\nouter\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid\n"
    )
    assert texkiln.load_model(tmp_path / "a.stl").positions.max(axis=0).tolist() == [1, 2, 0]


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "u1"), ("a.png", "u2"), ("a.exr", "f2"), ("a.tif", "f4")])
def test_image_files_round_trip(tmp_path, name, dtype):
    texkiln.write_image(tmp_path / name, TEXTURE.astype(dtype))
    assert_array_equal(texkiln.read_image(tmp_path / name), TEXTURE.astype(dtype), strict=True)


def test_floats_are_not_written_to_png(tmp_path):
    with pytest.raises(ValueError, match=r"image: \.png files cannot hold"):
        texkiln.write_image(tmp_path / "a.png", TEXTURE / 255)


def test_verify_accepts_a_bake_and_diagnoses_a_flip(rock):
    image = texkiln.bake_maps(rock, maps="world-normal", size=64, depth=8)["world-normal"]
    assert texkiln.verify_image(rock, image, maps="world-normal")
    assert texkiln.verify_image(rock, image[::-1], maps="world-normal", flip_y=True)
    report = texkiln.verify_image(rock, image[::-1], maps="world-normal")
    assert not report
    assert "flip" in repr(report)


def test_verify_accepts_a_view_through_a_matrix(rock):
    view = texkiln.render_view(rock, orbit=(70, 10), maps="position", size=48)
    assert texkiln.verify_image(rock, view["position"], maps="position", matrix=view.camera)
    assert not texkiln.verify_image(rock, view["position"], maps="position", orbit=(75, 10))


def test_compare_measures_the_error():
    reference = np.zeros((4, 4), np.float32)
    candidate = reference.copy()
    candidate[1, 2] = 0.5
    report = texkiln.compare_images(reference, candidate)
    assert not report
    assert (report["differing_texels"], report["worst"], report["rmse"]) == (1, {"x": 2, "y": 1}, 0.125)
    assert texkiln.compare_images(reference, candidate, min_psnr=18)
    assert texkiln.compare_images(reference, candidate, mask=candidate == 0)
    candidate[0, 0] = np.nan
    assert texkiln.compare_images(reference, candidate, min_psnr=18)["non_finite_texels"] == 1
    with pytest.raises(ValueError, match="reference and candidate"):
        texkiln.compare_images(reference, candidate[1:])


def test_package_lists_the_libraries_that_it_links():
    package = Path(texkiln.__file__).parent
    listed = (package / "system-packages.txt").read_text().split()
    # In a build tree, the helpers are two levels above the package.
    helpers = [
        path
        for name in ("libtexkiln_codecs.so", "texkiln-assimp")
        for path in (package / name, package.parents[1] / name)
    ]
    binaries = [path for path in (*package.glob("_core*.so"), *helpers) if path.exists()]
    assert len(binaries) == 3
    details = subprocess.check_output(["readelf", "--dynamic", "--version-info", *binaries], text=True)
    patterns = {f"*-linux-gnu/{library}" for library in re.findall(r"NEEDED.*\[(.+)\]", details)}
    owners = subprocess.check_output(["dpkg-query", "--search", *patterns], text=True)
    assert {line.split(":")[0] for line in owners.splitlines()} <= set(listed)
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", details))) <= 30, "Debian 12 has this version"
