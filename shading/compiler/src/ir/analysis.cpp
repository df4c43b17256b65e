#include "ir/analysis.h"

namespace texkiln::glsl {
namespace {

constexpr PointMask kCenterOnly = 1;

void analyze_uniformity(const Program& program, Analysis& analysis) {
  // The lattice has three levels and values only rise, so each is propagated to its users at most twice.
  std::vector<std::vector<std::uint32_t>> users(program.instructions.size());
  std::vector<std::uint32_t> worklist;
  const auto promote = [&](std::uint32_t index, Uniformity level) {
    if (analysis.uniformity[index] < level) analysis.uniformity[index] = level, worklist.push_back(index);
  };
  for (std::uint32_t k = 0; k < program.instructions.size(); ++k) {
    const Instruction& instruction = program.instructions[k];
    for (const Value& operand : instruction.operands) {
      if (!operand.is_constant()) users[operand.bits].push_back(k);
    }
    const Op op = instruction.op;
    if (op == Op::kPhi) promote(k, Uniformity::kUniform);
    if (op == Op::kInput || op == Op::kSample || op == Op::kLoad || op == Op::kStore || op == Op::kClear) {
      promote(k, Uniformity::kVarying);
    }
    if (op != Op::kLiveOut) continue;
    // Lanes that exit a loop in different iterations have different values after it.
    const Region& region = program.regions[instruction.immediate];
    if (region.is_loop && !region.condition.is_constant()) users[region.condition.bits].push_back(k);
  }
  while (!worklist.empty()) {
    const std::uint32_t source = worklist.back();
    worklist.pop_back();
    for (const std::uint32_t user : users[source]) promote(user, analysis.uniformity[source]);
  }
}

class LivenessAnalysis {
 public:
  LivenessAnalysis(const Program& program, Analysis& analysis)
      : program_(program), analysis_(analysis), writes_(program.array_sizes.size()) {
    for (std::uint32_t k = 0; k < program.instructions.size(); ++k) {
      const Instruction& instruction = program.instructions[k];
      if (instruction.op == Op::kStore || instruction.op == Op::kClear) writes_[instruction.immediate].push_back(k);
    }
  }

  void propagate_liveness() {
    for (const Value& output : program_.outputs) mark_live(output, kCenterOnly);
    mark_live(program_.discarded, kCenterOnly);
    // An infinite loop is reported even if nothing reads its results.
    for (std::uint32_t k = 0; k < program_.regions.size(); ++k) {
      if (program_.regions[k].is_loop) mark_ancestors_live(k, kCenterOnly);
    }
    while (!worklist_.empty()) {
      const std::uint32_t index = worklist_.back();
      worklist_.pop_back();
      visit_instruction(program_.instructions[index], analysis_.live_points[index], analysis_.uniformity[index]);
    }
  }

 private:
  void mark_live(std::uint32_t index, PointMask points) {
    if ((points & ~analysis_.live_points[index]) == 0) return;
    analysis_.live_points[index] |= points;
    worklist_.push_back(index);
  }

  void mark_live(const Value& value, PointMask points) {
    if (!value.is_constant()) mark_live(value.bits, points);
  }

  void mark_region_live(std::uint32_t region, PointMask points) {
    analysis_.regions[region].live_points |= points;
    mark_live(program_.regions[region].condition, points);
  }

  void mark_ancestors_live(std::uint32_t region, PointMask points) {
    for (; region != 0; region = program_.regions[region].parent) mark_region_live(region, points);
  }

  void visit_instruction(const Instruction& instruction, PointMask points, Uniformity uniformity) {
    switch (instruction.op) {
      case Op::kDerivative:
        points = uniformity == Uniformity::kVarying ? kCenterOnly | 1 << instruction.immediate : 0;
        break;
      case Op::kLiveOut:
        if (uniformity != Uniformity::kInvariant) mark_region_live(instruction.immediate, points);
        break;
      case Op::kStore: mark_ancestors_live(instruction.region, points); break;
      case Op::kLoad:
        if ((points & ~analysis_.array_points[instruction.immediate]) == 0) break;
        analysis_.array_points[instruction.immediate] |= points;
        for (const std::uint32_t write : writes_[instruction.immediate]) mark_live(write, points);
        break;
      default: break;
    }
    for (const Value& operand : instruction.operands) mark_live(operand, points);
  }

  const Program& program_;
  Analysis& analysis_;
  std::vector<std::vector<std::uint32_t>> writes_;
  std::vector<std::uint32_t> worklist_;
};

void summarize_regions(const Program& program, Analysis& analysis) {
  for (std::uint32_t k = 0; k < program.instructions.size(); ++k) {
    const Instruction& instruction = program.instructions[k];
    const PointMask points = analysis.live_points[k];
    if (points == 0) continue;
    Analysis::RegionInfo& region =
        analysis.regions[analysis.uniformity[k] == Uniformity::kInvariant ? 0 : instruction.region];
    const bool is_free = instruction.op == Op::kBitcast || instruction.op == Op::kLiveOut;
    region.operation_count += is_free ? 0 : analysis.uniformity[k] == Uniformity::kVarying ? std::popcount(points) : 1;
    if (instruction.op == Op::kLoad || instruction.op == Op::kStore) {
      if (analysis.get_uniformity(instruction.operands[0]) == Uniformity::kVarying)
        region.operation_count += instruction.operands.size();
    }
    switch (instruction.op) {
      case Op::kInput:
        for (int point = 0; point < kPointCount; ++point) {
          const bool has_derivatives = instruction.type == Type::kFloat && instruction.immediate % kPointCount == 0;
          if ((points >> point & 1) != 0)
            analysis.live_streams[instruction.immediate + (has_derivatives ? point : 0)] = true;
        }
        break;
      case Op::kChannel: analysis.live_channels[instruction.operands[0].bits] |= 1 << instruction.immediate; break;
      case Op::kDerivative: region.has_derivative = true; break;
      case Op::kSample:
      case Op::kStore:
      case Op::kClear: region.needs_mask = true; break;
      case Op::kPhi: region.phis.push_back(k); break;
      case Op::kLiveOut:
        if (analysis.uniformity[k] != Uniformity::kInvariant) analysis.regions[instruction.immediate].outs.push_back(k);
        break;
      default: break;
    }
  }
  for (std::size_t k = program.regions.size() - 1; k > 0; --k) {
    Analysis::RegionInfo &region = analysis.regions[k], &parent = analysis.regions[program.regions[k].parent];
    region.needs_mask |= program.regions[k].is_loop;
    parent.needs_mask |= region.needs_mask;
    parent.has_derivative |= region.has_derivative;
    parent.operation_count += region.operation_count;
  }
}

}  // namespace

Analysis analyze_program(const Program& program, std::size_t input_count) {
  const std::size_t count = program.instructions.size();
  Analysis analysis = {std::vector<Uniformity>(count),
                       std::vector<PointMask>(count),
                       std::vector<std::uint8_t>(count),
                       std::vector<Analysis::RegionInfo>(program.regions.size()),
                       std::vector<PointMask>(program.array_sizes.size()),
                       std::vector<bool>(get_stream_index(input_count, 0))};
  analyze_uniformity(program, analysis);
  LivenessAnalysis(program, analysis).propagate_liveness();
  summarize_regions(program, analysis);
  return analysis;
}

}  // namespace texkiln::glsl
