// Tests import of OBJ and MTL files as real exporters write them.
#include "support/scenes.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

class MtlImport : public CliTestFixture {
 protected:
  MtlImport() { write_solid_texture("t.png", {51, 102, 204, 255}); }

  void write_solid_texture(const std::string& name, Rgba8 color) const {
    directory.write_file(name, encode_image(make_image({2, 2}, [&](int, int) { return color; }), {}));
  }

  /// Bakes `map` for a material defined by `statements`, and returns the linear value at the centre of the quad.
  Vec4 bake_texel(const std::string& map, const std::string& statements, const std::string& header = "") const {
    write_model("m", "");
    directory.write_file("m.mtl", header + "newmtl a\n" + statements);
    const CommandResult result = run_command("bake m.obj --size 4 --strict -o out.exr --map " + map);
    EXPECT_EQ(result.status, 0) << result.err;
    return read_image(directory / "out.exr").texel(2, 1);
  }
};

TEST_F(MtlImport, Tr1MeansOpaque) {
  EXPECT_EQ(bake_texel("basecolor", "Tr 1.000000").w, 1);
  EXPECT_EQ(bake_texel("basecolor", "Tr 0.75").w, 0.25);
  EXPECT_EQ(bake_texel("basecolor", "d 0\nTr 1").w, 0);
}

TEST_F(MtlImport, ReadsBlenderMetallicAndRoughness) {
  const std::string header = "# Blender 3.4.1 MTL File: 'None'\n";
  const Vec4 textured = bake_texel("orm", "Ns 250\nmap_Ns t.png\nmap_refl t.png", header);
  EXPECT_NEAR(textured.y, 0.2, 1e-6);
  EXPECT_NEAR(textured.z, 0.2, 1e-6);
  EXPECT_EQ(bake_texel("metallic", "Ka 0.75 0.75 0.75\nillum 3", header).x, 0.75);
  EXPECT_EQ(bake_texel("metallic", "Ka 1 1 1\nillum 2", header).x, 0);
  EXPECT_EQ(bake_texel("metallic", "Ka 1 1 1\nillum 3").x, 0);
  EXPECT_EQ(bake_texel("metallic", "refl -type sphere t.png", header).x, 0);
}

TEST_F(MtlImport, BlenderTextureOverridesColorFactor) {
  const std::string statements = "Kd 0.5 0.5 0.5\nmap_Kd -colorspace linear t.png";
  EXPECT_NEAR(bake_texel("basecolor", statements, "# Blender MTL File: 'None'\n").y, 0.4, 1e-6);
  EXPECT_NEAR(bake_texel("basecolor", statements).y, 0.2, 1e-6);
}

TEST_F(MtlImport, ReconstructsZOfLossyTwoChannelNormalMap) {
  write_solid_texture("n.png", {204, 128, 5, 255});
  EXPECT_NEAR(bake_texel("normal", "norm n.png").z, 0.9, 1e-3);
}

TEST_F(MtlImport, NonBlenderMapNsScalesSpecularExponent) {
  EXPECT_NEAR(bake_texel("roughness", "Ns 800\nmap_Ns t.png").x, 1 - std::sqrt(0.8 * 0.2), 1e-6);
}

TEST_F(MtlImport, ChannelsAndColorSpaces) {
  constexpr double kLuminance = 0.2126 * 0.2 + 0.7152 * 0.4 + 0.0722 * 0.8;
  EXPECT_NEAR(bake_texel("roughness", "map_Pr -imfchan l t.png").x, kLuminance, 1e-6);
  EXPECT_NEAR(bake_texel("basecolor", "map_d -imfchan l t.png").w, kLuminance, 1e-6);
  EXPECT_NEAR(bake_texel("basecolor", "map_d -imfchan b t.png").w, 0.8, 1e-6);
  EXPECT_NEAR(bake_texel("basecolor", "map_Kd -colorspace linear t.png").y, 0.4, 1e-6);
  EXPECT_NEAR(bake_texel("basecolor", "map_Kd -colorspace sRGB t.png").y, 0.13287, 1e-4);
  EXPECT_NEAR(bake_texel("roughness", "map_Pr -colorspace sRGB t.png").x, 0.03310, 1e-4);
}

TEST_F(MtlImport, IncompleteStatementsUseDefaults) {
  EXPECT_EQ(bake_texel("normal", "map_bump\nbump -bm 1").z, 1);
  EXPECT_EQ(bake_texel("roughness", "Ns -nan").x, 1);
  EXPECT_EQ(load_model(directory.write_file("u.obj", "v 0 0 0\nvt 0.25\nf 1/1 1/1 1/1")).mesh.uvs[0][0],
            (Vec2{0.25, 1}));
}

TEST_F(MtlImport, ReconstructsZOfTwoChannelNormalMap) {
  write_solid_texture("n.png", {204, 128, 0, 255});
  EXPECT_NEAR(bake_texel("normal", "norm n.png").z, 0.9, 1e-3);
  expect_success("bake m.obj --map ao --size 4 --export a.glb");
  const Scene scene = load_model(directory / "a.glb");
  const Image exported = scene.images[scene.materials[0].normal_texture->image].decode();
  EXPECT_EQ(exported.format().depth, Depth::kUint16);
  EXPECT_NEAR(exported.texel(0, 0).z, 0.9, 1e-3);
}

TEST_F(MtlImport, HandlesUnicodeNormalizationAndLegacyCodePages) {
  write_solid_texture("Cafe\u0301.png", {255, 255, 255, 255});
  EXPECT_EQ(bake_texel("basecolor", "map_Kd CAF\u00C9.png").x, 1);
  write_model("m", "map_Kd caf\xE9.png");
  expect_input_error("bake m.obj -o out", "legacy code page");
  write_solid_texture("sub/th\xE9.png", {});
  write_model("m", "map_Kd sub/th\u00E9.png");
  expect_input_error("bake m.obj -o out", "legacy code page");
  directory.write_file("m.mtl", "version https://git-lfs.github.com/spec/v1\n");
  expect_input_error("bake m.obj -o out", "Git LFS pointer");
}

TEST_F(MtlImport, RayTracingReportsUnreadableMaterial) {
  write_model("m", "d 0,5");
  expect_input_error("bake m.obj --map ao --size 4 -o out", "comma");
  std::filesystem::remove(directory / "m.mtl");
  EXPECT_THAT(run_command("bake m.obj --map ao --size 4 -o out").err,
              HasSubstr("Rays treat such a material as opaque"));
}

/// Tests precision far from the origin, with a 4x4 metre terrain and an occluder above it.
class LargeCoordinates : public CliTestFixture {
 protected:
  void write_terrain(const std::string& name, Double3 offset) const {
    constexpr int kGridSize = 17;
    std::string text;
    for (int index = 0; index < kGridSize * kGridSize; ++index) {
      const int row = index / kGridSize;
      const double u = index % kGridSize / 16.0;
      const double v = row / 16.0;
      text += format_text("v {:.6f} {:.6f} {:.6f}\nvt {} {}\n", offset.x + 4.1 * u, offset.y + 4.1 * v,
                          offset.z + 0.3 * std::sin(6 * u) * std::cos(7 * v), u, v);
      if (u > 0 && v > 0)
        text += format_text("f {0}/{0} {1}/{1} {2}/{2} {3}/{3}\n", index - kGridSize, index - kGridSize + 1, index + 1,
                            index);
    }
    directory.write_file(name + ".obj", text);
    directory.write_file(name + "_roof.obj",
                         format_text("v {0} {1} {2}\nv {3} {1} {2}\nv {0} {4} {2}\nf 1 2 3\n", offset.x, offset.y,
                                     offset.z + 0.5, offset.x + 1.3, offset.y + 1.3));
  }

  float compute_mean_difference(const std::string& first_name, const std::string& second_name) const {
    const Image a = read_image(directory / first_name);
    const Image b = read_image(directory / second_name);
    double sum = 0;
    for (int y = 0; y < a.height(); ++y) {
      for (int x = 0; x < a.width(); ++x) sum += std::abs(a.texel(x, y).x - b.texel(x, y).x);
    }
    return static_cast<float>(sum / a.width() / a.height());
  }

  static constexpr Double3 kOffset = {500000.3, 4500000.3, 100};
};

TEST_F(LargeCoordinates, BakeAndViewAreTranslationInvariant) {
  for (const auto& [name, offset] : {std::pair("near", Double3{}), std::pair("far", kOffset)}) {
    write_terrain(name, offset);
    expect_success(
        format_text("bake {0}.obj --map world-normal,ao,light,position --size 32 --rays 64 --depth float --up z "
                    "--occluder {0}_roof.obj --ground {3} --point {1},{2},{4} -o .",
                    name, offset.x + 2, offset.y + 2, offset.z - 0.1, offset.z + 1));
    expect_success(
        format_text("view {0}.obj --map world-normal --size 32 --eye {1},{2},{3} --look-at {1},{2},{4} -o {0}_view.exr",
                    name, offset.x + 2, offset.y + 2, offset.z + 5, offset.z));
  }
  for (const std::string map : {"world-normal", "ao", "light", "view"}) {
    EXPECT_LT(compute_mean_difference("near_" + map + ".exr", "far_" + map + ".exr"), 1e-3) << map;
  }
  EXPECT_NEAR(read_image(directory / "far_position.exr").texel(16, 16).x, kOffset.x + 4.1 * 16.5 / 32, 0.04);
}

TEST_F(LargeCoordinates, ExportPreservesWorldCoordinates) {
  write_terrain("far", kOffset);
  expect_success("bake far.obj --map ao --size 16 --export far.glb");
  const Scene scene = load_model(directory / "far.glb");
  EXPECT_NEAR(double{compute_bounds(scene.mesh).max.y} + scene.origin.y, kOffset.y + 4.1, 1e-5);
}

TEST_F(LargeCoordinates, OpenGlPositionsMatchCpu) {
  write_terrain("far", kOffset);
  directory.write_file("p.frag", "in vec3 position; out vec3 p; void main() { p = position; }");
  expect_success("check far.obj --map position --size 32");
  expect_success("check far.obj --map position --size 32 --view");
  for (const char* backend : {"cpu", "gl"}) {
    expect_success(format_text("bake far.obj --shader p.frag --size 32 --backend {} -o p.exr", backend));
    EXPECT_NEAR(read_image(directory / "p.exr").texel(16, 16).x, kOffset.x + 4.1 * 16.5 / 32, 0.04);
  }
}

}  // namespace
}  // namespace texkiln::test
