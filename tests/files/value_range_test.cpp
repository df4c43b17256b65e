// Tests that clipping, dropped values and UV overlaps are always reported.
#include "support/scenes.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

using testing::Contains;

class ValueRange : public CliTestFixture {
 protected:
  ValueRange() {
    write_model("m", "");
    directory.write_file("s.frag", "in vec2 uv; out float high, low; void main() { high = 3.0; low = uv.x; }");
  }
};

TEST_F(ValueRange, ShaderOutputAbove1IsStoredAsFloat) {
  const std::string bake_command = "bake m.obj --shader s.frag --size 8 --mips --strict --incremental -o out";
  EXPECT_THAT(run_command(bake_command).err, HasSubstr("high has values outside 0..1"));
  EXPECT_EQ(read_image(directory / "out/m_high.exr").texel(4, 2).x, 3);
  EXPECT_THAT(directory.list_files(), Contains("out/m_low.png"));
  EXPECT_THAT(directory.list_files(), Not(Contains(testing::ContainsRegex("high.*png|tmp"))));
  EXPECT_EQ(run_command(bake_command + " --dry-run").out, "");

  expect_success("bake m.obj --shader s.frag --size 8 --shard 1/1 -o shards");
  expect_success("merge shards -o merged");
  EXPECT_EQ(read_image(directory / "merged/m_high.exr").texel(4, 2).x, 3);
}

TEST_F(ValueRange, FloatEmissiveTextureIsStoredAsFloat) {
  Image image({1, 1}, {3, Depth::kFloat});
  image.row<Vec4>(0)[0] = {5, 5, 5, 1};
  directory.write_file("e.exr", encode_image(image, {FileFormat::kExr}));
  write_model("m", "map_Ke e.exr");
  expect_success("bake m.obj --map emissive --size 8 -o out");
  EXPECT_EQ(read_image(directory / "out/m_emissive.exr").texel(4, 2).x, 5);
}

TEST_F(ValueRange, ReportsStaleOutputInOtherFormat) {
  const std::string bake_command = "bake m.obj --map emissive --size 8 -o out";
  write_model("m", "Ke 0.5 0 0");
  expect_success(bake_command + " --strict");
  write_model("m", "Ke 5 0 0");
  EXPECT_THAT(run_command(bake_command).err, HasSubstr("out/m_emissive.png: stale output of a previous bake"));
  write_model("m", "Ke 0.5 0 0");
  EXPECT_THAT(run_command(bake_command).err, HasSubstr("out/m_emissive.exr: stale output of a previous bake"));
}

TEST_F(ValueRange, ReportsInsufficientFloatPrecision) {
  directory.write_file("far.obj",
                       "v 4000000 0 0\nv 4000001 0 0\nv 4000000 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
  for (const std::string input : {"position", "object_position"}) {
    directory.write_file("p.frag", format_text("in vec3 {0}; out float c; void main() {{ c = fract({0}.x); }}", input));
    expect_input_error("bake far.obj --shader p.frag --size 8 --strict -o out", "steps of about 0.5");
    expect_success("bake m.obj --shader p.frag --size 8 --strict -o out");
  }
  expect_input_error("bake far.obj --map position --size 8 --strict -o out", "steps of about 0.5");
  expect_success("bake far.obj --map position --depth 16 --size 8 --strict -o out");
}

TEST_F(ValueRange, RequestedClippingIsCounted) {
  directory.write_file("full.obj", make_obj_quad());
  directory.write_file("big.frag", "out float big; void main() { big = 1e6; }");
  for (const std::string options :
       {"--shader s.frag --map high --depth 8 -o out", "--shader s.frag --map high -o a.png",
        "--shader s.frag --map high --aa 4 --mips --depth 16 -o out", "--shader big.frag --depth half -o out",
        "--map light --sky 3 --depth 16 -o out", "--shader s.frag --map high --over a.png --blend add -o a.png"}) {
    const CommandResult result = run_command("bake full.obj --size 8 --json " + options);
    EXPECT_THAT(result.out, HasSubstr(R"("clipped_texels": 64)")) << options;
    EXPECT_THAT(result.err, HasSubstr("64 texels of")) << options;
  }
}

TEST_F(ValueRange, ExrColorIsPremultipliedAndDataIsNot) {
  write_model("m", "Kd 0.8 0.8 0.8\nd 0.5");
  expect_success("bake m.obj --size 8 -o color.exr");
  EXPECT_EQ(read_image(directory / "color.exr").texel(4, 2), (Vec4{0.4F, 0.4F, 0.4F, 0.5F}));
  expect_success("verify m.obj color.exr");
  write_model("again", "map_Kd color.exr\nmap_d color.exr");
  expect_success("bake again.obj --size 8 -o again.tif --depth float");
  EXPECT_EQ(read_image(directory / "again.tif").texel(4, 2), (Vec4{0.8F, 0.8F, 0.8F, 0.5F}));

  directory.write_file("data.frag", "out vec4 data; void main() { data = vec4(0.8, 0.8, 0.8, 0.5); }");
  expect_success("bake m.obj --shader data.frag --size 8 -o data.exr");
  EXPECT_EQ(read_image(directory / "data.exr").texel(4, 2).x, 0.8F);

  write_model("m", "Kd 0.8 0.8 0.8\nd 0");
  expect_success("bake m.obj --size 8 --depth half -o clear.exr");
  expect_success("verify m.obj clear.exr");
}

TEST_F(ValueRange, SmallOverlapFailsBakeAndTriggersUnwrapOnExport) {
  directory.write_file("m.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0\n");
  // The second quad covers 1/10000 of the UV area.
  directory.write_file(
      "m.obj", "mtllib m.mtl\nusemtl a\n" + make_obj_quad() + "usemtl b\n" + make_obj_quad(0.5, 0.5, 0.51, 0.51, 1));
  expect_input_error("bake m.obj --size 64 -o out", "the stacked surfaces differ in basecolor");
  expect_success("bake m.obj --size 64 --map metallic -o out");
  expect_success("bake m.obj --size 64 --export a.glb");
  EXPECT_EQ(load_model(directory / "a.glb").materials[0].base_color_texture->uv_set, 1);
}

TEST_F(ValueRange, EveryHighModelIsUsed) {
  directory.write_file("low.obj", make_obj_quad());
  for (const auto& [name, left] : {std::pair("left", 0.0), std::pair("right", 0.5)}) {
    directory.write_file(format_text("{}.obj", name),
                         format_text("mtllib {}.mtl\nusemtl a\n", name) + make_obj_quad(left, 0, left + 0.5, 1));
    directory.write_file(format_text("{}.mtl", name), format_text("newmtl a\nmap_Kd {}.png", name));
    directory.write_file(
        format_text("{}.png", name),
        encode_image(
            make_image({1, 1}, [&](int, int) { return Rgba8{static_cast<std::uint8_t>(10 + 200 * left), 0, 0, 255}; }),
            {}));
  }
  expect_success("bake low.obj --high left.obj --high right.obj --size 8 --margin 0 -o a.png");
  EXPECT_EQ(get_rgba8(read_image(directory / "a.png"), 1, 4)[0], 10);
  EXPECT_EQ(get_rgba8(read_image(directory / "a.png"), 6, 4)[0], 110);
}

TEST_F(ValueRange, RejectsConflictingRepeatedOptions) {
  for (const std::string options :
       {"--size 8 --size 16", "--stitch --no-stitch", "--shader a.frag --shader b.frag", "-o other",
        "--high m.obj --cage a.obj --cage b.obj", "--shader s.frag --set a=1 --set a=2"}) {
    expect_input_error("bake m.obj -o out " + options, "contradict each other");
  }
  for (const std::string options :
       {"--sky 1 --sky 2", "--sky a.png --sky b.png", "--shader s.frag --store low=8 --store low=16"}) {
    expect_input_error("bake m.obj -o out " + options, "was given already");
  }
  expect_success("bake m.obj --size 8 --size 8 --shader s.frag --store low=16 --store low=color -o out");
}

}  // namespace
}  // namespace texkiln::test
