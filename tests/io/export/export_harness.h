#pragma once

#include <deque>
#include <nlohmann/json.hpp>
#include <numeric>

#include "gltf/glb.h"
#include "support/gltf_file.h"
#include "support/scenes.h"
#include "texkiln/export_model.h"
#include "texkiln/image_file.h"
#include "texkiln/maps.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"
#include "texkiln/staged_files.h"

namespace texkiln::test {

using Json = nlohmann::json;

inline std::string make_solid_png(Rgba8 color) {
  return encode_image(make_image({2, 2}, [&](int, int) { return color; }), {});
}

/// Encodes `values` as one row of grey texels.
inline std::string make_gray_exr(const std::vector<float>& values) {
  Image image({static_cast<int>(values.size()), 1}, {3, Depth::kFloat});
  for (std::size_t x = 0; x < values.size(); ++x) image.row<Vec4>(0)[x] = {values[x], values[x], values[x], 1};
  return encode_image(image, {FileFormat::kExr});
}

/// Loads a model, exports it, and reloads the result.
class ExportHarness {
 public:
  explicit ExportHarness(const std::filesystem::path& path, const NormalOptions& normals = {})
      : model(path), scene(load_model(path)) {
    run_in_task_arena({}, [&] { set_normals(scene, normals); });
  }
  explicit ExportHarness(const GltfFile& file, const NormalOptions& normals = {})
      : ExportHarness(file.directory.write_file("model.glb", file.to_glb()), normals) {}

  /// Simulates a worst-case unwrap: each triangle is a separate chart, so no vertex is shared.
  ExportHarness& add_uv_set(int set) {
    Mesh& mesh = scene.mesh;
    const auto unweld = [&](auto& values) {
      if (values.empty()) return;
      std::remove_reference_t<decltype(values)> by_corner;
      for (const Triangle& triangle : mesh.triangles) {
        for (const std::uint32_t vertex : triangle) by_corner.push_back(values[vertex]);
      }
      values = by_corner;
    };
    unweld(mesh.positions), unweld(mesh.normals), unweld(mesh.tangents), unweld(mesh.colors);
    std::ranges::for_each(mesh.uvs, unweld);
    mesh.uvs[set].clear();
    const auto grid_size = static_cast<std::uint32_t>(std::ceil(std::sqrt(mesh.triangles.size())));
    for (std::uint32_t i = 0; i < mesh.triangles.size(); ++i) {
      mesh.triangles[i] = {3 * i, 3 * i + 1, 3 * i + 2};
      const std::uint32_t column = i % grid_size, row = i / grid_size;
      for (const Vec2 offset : {Vec2{0.2F, 0.2F}, Vec2{0.2F, 0.8F}, Vec2{0.8F, 0.2F}}) {
        mesh.uvs[set].push_back({(column + offset.x) / grid_size, (row + offset.y) / grid_size});
      }
    }
    for (Submesh& part : scene.parts) part.uv_sets.set(set);
    return *this;
  }

  /// Assigns a baked image to the submeshes `parts`, or to all if that is empty.
  ExportHarness& add_image(const std::string& map, std::string bytes, int uv_set = 0,
                           std::vector<std::uint32_t> parts = {}) {
    if (parts.empty()) {
      parts.resize(scene.parts.size());
      std::iota(parts.begin(), parts.end(), 0);
    }
    images.push_back({map, files_.emplace_back(std::move(bytes)), uv_set, parts});
    return *this;
  }

  ExportHarness& write_model(const std::filesystem::path& name = "out.glb") {
    const std::filesystem::path path = directory.get_path() / name;
    result =
        export_model(model, scene, [&](int set) { return compute_corner_tangents(scene, set); }, images, path, options);
    OutputGuard guard;
    StagedFiles staged_files(guard);
    stage_export(result, staged_files);
    staged_files.commit();
    json = Json::parse(gltf::split_chunks(gltf::SharedBytes(result.files.back().bytes)).json.get_view());
    reloaded = load_model(path);
    return *this;
  }

  std::string get_error(const std::filesystem::path& name = "out.glb") {
    return get_error_message([&] { write_model(name); });
  }

  /// Returns the serialized value at `pointer` in the exported JSON, or "none".
  std::string dump_at(const std::string& pointer) const {
    return json.contains(Json::json_pointer(pointer)) ? json.at(Json::json_pointer(pointer)).dump() : "none";
  }

  const Material& get_material(std::size_t part = 0) const { return reloaded.materials[reloaded.parts[part].material]; }
  Rgba8 get_texel(std::uint32_t image, int x = 0) const { return get_rgba8(reloaded.images[image].decode(), x, 0); }

  /// Expects bit-identical positions and UVs, and directions within 0.01 degrees.
  void expect_same_geometry(std::optional<int> tangent_set = std::nullopt) const {
    const Mesh &a = scene.mesh, &b = reloaded.mesh;
    ASSERT_EQ(a.triangles.size(), b.triangles.size());
    std::vector<Vec4> tangents;
    if (tangent_set) run_in_task_arena({}, [&] { tangents = compute_corner_tangents(scene, *tangent_set); });
    const auto is_near = [](Double3 expected, Double3 actual) {
      return expected == Double3{} || length(expected - actual) < 1.7e-4;
    };
    for (std::uint32_t corner = 0; corner < 3 * a.triangles.size(); ++corner) {
      const std::uint32_t i = a.triangles[corner / 3][corner % 3], k = b.triangles[corner / 3][corner % 3];
      ASSERT_EQ(a.positions[i], b.positions[k]) << "corner " << corner;
      ASSERT_TRUE(is_near(to_double(a.normals[i]), to_double(b.normals[k]))) << "normal of corner " << corner;
      for (int set = 0; set < kMaxUvSets; ++set) {
        if (!scene.parts[find_submesh_index(scene, corner / 3)].uv_sets[set]) continue;
        ASSERT_EQ(a.uvs[set][i], b.uvs[set].at(k)) << "UV set " << set << " of corner " << corner;
      }
      // A material whose layers or variants need the source tangents keeps its original normal texture.
      const std::optional<TextureRef>& normals = get_material(find_submesh_index(reloaded, corner / 3)).normal_texture;
      if (!tangent_set || (!result.warnings.empty() && (!normals || normals->uv_set != *tangent_set))) continue;
      const Vec4 t = tangents[corner], actual = b.tangents.at(k);
      ASSERT_TRUE(is_near({t.x, t.y, t.z}, {actual.x, actual.y, actual.z}) && t.w == actual.w)
          << "tangent of corner " << corner;
    }
  }

  std::filesystem::path model;
  Scene scene, reloaded;
  std::vector<ExportImage> images;
  ExportOptions options;
  ExportedModel result;
  Json json;
  TempDirectory directory;

 private:
  std::deque<std::string> files_;
};

}  // namespace texkiln::test
