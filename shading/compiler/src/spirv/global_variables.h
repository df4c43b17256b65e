// Translates a module's inputs, outputs, uniforms and samplers, and reflects them in its ShaderInterface.
#pragma once

#include "spirv/variable_storage.h"
#include "translation.h"

namespace texkiln::glsl {

class GlobalVariables {
 public:
  /// Declares them all in `storage`, and lists them in `translation`.
  GlobalVariables(const Module& module, VariableStorage& storage, Translation& translation);

  /// At the end of the shader: reads the outputs, and completes the translation's words and interface.
  void finalize_translation();

 private:
  /// A scalar, vector, matrix or texture within a variable, or an array of the first three.
  struct Leaf {
    std::string path;  // The suffix after the variable's name.
    const SpirvType* type;
    std::uint32_t offset, elements;
  };
  /// A scalar or vector within an input or an output.
  struct Column {
    ShaderInterface::Variable description;
    std::uint32_t offset;
  };
  struct Output {
    ShaderInterface::Output description;
    SpirvValue pointer;
  };

  void collect_leaves(Id type, Leaf parent, bool keep_arrays, std::vector<Leaf>& leaves) const;
  std::vector<Leaf> get_leaves(Id type, bool keep_arrays) const;
  /// Returns OpenGL's name for `variable`: an interface block has the name of its type.
  std::string get_interface_name(Id variable, Id type, std::string_view default_prefix) const;
  void declare_variable(const SpirvInstruction& variable);
  std::vector<Column> list_columns(Id variable, Id type) const;
  /// Returns nullopt for a built-in variable that is passed as an ordinary input or output.
  std::optional<Values> load_built_in(std::uint32_t built_in);
  void declare_input(Id variable, Id type);
  void declare_output(Id variable, Id type);
  void declare_uniform(const SpirvInstruction& variable, Id type, const Values& initial);

  const Module& module_;
  VariableStorage& storage_;
  Translation& translation_;
  std::vector<Output> outputs_;
  std::vector<std::uint32_t> sampler_words_;
};

}  // namespace texkiln::glsl
