#include "instances.h"

#include <algorithm>
#include <tuple>

#include "base/digest.h"
#include "texkiln/compute.h"

namespace texkiln {
namespace {

/// Hashes UVs and colours independently of each triangle's winding, which a mirrored instance reverses.
std::uint64_t hash_attributes(const Mesh& mesh, const Submesh& submesh) {
  Digest digest;
  std::string bytes;
  const auto append_value = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  for (std::uint32_t index = submesh.first_triangle; index < submesh.end_triangle(); ++index) {
    Triangle vertices = mesh.triangles[index];
    std::ranges::sort(vertices);
    bytes.clear();
    for (const std::uint32_t vertex : vertices) {
      for (int set = 0; set < kMaxUvSets; ++set) {
        if (submesh.uv_sets[set]) append_value(mesh.uvs[set][vertex]);
      }
      if (!mesh.colors.empty()) append_value(mesh.colors[vertex]);
    }
    digest.add_bytes(bytes);
  }
  return digest.get_hash();
}

}  // namespace

std::map<std::uint32_t, std::uint32_t> find_duplicate_submeshes(const Scene& scene,
                                                                const std::vector<std::uint32_t>& submeshes) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, unsigned long>, std::vector<std::uint32_t>> candidates;
  for (const std::uint32_t index : submeshes) {
    const Submesh& submesh = scene.parts[index];
    candidates[{submesh.material, submesh.triangle_count, submesh.uv_sets.to_ulong()}].push_back(index);
  }
  std::map<std::uint32_t, std::uint32_t> originals;
  for (const auto& [key, group] : candidates) {
    if (group.size() == 1) continue;
    std::vector<std::uint64_t> hashes(group.size());
    parallel_for_each(group.size(),
                      [&](std::size_t k) { hashes[k] = hash_attributes(scene.mesh, scene.parts[group[k]]); });
    std::map<std::uint64_t, std::uint32_t> first_by_hash;
    for (std::size_t k = 0; k < group.size(); ++k) {
      const std::uint32_t first = first_by_hash.try_emplace(hashes[k], group[k]).first->second;
      if (scene.parts[first].object != scene.parts[group[k]].object) originals.emplace(group[k], first);
    }
  }
  return originals;
}

}  // namespace texkiln
