
#include <nlohmann/json.hpp>
#include <sstream>

#include "egl/program.h"
#include "shading/view/pixels.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

using Json = nlohmann::json;

struct RenderedImages {
  Image color, ids, depth;
};

/// Acts as an independent engine, whose only input is a case's JSON.
RenderedImages render_with_opengl(const Json& draw) {
  const Json& state = draw["state"];
  const std::vector<float> positions = draw["positions"], colors = draw["colors"], matrix = draw["clip_from_world"];
  const std::vector<std::uint32_t> indices = draw["indices"];
  const Size size = {draw["width"], draw["height"]};
  RenderedImages rendered = {{size, {4, Depth::kUint8}}, {size, {1, Depth::kFloat}}, {size, {1, Depth::kFloat}}};

  // Flipping y puts the top row first in memory, and also reverses the winding.
  const gl::Program program({gl::assemble_shader({R"(
      layout(location = 0) in vec3 position;
      layout(location = 1) in vec4 given;
      uniform mat4 clip_from_world;
      out vec4 linear;
      void main() { gl_Position = clip_from_world * vec4(position, 1) * vec4(1, -1, 1, 1), linear = given; })"}),
                             gl::assemble_shader({R"(
      in vec4 linear;
      layout(location = 0) out vec4 color;
      layout(location = 1) out float id;
      layout(location = 2) out float depth;
      void main() {
        color = vec4(1.055 * pow(linear.rgb, vec3(1.0 / 2.4)) - 0.055, linear.a);
        id = gl_PrimitiveID + 1, depth = gl_FragCoord.z;
      })"})});
  glUniformMatrix4fv(program.use_program().get_location("clip_from_world"), 1, GL_FALSE, matrix.data());
  gl::VertexArray vertices;
  vertices.add_attribute(0, std::span(reinterpret_cast<const Vec3*>(positions.data()), positions.size() / 3));
  vertices.add_attribute(1, std::span(reinterpret_cast<const Vec4*>(colors.data()), colors.size() / 4));
  vertices.set_indices(std::as_bytes(std::span(indices)));

  const gl::Texture color(size, gl::get_float_format(rendered.color.format())),
      ids(size, gl::get_float_format(rendered.ids.format()));
  const gl::Texture depth(size, ids.get_format()),
      buffer(size, {GL_DEPTH_COMPONENT24, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, 4});
  const gl::Framebuffer target({{&color}, {&ids}, {&depth}}, &buffer);
  target.clear_colors();
  const std::array<float, 4> clear_depth = {state["clear_depth"]};
  glClearBufferfv(GL_DEPTH, 0, clear_depth.data());
  glClearBufferfv(GL_COLOR, 2, clear_depth.data());
  const gl::ScopedEnable depth_test(GL_DEPTH_TEST), culling(state["cull"] == "back" ? GL_CULL_FACE : 0);
  glDepthFunc(state["depth_test"] == "less-or-equal" ? GL_LEQUAL : GL_LESS);
  glFrontFace(state["front_face"] == "counter-clockwise" ? GL_CW : GL_CCW);
  vertices.draw_triangles(0, indices.size() / 3);
  gl::read_texture(color, rendered.color), gl::read_texture(ids, rendered.ids), gl::read_texture(depth, rendered.depth);
  return rendered;
}

std::vector<Json> write_cases(const TempDirectory& directory, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"cases", "-o", directory.get_path(), "--json"});
  const CommandResult result = run_texkiln(arguments);
  EXPECT_EQ(result.status, 0) << result.err;
  const Json report = Json::parse(result.out);
  std::vector<Json> cases;
  for (const Json& entry : report["cases"]) cases.push_back(Json::parse(read_bytes(entry["path"].get<std::string>())));
  return cases;
}

/// Returns the arguments of a case's verify command, with the model and image paths substituted.
std::vector<std::string> make_verify_arguments(const TempDirectory& directory, const Json& reference,
                                               const std::string& image) {
  std::istringstream line(reference["verify"].get<std::string>());
  std::vector<std::string> arguments(std::next(std::istream_iterator<std::string>(line)), {});
  arguments[1] = directory / arguments[1], arguments[2] = image;
  return arguments;
}

Image read_reference(const TempDirectory& directory, const Json& draw, const char* kind) {
  return read_image(directory / draw["references"][kind]["file"].get<std::string>());
}

TEST(Cases, OpenGlReproducesReferencesFromJson) {
  const TempDirectory directory;
  const gl::Context context("llvmpipe");
  const gl::ScopedContext current(context);
  const std::vector<Json> cases = write_cases(directory, {"--seed", "5", "--size", "128"});
  EXPECT_EQ(cases.size(), 9);
  for (const Json& draw : cases) {
    const std::string name = draw["name"];
    const RenderedImages rendered = render_with_opengl(draw);
    const Image ids = read_reference(directory, draw, "ids");
    EXPECT_GT(count_pixels(ids, [&](int x, int y) { return ids.texel(x, y).x > 0; }), 100) << name;
    // A driver is exact unless it clips, divides by w, or compares varying depths.
    const bool exact = name == "slivers" || name == "ties" || name == "fans" || name == "tiny" || name == "culling";
    const int id_mismatches = count_different_pixels(rendered.ids, ids);
    EXPECT_LE(id_mismatches, exact ? 0 : 128 * 128 / 1000) << name;
    EXPECT_LE(count_different_pixels(rendered.depth, read_reference(directory, draw, "depth"), 1), id_mismatches)
        << name;
    EXPECT_LE(count_different_pixels(rendered.color, read_reference(directory, draw, "color"), 1),
              exact ? 0 : 128 * 128 / 1000)
        << name;
  }
}

TEST(Cases, ModelAndCommandReproduceReference) {
  const TempDirectory directory;
  for (const Json& draw : write_cases(directory, {"--size", "50x37"})) {
    std::vector<std::string> arguments = make_verify_arguments(directory, draw["references"]["ids"], "--size=50x37");
    arguments[0] = "view";
    arguments.insert(arguments.end(), {"-o", directory / "again.exr", "--json"});
    EXPECT_EQ(Json::parse(run_texkiln(arguments).out)["outputs"][0]["hash"], draw["references"]["ids"]["hash"])
        << draw["name"];
  }
}

TEST(Cases, OutputDependsOnlyOnSeed) {
  const TempDirectory first, repeated, other;
  const std::vector<Json> cases = write_cases(first, {"--size", "16"});
  write_cases(repeated, {"--size", "16", "--threads", "1", "--simd", "portable"});
  for (const std::string& file : first.list_files())
    EXPECT_EQ(read_bytes(first / file), read_bytes(repeated / file)) << file;
  const std::vector<Json> others = write_cases(other, {"--size", "16", "--seed", "1"});
  for (std::size_t k = 0; k < cases.size(); ++k) EXPECT_NE(cases[k]["positions"], others[k]["positions"]);
  EXPECT_EQ(run_texkiln({"cases", "-o", other.get_path(), "--size", "15"}).status, 2);
}

}  // namespace
}  // namespace texkiln::test
