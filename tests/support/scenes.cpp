#include "support/scenes.h"

namespace texkiln::test {

std::vector<UvTriangle> make_rectangle(Vec2 min, Vec2 max) {
  return {{min, max, Vec2{max.x, min.y}}, {min, Vec2{min.x, max.y}, max}};
}

std::vector<UvTriangle> texels_to_uv(Size size, std::vector<UvTriangle> triangles) {
  for (UvTriangle& triangle : triangles) {
    for (Vec2& p : triangle) p = {p.x / static_cast<float>(size.width), p.y / static_cast<float>(size.height)};
  }
  return triangles;
}

void add_object(Scene& scene, const std::string& name, const std::vector<UvTriangle>& triangles,
                const Material& material, float z, int uv_set_count) {
  Mesh& mesh = scene.mesh;
  scene.parts.push_back({.first_triangle = static_cast<std::uint32_t>(mesh.triangles.size()),
                         .triangle_count = static_cast<std::uint32_t>(triangles.size()),
                         .object = static_cast<std::uint32_t>(scene.objects.size()),
                         .material = static_cast<std::uint32_t>(scene.materials.size()),
                         .uv_sets = (1U << uv_set_count) - 1,
                         .has_normals = true});
  scene.objects.push_back({name});
  scene.materials.push_back(material);
  for (int set = 0; set < uv_set_count; ++set) mesh.uvs[set].resize(mesh.positions.size());
  for (const UvTriangle& triangle : triangles) {
    const auto first_vertex = static_cast<std::uint32_t>(mesh.positions.size());
    mesh.triangles.push_back({first_vertex, first_vertex + 1, first_vertex + 2});
    for (const Vec2& uv : triangle) {
      mesh.positions.push_back({uv.x, -uv.y, z});
      mesh.normals.push_back({0, 0, 1});
      for (int set = 0; set < uv_set_count; ++set) mesh.uvs[set].push_back(uv);
    }
  }
  for (std::vector<Vec2>& uvs : mesh.uvs) {
    if (!uvs.empty()) uvs.resize(mesh.positions.size());
  }
}

Scene make_scene(const std::vector<UvTriangle>& triangles, const Material& material) {
  Scene scene{.name = "test"};
  add_object(scene, "first", triangles, material);
  return scene;
}

Material make_color_material(Vec4 color) { return {.base_color = color, .alpha_mode = AlphaMode::kBlend}; }

Image make_image(Size size, const std::function<Rgba8(int, int)>& texel) {
  Image image(size, {4, Depth::kUint8});
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) image.row<Rgba8>(y)[x] = texel(x, y);
  }
  return image;
}

TextureRef add_texture(Scene& scene, Size size, const std::function<Rgba8(int, int)>& texel) {
  scene.images.push_back({"texture", [=] { return make_image(size, texel); }});
  return {.image = static_cast<std::uint32_t>(scene.images.size() - 1)};
}

Rgba8 get_rgba8(const Image& image, int x, int y) { return image.row<Rgba8>(y)[x]; }

}  // namespace texkiln::test
