#pragma once

#include <functional>
#include <stdexcept>

#include "texkiln/image.h"

namespace texkiln {

/// A decoder's short description of why a file is invalid.
struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Receives the image size before texels are allocated, and throws to reject it.
using SizeCheck = std::function<void(Size)>;

/// The file is valid, but its encoding is unsupported, or the channels or part to read are ambiguous. The message
/// includes the remedy.
struct UnsupportedImageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace texkiln
