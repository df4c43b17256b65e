#include "texkiln/array_jobs.h"

namespace texkiln {

UnwrappedMesh unwrap_mesh(const Array& positions, const Array& indices, const UnwrapJob& job) {
  Scene scene = to_scene({positions, indices});
  scene.name = positions.name;
  const auto unwrapped = std::make_shared<Unwrapped>(unwrap(scene, job.options, job.compute));
  const std::vector<std::uint32_t>& vertex_map = unwrapped->source_vertices;
  const SceneArrays arrays = to_arrays(std::make_shared<Scene>(std::move(scene)));
  return {make_array(DataType::kUint32, vertex_map.data(), {std::ssize(vertex_map)}, unwrapped), arrays.indices,
          arrays.uv_sets[unwrapped->uv_set].value(), unwrapped->warnings};
}

}  // namespace texkiln
