// Streams an array that is stored in Fortran order; see array.h.
#include <algorithm>
#include <vector>
#include "data/array.h"

namespace nnfuzz {
namespace {

class FortranStream final : public ByteStream {
 public:
  FortranStream(const StoredArray& stored, size_t block_bytes)
      : ByteStream(stored.name),
        array_(stored),
        row_values_(stored.count() / stored.dims[0]),
        block_rows_(std::max<uint64_t>(1, block_bytes / (row_values_ * stored.type.size))) {}

  size_t read_some(std::span<uint8_t> out) override {
    if (used_ == block_.size() && next_row_ < array_.dims[0]) load_block();
    const size_t count = std::min(out.size(), block_.size() - used_);
    std::copy_n(block_.data() + used_, count, out.data());
    used_ += count;
    return count;
  }

 private:
  // Where the value that is stored `position`th among a row's values belongs in that row.
  uint64_t c_position(uint64_t position) const {
    uint64_t result = 0;
    for (size_t axis = 1; axis < array_.dims.size(); ++axis) {
      result = result * array_.dims[axis] + position % array_.dims[axis];
      position /= array_.dims[axis];
    }
    return result;
  }

  void load_block() {
    const size_t size = array_.type.size;
    const uint64_t rows = std::min(block_rows_, array_.dims[0] - next_row_);
    block_.resize(rows * row_values_ * size);
    std::vector<uint8_t> column(rows * size);
    const auto stream = array_.open();
    for (uint64_t position = 0; position < row_values_; ++position) {
      stream->skip(next_row_ * size);
      stream->read(column);
      stream->skip((array_.dims[0] - next_row_ - rows) * size);
      const uint64_t place = c_position(position);
      for (uint64_t row = 0; row < rows; ++row) {
        std::copy_n(&column[row * size], size, &block_[(row * row_values_ + place) * size]);
      }
    }
    stream->finish();
    next_row_ += rows;
    used_ = 0;
  }

  StoredArray array_;
  uint64_t row_values_;
  uint64_t block_rows_;
  uint64_t next_row_ = 0;
  std::vector<uint8_t> block_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> open_in_c_order(const StoredArray& stored, size_t block_bytes) {
  return std::make_unique<FortranStream>(stored, block_bytes);
}

}  // namespace nnfuzz
