// The ways in which a climb changes its best recipe, and the choice among them.
//
// Which pays depends on the model and on how far a climb has come: whole recipes and warps at
// first, blocks of the field later. So each is drawn by what it has lately gained at that stage.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include "record/search_state.h"
#include "transform/mutator.h"

namespace nnfuzz {

enum class Move : uint8_t {
  kCorner,       // a new one, at random
  kBorrow,       // another climb's recipe
  kBorrowWarp,   // its warp alone
  kBorrowLight,  // its pixel steps alone
  kBorrowBlock,  // a block of its field
  kFlipWarp,
  kFlipStep,
  kFlipBlock,
  kFlipCells,
  kNudge,    // a small step, which can leave the corners
  kDescend,  // none yet: gradient steps are to follow
};
constexpr size_t kMoves = 10;  // that a MoveChooser draws from

// `recipe` is the climb's best so far, and becomes the mutant's.
Drawn make_move(Move move, const Recipe& donor, ConstPixels seed, Mutator& mutator, Random& random,
                Recipe& recipe, Pixels image);

class MoveChooser {
 public:
  // `age` is the number of tries that the climb has had.
  Move choose(uint32_t age, Random& random) const;
  // The gain is from zero up, in any one unit.
  void reward(uint32_t age, Move move, float gain);

  void save_or_restore(SearchState& state);

 private:
  static constexpr size_t kStages = 6;
  struct Record {
    float gain = 0;  // a running mean
    uint32_t tries = 0;
  };

  static size_t first_record(uint32_t age);

  std::array<Record, kStages * kMoves> records_;
};

// For weighing the tries that something has had. It is within a tenth, and the same on every
// platform. The count is above zero.
inline float rough_log2(uint32_t count) {
  const int whole = std::bit_width(count) - 1;
  return static_cast<float>(whole - 1) +
         static_cast<float>(count) / static_cast<float>(1U << whole);
}

}  // namespace nnfuzz
