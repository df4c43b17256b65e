#include "uniform_upload.h"

namespace texkiln::gl {

void set_uniform_words(GLint location, const ShaderInterface::Uniform& uniform, std::span<const std::uint32_t> words) {
  const auto [scalar, rows, columns] = uniform.type;
  if (scalar == ShaderType::Scalar::kInt) {
    const std::array setters = {glUniform1iv, glUniform2iv, glUniform3iv, glUniform4iv};
    return setters.at(rows - 1)(location, uniform.element_count, reinterpret_cast<const GLint*>(words.data()));
  }
  if (scalar != ShaderType::Scalar::kFloat) {
    const std::array setters = {glUniform1uiv, glUniform2uiv, glUniform3uiv, glUniform4uiv};
    return setters.at(rows - 1)(location, uniform.element_count, words.data());
  }
  const auto* const floats = reinterpret_cast<const GLfloat*>(words.data());
  if (columns == 1) {
    const std::array setters = {glUniform1fv, glUniform2fv, glUniform3fv, glUniform4fv};
    return setters.at(rows - 1)(location, uniform.element_count, floats);
  }
  const std::array setters = {glUniformMatrix2fv,   glUniformMatrix2x3fv, glUniformMatrix2x4fv,
                              glUniformMatrix3x2fv, glUniformMatrix3fv,   glUniformMatrix3x4fv,
                              glUniformMatrix4x2fv, glUniformMatrix4x3fv, glUniformMatrix4fv};
  setters.at(3 * (columns - 2) + rows - 2)(location, uniform.element_count, GL_FALSE, floats);
}

void write_block_member(const Program& program, const ShaderInterface::Uniform& uniform,
                        std::span<const std::uint32_t> words, BlockContents& blocks) {
  const GLuint handle = program.get_handle(), block = glGetUniformBlockIndex(handle, uniform.block.c_str());
  // The members of an array of blocks are named without its index.
  const std::size_t bracket = uniform.block.find('[');
  const std::string name = bracket == std::string::npos
                               ? uniform.name
                               : uniform.name.substr(0, bracket) + uniform.name.substr(uniform.block.size());
  const char* const text = name.c_str();
  GLuint index = GL_INVALID_INDEX;
  glGetUniformIndices(handle, 1, &text, &index);
  if (block == GL_INVALID_INDEX || index == GL_INVALID_INDEX) return;
  GLint byte_count = 0;
  glGetActiveUniformBlockiv(handle, block, GL_UNIFORM_BLOCK_DATA_SIZE, &byte_count);
  std::vector<std::uint32_t>& contents = blocks[block];
  contents.resize(byte_count / 4);
  const auto query = [&](GLenum property) {
    GLint value = 0;
    glGetActiveUniformsiv(handle, 1, &index, property, &value);
    return value;
  };
  const int offset = query(GL_UNIFORM_OFFSET), array_stride = query(GL_UNIFORM_ARRAY_STRIDE);
  const int matrix_stride = query(GL_UNIFORM_MATRIX_STRIDE);
  const bool is_row_major = query(GL_UNIFORM_IS_ROW_MAJOR) != 0;
  const int row_count = uniform.type.row_count, size = uniform.type.get_component_count();
  for (int k = 0; k < std::min<int>(words.size(), query(GL_UNIFORM_SIZE) * size); ++k) {
    const int row = k % row_count, column = k % size / row_count;
    const int within = is_row_major ? row * matrix_stride + 4 * column : column * matrix_stride + 4 * row;
    contents.at((offset + k / size * array_stride + within) / 4) = words[k];
  }
}

}  // namespace texkiln::gl
