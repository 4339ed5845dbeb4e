#include "base/testing.h"
#include "targets.h"

namespace nnfuzz::fuzz {
namespace {

// A "seed-" file is valid input that fuzzing starts from; each of the others once caused a fault.
TEST(FuzzInputs, SeedsAreAcceptedAndPastFaultsStayFixed) {
  for (const Target& target : kTargets) {
    const fs::path folder = fs::path(NNFUZZ_SOURCE_DIR) / "tests/fuzz/inputs" / target.name;
    EXPECT_FALSE(fs::is_empty(folder));
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& path = entry.path();
      SCOPED_TRACE(path.string());
      bool accepted = false;
      EXPECT_NO_THROW(accepted = target.feed(read_file(path)));
      EXPECT_TRUE(accepted || !path.filename().string().starts_with("seed-"));
    }
  }
}

}  // namespace
}  // namespace nnfuzz::fuzz
