#include "frontend/argument_check.h"

#include <glslang/MachineIndependent/localintermediate.h>

#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

class IndexedConversionFinder : public glslang::TIntermTraverser {
 public:
  bool visitBinary(glslang::TVisit /*visit*/, glslang::TIntermBinary* node) override {
    const glslang::TIntermUnary* const conversion = node->getRight()->getAsUnaryNode();
    const glslang::TIntermSymbol* const source =
        conversion != nullptr ? conversion->getOperand()->getAsSymbolNode() : nullptr;
    // glslang passes a temporary of this name, and assigns it to the argument afterwards.
    if (node->getOp() != glslang::EOpAssign || source == nullptr || source->getName() != "tempArg") return true;
    for (const glslang::TIntermBinary* target = node->getLeft()->getAsBinaryNode(); target != nullptr;
         target = target->getLeft()->getAsBinaryNode()) {
      if (target->getOp() == glslang::EOpIndexIndirect) line = node->getLoc().line;
    }
    return true;
  }

  int line = -1;
};

}  // namespace

void check_output_arguments(const glslang::TIntermediate& tree, const std::string& name) {
  IndexedConversionFinder finder;
  tree.getTreeRoot()->traverse(&finder);
  if (finder.line < 0) return;
  throw InputError("{}:{}: an out argument with both a variable index and an implicit conversion is not supported.",
                   name, finder.line);
}

}  // namespace texkiln::glsl
