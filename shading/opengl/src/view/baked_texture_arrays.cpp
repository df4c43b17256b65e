#include "view/baked_texture_arrays.h"

#include <algorithm>
#include <bit>

#include "texkiln/error.h"

namespace texkiln::gl {

BakedTextureArrays::ArrayKey BakedTextureArrays::make_key(const BakedTexture& texture) {
  ArrayKey key = {{}, texture.srgb};
  for (const TextureRef& tile : texture.tiles) key.first.push_back(tile.image);
  return key;
}

void BakedTextureArrays::load_slot(const BakedTextureSlot& slot) {
  const ArrayKey key = make_key(slot.texture);
  if (arrays_.contains(key)) return;
  const std::vector<std::uint32_t>& images = key.first;
  Handle array(Handle::kTexture);
  std::pair<Size, GLenum> first_layout;
  for (std::size_t layer = 0; layer < images.size(); ++layer) {
    const SceneImage& source = scene_.images[images[layer]];
    const Image image = source.decode();
    context_.check_size(image.size(), source.name);
    const Texture tile = upload_texture(image, key.second, programs_);
    const TextureFormat format = tile.get_format();
    if (layer == 0) first_layout = {tile.get_size(), format.internal_format};
    if (first_layout != std::pair(tile.get_size(), format.internal_format)) {
      throw InputError("{}: --backend gl requires the same size and bit depth as {}. Bake the tiles together.",
                       source.name, scene_.images[images[0]].name);
    }
    const int max_level =
        std::min<int>(std::bit_width<unsigned>(std::max(image.width(), image.height())) - 1, slot.coarsest_level);
    glBindTexture(GL_TEXTURE_2D_ARRAY, array);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAX_LEVEL, max_level);
    for (int level = 0; layer == 0 && level <= max_level; ++level) {
      const auto [width, height] = tile.get_size(level);
      glTexImage3D(GL_TEXTURE_2D_ARRAY, level, format.internal_format, width, height, images.size(), 0,
                   format.pixel_format, format.type, nullptr);
    }
    for (int level = 0; level <= max_level; ++level) {
      const Framebuffer read_target({{&tile, level}});
      glCopyTexSubImage3D(GL_TEXTURE_2D_ARRAY, level, 0, 0, layer, 0, 0, tile.get_size(level).width,
                          tile.get_size(level).height);
    }
    check_errors("creating a texture");
  }
  arrays_.emplace(key, std::move(array));
}

void BakedTextureArrays::bind_slot(const Program& program, const BakedTextureSlot& slot, int unit,
                                   GLuint sampler) const {
  const auto get_location = [&](const char* suffix) { return program.get_location((slot.name + suffix).c_str()); };
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(GL_TEXTURE_2D_ARRAY, arrays_.at(make_key(slot.texture)));
  program.bind_texture((slot.name + "_layers").c_str(), unit, 0, sampler);

  const TextureRef& first = slot.texture.tiles[0];
  const std::array columns = {first.transform.u[0], first.transform.v[0], first.transform.u[1], first.transform.v[1]};
  std::vector<Vec2> offsets;
  offsets.reserve(slot.texture.tiles.size());
  for (const TextureRef& tile : slot.texture.tiles) offsets.push_back({tile.transform.u[2], tile.transform.v[2]});
  glUniform1i(get_location("_set"), first.uv_set);
  glUniformMatrix2fv(get_location("_scale"), 1, GL_FALSE, columns.data());
  glUniform2fv(get_location("_offsets"), offsets.size(), &offsets[0].x);
}

}  // namespace texkiln::gl
