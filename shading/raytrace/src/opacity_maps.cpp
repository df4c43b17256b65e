#include "raytrace/opacity_maps.h"

#include <bit>

#include "material/material_maps.h"

namespace texkiln::rays {
namespace {

/// Exceeds the relative rounding error of filtering.
constexpr float kAlphaEpsilon = 0x1p-16F;
/// Exceeds the rounding error of a texture coordinate, here and in the sampler, relative to its terms.
constexpr float kCoordinateEpsilon = 0x1p-19F;

struct AlphaRange {
  float low = 0, high = 0;
};

AlphaRange merge_ranges(AlphaRange a, AlphaRange b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// Returns the range of each pair of neighbours in a row of `texture`, which wraps around. The pairs at both ends so
/// include what any wrap mode reads. A texture without alpha is an opacity texture, whose first channel counts.
std::vector<AlphaRange> load_row_ranges(const Texture& texture, int y) {
  const Size size = texture.get_size();
  const auto load_range = [&](int x) {
    const Vec4 texel = texture.load_texel(0, x, (y + size.height) % size.height);
    const float alpha = texture.has_alpha() ? texel.w : texel.x;
    return alpha >= 0 && alpha <= 1 ? AlphaRange{alpha, alpha} : AlphaRange{-1, 2};
  };
  std::vector<AlphaRange> ranges(size.width + 1);
  AlphaRange previous = load_range(size.width - 1);
  for (int x = 0; x < size.width; ++x) {
    const AlphaRange current = load_range(x);
    ranges[x] = merge_ranges(std::exchange(previous, current), current);
  }
  ranges.back() = ranges.front();
  return ranges;
}

Opacity classify_range(const Material& material, AlphaRange alpha) {
  if (material.alpha_mode == AlphaMode::kBlend)
    return alpha.high == 0 ? Opacity::kTransparent : alpha.low >= 1 ? Opacity::kOpaque : Opacity::kUnknown;
  const float error = kAlphaEpsilon * alpha.high;
  return alpha.high + error < material.alpha_cutoff   ? Opacity::kTransparent
         : alpha.low - error >= material.alpha_cutoff ? Opacity::kOpaque
                                                      : Opacity::kUnknown;
}

OpacityMap build_opacity_map(const Material& material, std::span<const Texture* const> textures,
                             const Sampler& sampler) {
  const Size size = textures.empty() ? Size{1, 1} : textures[0]->get_size();
  OpacityMap map = {{static_cast<float>(size.width), static_cast<float>(size.height)},
                    sampler.wrap_u,
                    sampler.wrap_v,
                    size.width / OpacityMap::kCellsPerByte + 1};
  map.cells.resize(map.row_bytes * (size.height + 1));
  parallel_for_ranges(size.height + 1, 64, [&](int begin, int end) {
    std::array<std::vector<AlphaRange>, 2> upper_rows, lower_rows;
    for (int y = begin - 1; y < end; ++y) {
      for (std::size_t k = 0; k < textures.size(); ++k)
        upper_rows[k] = std::exchange(lower_rows[k], load_row_ranges(*textures[k], y));
      for (int x = 0; y >= begin && x <= size.width; ++x) {
        AlphaRange alpha = {material.base_color.w, material.base_color.w};
        bool is_in_unit_range = alpha.low >= 0;
        for (std::size_t k = 0; k < textures.size(); ++k) {
          const AlphaRange factor = merge_ranges(upper_rows[k][x], lower_rows[k][x]);
          alpha = {alpha.low * factor.low, alpha.high * factor.high};
          is_in_unit_range &= factor.low >= 0;
        }
        if (is_in_unit_range) map.set_cell(x, y, classify_range(material, alpha));
      }
    }
  });
  return map;
}

FaceOpacity map_triangle(const OpacityMap& map, const UvTransform& transform, const std::array<Vec2, 3>& uvs) {
  Vec2 magnitude = {1, 1};
  for (const Vec2 uv : uvs) {
    const auto sum_terms = [&](const std::array<float, 3>& row) {
      return std::abs(row[0] * uv.x) + std::abs(row[1] * uv.y) + std::abs(row[2]);
    };
    if (!std::isfinite(sum_terms(transform.u) + sum_terms(transform.v))) return {};
    magnitude = {std::max(magnitude.x, sum_terms(transform.u)), std::max(magnitude.y, sum_terms(transform.v))};
  }
  const auto transform_vector = [&](float u, float v, float w) {
    return Vec2{transform.u[0] * u + transform.u[1] * v + transform.u[2] * w,
                transform.v[0] * u + transform.v[1] * v + transform.v[2] * w};
  };
  return {&map, transform_vector(uvs[0].x, uvs[0].y, 1), transform_vector(uvs[1].x - uvs[0].x, uvs[1].y - uvs[0].y, 0),
          transform_vector(uvs[2].x - uvs[0].x, uvs[2].y - uvs[0].y, 0),
          0.5F - kCoordinateEpsilon * std::max(magnitude.x * map.texture_size.x, magnitude.y * map.texture_size.y)};
}

}  // namespace

void OpacityMaps::map_submesh(const SceneCache& model, const Submesh& submesh, std::span<FaceOpacity> faces) {
  const Mesh& mesh = model.scene.mesh;
  const Material& material = model.scene.materials[submesh.material];
  std::array<const Texture*, 2> textures{};
  std::size_t texture_count = 0;
  TextureRef ref;
  for (const TextureUse& use : get_base_color_textures(material)) {
    const Texture* const texture = model.textures.find_resident_texture({use.ref.image, use.srgb});
    if (use.srgb && !texture->has_alpha()) continue;
    ref.image = use.ref.image;
    if (texture_count > 0 && (ref != use.ref || texture->get_size() != textures[0]->get_size())) return;
    ref = use.ref;
    textures[texture_count++] = texture;
  }
  const auto [entry, is_new] = maps_.try_emplace(
      {textures[0], textures[1], ref.sampler.wrap_u, ref.sampler.wrap_v, material.alpha_mode,
       std::bit_cast<std::uint32_t>(material.base_color.w), std::bit_cast<std::uint32_t>(material.alpha_cutoff)});
  if (is_new) entry->second = build_opacity_map(material, std::span(textures).first(texture_count), ref.sampler);
  const std::vector<Vec2>& uvs = mesh.uvs[ref.uv_set];
  parallel_for_ranges(submesh.triangle_count, 8192, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = submesh.first_triangle + begin; k < submesh.first_triangle + end; ++k) {
      const Triangle& triangle = mesh.triangles[k];
      const auto has_vertex_alpha = [&](std::uint32_t vertex) { return mesh.colors[vertex].w != 1; };
      if (!mesh.colors.empty() && std::ranges::any_of(triangle, has_vertex_alpha)) continue;
      const auto get_uv = [&](int corner) { return uvs.empty() ? Vec2() : uvs[triangle[corner]]; };
      faces[k] = map_triangle(entry->second, ref.transform, {get_uv(0), get_uv(1), get_uv(2)});
    }
  });
}

}  // namespace texkiln::rays
