#pragma once

#include "texkiln/image.h"
#include "texkiln/maps.h"

namespace texkiln::gl {

/// Throws InputError if `map` is a shader's integer output, and the driver may have rounded a value of `image`.
void check_integer_output(const Map& map, const Image& image);

}  // namespace texkiln::gl
