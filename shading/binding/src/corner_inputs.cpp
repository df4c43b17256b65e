#include "binding/corner_inputs.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/inverse_transform.h"
#include "binding/bound_textures.h"
#include "runtime/scene_cache.h"

namespace texkiln {
namespace {

Vec4 pad_vector(Vec2 value) { return {value.x, value.y, 0, 1}; }
Vec4 pad_vector(Vec3 value) { return {value.x, value.y, value.z, 1}; }
Vec4 pad_vector(Vec4 value) { return value; }

template <typename T>
std::vector<Vec4> expand_to_corners(const Mesh& mesh, const std::vector<T>& values, Vec4 fallback = {0, 0, 0, 1}) {
  std::vector<Vec4> corners(3 * mesh.triangles.size(), fallback);
  for (std::size_t k = 0; k < corners.size() && !values.empty(); ++k)
    corners[k] = pad_vector(values[mesh.triangles[k / 3][k % 3]]);
  return corners;
}

/// Calls `visit(submesh, corner)` for each corner's index.
template <typename Visit>
void for_each_corner(const Scene& scene, const Visit& visit) {
  for (const Submesh& submesh : scene.parts) {
    for (std::size_t k = std::size_t{3} * submesh.first_triangle; k < std::size_t{3} * submesh.end_triangle(); ++k)
      visit(submesh, k);
  }
}

Double3 get_xyz(Vec4 value) { return {value.x, value.y, value.z}; }

std::vector<Vec4> compute_object_tangents(const Scene& scene, int uv_set) {
  std::vector<Vec4> tangents = compute_corner_tangents(scene, uv_set);
  for_each_corner(scene, [&](const Submesh& submesh, std::size_t k) {
    const Matrix& matrix = scene.objects[submesh.object].world_from_object;
    const Vec3 local = to_float(normalize(inverse_transform_point(matrix, get_xyz(tangents[k]) + matrix.axis(3))));
    tangents[k] = {local.x, local.y, local.z, is_mirroring(matrix) ? -tangents[k].w : tangents[k].w};
  });
  return tangents;
}

/// The textures of materials that a vertex shader reads, which are decoded once.
class MaterialTextures {
 public:
  const Texture& get_texture(const Scene& scene, const TextureUse& use) {
    const std::pair key = {use.ref.image, use.srgb};
    if (const auto entry = textures_.find(key); entry != textures_.end()) return entry->second;
    const Image image = scene.images[use.ref.image].decode();
    check_texture_size(image, scene.images[use.ref.image].name);
    return textures_.try_emplace(key, image, use.srgb).first->second;
  }

 private:
  std::map<std::pair<std::uint32_t, bool>, Texture> textures_;
};

class CornerShader {
 public:
  CornerShader(const Scene& scene, const ResolvedBindings& vertex, Simd simd)
      : scene_(scene),
        vertex_(vertex),
        kernel_(vertex.shader, simd),
        own_textures_(vertex),
        attributes_(vertex.inputs.size()) {
    for (std::size_t k = 0; k < attributes_.size(); ++k) {
      if (const std::optional<Attribute>& input = vertex.inputs[k])
        attributes_[k] = compute_corner_attribute(scene, *input, ShaderStage::kVertex);
      if (vertex.interface.inputs[k].name != "gl_VertexID") continue;
      for (const Triangle& triangle : scene.mesh.triangles) {
        for (const std::uint32_t index : triangle) attributes_[k].push_back({std::bit_cast<float>(index)});
      }
    }
  }

  std::vector<std::vector<Vec4>> shade_scene(std::span<const int> outputs) {
    std::vector results(outputs.size(), std::vector<Vec4>(3 * scene_.mesh.triangles.size()));
    for (const Submesh& submesh : scene_.parts) {
      const ShaderValues values = bind_values(submesh);
      parallel_for_ranges(
          std::size_t{3} * submesh.triangle_count, kTileTexels, [&](std::size_t begin, std::size_t end) {
            shade_range(values, std::size_t{3} * submesh.first_triangle + begin, end - begin, outputs, results);
          });
    }
    return results;
  }

 private:
  ShaderValues bind_values(const Submesh& submesh) {
    ShaderValues values(vertex_.shader);
    const Material& material = scene_.materials[submesh.material];
    vertex_.write_uniforms(material, {}, {scene_.objects[submesh.object].world_from_object}, values);
    for (std::size_t k = 0; k < vertex_.samplers.size(); ++k) {
      own_textures_.bind_texture(k, values);
      if (const std::optional<TextureUse> use = vertex_.samplers[k].get_material_texture(material))
        values.set_texture(k, material_textures_.get_texture(scene_, *use), use->ref.sampler);
    }
    return values;
  }

  void shade_range(const ShaderValues& values, std::size_t first, std::size_t count, std::span<const int> chosen,
                   std::vector<std::vector<Vec4>>& results) const {
    std::vector<LaneMask> masks((count + kBlockTexels - 1) / kBlockTexels, kAllLanes);
    const std::size_t stride = masks.size() * kBlockTexels;
    masks.back() >>= stride - count;
    std::vector<ShaderLanes::Input> inputs(attributes_.size());
    std::vector<std::array<float*, 4>> outputs(vertex_.interface.outputs.size());
    std::vector<float> channels(4 * stride * (inputs.size() + outputs.size()));
    float* channel = channels.data();
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      for (int k = 0; k < 4 && !attributes_[input].empty(); ++k, channel += stride) {
        for (std::size_t i = 0; i < count; ++i)
          channel[i] = std::bit_cast<std::array<float, 4>>(attributes_[input][first + i])[k];
        inputs[input].value[k] = channel;
      }
    }
    for (std::array<float*, 4>& output : outputs)
      std::ranges::generate(output, [&] { return std::exchange(channel, channel + stride); });
    kernel_.shade_lanes(values, {.active_masks = masks, .inputs = inputs, .outputs = outputs});
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const auto [x, y, z, w] = outputs[chosen[k]];
      for (std::size_t i = 0; i < count; ++i) results[k][first + i] = {x[i], y[i], z[i], w[i]};
    }
  }

  const Scene& scene_;
  const ResolvedBindings& vertex_;
  ShaderKernel kernel_;
  BoundTextures own_textures_;
  MaterialTextures material_textures_;
  std::vector<std::vector<Vec4>> attributes_;
};

}  // namespace

std::vector<Vec4> compute_corner_attribute(const Scene& scene, const Attribute& attribute, ShaderStage stage) {
  const Mesh& mesh = scene.mesh;
  const bool is_local = stage == ShaderStage::kVertex;
  std::vector<Vec4> corners;
  switch (attribute.kind) {
    case Attribute::kPosition:
      if (is_local) break;
      corners = expand_to_corners(mesh, mesh.positions);
      for (Vec4& corner : corners) corner = pad_vector(to_float(get_xyz(corner) + to_double(scene.origin)));
      return corners;
    case Attribute::kNormal: return expand_to_corners(mesh, is_local ? compute_object_normals(scene) : mesh.normals);
    case Attribute::kObjectNormal: return expand_to_corners(mesh, compute_object_normals(scene));
    case Attribute::kUv: return expand_to_corners(mesh, mesh.uvs[attribute.index]);
    case Attribute::kVertexColor: return expand_to_corners(mesh, mesh.colors, {1, 1, 1, 1});
    case Attribute::kTangent:
      return is_local ? compute_object_tangents(scene, attribute.index)
                      : compute_corner_tangents(scene, attribute.index);
    case Attribute::kBitangent: {
      corners = compute_corner_attribute(scene, {.kind = Attribute::kTangent}, stage);
      const std::vector<Vec4> normals = compute_corner_attribute(scene, {.kind = Attribute::kNormal}, stage);
      for (std::size_t k = 0; k < corners.size(); ++k)
        corners[k] = pad_vector(to_float(cross(get_xyz(normals[k]), get_xyz(corners[k])) * corners[k].w));
      return corners;
    }
    case Attribute::kTextureUv:
      corners.resize(3 * mesh.triangles.size());
      for_each_corner(scene, [&](const Submesh& submesh, std::size_t k) {
        const TextureRef ref = get_material_textures()[attribute.index]
                                   .get_texture(scene.materials[submesh.material])
                                   .value_or(TextureUse{})
                                   .ref;
        const Vec2 uv = mesh.uvs[ref.uv_set].empty() ? Vec2() : mesh.uvs[ref.uv_set][mesh.triangles[k / 3][k % 3]];
        const auto apply_row = [&](const std::array<float, 3>& row) { return uv.x * row[0] + uv.y * row[1] + row[2]; };
        corners[k] = {apply_row(ref.transform.u), apply_row(ref.transform.v), 0, 1};
      });
      return corners;
    default: break;
  }
  return expand_to_corners(mesh, compute_object_positions(scene));
}

std::vector<std::vector<Vec4>> shade_corners(const Scene& scene, const ResolvedBindings& vertex,
                                             std::span<const int> outputs, Simd simd) {
  return CornerShader(scene, vertex, simd).shade_scene(outputs);
}

std::vector<std::vector<Vec4>> compute_corner_inputs(const Scene& scene, const ResolvedBindings& bindings, Simd simd) {
  std::vector<int> outputs;
  for (const std::optional<Attribute>& input : bindings.inputs) {
    if (input && input->kind == Attribute::kVarying) outputs.push_back(input->index);
  }
  std::vector<std::vector<Vec4>> varyings, inputs(bindings.inputs.size());
  if (!outputs.empty()) varyings = shade_corners(scene, *bindings.vertex, outputs, simd);
  for (std::size_t k = 0, varying = 0; k < inputs.size(); ++k) {
    if (!bindings.is_corner_input(k)) continue;
    const Attribute& attribute = bindings.inputs[k].value();
    inputs[k] = attribute.kind == Attribute::kVarying
                    ? std::move(varyings[varying++])
                    : compute_corner_attribute(scene, attribute, ShaderStage::kFragment);
    const auto clamp = [](float value) { return value > 0 ? std::min(value, 1.0F) : 0; };
    if (attribute.kind == Attribute::kVarying && bindings.interface.inputs[k].is_built_in_color()) {
      for (Vec4& color : inputs[k]) color = {clamp(color.x), clamp(color.y), clamp(color.z), clamp(color.w)};
    }
    for (std::size_t corner = 0; bindings.is_flat_input(k) && corner < inputs[k].size(); ++corner)
      inputs[k][corner] = inputs[k][corner / 3 * 3 + 2];
  }
  return inputs;
}

}  // namespace texkiln
