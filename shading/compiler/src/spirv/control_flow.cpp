// Dominators after Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm" (2001). Structured control flow
// is reducible, so one pass is enough.
#include "spirv/control_flow.h"

#include <algorithm>

#include "shader_limits.h"

namespace texkiln::glsl {
namespace {

constexpr int kNone = -1;

/// Adds an edge from a loop's header to its merge block, so that no block of the body dominates what follows the loop.
std::vector<Id> get_structural_successors(const SpirvBlock& block) {
  const auto targets = get_successors(block);
  std::vector<Id> successors(targets.begin(), targets.end());
  if (block.loop_merge != 0) successors.push_back(block.loop_merge);
  return successors;
}

std::vector<const SpirvBlock*> sort_reverse_post_order(const SpirvFunction& function) {
  std::unordered_map<Id, const SpirvBlock*> unvisited;
  for (const SpirvBlock& block : function.blocks) unvisited[block.label] = &block;
  std::vector<const SpirvBlock*> order;
  std::vector<std::pair<const SpirvBlock*, std::vector<Id>>> stack;
  const auto visit = [&](Id label) {
    if (auto node = unvisited.extract(label))
      stack.emplace_back(node.mapped(), get_structural_successors(*node.mapped()));
  };
  visit(function.blocks.at(0).label);
  while (!stack.empty()) {
    std::vector<Id>& pending = stack.back().second;
    if (pending.empty()) {
      order.push_back(stack.back().first);
      stack.pop_back();
    } else {
      const Id next = pending.back();
      pending.pop_back();
      visit(next);
    }
  }
  std::ranges::reverse(order);
  return order;
}

/// Blocks are identified by their index in reverse post-order.
class DominatorTree {
 public:
  explicit DominatorTree(const SpirvFunction& function)
      : blocks(sort_reverse_post_order(function)),
        dominator(blocks.size(), kNone),
        loop(blocks.size(), kNone),
        outer_loop(blocks.size(), kNone) {
    for (int k = 0; k < std::ssize(blocks); ++k) index[blocks[k]->label] = k;
    for (int k = 0; k < std::ssize(blocks); ++k) {
      if (k > 0) outer_loop[k] = is_loop_merge(k) ? outer_loop[dominator[k]] : loop[dominator[k]];
      loop[k] = blocks[k]->loop_merge != 0 ? k : outer_loop[k];
      for (const Id label : get_structural_successors(*blocks[k])) {
        const int next = index.at(label);
        if (next > k) dominator[next] = dominator[next] == kNone ? k : find_common_dominator(dominator[next], k);
      }
    }
  }

  bool is_loop_merge(int block) const { return blocks[dominator[block]]->loop_merge == blocks[block]->label; }

  bool is_in_loop(int block, int header) const {
    int enclosing = loop[block];
    while (enclosing > header) enclosing = outer_loop[enclosing];
    return enclosing == header;
  }

  std::vector<const SpirvBlock*> blocks;
  std::unordered_map<Id, int> index;
  std::vector<int> dominator;
  std::vector<int> loop, outer_loop;  // The innermost loop header, including and excluding the block itself.

 private:
  int find_common_dominator(int a, int b) const {
    while (a != b) (a > b ? a : b) = dominator[std::max(a, b)];
    return a;
  }
};

struct Definition {
  int block;
  Id root;  // For a pointer, its base variable.
  std::uint32_t scalar_count;
};

bool derives_pointer(spv::Op opcode) {
  return opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain || opcode == spv::OpCopyObject;
}

}  // namespace

std::span<const Id> get_successors(const SpirvBlock& block) {
  const SpirvInstruction& terminator = block.instructions.back();
  if (terminator.opcode == spv::OpBranch) return terminator.ids;
  if (terminator.opcode == spv::OpBranchConditional || terminator.opcode == spv::OpSwitch)
    return std::span(terminator.ids).subspan(1);
  return {};
}

const ControlFlow& ControlFlowCache::analyze_function(Id function) {
  if (const auto cached = cache_.find(function); cached != cache_.end()) return cached->second;
  if (!call_stack_.insert(function).second) throw_unsupported("recursion");
  if (call_stack_.size() > kMaxNestingDepth) throw_unsupported("a call depth above the nesting limit");
  const DominatorTree graph(module_.functions.at(function));
  ControlFlow flow;

  const auto is_pointer = [&](Id id) {
    const auto type = module_.result_types.find(id);
    return type != module_.result_types.end() && module_.types.at(type->second).kind == spv::OpTypePointer;
  };
  std::unordered_map<Id, Definition> definitions;
  const auto get_definition = [&](Id id) {
    return definitions.contains(id) ? definitions.at(id) : Definition{0, id, 0};
  };
  const auto record_write = [&](Id root, int block) {
    if (module_.globals.contains(root)) flow.written_globals.insert(root);
    for (int header = graph.loop[block]; header != kNone; header = graph.outer_loop[header]) {
      flow.blocks.at(graph.blocks[header]->label).written_variables.insert(root);
    }
  };
  for (int k = 0; k < std::ssize(graph.blocks); ++k) {
    const SpirvBlock& block = *graph.blocks[k];
    flow.blocks[block.label].source = &block;
    if (k > 0 && !graph.is_loop_merge(k)) {
      flow.blocks.at(graph.blocks[graph.dominator[k]]->label).children.push_back(block.label);
    }
    for (const SpirvInstruction& instruction : block.instructions) {
      if (instruction.type != 0) {
        definitions[instruction.result] = {k, instruction.result, module_.types.at(instruction.type).size};
      }
      if (derives_pointer(instruction.opcode) && is_pointer(instruction.result)) {
        const Definition base = get_definition(instruction.ids[0]);
        definitions[instruction.result] = {k, base.root, base.scalar_count + static_cast<Id>(instruction.ids.size())};
      } else if (instruction.opcode != spv::OpLoad) {
        for (const Id id : instruction.ids) {
          if (is_pointer(id)) record_write(get_definition(id).root, k);
        }
      }
      if (instruction.opcode != spv::OpFunctionCall) continue;
      for (const Id global : analyze_function(instruction.ids[0]).written_globals) record_write(global, k);
    }
  }

  for (int k = 0; k < std::ssize(graph.blocks); ++k) {
    for (const SpirvInstruction& instruction : graph.blocks[k]->instructions) {
      const bool is_phi = instruction.opcode == spv::OpPhi;
      for (std::size_t n = 0; n < instruction.ids.size(); n += is_phi ? 2 : 1) {
        // A phi's operand is used in the corresponding predecessor.
        const auto user = graph.index.find(is_phi ? instruction.ids[n + 1] : graph.blocks[k]->label);
        const Definition definition = get_definition(instruction.ids[n]);
        if (user == graph.index.end() || graph.is_in_loop(user->second, graph.loop[definition.block])) continue;
        flow.loop_live_outs[instruction.ids[n]] = definition.scalar_count;
      }
    }
  }
  call_stack_.erase(function);
  return cache_[function] = std::move(flow);
}

}  // namespace texkiln::glsl
