#pragma once

#include "binding/resolved_bindings.h"
#include "texkiln/shader_bindings.h"

namespace texkiln {

/// Resolves the source of each input, uniform and sampler of `shader`, and of `vertex` if it is set. Throws InputError
/// as ShaderMaps does.
ResolvedBindings resolve_bindings(const Shader& shader, const ShaderBindings& bindings,
                                  const std::optional<Shader>& vertex = {});

/// Returns the items' names separated by commas, or "none".
template <typename List>
std::string join_names(const List& list) {
  std::string names;
  for (const auto& item : list) names.append(names.empty() ? "" : ", ").append(item.name);
  return names.empty() ? "none" : names;
}

}  // namespace texkiln
