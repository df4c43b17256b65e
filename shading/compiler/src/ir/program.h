// The IR: scalar SSA instructions for one lane, in nested regions that are guards or loops. Every operation is safe on
// any operands, so inactive lanes may execute a region speculatively and discard the results.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace texkiln::glsl {

class Program;

enum class Type : std::uint8_t { kBool, kInt, kFloat };

/// A constant, or the result of an instruction.
struct Value {
  Program* program = nullptr;  // Null for a constant.
  std::uint32_t bits = 0;      // The constant, or the instruction's index.
  Type type = Type::kInt;

  Value() = default;
  Value(bool value) : bits(value ? 1 : 0), type(Type::kBool) {}
  Value(int value) : bits(value) {}
  Value(std::uint32_t value) : bits(value) {}
  Value(float value) : bits(std::bit_cast<std::uint32_t>(value)), type(Type::kFloat) {}
  Value(Type value_type, std::uint32_t value_bits, Program* source_program = nullptr)
      : program(source_program), bits(value_bits), type(value_type) {}

  bool is_constant() const { return program == nullptr; }
  /// Compares identity. is_equal() compares run-time values.
  bool operator==(const Value&) const = default;
};

using Values = std::vector<Value>;

enum class Op : std::uint8_t {
  // Pure functions of their operands. Most take ints or floats, and the bitwise ones bools or ints.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,        // Ints are unsigned, and the divisor is not 0.
  kMultiplyHigh,  // Unsigned.
  kAnd,
  kOr,
  kXor,
  kShiftLeft,  // All three shifts require a count below 32.
  kShiftRight,
  kShiftRightSigned,
  kEqual,  // Comparisons are false for NaN, and signed.
  kLess,
  kLessOrEqual,
  kLessUnsigned,  // Unsigned.
  kSelect,
  kBitcast,
  kFromInt,
  kFromUint,
  kToInt,  // An out-of-range result may only feed a kSelect that discards it.
  kSqrt,
  kFloor,
  kRound,  // Ties to even.
  kCountBits,
  kLeadingZeros,
  kReverseBits,
  /// For radians x and a phase p in turns, the q in -1/4..1/4 with sin(2 pi q) = cos(x - 2 pi p). Computed in double.
  kReduceAngle,

  kInput,       // `immediate` is a stream index.
  kLoadWord,    // Reads a uniform or a constant table, at an index that is in range.
  kDerivative,  // `immediate` is the EvaluationPoint of the finite difference.
  kSample,      // `immediate` is a ReadMode. Operands: the sampler, then the arrays of a BlockRead in order.
  kChannel,     // Channel `immediate` of a kSample.
  kLiveOut,     // The lane's last value of an instruction in region `immediate`.

  // Never deduplicated or moved. `immediate` is an array index for the first three, and a region index for the rest.
  kLoad,   // Operands: an in-range index, then all its possible values, if there are few.
  kStore,  // As kLoad, with the value to store as the second operand.
  kClear,
  kPhi,  // Operands: the value in a loop's first iteration, and in the next.
  kBegin,
  kEnd,
};

constexpr bool is_arithmetic(Op op) { return op <= Op::kReduceAngle; }

inline constexpr double kTurnsPerRadian = 0.15915494309189535;

/// Where a lane is evaluated. Only the operands of derivatives are evaluated away from the centre.
enum EvaluationPoint : std::uint8_t { kCenter, kRight, kDown };
inline constexpr int kPointCount = 3;

/// A stream is one array of lanes. Stream kPointCount * c has input component c, and the next two its derivatives.
constexpr std::uint32_t get_stream_index(std::size_t input, int component) {
  return kPointCount * (4 * input + component);
}
/// The built-in inputs, which precede those that the shader declares.
inline constexpr std::size_t kFragCoord = 0, kPrimitiveId = 1, kBackFacing = 2, kBuiltInInputCount = 3;

struct Instruction {
  Op op;
  Type type;
  std::uint32_t immediate = 0;
  Values operands;
  std::uint32_t region = 0;
};

struct Region {
  std::uint32_t parent = 0;
  bool is_loop = false;
  /// A guard executes for the lanes where this is true. A loop executes once, and repeats for those lanes.
  Value condition = true;
  std::string location;  // A loop's file and line.
  std::uint32_t first_instruction = 0;
  bool is_open = true;
};

/// Performs constant folding and value numbering as instructions are added.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Value add_instruction(Op op, Type type, Values operands, std::uint32_t immediate = 0);
  /// Returns the region's index.
  std::uint32_t begin_region(bool is_loop, const Value& condition = true);
  void end_region();
  /// Returns `value` as seen after `region`, which has just ended.
  Value add_live_out(std::uint32_t region, const Value& value);

  struct Checkpoint {
    std::size_t instruction_count, region_count;
  };
  Checkpoint get_checkpoint() const { return {instructions.size(), regions.size()}; }
  /// The same regions must be open as at `checkpoint`.
  void roll_back(Checkpoint checkpoint);

  std::vector<Instruction> instructions;
  std::vector<Region> regions = {Region()};  // The first is the whole program.
  std::vector<std::uint32_t> array_sizes;
  Values outputs;  // Floats, four for each output.
  Value discarded = false;

 private:
  std::uint32_t current_region_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> value_numbers_;
};

/// Emits an arithmetic instruction, unless it simplifies to a constant or an existing value for all operands.
Value emit_arithmetic(Op op, Type type, Values operands);

}  // namespace texkiln::glsl
