// The parts of a .shader_test that precede its commands.
#pragma once

#include "texkiln/command_list.h"

namespace texkiln {

struct NumberedLine {
  int number;
  std::string_view text;
};

struct ScriptSections {
  Size size = {250, 250};
  bool is_core_profile = false, is_es = false;
  std::shared_ptr<const ShaderProgram> program;  // A missing stage is replaced by the fixed-function one.
  std::vector<VertexAttribute> vertex_data;
  std::vector<NumberedLine> commands;
};

/// The lines point into `text`. Throws InputError.
ScriptSections parse_script_sections(std::string_view text, const std::string& name);

}  // namespace texkiln
