#include "gpu_materials.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>

#include "embedded_shaders.h"
#include "texkiln/compute.h"

namespace texkiln::gl {
namespace {

/// Counts level 0 only. Above this, textures that are not requested are evicted.
constexpr std::size_t kBudgetBytes = std::size_t{192} << 20;

/// One of the textures of material.glsl.
struct TextureSlot {
  std::string name;
  std::optional<TextureRef> ref;
  bool srgb = false;
  int channel = 0;
};

/// For TextureSlot::channel: alpha if the image has it, otherwise channel 0.
constexpr int kAlphaOrFirst = -1;

std::array<TextureSlot, GpuMaterials::kUnitCount> get_texture_slots(const Material& material) {
  const auto make_data_slot = [](const char* name, const std::optional<ChannelRef>& source) {
    return source ? TextureSlot{name, source->texture, false, source->channel} : TextureSlot{name};
  };
  const bool opaque = material.alpha_mode == AlphaMode::kOpaque;
  return {TextureSlot{"base_color", material.base_color_texture, true},
          TextureSlot{"opacity", opaque ? std::nullopt : material.opacity_texture, false, kAlphaOrFirst},
          make_data_slot("metallic", material.metallic_texture),
          make_data_slot("roughness", material.roughness_texture),
          make_data_slot("occlusion", material.occlusion_texture),
          TextureSlot{"emissive", material.emissive_texture, true},
          TextureSlot{"normal", material.normal_texture}};
}

}  // namespace

Texture upload_texture(const Image& image, bool srgb, ProgramCache& programs, bool keep_8_bit) {
  const Depth depth = image.format().depth;
  const bool fits_16_bits = depth == Depth::kUint8 || (depth == Depth::kUint16 && !srgb);
  const int levels = std::bit_width(static_cast<unsigned>(std::max(image.width(), image.height())));
  const bool keeps_depth = keep_8_bit && depth == Depth::kUint8 && !srgb;
  Texture texture(image.size(),
                  get_float_format({4, keeps_depth    ? depth
                                       : fits_16_bits ? Depth::kUint16
                                                      : Depth::kFloat}),
                  levels);

  // Each level is filtered from the unquantized previous level; levels 0 and 1 from `image` itself.
  std::optional<Texture> source_level(image);
  const Program& program = programs.use_program(make_fullscreen_program({source::mip_frag}));
  for (int level = 0; level < levels; ++level) {
    const Size size = texture.get_size(level);
    std::optional<Texture> unquantized;
    std::vector<Framebuffer::ColorAttachment> outputs = {{&texture, level}};
    if (level > 0) outputs.push_back({&unquantized.emplace(size, get_float_format({4, Depth::kFloat}))});
    const Framebuffer target(outputs);
    program.bind_texture("source_level", 0, source_level->get_handle());
    program.set_uniform("srgb", srgb && is_integer(depth) && level < 2);
    program.set_uniform("size", size.width, size.height);
    draw_fullscreen();
    if (unquantized) source_level.emplace(std::move(*unquantized));
  }
  check_errors("creating a texture");
  return texture;
}

void set_uv_transform(const Program& program, const std::string& uniform, const UvTransform& transform) {
  const auto& [u, v] = transform;
  const std::array<float, 6> columns = {u[0], v[0], u[1], v[1], u[2], v[2]};
  glUniformMatrix3x2fv(program.get_location(uniform.c_str()), 1, GL_FALSE, columns.data());
}

void GpuMaterials::load_textures(std::span<const TextureUse> uses) {
  std::set<TextureKey> requested;
  for (const TextureUse& use : uses) requested.emplace(use.ref.image, use.srgb);
  std::size_t resident_bytes = 0;
  for (const auto& entry : textures_) {
    const Texture& texture = entry.second.texture;
    resident_bytes += static_cast<std::size_t>(texture.get_size().width) * texture.get_size().height *
                      texture.get_format().texel_bytes;
  }
  if (resident_bytes > kBudgetBytes)
    std::erase_if(textures_, [&](const auto& entry) { return !requested.contains(entry.first); });

  std::vector<TextureKey> missing(requested.begin(), requested.end());
  std::erase_if(missing, [&](const TextureKey& key) { return textures_.contains(key); });
  // Decodes in batches, so that not all images are in memory twice.
  std::vector<Image> images(get_thread_count());
  for (std::size_t first = 0; first < missing.size(); first += images.size()) {
    const std::size_t count = std::min(images.size(), missing.size() - first);
    parallel_for_each(count, [&](std::size_t k) { images[k] = scene_.images[missing[first + k].first].decode(); });
    for (std::size_t k = 0; k < count; ++k) {
      const TextureKey key = missing[first + k];
      context_.check_size(images[k].size(), scene_.images[key.first].name);
      textures_.emplace(
          key, LoadedTexture{upload_texture(images[k], key.second, programs_), images[k].format().channels == 4});
    }
  }
}

GLuint GpuMaterials::get_sampler(const Sampler& state) {
  const auto to_gl_wrap = [](Wrap mode) {
    return mode == Wrap::kRepeat ? GL_REPEAT : mode == Wrap::kClamp ? GL_CLAMP_TO_EDGE : GL_MIRRORED_REPEAT;
  };
  const auto to_gl_filter = [](Filter texel_filter, MipFilter mip_filter) {
    const bool linear = texel_filter == Filter::kLinear;
    if (mip_filter == MipFilter::kNone) return linear ? GL_LINEAR : GL_NEAREST;
    if (mip_filter == MipFilter::kNearest) return linear ? GL_LINEAR_MIPMAP_NEAREST : GL_NEAREST_MIPMAP_NEAREST;
    return linear ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST_MIPMAP_LINEAR;
  };
  constexpr std::array<GLenum, 4> kParameters = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_MAG_FILTER,
                                                 GL_TEXTURE_MIN_FILTER};
  const std::array<GLint, 4> values = {to_gl_wrap(state.wrap_u), to_gl_wrap(state.wrap_v),
                                       to_gl_filter(state.magnify, MipFilter::kNone),
                                       to_gl_filter(state.minify, state.mip)};
  const auto [entry, is_new] = samplers_.try_emplace(values, Handle::kSampler);
  for (std::size_t k = 0; is_new && k < kParameters.size(); ++k)
    glSamplerParameteri(entry->second, kParameters[k], values[k]);
  return entry->second;
}

void GpuMaterials::bind_material(const Program& program, const Material& material) {
  program.set_uniform("tk_base_color_factor", material.base_color);
  program.set_uniform("tk_emissive_factor", material.emissive);
  program.set_uniform("tk_metallic_factor", material.metallic);
  program.set_uniform("tk_roughness_factor", material.roughness);
  program.set_uniform("tk_occlusion_strength", material.occlusion_strength);
  program.set_uniform("tk_normal_scale", material.normal_scale);
  program.set_uniform("tk_is_opaque", material.alpha_mode == AlphaMode::kOpaque);

  int unit = 0;
  for (const TextureSlot& slot : get_texture_slots(material)) {
    const std::string image = "tk_" + slot.name + "_image", lookup = "tk_" + slot.name + "_lookup.";
    const auto entry = slot.ref ? textures_.find({slot.ref->image, slot.srgb}) : textures_.end();
    const bool is_loaded = entry != textures_.end();
    const TextureRef ref = slot.ref.value_or(TextureRef{});
    program.bind_texture(image.c_str(), unit++, is_loaded ? entry->second.texture.get_handle() : 0,
                         get_sampler(ref.sampler));
    program.set_uniform((lookup + "set").c_str(), is_loaded ? ref.uv_set : -1);
    const bool uses_alpha = is_loaded && slot.channel == kAlphaOrFirst && entry->second.has_alpha;
    program.set_uniform((lookup + "channel").c_str(), uses_alpha ? 3 : std::max(slot.channel, 0));
    set_uv_transform(program, lookup + "transform", ref.transform);
  }
}

}  // namespace texkiln::gl
