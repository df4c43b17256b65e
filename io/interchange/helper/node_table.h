#pragma once

#include <assimp/scene.h>

#include <map>

#include "source_model.h"

namespace texkiln::interchange {

/// The nodes of a scene in depth-first order. The root's transform converts units and axes.
struct NodeTable {
  struct Entry {
    const aiNode* source;
    int parent;
    aiMatrix4x4 parent_from_node;
  };
  std::vector<Entry> entries;
  std::map<std::string, std::uint32_t, std::less<>> indices;  // Of the first node of each name.

  std::optional<std::uint32_t> find_node(const aiString& name) const {
    const auto entry = indices.find(name.C_Str());
    return entry == indices.end() ? std::nullopt : std::optional(entry->second);
  }

  /// assimp splits the transform of an FBX node with pivots among new ancestors. Returns the last part of the name of
  /// `index`, such as "PreRotation", if it is one of those of `node`.
  std::optional<std::string_view> get_pivot_role(std::uint32_t node, int index) const {
    const std::string prefix = entries[node].source->mName.C_Str() + std::string("_$AssimpFbx$_");
    const std::string_view name = index < 0 ? "" : entries[index].source->mName.C_Str();
    return name.starts_with(prefix) ? std::optional(name.substr(prefix.size())) : std::nullopt;
  }
};

}  // namespace texkiln::interchange
