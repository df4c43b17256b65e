// Converts branches to predicated regions. A branch records an edge: a condition and a snapshot of the registers.
// Entering a block merges its edges with selects, and opens a guard unless all lanes must reach it. Hence break,
// continue, return, discard and fall-through need no special cases.
#pragma once

#include <functional>

#include "spirv/module.h"

namespace texkiln::glsl {

class RegionBuilder {
 public:
  explicit RegionBuilder(Program& program) : program_(program) {}

  /// The scalars of the variables that are not in memory, on the path being translated.
  Values registers;
  /// Appends registers, and returns the index of the first.
  std::uint32_t allocate_registers(const Values& values);

  void add_edge(Id target, Value condition, Values state);
  bool has_pending_edge(Id target) const;
  /// Continues translation at `target`, or returns false if it is unreachable.
  bool enter_block(Id target);

  std::size_t get_depth() const { return scopes_.size(); }
  bool is_in_loop() const;
  /// Closes the guards that were opened above `depth`.
  void close_guards(std::size_t depth);
  /// Discards the edges of the current scope, before a retranslation.
  void clear_edges() { scopes_.back().edges.clear(); }

  /// `body` translates one iteration, and branches to `header` to repeat. `carried` lists the loop-carried registers.
  void build_loop(Id header, const std::vector<std::uint32_t>& carried, std::string location,
                  const std::function<void()>& body);

  /// Adds `steps` to the count, and throws TranslationError above kMaxTranslationSteps or kMaxInstructions.
  void count_steps(std::size_t steps);
  std::int64_t step_count = 0;

 private:
  struct Edge {
    Id target;
    Value condition;  // Among the lanes that entered the scope. A lane takes at most one of a scope's edges.
    Values registers;
  };
  struct Scope {
    std::uint32_t region = 0;
    Value condition = true;
    std::vector<Edge> edges;  // One for each target.
  };

  std::optional<Edge> take_edge(Id target);
  void open_scope(bool is_loop, Value condition);
  void close_scope();

  Program& program_;
  std::vector<Scope> scopes_ = {Scope()};
};

}  // namespace texkiln::glsl
