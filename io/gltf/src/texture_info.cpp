#include "gltf/texture_info.h"

#include "gltf/format_errors.h"
#include "texkiln/exact_math.h"

namespace texkiln::gltf {
namespace {

Wrap to_wrap(int wrap) {
  if (wrap == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE) return Wrap::kClamp;
  return wrap == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? Wrap::kMirror : Wrap::kRepeat;
}

Sampler to_sampler(const tinygltf::Sampler& source) {
  const auto make_sampler = [&](Filter filter, MipFilter mip) {
    const Filter mag_filter = source.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST ? Filter::kNearest : Filter::kLinear;
    return Sampler{to_wrap(source.wrapS), to_wrap(source.wrapT), mag_filter, filter, mip};
  };
  switch (source.minFilter) {
    case TINYGLTF_TEXTURE_FILTER_NEAREST: return make_sampler(Filter::kNearest, MipFilter::kNone);
    case TINYGLTF_TEXTURE_FILTER_LINEAR: return make_sampler(Filter::kLinear, MipFilter::kNone);
    case TINYGLTF_TEXTURE_FILTER_NEAREST_MIPMAP_NEAREST: return make_sampler(Filter::kNearest, MipFilter::kNearest);
    case TINYGLTF_TEXTURE_FILTER_LINEAR_MIPMAP_NEAREST: return make_sampler(Filter::kLinear, MipFilter::kNearest);
    case TINYGLTF_TEXTURE_FILTER_NEAREST_MIPMAP_LINEAR: return make_sampler(Filter::kNearest, MipFilter::kLinear);
    default: return make_sampler(Filter::kLinear, MipFilter::kLinear);
  }
}

// Prefers the core image, since extension images may have unsupported formats. Returns -1 if there is no image.
int find_image_index(const tinygltf::Texture& texture) {
  if (texture.source >= 0) return texture.source;
  for (const auto& [name, value] : texture.extensions) {
    if (value.Has("source")) return get_integer(value, "source", -1);
  }
  return -1;
}

}  // namespace

UvMapping read_mapping(int tex_coord, const tinygltf::Value* transform) {
  if (transform == nullptr) return {.uv_set = tex_coord};
  const auto get_component = [&](const char* key, int i, double fallback) {
    return transform->Has(key) ? transform->Get(key).Get(i).GetNumberAsDouble() : fallback;
  };
  const auto make_row = [](double u, double v, double offset) {
    return std::array{static_cast<float>(u), static_cast<float>(v), static_cast<float>(offset)};
  };
  const double angle = get_number(*transform, "rotation", 0), sin = exact::sin(angle), cos = exact::cos(angle);
  const double scale_u = get_component("scale", 0, 1), scale_v = get_component("scale", 1, 1);
  return {.uv_set = get_integer(*transform, "texCoord", tex_coord),
          .transform = {make_row(cos * scale_u, sin * scale_v, get_component("offset", 0, 0)),
                        make_row(-sin * scale_u, cos * scale_v, get_component("offset", 1, 0))},
          .rotation = angle};
}

UvMapping read_mapping(const tinygltf::Value& info) {
  constexpr const char* kTransform = "KHR_texture_transform";
  const bool is_transformed = info.Has("extensions") && info.Get("extensions").Has(kTransform);
  return read_mapping(get_integer(info, "texCoord", 0),
                      is_transformed ? &info.Get("extensions").Get(kTransform) : nullptr);
}

TextureRef TextureReader::make_reference(int texture_index, const UvMapping& mapping, ImageRole role) {
  const tinygltf::Texture& texture = document_.model.textures[texture_index];
  if (mapping.uv_set >= kMaxUvSets) {
    throw InputError("reads TEXCOORD_{}, but only {} UV sets are loaded. Move the texture to a lower set index.",
                     mapping.uv_set, kMaxUvSets);
  }
  const int image = find_image_index(texture);
  if (image < 0) throw_malformed("/textures/{} has no image", texture_index);
  std::map<ImageRole, std::uint32_t>& by_role = scene_images_[image];
  const auto [entry, is_new] = by_role.try_emplace(role, by_role.empty() ? image : scene_.images.size());
  if (is_new) {
    if (by_role.size() > 1) scene_.images.push_back(document_.images[image]);
    scene_.images[entry->second].decode = std::bind_front(document_.image_decoders[image], role);
  }
  return {entry->second, texture.sampler >= 0 ? to_sampler(document_.model.samplers[texture.sampler]) : Sampler{},
          mapping.uv_set, mapping.transform};
}

}  // namespace texkiln::gltf
