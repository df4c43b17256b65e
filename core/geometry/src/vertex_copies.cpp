#include "geometry/vertex_copies.h"

#include "base/parallel_arrays.h"

namespace texkiln {

void append_vertex_copies(Mesh& mesh, std::span<const std::uint32_t> sources) {
  if (sources.empty()) return;
  std::vector<std::function<void()>> tasks;
  const auto add_task = [&]<typename T>(std::vector<T>& values) {
    if (values.empty()) return;
    tasks.push_back([&] {
      std::vector<T> result = make_large_vector<T>(values.size() + sources.size());
      parallel_for_indices(result.size(), [&](std::size_t vertex) {
        result[vertex] = values[vertex < values.size() ? vertex : sources[vertex - values.size()]];
      });
      values = std::move(result);
    });
  };
  add_task(mesh.positions);
  add_task(mesh.normals);
  add_task(mesh.tangents);
  add_task(mesh.colors);
  add_task(mesh.vertex_light);
  std::ranges::for_each(mesh.uvs, add_task);
  run_concurrently(tasks);
}

}  // namespace texkiln
