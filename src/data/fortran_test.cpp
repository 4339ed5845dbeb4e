#include "data/array.h"

#include "base/testing.h"

namespace nnfuzz {
namespace {

TEST(Fortran, GivesCOrderWhateverTheBlockSize) {
  constexpr int kRows = 5;
  constexpr int kHeight = 2;
  constexpr int kWidth = 3;
  std::string stored;
  for (int x = 0; x < kWidth; ++x) {
    for (int y = 0; y < kHeight; ++y) {
      for (int row = 0; row < kRows; ++row)
        stored += static_cast<char>('A' + (row * kHeight + y) * kWidth + x);
    }
  }
  const TemporaryFolder folder;
  write_file(folder / "values", stored);
  const StoredArray array{.dims = {kRows, kHeight, kWidth},
                          .open = [&] { return open_file(folder / "values"); }};
  for (const size_t block_bytes : {1, 12, 1000}) {
    const auto stream = open_in_c_order(array, block_bytes);
    EXPECT_EQ(stream->read_string(stored.size()), "ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^");
    stream->finish();
  }
}

}  // namespace
}  // namespace nnfuzz
