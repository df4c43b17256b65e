// Control flow analysis of a function, which precedes its translation.
#pragma once

#include <set>

#include "spirv/module.h"

namespace texkiln::glsl {

struct DominatorNode {
  const SpirvBlock* source = nullptr;
  /// The blocks that it immediately dominates, in reverse post-order. A loop's merge block is excluded: it follows the
  /// whole loop.
  std::vector<Id> children;
  /// For a loop's header: the variables and pointer parameters that the loop may write to.
  std::set<Id> written_variables;
};

struct ControlFlow {
  std::unordered_map<Id, DominatorNode> blocks;  // Only the reachable ones.
  /// Results that are defined in a loop and used after it, with the maximum scalar count of each.
  std::map<Id, std::uint32_t> loop_live_outs;
  std::set<Id> written_globals;
};

/// Analyses each function on first use.
class ControlFlowCache {
 public:
  explicit ControlFlowCache(const Module& module) : module_(module) {}
  /// Throws TranslationError for recursion.
  const ControlFlow& analyze_function(Id function);

 private:
  const Module& module_;
  std::map<Id, ControlFlow> cache_;
  std::set<Id> call_stack_;
};

std::span<const Id> get_successors(const SpirvBlock& block);

}  // namespace texkiln::glsl
