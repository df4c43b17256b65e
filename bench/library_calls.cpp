// The C++ side of python_calls.py. Runs the call that each line of stdin names on MODEL, and prints its CPU and wall
// seconds.
#include <ctime>
#include <iostream>
#include <map>

#include "texkiln/bake.h"
#include "texkiln/mesh_arrays.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"
#include "texkiln/unwrap.h"
#include "texkiln/view.h"

namespace texkiln {
namespace {

/// Starts from arrays, as the Python calls do.
Scene make_scene(const Mesh& mesh, bool has_uvs) {
  Scene scene = {.missing_normals = MissingNormals::kSmoothed};
  add_mesh(scene, {.positions = mesh.positions,
                   .indices = {mesh.triangles[0].data(), 3 * mesh.triangles.size()},
                   .uvs = has_uvs ? mesh.uvs[0] : std::span<const Vec2>()});
  return scene;
}

void bake_arrays(const Mesh& mesh, std::initializer_list<const char*> maps, int side) {
  Scene scene = make_scene(mesh, true);
  set_normals(scene);
  BakeOptions options = {.size = {side, side}};
  for (const char* map : maps) options.maps.push_back({&find_map(map), Depth::kFloat});
  bake(scene, options);
}

void unwrap_arrays(const Mesh& mesh) {
  Scene scene = make_scene(mesh, false);
  unwrap(scene);
}

void render_views(const Scene& scene) {
  ViewOptions options = {.map = &find_map("basecolor"), .depth = Depth::kFloat};
  const std::unique_ptr<Viewer> viewer = make_cpu_viewer(scene, options);
  std::vector<View> views(4);
  for (std::size_t k = 0; k < views.size(); ++k) {
    options.camera.orbit = Orbit{90.0 * static_cast<double>(k)};
    viewer->draw(plan_view(scene, options), views[k]);
  }
}

void serve_requests(const char* path) {
  const Scene scene = load_model(path);
  const std::map<std::string, std::function<void()>> calls = {
      {"bake-tiny", [&] { bake_arrays(scene.mesh, {"position", "world-normal"}, 16); }},
      {"bake", [&] { bake_arrays(scene.mesh, {"position", "world-normal"}, 2048); }},
      {"bake-ao", [&] { bake_arrays(scene.mesh, {"ao"}, 256); }},
      {"unwrap", [&] { unwrap_arrays(scene.mesh); }},
      {"render", [&] { render_views(scene); }}};
  for (std::string name; std::getline(std::cin, name);) {
    const std::clock_t cpu_start = std::clock();
    Stopwatch stopwatch;
    calls.at(name)();
    const double wall_seconds = stopwatch.measure_lap() / 1000;
    std::cout << static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC << ' ' << wall_seconds << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace texkiln

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw texkiln::InputError("usage: texkiln_library_calls MODEL");
    texkiln::serve_requests(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
