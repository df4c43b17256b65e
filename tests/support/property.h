#pragma once

// RapidCheck uses std::aligned_storage, which C++23 deprecates.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <rapidcheck/gtest.h>
#pragma GCC diagnostic pop

#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {

/// Returns a generator whose seed RapidCheck chooses and prints on failure. Valid only inside a property.
inline Random make_seeded_random() {
  return Random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>())));
}

}  // namespace texkiln::test
