#include "texkiln/case_files.h"

#include "base/text.h"
#include "compiler/frontend/front_end.h"
#include "draw/json_draw_file.h"
#include "draw/readback.h"
#include "draw/stage_cases.h"
#include "texkiln/error.h"
#include "texkiln/image_file.h"
#include "texkiln/rasterizer_cases.h"
#include "texkiln/staged_files.h"

namespace texkiln {
namespace {

template <typename T>
void append_bytes(std::string& bytes, const std::vector<T>& values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

/// Encodes the case as binary glTF, which stores floats exactly.
std::string encode_glb(const RasterizerCase& test_case) {
  constexpr int kFloat = 5126, kUint32 = 5125;
  const Mesh& mesh = test_case.scene.mesh;
  std::string data;
  Json views, accessors;
  const auto add_accessor = [&](const auto& values, std::size_t count, int component, const char* type) {
    accessors.push_back({{"bufferView", views.size()}, {"componentType", component}, {"count", count}, {"type", type}});
    views.push_back({{"buffer", 0}, {"byteOffset", data.size()}, {"byteLength", values.size() * sizeof values[0]}});
    append_bytes(data, values);
  };
  add_accessor(mesh.positions, mesh.positions.size(), kFloat, "VEC3");
  add_accessor(mesh.colors, mesh.colors.size(), kFloat, "VEC4");
  add_accessor(mesh.triangles, 3 * mesh.triangles.size(), kUint32, "SCALAR");
  const auto [low, high] = compute_bounds(mesh);
  accessors[0]["min"] = {low.x, low.y, low.z};
  accessors[0]["max"] = {high.x, high.y, high.z};

  Json gltf =
      Json::parse(R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
      "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2}]}]})");
  gltf["nodes"][0]["name"] = test_case.name;
  gltf["accessors"] = accessors;
  gltf["bufferViews"] = views;
  gltf["buffers"][0]["byteLength"] = data.size();
  std::string text = gltf.dump();
  text.resize((text.size() + 3) / 4 * 4, ' ');

  using Words = std::vector<std::uint32_t>;
  const std::uint32_t text_size = text.size(), data_size = data.size();
  std::string file = "glTF";
  append_bytes(file, Words{2, 28 + text_size + data_size, text_size});
  file += "JSON" + text;
  append_bytes(file, Words{data_size});
  return file.append("BIN\0", 4) + data;
}

template <typename Scalar, typename T>
Json flatten_to_json(const std::vector<T>& values) {
  const auto* const first = reinterpret_cast<const Scalar*>(values.data());
  return std::vector<Scalar>(first, first + values.size() * (sizeof(T) / sizeof(Scalar)));
}

/// Returns a command to run in the output directory, with the engine's image substituted for IMAGE.
std::string format_verify_command(const RasterizerCase& test_case, const char* map) {
  return format_text("texkiln verify {}.glb IMAGE --map {} --matrix={}{}", test_case.name, map,
                     join_text(test_case.clip_from_world.values, ","), test_case.cull ? " --cull" : "");
}

/// Formats one line per member, to keep long arrays compact.
std::string format_member_lines(const Json& object) {
  std::string text;
  for (const auto& member : object.items()) {
    text += format_text("{}\n  \"{}\": {}", text.empty() ? "{" : ",", member.key(), member.value().dump());
  }
  return text + "\n}\n";
}

Json case_to_json(const RasterizerCase& test_case, const CasesJob& job, const Json& references) {
  const Mesh& mesh = test_case.scene.mesh;
  return {{"name", test_case.name},
          {"description", test_case.description},
          {"seed", job.seed},
          {"width", job.size.width},
          {"height", job.size.height},
          {"model", test_case.name + ".glb"},
          {"references", references},
          {"conventions",
           {{"matrix", "column-major"},
            {"clip_depth", "-w..w"},
            {"top_row", "y = +w"},
            {"fill_rule", "top-left"},
            {"subpixel_bits", kSubpixelBits},
            {"interpolation", "perspective"}}},
          {"state",
           {{"topology", "triangle-list"},
            {"viewport", {0, 0, job.size.width, job.size.height}},
            {"samples", 1},
            {"cull", test_case.cull ? "back" : "none"},
            {"front_face", "counter-clockwise"},
            {"depth_test", "less-or-equal"},
            {"depth_write", true},
            {"depth_clamp", false},
            {"clear_depth", 1},
            {"clear_color", {0, 0, 0, 0}},
            {"blend", false}}},
          {"clip_from_world", test_case.clip_from_world.values},
          {"positions", flatten_to_json<float>(mesh.positions)},
          {"colors", flatten_to_json<float>(mesh.colors)},
          {"indices", flatten_to_json<std::uint32_t>(mesh.triangles)}};
}

CaseReport write_case(const RasterizerCase& test_case, const CasesJob& job, StagedFiles& files) {
  ViewOptions options = test_case.make_view_options(job.size);
  options.map = &find_map("vertex-color");
  options.depth_output = DepthOutput::kWindow;
  options.triangle_ids = true;
  const View frame = view(test_case.scene, options, job.compute);

  const auto write_image = [&](const char* suffix, const Image& image, EncodeOptions encoding, const char* contents) {
    files.add(job.output / (test_case.name + suffix), encode_image(image, encoding, job.compute));
    return Json{
        {"file", test_case.name + suffix}, {"holds", contents}, {"hash", format_text("{:016x}", hash_texels(image))}};
  };
  Json references = {
      {"color", write_image(".png", frame.color, {FileFormat::kPng, true},
                            "the vertex colour, interpolated and then sRGB-encoded")},
      {"ids",
       write_image(".ids.exr", frame.triangle_ids, {FileFormat::kExr}, "the triangle's index + 1; 0 where empty")},
      {"depth", write_image(".depth.exr", frame.depth, {FileFormat::kExr}, "(z / w + 1) / 2; 1 where empty")}};
  references["color"]["verify"] = format_verify_command(test_case, "vertex-color");
  references["ids"]["verify"] = format_verify_command(test_case, "triangle-id");

  const std::filesystem::path path = job.output / (test_case.name + ".json");
  files.add(path, format_member_lines(case_to_json(test_case, job, references)));
  files.add(job.output / (test_case.name + ".glb"), encode_glb(test_case));
  return {test_case.name, test_case.description, path, test_case.scene.mesh.triangles.size(), frame.covered};
}

CaseReport write_stage_case(Json json, const CasesJob& job, StagedFiles& files) {
  const std::string name = json.at("name");
  const std::filesystem::path path = job.output / "stages" / (name + ".json");
  InputFiles inputs;
  DrawFile file = parse_json_draw_file(json.dump(), path, inputs);
  const std::size_t readback = file.add_readback({});
  std::vector<Image> images;
  make_cpu_renderer(file.commands, job.compute)->render_frame(images);
  stage_attachment(images[readback], file.commands.targets[0], path.parent_path() / (name + ".png"), files);
  json["references"]["color"] = {{"file", name + ".png"},
                                 {"hash", format_text("{:016x}", hash_texels(images[readback]))},
                                 {"verify", format_text("texkiln verify {}.json IMAGE", name)}};
  files.add(path, format_member_lines(json));
  return {name, json.at("description"), path};
}

}  // namespace

CasesReport write_cases(const CasesJob& job) {
  if (job.output.empty()) throw InputError("-o is empty. Specify a directory.");
  CasesReport report = {job.seed, job.size};
  OutputGuard guard;
  guard.add_root(job.output);
  StagedFiles files(guard);
  run_in_task_arena(job.compute, [&] {
    for (const RasterizerCase& test_case : make_rasterizer_cases(job.seed, job.size))
      report.cases.push_back(write_case(test_case, job, files));
    for (Json& stage : glsl::is_compiler_enabled() && std::max(job.size.width, job.size.height) <= kMaxDrawSize
                           ? make_stage_cases(job.seed, job.size)
                           : std::vector<Json>())
      report.stages.push_back(write_stage_case(std::move(stage), job, files));
  });
  job.compute.throw_if_cancelled();
  files.commit();
  return report;
}

std::string to_json(const CasesReport& report) {
  Json cases = Json::array();
  for (const CaseReport& entry : report.cases) {
    cases.push_back({{"name", entry.name},
                     {"description", entry.description},
                     {"path", entry.path.string()},
                     {"triangles", entry.triangles},
                     {"covered_pixels", entry.covered}});
  }
  Json stages = Json::array();
  for (const CaseReport& entry : report.stages)
    stages.push_back({{"name", entry.name}, {"description", entry.description}, {"path", entry.path.string()}});
  return serialize_json({{"seed", report.seed},
                         {"width", report.size.width},
                         {"height", report.size.height},
                         {"cases", cases},
                         {"stages", stages}});
}

}  // namespace texkiln
