#include "binding/bound_textures.h"

namespace texkiln {

BoundTextures::BoundTextures(const ResolvedBindings& bindings)
    : layers_(bindings.samplers.size()), views_(layers_.size()) {
  parallel_for_each(layers_.size(), [&](std::size_t k) {
    const ResolvedBindings::SamplerSource& source = bindings.samplers[k];
    if (source.image) layers_[k].emplace_back(*source.image, source.srgb);
    if (source.builtin != nullptr) layers_[k].emplace_back(source.builtin->make_fallback_image(), false);
    views_[k] = {layers_[k], TextureTarget::k2d, to_sampler_state(source.sampler)};
    if (!source.layered) return;
    layers_[k] = source.layered->convert_layers();
    views_[k] = {layers_[k], source.layered->target, source.layered->restrict_sampler(views_[k].state),
                 source.layered->scalar != ShaderType::Scalar::kFloat};
  });
}

void BoundTextures::bind_texture(std::size_t index, ShaderValues& values) const {
  if (!layers_[index].empty()) values.set_texture(index, views_[index]);
}

}  // namespace texkiln
