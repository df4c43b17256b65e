// glslang holds float constants in double, so a constant expression could differ from the same expression at run time.
// The linker wraps the functions that create constants with these, which round each literal and each result to float.
#include <glslang/MachineIndependent/localintermediate.h>

namespace {

using glslang::TIntermTyped;

template <typename Node>
Node* round_constant(Node* node) {
  const glslang::TIntermConstantUnion* const constant = node != nullptr ? node->getAsConstantUnion() : nullptr;
  if (constant == nullptr || constant->getBasicType() != glslang::EbtFloat) return node;
  glslang::TConstUnionArray values = constant->getConstArray();  // Shares the elements.
  for (int k = 0; k < values.size(); ++k) {
    if (values[k].getType() == glslang::EbtDouble) values[k].setDConst(static_cast<float>(values[k].getDConst()));
  }
  return node;
}

}  // namespace

#define TEXKILN_QUOTE(symbol) #symbol
// NOLINTBEGIN(bugprone-macro-parentheses): `Result` is a type.
/// Defines the wrapper `name` of the member function whose mangled name is `symbol`. `self` is its object.
#define TEXKILN_WRAP_FOLD(name, symbol, Result, parameters, arguments)      \
  Result* name##_unrounded parameters asm("__real_" TEXKILN_QUOTE(symbol)); \
  Result* name parameters asm("__wrap_" TEXKILN_QUOTE(symbol));             \
  Result* name parameters { return round_constant(name##_unrounded arguments); }
// NOLINTEND(bugprone-macro-parentheses)

namespace texkiln::glsl {

TEXKILN_WRAP_FOLD(add_literal, TEXKILN_FOLD_LITERAL, glslang::TIntermConstantUnion,
                  (const void* self, double value, glslang::TBasicType type, const glslang::TSourceLoc& location,
                   bool is_literal),
                  (self, value, type, location, is_literal))
TEXKILN_WRAP_FOLD(fold_unary, TEXKILN_FOLD_UNARY, TIntermTyped,
                  (const void* self, glslang::TOperator op, const glslang::TType& type), (self, op, type))
TEXKILN_WRAP_FOLD(fold_binary, TEXKILN_FOLD_BINARY, TIntermTyped,
                  (const void* self, glslang::TOperator op, const TIntermTyped* right), (self, op, right))
TEXKILN_WRAP_FOLD(fold_aggregate, TEXKILN_FOLD_AGGREGATE, TIntermTyped, (void* self, glslang::TIntermAggregate* call),
                  (self, call))

}  // namespace texkiln::glsl
