
#include <cstdlib>

#include "support/testing.h"
#include "texkiln/compute.h"

/// Tests call internal functions that require a task arena. The tests of the command check that it enters one itself.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  int status = 0;
  texkiln::run_in_task_arena({}, [&] { status = RUN_ALL_TESTS(); });
  // CI provides all that tests need, so a skipped test is a gap there.
  const int skipped_count = testing::UnitTest::GetInstance()->skipped_test_count();
  return std::getenv("TEXKILN_FORBID_SKIPS") != nullptr && skipped_count > 0 ? EXIT_FAILURE : status;
}
