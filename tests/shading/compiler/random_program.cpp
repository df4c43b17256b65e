#include "shading/compiler/random_program.h"

#include "base/text.h"
#include "support/random.h"

namespace texkiln::test {
namespace {

// Random operands are stored in named variables, since argument evaluation order is unspecified.
class ProgramGenerator {
 public:
  explicit ProgramGenerator(std::uint64_t seed) : random_(seed) {}

  std::string generate_program() {
    std::string text = "uniform uint six = 6u;\nuint g = 1u, few[4], many[20];\n";
    for (; function_count_ < 2; ++function_count_) {
      text += format_text("uint f{}(uint a, inout uint b) {{ uint c = 3u;\n{}return a + c; }}\n", function_count_,
                          generate_block(2));
    }
    is_main_ = true;
    return text +
           "void finish(uint a, uint b, uint c) { for (int k = 0; k < 20; ++k) g = g * 3u + many[k] + few[k & 3];\n"
           "color = vec4(uvec4(a, b, c, g) % 8191u); }\n"
           "void main() { uint a = uint(cell.x), b = uint(cell.y), c = 5u;\n"
           "for (int k = 0; k < 20; ++k) few[k & 3] = many[k] = uint(k);\n" +
           generate_block(3) + generate_block(3) + "finish(a, b, c); }\n";
  }

 private:
  template <std::size_t kCount>
  std::string choose_one(const char* const (&choices)[kCount]) {
    return choices[random_.next_int(0, kCount - 1)];
  }

  std::string generate_variable() {
    if (!random_.is_one_in(6)) return choose_one({"a", "b", "c", "g"});
    const std::string index = choose_one({"a", "b", "six"});
    return random_.is_one_in(2) ? format_text("few[{} & 3u]", index) : format_text("many[{} % 20u]", index);
  }

  std::string generate_expression(int depth) {
    if (depth == 0) {
      if (loop_depth_ > 0 && random_.is_one_in(4)) return format_text("i{}", random_.next_int(1, loop_depth_));
      return random_.is_one_in(4) ? choose_one({"1u", "7u", "six"}) : generate_variable();
    }
    const std::string a = generate_expression(depth - 1), b = generate_expression(random_.next_int(0, depth - 1));
    if (random_.is_one_in(8)) return format_text("({} ? {} : {})", generate_condition(), a, b);
    return format_text("({} {} {})", a, choose_one({"+", "-", "^", "* 3u +", "/ 2u +"}), b);
  }

  std::string generate_condition() {
    if (random_.is_one_in(8)) return choose_one({"six > 2u", "six == 2u", "true"});
    const std::string value = generate_expression(random_.next_int(0, 1));
    std::string test = format_text("{} {}", value, choose_one({"% 3u == 0u", "% 16u < 9u", "< 12u", "% 7u != 1u"}));
    if (!random_.is_one_in(4)) return test;
    const std::string logical_operator = choose_one({"&&", "||"});
    return format_text("({} {} {})", test, logical_operator, generate_condition());
  }

  std::string generate_jump() {
    if (loop_depth_ > 0 && !random_.is_one_in(4)) return choose_one({"break;", "continue;"});
    if (random_.is_one_in(5)) return "if ((a + b) % 5u == 0u) discard;";
    return is_main_ ? "{ finish(a, b, c); return; }" : format_text("return {};", generate_expression(1));
  }

  std::string generate_loop(int depth) {
    const std::string bound = choose_one({"3u", "six", "a % 5u", "(b & 3u) + 1u", "34u"});
    const int counter = ++loop_depth_;
    const std::string body = generate_block(depth - (bound == "34u" ? depth : 1));
    --loop_depth_;
    if (random_.is_one_in(4)) {
      return format_text("{{ uint i{0} = 0u; do {{ {1} }} while (++i{0} < {2}); }}\n", counter, body, bound);
    }
    return format_text("for (uint i{0} = 0u; i{0} < {1}; ++i{0}) {{ {2} }}\n", counter, bound, body);
  }

  std::string generate_switch(int depth) {
    std::string text = format_text("switch ({} % 5u) {{\n", generate_expression(1));
    for (const char* label : {"case 0u:", "case 3u: case 1u:", "default:"}) {
      text += format_text("{} {{ {} }}", label, generate_statement(depth - 1));
      text += random_.is_one_in(3) ? "\n" : " break;\n";
    }
    return text + "}\n";
  }

  std::string generate_statement(int depth) {
    const int kind = random_.next_int(0, depth == 0 ? 3 : 9);
    if (kind == 2 && function_count_ > 0 && random_.is_one_in(2)) {
      const int callee = random_.next_int(0, function_count_ - 1);
      return format_text("c = f{}({}, b);\n", callee, generate_expression(1));
    }
    if (kind <= 2) {
      const std::string target = generate_variable();
      return format_text("{} += {};\n", target, generate_expression(2));
    }
    if (kind == 9) return generate_switch(depth);
    if (kind >= 7) return generate_loop(depth);
    const std::string test = format_text("if ({}) ", generate_condition());
    if (kind == 3) return test + format_text("{{ {} }}\n", generate_jump());
    const std::string then_branch = test + format_text("{{ {} }}\n", generate_block(depth - 1));
    return random_.is_one_in(2) ? then_branch : then_branch + format_text("else {{ {} }}\n", generate_block(depth - 1));
  }

  std::string generate_block(int depth) {
    std::string text;
    for (int k = random_.next_int(1, 3); k > 0; --k) text += generate_statement(depth);
    return text;
  }

  Random random_;
  int function_count_ = 0, loop_depth_ = 0;
  bool is_main_ = false;
};

}  // namespace

std::string generate_random_program(std::uint64_t seed) { return ProgramGenerator(seed).generate_program(); }

}  // namespace texkiln::test
