#include "draw/vertex_bindings.h"

#include <algorithm>
#include <cstring>

#include "texkiln/error.h"

namespace texkiln::gl {
namespace {

void enable_built_in_array(const VertexAttribute& attribute) {
  const std::string& name = attribute.name;
  const int size = attribute.component_count, stride = 4 * size;
  if (attribute.divisor != 0) throw InputError("a divisor for {} is not supported by OpenGL.", name);
  if (name == "gl_Vertex") {
    glEnableClientState(GL_VERTEX_ARRAY);
    glVertexPointer(size, GL_FLOAT, stride, nullptr);
  } else if (name == "gl_Normal") {
    glEnableClientState(GL_NORMAL_ARRAY);
    glNormalPointer(GL_FLOAT, stride, nullptr);
  } else if (name == "gl_Color") {
    glEnableClientState(GL_COLOR_ARRAY);
    glColorPointer(size, GL_FLOAT, stride, nullptr);
  } else if (name == "gl_SecondaryColor") {
    glEnableClientState(GL_SECONDARY_COLOR_ARRAY);
    glSecondaryColorPointer(3, GL_FLOAT, stride, nullptr);
  } else if (name == "gl_FogCoord") {
    glEnableClientState(GL_FOG_COORD_ARRAY);
    glFogCoordPointer(GL_FLOAT, stride, nullptr);
  } else {
    glClientActiveTexture(GL_TEXTURE0 + (name.back() - '0'));  // gl_MultiTexCoord0 to 7.
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
    glTexCoordPointer(size, GL_FLOAT, stride, nullptr);
  }
}

}  // namespace

void set_constant_color(const DrawCommand& draw) {
  const VertexAttribute* const color = draw.find_attribute("gl_Color");
  std::array<float, 4> value = {0, 0, 0, 1};
  if (color != nullptr && color->divisor == kConstantDivisor)
    std::memcpy(value.data(), color->words->data(),
                sizeof(float) * std::min<std::size_t>(color->component_count, color->words->size()));
  glColor4fv(value.data());
}

void VertexBindings::bind_buffer(GLenum target, const std::vector<std::uint32_t>& words) {
  const auto [entry, is_new] = buffers_.try_emplace(&words, Handle::kBuffer);
  glBindBuffer(target, entry->second);
  if (is_new) glBufferData(target, 4 * std::ssize(words), words.data(), GL_STATIC_DRAW);
}

Handle VertexBindings::make_vertex_array(const DrawCommand& draw, const Program& program) {
  Handle array(Handle::kVertexArray);
  glBindVertexArray(array);
  if (draw.indices) bind_buffer(GL_ELEMENT_ARRAY_BUFFER, *draw.indices);
  std::map<std::string, int> column_counts;  // The columns and elements of a variable have consecutive locations.
  for (const ShaderInterface::Input& input : draw.program->vertex.get_interface().inputs) {
    const std::string variable = input.name.substr(0, input.name.find('['));
    const int column = column_counts[variable]++;
    const VertexAttribute* const attribute = draw.find_attribute(input.name);
    if (attribute == nullptr || !input.is_used) continue;
    if (input.name == "gl_Color" && attribute->divisor == kConstantDivisor) continue;  // See set_constant_color().
    bind_buffer(GL_ARRAY_BUFFER, *attribute->words);
    if (input.is_built_in()) enable_built_in_array(*attribute);
    const GLint first = glGetAttribLocation(program.get_handle(), variable.c_str());
    if (input.is_built_in() || first < 0) continue;
    const GLuint location = first + column;
    glEnableVertexAttribArray(location);
    glVertexAttribDivisor(location, attribute->divisor);
    if (input.type.scalar == ShaderType::Scalar::kFloat) {
      glVertexAttribPointer(location, attribute->component_count, GL_FLOAT, GL_FALSE, 0, nullptr);
    } else {
      const GLenum type = input.type.scalar == ShaderType::Scalar::kInt ? GL_INT : GL_UNSIGNED_INT;
      glVertexAttribIPointer(location, attribute->component_count, type, 0, nullptr);
    }
  }
  return array;
}

}  // namespace texkiln::gl
