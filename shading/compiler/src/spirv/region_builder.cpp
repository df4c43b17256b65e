#include "spirv/region_builder.h"

#include <algorithm>

#include "base/text.h"
#include "shader_limits.h"
#include "spirv/components.h"

namespace texkiln::glsl {

std::uint32_t RegionBuilder::allocate_registers(const Values& values) {
  append_values(registers, values);
  if (registers.size() > kMaxScalars) {
    throw TranslationError{
        format_text("the variables exceed the maximum of {} scalars. Use smaller arrays", kMaxScalars)};
  }
  return registers.size() - values.size();
}

void RegionBuilder::count_steps(std::size_t steps) {
  step_count += static_cast<std::int64_t>(steps);
  if (step_count > kMaxTranslationSteps || program_.instructions.size() > kMaxInstructions) {
    throw TranslationError{"the shader is too large after inlining. Use loops instead of repeated calls"};
  }
}

void RegionBuilder::add_edge(Id target, Value condition, Values state) {
  if (condition == false) return;
  count_steps(state.size());
  std::vector<Edge>& edges = scopes_.back().edges;
  const auto existing = std::ranges::find(edges, target, &Edge::target);
  if (existing == edges.end()) return edges.push_back({target, condition, std::move(state)});
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (state[k] != existing->registers[k])
      existing->registers[k] = select(condition, state[k], existing->registers[k]);
  }
  existing->condition = existing->condition | condition;
}

bool RegionBuilder::has_pending_edge(Id target) const {
  return std::ranges::count(scopes_.back().edges, target, &Edge::target) > 0;
}

std::optional<RegionBuilder::Edge> RegionBuilder::take_edge(Id target) {
  std::vector<Edge>& edges = scopes_.back().edges;
  const auto entry = std::ranges::find(edges, target, &Edge::target);
  if (entry == edges.end()) return std::nullopt;
  Edge edge = std::move(*entry);
  edges.erase(entry);
  return edge;
}

bool RegionBuilder::enter_block(Id target) {
  std::optional<Edge> edge = take_edge(target);
  if (!edge) return false;
  registers = std::move(edge->registers);
  if (!scopes_.back().edges.empty()) open_scope(false, edge->condition);
  return true;
}

void RegionBuilder::open_scope(bool is_loop, Value condition) {
  scopes_.push_back({program_.begin_region(is_loop, condition), condition});
}

void RegionBuilder::close_scope() {
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  program_.end_region();
  for (Edge& edge : scope.edges) {
    for (Value& value : edge.registers) value = program_.add_live_out(scope.region, value);
    const Value inner_condition = scope.edges.size() == 1 ? true : program_.add_live_out(scope.region, edge.condition);
    add_edge(edge.target, scope.condition & inner_condition, std::move(edge.registers));
  }
}

bool RegionBuilder::is_in_loop() const {
  return std::ranges::any_of(scopes_, [&](const Scope& scope) { return program_.regions[scope.region].is_loop; });
}

void RegionBuilder::close_guards(std::size_t depth) {
  while (scopes_.size() > depth) close_scope();
}

void RegionBuilder::build_loop(Id header, const std::vector<std::uint32_t>& carried, std::string location,
                               const std::function<void()>& body) {
  open_scope(true, true);
  const std::size_t first_phi = program_.instructions.size();
  for (const std::uint32_t k : carried) {
    registers[k] =
        program_.add_instruction(Op::kPhi, registers[k].type, {registers[k], registers[k]}, scopes_.back().region);
  }
  body();
  const std::optional<Edge> back_edge = take_edge(header);
  for (std::size_t k = 0; back_edge && k < carried.size(); ++k) {
    program_.instructions[first_phi + k].operands[1] = back_edge->registers[carried[k]];
  }
  Region& region = program_.regions[scopes_.back().region];
  region.condition = back_edge ? back_edge->condition : false;
  region.location = std::move(location);
  close_scope();
}

}  // namespace texkiln::glsl
