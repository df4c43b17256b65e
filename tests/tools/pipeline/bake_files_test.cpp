#include "texkiln/bake_files.h"

#include "base/text.h"
#include "support/files.h"
#include "support/obj_text.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/bench.h"
#include "texkiln/kernel.h"

namespace texkiln::test {
namespace {

class BakeFiles : public testing::Test {
 protected:
  ModelReport bake_model(const std::filesystem::path& output, const std::filesystem::path& model, Size size = {8, 8}) {
    settings.bake.size = size;
    return bake_files({{model}, output, settings}).models.at(0);
  }
  ModelReport bake_obj(const std::string& text) {
    return bake_model(output_directory.get_path(), input_directory.write_file("m.obj", text));
  }

  /// Writes a glTF unit quad without tangents, with the JSON `material` and one texture, t.png.
  std::filesystem::path write_gltf_quad(const std::string& material) const {
    const std::array<float, 20> data = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1, 1, 1, 0, 0, 0};
    input_directory.write_file("q.bin", {reinterpret_cast<const char*>(data.data()), sizeof data});
    return input_directory.write_file(
        "q.gltf", R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
      "meshes": [{"primitives": [{"mode": 6, "material": 0, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
      "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                    {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"}],
      "bufferViews": [{"buffer": 0, "byteLength": 80}], "buffers": [{"uri": "q.bin", "byteLength": 80}],
      "textures": [{"source": 0}], "images": [{"uri": "t.png"}], "materials": [)" +
                      material + "]}");
  }

  TempDirectory input_directory, output_directory;
  BakeSettings settings;
};

TEST(BenchBake, InvokesCustomKernelInEveryRun) {
  int call_count = 0;
  const Map map = kernel_map("own", 1, MapKind::kData,
                             [&](KernelBatch& batch) { ++call_count, std::fill_n(batch.output(0), batch.count(), 1); });
  const BenchReport report =
      bench_bake(make_scene(make_rectangle({0, 0}, {1, 1})), {.maps = {{&map}}, .size = {64, 64}}, {.threads = 1}, 3);
  EXPECT_EQ(call_count, 4);
  EXPECT_EQ(report.covered, 64 * 64);
  EXPECT_THAT(report.maps, ElementsAre("own"));
}

TEST_F(BakeFiles, FormatDefaultsPerMapUnlessSpecified) {
  settings.maps = {"basecolor", "position", "triangle-id", "basecolor"};
  const auto bake_and_list_depths = [&] {
    std::string text;
    for (const OutputReport& output : bake_obj(make_obj_quad()).outputs) {
      EXPECT_EQ(hash_texels(read_image(output.path)), output.hash) << output.path;
      text += format_text("{} {}; ", output.path.filename().string(), name(output.format.depth));
    }
    return text;
  };
  EXPECT_EQ(bake_and_list_depths(), "m_basecolor.png 8; m_position.exr float; m_triangle-id.exr float; ");
  settings.depth = Depth::kUint16;
  EXPECT_EQ(bake_and_list_depths(), "m_basecolor.png 16; m_position.png 16; m_triangle-id.exr float; ");
  settings.format = FileFormat::kTga;
  EXPECT_THAT(get_error_message(bake_and_list_depths), HasSubstr(".tga files cannot hold --depth 16. Use --depth 8"));
  settings.depth.reset();
  EXPECT_EQ(bake_and_list_depths(), "m_basecolor.tga 8; m_position.tga 8; m_triangle-id.tga 8; ");
  settings.format = FileFormat::kExr;
  EXPECT_EQ(bake_and_list_depths(), "m_basecolor.exr float; m_position.exr float; m_triangle-id.exr float; ");
}

TEST_F(BakeFiles, WritesExactlyTheUdimTilesThatHaveArea) {
  settings.bake.atlas.outside = Outside::kUdim;
  bake_obj(make_obj_quad(0.5, 0, 1.5, 1) + make_obj_quad(9, 9, 10, 10));
  EXPECT_THAT(output_directory.list_files(),
              ElementsAre("m_basecolor.1001.png", "m_basecolor.1002.png", "m_basecolor.1100.png"));
}

TEST_F(BakeFiles, OutputNamesAreSanitizedAndUnique) {
  settings.bake.atlas.split = Split::kObject;
  bake_obj("o ../../x\n" + make_obj_quad() + "o A:b\n" + make_obj_quad() + "o a*B\n" + make_obj_quad() + "o " +
           std::string(300, 'z') + "\n" + make_obj_quad());
  EXPECT_THAT(output_directory.list_files(),
              ElementsAre("m_.._.._x_basecolor.png", "m_A_b_basecolor.png", "m_a_B-2_basecolor.png",
                          "m_" + std::string(100, 'z') + "_basecolor.png"));
}

TEST_F(BakeFiles, SingleImagePathRejectsMultipleOutputs) {
  const std::filesystem::path model = input_directory.write_file("m.obj", make_obj_quad());
  EXPECT_FALSE(bake_model(output_directory / "deep/one.TIF", model).error);
  settings.maps = {"basecolor", "mask"};
  EXPECT_THAT(bake_model(output_directory / "two.png", model).error.value_or(""), HasSubstr("produces 2 images"));
  EXPECT_THAT(get_error_message([&] { bake_model(output_directory / "lossy.avif", model); }),
              HasSubstr(".avif output is not supported"));
  EXPECT_THAT(get_error_message([&] { bake_model(output_directory / "typo.pgn", model); }),
              HasSubstr(".pgn output is not supported"));
  EXPECT_THAT(output_directory.list_files(), ElementsAre("deep/one.TIF"));
}

TEST_F(BakeFiles, ConflictingOverlapWritesNothing) {
  settings.maps = {"mask", "position"};
  EXPECT_THAT(bake_obj("o wall\n" + make_obj_quad() + make_obj_quad(0, 0, 1, 1, 5)).error.value_or(""),
              HasSubstr("face 2 of \"wall\" lies on face 1 of \"wall\""));
  EXPECT_THAT(output_directory.list_files(), IsEmpty());
}

TEST_F(BakeFiles, LateFailurePreservesExistingOutputs) {
  input_directory.write_file("m.mtl", "newmtl gone\nmap_Kd gone.png\n");
  std::string text = "mtllib m.mtl\n";
  for (int k = 0; k < 20; ++k)
    text += format_text("o part{}\n{}{}", k, k == 19 ? "usemtl gone\n" : "", make_obj_quad());
  output_directory.write_file("m_part0_basecolor.png", "earlier");
  EXPECT_THAT(bake_obj(text).error.value_or(""), HasSubstr("gone.png"));
  EXPECT_THAT(output_directory.list_files(), ElementsAre("m_part0_basecolor.png"));
  EXPECT_EQ(read_bytes(output_directory / "m_part0_basecolor.png"), "earlier");
}

TEST_F(BakeFiles, DoesNotOverwriteInputTexture) {
  input_directory.write_file("m.mtl", "newmtl skin\nmap_Ke m_basecolor.png\n");
  input_directory.write_file("m_basecolor.png", "the artist's");
  const ModelReport report =
      bake_model(input_directory.get_path() / ".",
                 input_directory.write_file("m.obj", "mtllib m.mtl\nusemtl skin\n" + make_obj_quad()));
  EXPECT_THAT(report.error.value_or(""), HasSubstr("would overwrite a file that the job reads"));
  EXPECT_EQ(read_bytes(input_directory / "m_basecolor.png"), "the artist's");
}

TEST_F(BakeFiles, DoesNotOverwriteAnotherModelsTexture) {
  input_directory.write_file("b.mtl", "newmtl skin\nmap_Ke a_basecolor.png\n");
  input_directory.write_file("a_basecolor.png", "the artist's");
  const auto a = input_directory.write_file("a.obj", make_obj_quad()),
             b = input_directory.write_file("b.obj", "mtllib b.mtl\nusemtl skin\n" + make_obj_quad());
  for (const int index : {0, 1}) {
    const BakeReport report =
        bake_files({{index == 0 ? a : b, index == 0 ? b : a}, input_directory.get_path(), {.bake = {.size = {8, 8}}}});
    EXPECT_THAT(report.models.at(index).error.value_or(""), HasSubstr("a file that the job reads"));
    EXPECT_EQ(read_bytes(input_directory / "a_basecolor.png"), "the artist's");
  }
}

TEST_F(BakeFiles, AdditiveBlendAccumulatesInPlace) {
  input_directory.write_file("m.mtl", "newmtl half\nKd 0.5 1 1\nKe 0.125 0 0\n");
  BakeJob job = {{input_directory.write_file("m.obj", "mtllib m.mtl\nusemtl half\n" + make_obj_quad())},
                 output_directory.get_path()};
  job.settings = {.maps = {"emissive", "basecolor"}, .depth = Depth::kFloat, .bake = {.size = {4, 4}}};
  const Vec4 single_bake = read_image(bake_files(job).models[0].outputs.at(0).path).texel(1, 1);
  job.over = output_directory.get_path();
  job.settings.bake.over.blend = Blend::kAdd;
  for (int k = 0; k < 3; ++k) ASSERT_FALSE(bake_files(job).models[0].error);
  EXPECT_FLOAT_EQ(read_image(output_directory / "m_emissive.exr").texel(1, 1).x, 4 * single_bake.x);
  EXPECT_GT(single_bake.x, 0);

  job.over = output_directory / "m_emissive.exr";
  EXPECT_THAT(bake_files(job).models[0].error.value_or(""), HasSubstr("Pass their directory to --over"));
  job.settings.maps = {"emissive"};
  job.settings.depth.reset();
  EXPECT_THAT(bake_files(job).models[0].error.value_or(""), HasSubstr("--depth float"));
}

TEST_F(BakeFiles, InvalidModelDoesNotAbortBatch) {
  const BakeReport report =
      bake_files({{input_directory.write_file("a.obj", make_obj_quad()), input_directory / "none.obj",
                   input_directory.write_file("again/a.obj", make_obj_quad()),
                   input_directory.write_file("b.obj", make_obj_quad())},
                  output_directory.get_path(),
                  {.bake = {.size = {8, 8}}}});
  EXPECT_THAT(report.models.at(1).error.value_or(""), HasSubstr("none.obj"));
  EXPECT_THAT(report.models.at(2).error.value_or(""), HasSubstr("would write this file twice"));
  EXPECT_THAT(output_directory.list_files(), ElementsAre("a_basecolor.png", "b_basecolor.png"));
}

TEST_F(BakeFiles, ColorIsNotPremultipliedByAlpha) {
  const std::array<Rgba8, 2> texels = {{{255, 0, 0, 0}, {200, 100, 50, 128}}};
  input_directory.write_file("t.png", encode_image(make_image({2, 1}, [&](int x, int) { return texels[x]; }), {}));
  bake_model(output_directory / "c.png",
             write_gltf_quad(R"({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})"),
             {2, 1});
  const Image image = read_image(output_directory / "c.png");
  EXPECT_EQ(get_rgba8(image, 0, 0), texels[0]);
  EXPECT_EQ(get_rgba8(image, 1, 0), texels[1]);
}

TEST_F(BakeFiles, BumpIsTheSameFromObjAndGltfAndDirectXFlipsOnlyGreen) {
  const auto bump = [](int x, int y) {
    return Rgba8{static_cast<std::uint8_t>(86 + 12 * x), static_cast<std::uint8_t>(170 - 12 * y), 245, 255};
  };
  input_directory.write_file("t.png", encode_image(make_image({8, 8}, bump), {}));
  input_directory.write_file("m.mtl", "newmtl bumpy\nmap_Bump t.png\n");
  const std::filesystem::path obj =
      input_directory.write_file("m.obj", "mtllib m.mtl\nusemtl bumpy\n" + make_obj_quad());
  settings.maps = {"normal"};
  bake_model(output_directory / "obj.png", obj);
  bake_model(output_directory / "gltf.png", write_gltf_quad(R"({"normalTexture": {"index": 0}})"));
  EXPECT_EQ(read_bytes(output_directory / "obj.png"), read_bytes(output_directory / "gltf.png"));

  settings.bake.directx_normals = true;
  bake_model(output_directory / "directx.png", obj);
  const Image opengl = read_image(output_directory / "obj.png"), directx = read_image(output_directory / "directx.png");
  EXPECT_GT(get_rgba8(opengl, 4, 0)[1], 160) << "the top of the bump faces up";
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 8; ++x) {
      Rgba8 flipped = get_rgba8(opengl, x, y);
      flipped[1] = 255 - flipped[1];
      EXPECT_EQ(get_rgba8(directx, x, y), flipped);
    }
  }
}

TEST_F(BakeFiles, ConcavePolygonCoversExactArea) {
  const std::string vertices =
      "v 0 0 0\nv 1 0 0\nv 1 1 0\nv .5 .25 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt .5 .25\nvt 0 1\n";
  settings.bake.coverage = Coverage::kCenter;
  for (const char* face : {"f 1/1 2/2 3/3 4/4 5/5", "f 3/3 4/4 5/5 1/1 2/2", "f 5/5 1/1 2/2 3/3 4/4"}) {
    const ModelReport report =
        bake_model(output_directory.get_path(), input_directory.write_file("m.obj", vertices + face), {64, 64});
    EXPECT_EQ(report.covered, 64 * 64 * 5 / 8);
    EXPECT_EQ(report.overlapped, 0);
  }
}

}  // namespace
}  // namespace texkiln::test
