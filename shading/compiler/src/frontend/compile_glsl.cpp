#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <glslang/MachineIndependent/localintermediate.h>

#include <deque>
#include <map>
#include <sstream>

#include "base/text.h"
#include "compiler/frontend/front_end.h"
#include "frontend/argument_check.h"
#include "frontend/dialect.h"
#include "frontend/preprocessor_budget.h"
#include "frontend/source_text.h"
#include "shader_limits.h"
#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

const TBuiltInResource* get_resource_limits() {
  static const TBuiltInResource limits = [] {
    TBuiltInResource defaults = *GetDefaultResources();
    defaults.maxDrawBuffers = 8;
    defaults.maxTextureCoords = 8;
    return defaults;
  }();
  return &limits;
}

/// Resolves includes relative to the including file.
class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(const ShaderSource& source) : source_(source) {}

  IncludeResult* includeLocal(const char* header, const char* includer, std::size_t depth) override {
    const std::string path = (std::filesystem::path(includer).parent_path() / header).lexically_normal().string();
    try {
      return new IncludeResult(resolve_include(path, depth));
    } catch (const InputError& error) {
      // glslang treats a result without a name as a failure, and prints its text.
      if (error_message_.empty()) error_message_ = error.what();
      return new IncludeResult("", error_message_.data(), error_message_.size(), nullptr);
    }
  }
  IncludeResult* includeSystem(const char* header, const char* includer, std::size_t depth) override {
    return includeLocal(header, includer, depth);
  }
  void releaseInclude(IncludeResult* result) override { delete result; }

 private:
  IncludeResult resolve_include(const std::string& path, std::size_t depth) {
    if (depth > kMaxIncludeDepth) throw InputError("{} includes itself. Give it #pragma once.", path);
    const bool is_new = !sources_.contains(path);
    if (is_new) sources_[path] = normalize_source(source_.read(path), path);
    const std::string& text = sources_[path];
    total_bytes_ += text.size() + path.size();
    if (total_bytes_ > kMaxSourceBytes)
      throw InputError("the included files exceed the maximum of {} bytes.", kMaxSourceBytes);
    const bool is_once = text.starts_with("#pragma once") || text.find("\n#pragma once") != text.npos;
    return {path, text.data(), is_once && !is_new ? 0 : text.size(), nullptr};
  }

  const ShaderSource& source_;
  std::map<std::string, std::string> sources_;
  std::string error_message_;
  std::size_t total_bytes_ = 0;
};

/// Extracts the error lines of `log`, each prefixed with its file name.
InputError parse_error_log(const char* log, const std::string& name) {
  constexpr std::string_view kErrorPrefix = "ERROR: ";
  std::string message;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kErrorPrefix) || line.find(" compilation ") != line.npos) continue;
    line = line.substr(kErrorPrefix.size(), line.find_last_not_of(' ') + 1 - kErrorPrefix.size());
    // glslang quotes the invalid byte, which is not valid UTF-8.
    if (const std::size_t position = line.find("'\x80' : unexpected token"); position != line.npos) {
      line = line.substr(0, position) + "'?' : a character outside ASCII, which is allowed only in comments";
    }
    const bool has_location = line.find(": '") != line.npos && !line.starts_with('#');
    message += format_text("{}{}{}", message.empty() ? "" : "\n", has_location ? "" : name + ": ", line);
  }
  return InputError{message.empty() ? format_text("{}: does not compile: {}", name, log) : message};
}

/// One invocation of glslang on a compilation unit.
class GlslangInvocation {
 public:
  GlslangInvocation(const ShaderSource& source, const Dialect& dialect, const std::string& name, std::string text,
                    const std::string& preamble)
      : dialect_(dialect),
        name_(name),
        text_(std::move(text)),
        preamble_(dialect.preamble + preamble),
        includer_(source),
        shader_(source.stage == ShaderStage::kVertex ? EShLangVertex : EShLangFragment) {
    [[maybe_unused]] static const bool is_initialized = glslang::InitializeProcess();
    shader_.setStringsWithLengthsAndNames(texts_, nullptr, names_, 1);
    shader_.setPreamble(preamble_.c_str());
    // Without a client, glslang follows OpenGL's own rules, which SPIR-V's would narrow to the core profile of 3.30 on.
    if (dialect.client == Dialect::Client::kOpenGl) return;
    const bool is_vulkan = dialect.client == Dialect::Client::kVulkan;
    const glslang::EShClient client = is_vulkan ? glslang::EShClientVulkan : glslang::EShClientOpenGL;
    shader_.setEnvInput(glslang::EShSourceGlsl, shader_.getStage(), client, 100);
    shader_.setEnvClient(client, is_vulkan ? glslang::EShTargetVulkan_1_0 : glslang::EShTargetOpenGL_450);
    shader_.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
    shader_.setAutoMapLocations(true);
    shader_.setAutoMapBindings(true);
  }

  std::string preprocess_source() try {
    const PreprocessorBudget budget(kMaxPreprocessorSteps);
    std::string text;
    if (!shader_.preprocess(get_resource_limits(), dialect_.default_version, get_profile(), false, false, kMessages,
                            &text, includer_)) {
      throw parse_error_log(shader_.getInfoLog(), name_);
    }
    return text;
  } catch (const PreprocessorBudget::Exceeded&) {
    throw InputError("{}: its macros expand to millions of tokens. Write functions or loops instead.", name_);
  }

  glslang::TShader* parse_source() {
    if (!shader_.parse(get_resource_limits(), dialect_.default_version, get_profile(), dialect_.overrides_version,
                       false, kMessages, includer_))
      throw parse_error_log(shader_.getInfoLog(), name_);
    return &shader_;
  }

  /// Drivers accept what the relaxed rules do, such as an ES shader without a default precision.
  static constexpr auto kMessages = static_cast<EShMessages>(EShMsgRelaxedErrors | EShMsgSuppressWarnings);

 private:
  EProfile get_profile() const {
    return std::array{ENoProfile, ECompatibilityProfile, EEsProfile}.at(static_cast<int>(dialect_.default_profile));
  }

  Dialect dialect_;
  std::string name_, text_, preamble_;
  const char* names_[1] = {name_.c_str()};
  const char* texts_[1] = {text_.c_str()};
  Includer includer_;
  glslang::TShader shader_;
};

Spirv link_to_spirv(std::deque<GlslangInvocation>& units, const std::string& name) {
  glslang::TProgram program;
  EShLanguage stage{};
  for (GlslangInvocation& unit : units) {
    glslang::TShader* const shader = unit.parse_source();
    stage = shader->getStage();
    program.addShader(shader);
  }
  if (!program.link(GlslangInvocation::kMessages)) throw parse_error_log(program.getInfoLog(), name);
  glslang::TIntermediate& tree = *program.getIntermediate(stage);
  check_output_arguments(tree, name);
  tree.setSourceFile(name.c_str());
  glslang::SpvVersion target = tree.getSpv();
  target.spv = glslang::EShTargetSpv_1_0;
  tree.setSpv(target);
  Spirv spirv;
  spv::SpvBuildLogger logger;
  glslang::SpvOptions options;
  options.generateDebugInfo = true;
  glslang::GlslangToSpv(tree, spirv, &logger, &options);
  // These messages name the features that glslang omitted from the code.
  if (const std::string unsupported = logger.getAllMessages(); !unsupported.empty()) {
    throw InputError("{}: is not supported: {}", name, unsupported.substr(0, unsupported.find('\n')));
  }
  return spirv;
}

struct CompilationUnit {
  std::string name, text;
};

void record_text_features(std::string_view preprocessed, CompiledGlsl& compiled) {
  compiled.has_vector_shadow_functions |= preprocessed.contains("shadow1D") || preprocessed.contains("shadow2D");
  // glslang does not tell an explicit `smooth` from the default.
  for (const char* color : {"gl_Color", "gl_SecondaryColor"}) {
    if (contains_tokens(preprocessed, format_text("smooth in vec4 {}", color)))
      compiled.smooth_colors.emplace_back(color);
  }
}

CompiledGlsl compile_in_dialect(const ShaderSource& source, const Dialect& dialect, std::vector<CompilationUnit> units,
                                const std::string& common_preamble) {
  CompiledGlsl compiled;
  std::deque<GlslangInvocation> invocations;
  for (auto& [name, text] : units) {
    std::string preamble = common_preamble;
    std::string preprocessed = GlslangInvocation(source, dialect, name, text, preamble).preprocess_source();
    check_expression_lengths(preprocessed, name);
    if (source.stage == ShaderStage::kFragment && is_shadertoy(preprocessed)) {
      compiled.is_shadertoy = true;
      preamble += make_shadertoy_prelude(preprocessed);
      text += kShadertoyMain;
      preprocessed = GlslangInvocation(source, dialect, name, text, preamble).preprocess_source();
    }
    // Neighbours are computed in the same invocation, so none is a helper.
    if (contains_tokens(preprocessed, "gl_HelperInvocation") &&
        (preprocessed.contains("dFd") || preprocessed.contains("fwidth")))
      throw InputError("{}: gl_HelperInvocation is not supported together with derivative functions.", name);
    record_text_features(preprocessed, compiled);
    const std::optional<std::string> scoped = scope_do_statements(preprocessed);
    const std::string driver_source =
        make_driver_source(scoped.value_or(preprocessed), dialect.format_version_directive());
    if (dialect.client != Dialect::Client::kVulkan) compiled.opengl_units.push_back(driver_source);
    invocations.emplace_back(source, dialect, name, scoped ? driver_source : text, scoped ? "" : preamble);
  }
  compiled.spirv = link_to_spirv(invocations, units[0].name);
  return compiled;
}

}  // namespace

CompiledGlsl compile_glsl(const ShaderSource& source, std::string_view bytes) {
  std::vector<CompilationUnit> units = {{source.path.string(), normalize_source(bytes, source.path.string())}};
  for (const std::filesystem::path& path : source.linked_paths)
    units.push_back({path.string(), normalize_source(source.read(path), path.string())});
  const std::string preamble =
      "#extension GL_GOOGLE_include_directive : enable\n" + make_define_directives(source.defines);
  const std::string preprocessed =
      GlslangInvocation(source, {}, units[0].name, units[0].text, preamble).preprocess_source();
  std::optional<InputError> first_error;
  for (const Dialect& dialect : list_candidate_dialects(preprocessed)) {
    try {
      return compile_in_dialect(source, dialect, units, preamble);
    } catch (const InputError& error) {
      if (!first_error) first_error = error;
    }
  }
  throw InputError(first_error.value());
}

}  // namespace texkiln::glsl
