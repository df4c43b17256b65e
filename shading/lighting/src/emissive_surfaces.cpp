// Importance sampling of emissive textures. Each face is bisected down to texels and sampled at the corners of the
// leaves; subtrees of nearly uniform radiance then become one piece.
#include <numeric>

#include "area_lights.h"
#include "atlas/uv_area.h"

namespace texkiln::rays {
namespace {

/// Beyond this many leaves in the scene, a leaf covers several texels. Scattered rays still find what is missed.
constexpr double kMaxLeafCount = 1 << 21;

struct EmissiveFace {
  std::uint32_t face = 0;
  double texel_count = 0;
  std::vector<float> luminances;  // Of the leaves, in depth-first order.
};

double count_covered_texels(const RayTracingScene& scene, std::uint32_t face) {
  const RayTracingScene::Geometry& geometry = scene.get_geometry(face);
  const std::optional<TextureRef>& texture = geometry.material->emissive_texture;
  if (!texture) return 0;
  const Mesh& mesh = geometry.scene->mesh;
  const Triangle& triangle = mesh.triangles[face - geometry.first_face];
  const std::vector<Vec2>& uvs = mesh.uvs[texture->uv_set];
  const Size size = scene.get_models()[geometry.model].textures.get_size({texture->image, true});
  const auto& [u, v] = texture->transform;
  const double count = std::abs(compute_signed_uv_area({uvs[triangle[0]], uvs[triangle[1]], uvs[triangle[2]]}) *
                                (double{u[0]} * v[1] - double{u[1]} * v[0])) *
                       size.width * size.height;
  return std::min(kMaxLeafCount, count);
}

/// Samples the leaves of one face. Each bisection adds one vertex, so there is about one sample per leaf.
class LeafSampler {
 public:
  LeafSampler(LightTracer& tracer, std::uint32_t face) : tracer_(tracer) {
    for (const Vec2 corner : Subtriangle().corners) vertices_.push_back({face, corner});
  }

  std::vector<float> compute_luminances(int depth) {
    add_leaves({vertices_[0].face}, {0, 1, 2}, depth);
    std::vector<Vec3> radiances;
    tracer_.evaluate_radiances(vertices_, radiances);
    std::vector<float> luminances;
    luminances.reserve(leaves_.size());
    for (const auto& [a, b, c] : leaves_)
      luminances.push_back(compute_luminance(radiances[a] + radiances[b] + radiances[c]) / 3);
    return luminances;
  }

 private:
  void add_leaves(const Subtriangle& triangle, const Triangle& indices, int depth) {
    if (depth == 0) return leaves_.push_back(indices);
    const int apex = triangle.find_apex(tracer_.scene);
    const std::array<Subtriangle, 2> halves = triangle.bisect_edge(apex);
    const auto middle = static_cast<std::uint32_t>(vertices_.size());
    vertices_.push_back({triangle.face, halves[0].corners[1]});
    for (int k = 0; k < 2; ++k) add_leaves(halves[k], {indices[apex], middle, indices[(apex + 1 + k) % 3]}, depth - 1);
  }

  LightTracer& tracer_;
  std::vector<SurfaceHit> vertices_;
  std::vector<Triangle> leaves_;
};

struct PieceBuilder {
  const RayTracingScene& scene;
  SubdivisionForest& forest;
  std::vector<AreaLights::Piece> pieces;

  /// A subtree is split if it is not uniform, and its greatest luminance times its leaf count exceeds `min_sum`.
  void add_pieces(SubdivisionForest::Node node, const Subtriangle& triangle, std::span<const float> leaves,
                  double min_sum) {
    const auto count = static_cast<double>(leaves.size());
    const double sum = std::accumulate(leaves.begin(), leaves.end(), 0.0), bound = std::ranges::max(leaves) * count;
    if (sum == 0) return;
    if (min_sum == 0) min_sum = sum / 256;
    if (bound > 1.5 * sum && bound > min_sum) {
      const std::array<Subtriangle, 2> halves = triangle.bisect_edge(triangle.find_apex(scene));
      const SubdivisionForest::Node first = forest.split_node(node, halves);
      add_pieces(first, halves[0], leaves.first(leaves.size() / 2), min_sum);
      return add_pieces(first + 1, halves[1], leaves.last(leaves.size() / 2), min_sum);
    }
    const Material& material = *scene.get_geometry(triangle.face).material;
    forest.set_value(node, pieces.size());
    pieces.push_back(
        {.triangle = triangle,
         .radiance = material.emissive_texture ? Vec3{1, 1, 1} * static_cast<float>(sum / count) : material.emissive,
         .side = material.double_sided ? 0.0F : 1.0F,
         .area = triangle.get_area(scene)});
  }
};

}  // namespace

EmissiveSurfaces::EmissiveSurfaces(RayTracingScene& scene) {
  scene.prepare_material_map(make_emissive_map(), [](const auto& geometry) { return is_emissive(*geometry.material); });
  std::vector<EmissiveFace> faces;
  double texel_count = 0;
  for (const RayTracingScene::Geometry& geometry : scene.get_geometries()) {
    if (!is_emissive(*geometry.material)) continue;
    for (const std::uint32_t face : geometry.get_faces()) {
      if (scene.get_facet(face).normal == Vec3{}) continue;
      texel_count += faces.emplace_back(face, count_covered_texels(scene, face)).texel_count;
    }
  }
  if (faces.empty()) return;
  const double leaves_per_texel = std::min(1.0, kMaxLeafCount / 2 / texel_count);
  parallel_for_traced(
      scene, faces.size(), 1 + faces.size() / 256, [&](LightTracer& tracer, std::size_t begin, std::size_t end) {
        for (EmissiveFace& face : std::span(faces).subspan(begin, end - begin)) {
          const int depth = std::bit_width(static_cast<std::uint32_t>(face.texel_count * leaves_per_texel));
          face.luminances = LeafSampler(tracer, face.face).compute_luminances(depth);
        }
      });
  pieces = SubdivisionForest(scene.get_face_count());
  PieceBuilder builder = {scene, pieces};
  for (const EmissiveFace& face : faces)
    builder.add_pieces(pieces.add_root(face.face), {face.face}, face.luminances, 0);
  lights = AreaLights(scene, std::move(builder.pieces));
}

}  // namespace texkiln::rays
