#include "draw/script_sections.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/text.h"
#include "draw/script_line.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr std::string_view kFixedVertexShader =
    "#version 110\nvoid main() {\n  gl_Position = ftransform();\n  gl_FrontColor = gl_Color;\n"
    "  gl_TexCoord[0] = gl_MultiTexCoord0;\n}\n";
constexpr std::string_view kFixedFragmentShader = "#version 110\nvoid main() { gl_FragColor = gl_Color; }\n";
constexpr std::string_view kPassthroughShader =
    "#if __VERSION__ >= 130\nin vec4 piglit_vertex;\n#else\nattribute vec4 piglit_vertex;\n#endif\n"
    "void main() { gl_Position = piglit_vertex; }\n";

std::vector<std::string_view> split_text(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part);
  return parts;
}

/// One column of [vertex data], declared as NAME/TYPE/COUNT or NAME/TYPE/GLSL_TYPE[/MATRIX_COLUMN].
struct VertexColumn {
  VertexColumn(std::string_view declaration, const ShaderInterface& vertex) {
    const std::vector<std::string_view> fields = split_text(declaration, '/');
    if (fields.size() < 3 || fields[2].empty())
      throw InputError("expected NAME/TYPE/COUNT, but found {}.", declaration);
    type = ScriptLine(fields[1]).read_choice("float byte ubyte short ushort int uint");
    const char last = fields[2].back();
    attribute = {std::string(fields[0]), last >= '1' && last <= '4' ? last - '0' : 1, 0, words};
    if (fields[2].contains("mat")) attribute.name += format_text("[{}]", fields.size() > 3 ? fields[3] : "0");
    const auto input = std::ranges::find(vertex.inputs, attribute.name, &ShaderInterface::Input::name);
    if (input == vertex.inputs.end()) throw InputError("the vertex shader has no input {}.", attribute.name);
    scalar = input->type.scalar;
  }

  void read_element(ScriptLine& line) const {
    for (double value : line.read_numbers(attribute.component_count, type == 0)) {
      // Hexadecimal digits are the two's complement of a signed type.
      const double range = std::ldexp(1.0, 8 << (std::max(type, 1) - 1) / 2);
      if (type % 2 == 1 && value >= range / 2) value -= range;
      words->push_back(encode_scalar(value, scalar));
    }
  }

  int type = 0;
  ShaderType::Scalar scalar{};
  std::shared_ptr<std::vector<std::uint32_t>> words = std::make_shared<std::vector<std::uint32_t>>();
  VertexAttribute attribute;
};

class SectionParser {
 public:
  explicit SectionParser(const std::string& name) : name_(name) {}

  ScriptSections parse_text(std::string_view text) {
    int number = 0;
    for (const std::string_view line : split_text(text, text.contains('\n') ? '\n' : '\r')) {
      const NumberedLine numbered = {++number, line};
      locate_errors(numbered, [&] {
        line.starts_with('[') ? begin_section(line.substr(0, line.find(']') + 1)) : add_line(numbered);
      });
    }
    if (vertex_units_.empty() && fragment_units_.empty())
      throw InputError("{}: has neither a [vertex shader] nor a [fragment shader].", name_);
    result_.is_core_profile = version_ >= 140 && !result_.is_es && !requires_compatibility_;
    result_.program =
        std::make_shared<ShaderProgram>(compile_stage(ShaderStage::kVertex, vertex_units_, kFixedVertexShader),
                                        compile_stage(ShaderStage::kFragment, fragment_units_, kFixedFragmentShader));
    std::vector<VertexColumn> columns;
    for (const NumberedLine& line : vertex_lines_)
      locate_errors(line, [&] { parse_vertex_line(ScriptLine(line.text), columns); });
    for (const VertexColumn& column : columns) result_.vertex_data.push_back(column.attribute);
    return std::move(result_);
  }

 private:
  enum class Section : std::uint8_t { kNone, kRequire, kVertexShader, kFragmentShader, kVertexData, kTest };

  template <typename Parse>
  void locate_errors(const NumberedLine& line, const Parse& parse) const try {
    parse();
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", name_, line.number, error.what());
  }

  void begin_section(std::string_view header) {
    constexpr std::array<std::string_view, 6> kHeaders = {
        "[vertex shader passthrough]", "[require]", "[vertex shader]", "[fragment shader]", "[vertex data]", "[test]"};
    const auto* const match = std::ranges::find(kHeaders, header);
    if (match == kHeaders.end()) throw InputError("the section {} is not supported.", header);
    section_ = static_cast<Section>(match - kHeaders.begin());
    if (section_ == Section::kNone) vertex_units_.emplace_back(kPassthroughShader);
    if (section_ == Section::kVertexShader) vertex_units_.emplace_back();
    if (section_ == Section::kFragmentShader) fragment_units_.emplace_back();
  }

  void add_line(const NumberedLine& line) {
    switch (section_) {
      case Section::kNone: return;
      case Section::kRequire: return parse_requirement(ScriptLine(line.text));
      case Section::kVertexShader: vertex_units_.back().append(line.text) += '\n'; return;
      case Section::kFragmentShader: fragment_units_.back().append(line.text) += '\n'; return;
      case Section::kVertexData: return vertex_lines_.push_back(line);
      case Section::kTest: return result_.commands.push_back(line);
    }
  }

  /// Extensions and limits need no check: a shader or a command that uses a missing feature is refused.
  void parse_requirement(ScriptLine line) {
    if (line.match_words("SIZE")) result_.size = {line.read_integer(), line.read_integer()};
    requires_compatibility_ |= line.match_words("GL COMPAT");
    if (!line.match_words("GLSL")) return;
    result_.is_es = line.match_words("ES");
    line.read_choice(">= == >");
    version_ = static_cast<int>(std::lround(std::clamp(line.read_number(), 1.0, 9.0) * 100));
  }

  Shader compile_stage(ShaderStage stage, std::vector<std::string> units, std::string_view fallback) const {
    if (units.empty()) units.emplace_back(fallback);
    std::map<std::filesystem::path, std::string> texts;
    const auto read_unit = [&](const std::filesystem::path& path) {
      if (!texts.contains(path)) throw InputError("#include is not supported in a .shader_test.");
      return texts.at(path);
    };
    ShaderSource source = {.read = read_unit, .stage = stage};
    for (const std::string& unit : units) {
      const std::string path =
          format_text("{} [{} shader{}]", name_, stage == ShaderStage::kVertex ? "vertex" : "fragment",
                      texts.empty() ? "" : format_text(" {}", texts.size() + 1));
      (texts.empty() ? source.path : source.linked_paths.emplace_back()) = path;
      const std::string directive =
          format_text("#version {}{}\n", version_, result_.is_es && version_ >= 300 ? " es" : "");
      texts[path] = (unit.contains("#version ") ? "" : directive) + unit;
    }
    return Shader(source);
  }

  void parse_vertex_line(ScriptLine line, std::vector<VertexColumn>& columns) const {
    if (line.is_empty()) return;
    for (const VertexColumn& column : columns) column.read_element(line);
    if (!columns.empty()) return;
    while (!line.is_empty()) columns.emplace_back(line.read_word(), result_.program->vertex.get_interface());
  }

  const std::string& name_;
  ScriptSections result_;
  Section section_ = Section::kNone;
  int version_ = 110;
  bool requires_compatibility_ = false;
  std::vector<std::string> vertex_units_, fragment_units_;
  std::vector<NumberedLine> vertex_lines_;
};

}  // namespace

ScriptSections parse_script_sections(std::string_view text, const std::string& name) {
  return SectionParser(name).parse_text(text);
}

}  // namespace texkiln
