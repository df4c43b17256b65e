// The input is a SPIR-V module. A valid module is JIT-compiled and executed on one block of texels.
#include <array>
#include <vector>

#include "compiler/frontend/front_end.h"
#include "fuzz/fuzz.h"
#include "support/random.h"
#include "support/scenes.h"
#include "texkiln/shader.h"
#include "texture/texture.h"

using namespace texkiln;
using namespace texkiln::test;

namespace {

constexpr std::size_t kHeaderBytes = 20;

std::vector<std::string> split_instructions(std::string_view bytes) {
  std::vector<std::string> instructions;
  for (std::size_t offset = kHeaderBytes; offset + 4 <= bytes.size(); offset += instructions.back().size())
    instructions.emplace_back(bytes.substr(offset, 4 * std::max(read_uint32(bytes, offset) >> 16, 1U)));
  return instructions;
}

/// Mutates one instruction or one word, preserving instruction boundaries so that many results pass validation.
void mutate_instructions(std::vector<std::string>& instructions, Random& random) {
  const auto pick_instruction = [&] { return instructions.begin() + random.next_int(0, instructions.size() - 1); };
  const auto pick_word_offset = [&](const std::string& words) { return 4 * random.next_int(0, words.size() / 4 - 1); };
  const auto target = pick_instruction();
  const std::string other = *pick_instruction();
  const std::size_t offset = pick_word_offset(*target);
  std::uint32_t word = read_uint32(*target, offset);
  switch (random.next_int(0, 7)) {
    case 0: instructions.erase(target); return;
    case 1: instructions.insert(target, other); return;
    case 2: word = read_uint32(other, pick_word_offset(other)); break;
    case 3: word ^= 1U << random.next_int(0, 31); break;
    case 4: word = (word & 0xFFFF0000) | random.next_int(0, 400); break;  // Another opcode, id or decoration.
    default: word += random.next_int(-6, 6);
  }
  target->replace(offset, 4, to_bytes(word));
}

void run_shader(const Shader& shader) {
  static const Texture texture(make_image({4, 2}, [](int, int) { return Rgba8{9, 99, 199, 255}; }), false);
  const ShaderInterface& interface = shader.get_interface();
  ShaderValues values(shader);
  for (std::size_t k = 0; k < interface.samplers.size(); ++k) values.set_texture(k, texture);

  const std::array<float, kBlockTexels> input_values = {0, 0.25F, 1, -3, 1e30F, 17.5F};
  const std::array components = {input_values.data(), input_values.data(), input_values.data(), input_values.data()};
  const std::vector<ShaderLanes::Input> inputs(interface.inputs.size(), {components, components, components});
  std::array<float, kBlockTexels> result{};
  const std::vector outputs(interface.outputs.size(),
                            std::array{result.data(), result.data(), result.data(), result.data()});
  ShaderKernel(shader, Simd::kAuto).shade_lanes(values, {std::array{kAllLanes}, inputs, components, nullptr, outputs});
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  Random random(seed);
  if (size <= kHeaderBytes || size % 4 != 0 || random.is_one_in(8)) return LLVMFuzzerMutate(data, size, max_size);
  std::string bytes = bytes_to_string(data, size);
  std::vector<std::string> instructions = split_instructions(bytes);
  mutate_instructions(instructions, random);
  bytes.resize(kHeaderBytes);
  for (const std::string& instruction : instructions) bytes += instruction;
  return copy_to_fuzzer(bytes, data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes = bytes_to_string(data, size);
  if (!glsl::is_spirv(bytes)) return 0;
  return run_ignoring_input_error(
      [&] { run_shader(Shader({"a.spv", [&](const std::filesystem::path&) { return bytes; }})); });
}
