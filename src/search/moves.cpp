#include "search/moves.h"

#include <algorithm>
#include <bit>

namespace nnfuzz {
namespace {

// False if it does not apply.
bool propose(Move move, const Recipe& donor, const CornerDraws& corners, Random& random,
             Recipe& recipe) {
  switch (move) {
    case Move::kBorrow:
      recipe = donor;
      return true;
    case Move::kBorrowWarp:
      recipe = CornerDraws::crossed(donor, recipe);
      return true;
    case Move::kBorrowLight:
      recipe = CornerDraws::crossed(recipe, donor);
      return true;
    case Move::kBorrowBlock:
      return corners.graft_block(recipe, donor, random);
    case Move::kFlipWarp:
      return corners.flip_warp(recipe, random);
    case Move::kFlipStep:
      return corners.flip_step(recipe, random);
    case Move::kFlipBlock:
      return corners.flip_block(recipe, 4, random);
    case Move::kFlipCells:
      return corners.flip_block(recipe, 2, random);
    default:
      recipe = corners.fresh(random);
      return true;
  }
}

}  // namespace

Drawn make_move(Move move, const Recipe& donor, ConstPixels seed, Mutator& mutator, Random& random,
                Recipe& recipe, Pixels image) {
  const float stride = 0.3F * static_cast<float>(1 << random.below(3));
  const Recipe start = recipe;
  const CornerDraws& corners = mutator.corners();
  if (move == Move::kDescend) {
    corners.open_to_slopes(recipe, random);
    if (const Drawn drawn = mutator.fitted(seed, recipe, image)) return drawn;
    return mutator.fresh(seed, random, recipe, image);
  }
  if (move == Move::kNudge || mutator.is_real()) {
    if (move == Move::kCorner) recipe = {};
    if (move == Move::kBorrow) recipe = donor;
    return mutator.nudge(seed, stride, random, recipe, image);
  }
  if (start.count == 0 && (move != Move::kBorrow || donor.count == 0)) move = Move::kCorner;
  // A field that no step uses is not stored, so it must make no difference to a resumed run.
  const auto changed = [&] {
    return recipe.count > 0 && (!std::ranges::equal(recipe.steps(), start.steps()) ||
                                (recipe.has(uses_field) && recipe.field != start.field));
  };
  if (!propose(move, donor, corners, random, recipe) || !changed()) {
    recipe = start;
    (random.chance(0.5) && corners.flip_warp(recipe, random)) || corners.flip_step(recipe, random);
  }
  const bool field_alone = std::ranges::equal(recipe.steps(), start.steps());
  const Drawn drawn = !changed()    ? std::nullopt
                      : field_alone ? mutator.fitted_field(seed, start.field, recipe, image)
                                    : mutator.fitted(seed, recipe, image);
  if (drawn) return drawn;
  recipe = start;
  return mutator.nudge(seed, stride, random, recipe, image);
}

// The stages end at 0, 3, 15, 63 and 255 tries.
size_t MoveChooser::first_record(uint32_t age) {
  return std::min<size_t>((std::bit_width(age) + 1) / 2, kStages - 1) * kMoves;
}

Move MoveChooser::choose(uint32_t age, Random& random) const {
  const auto records = std::span(records_).subspan(first_record(age), age == 0 ? 2 : kMoves);
  float mean = 1e-9F;
  for (const Record& record : records) mean += record.gain / static_cast<float>(records.size());
  // A move starts out as good as the others, and none is ever given up.
  constexpr float kPriorTries = 8;
  std::array<float, kMoves> running{};
  float total = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    const auto tries = static_cast<float>(records[i].tries);
    const float worth = (records[i].gain / mean * tries + kPriorTries) / (tries + kPriorTries);
    running[i] = total += worth * worth + 0.05F;
  }
  const auto drawn = static_cast<float>(random.unit()) * total;
  size_t chosen = 0;
  while (chosen + 1 < records.size() && running[chosen] <= drawn) ++chosen;
  return static_cast<Move>(chosen);
}

void MoveChooser::reward(uint32_t age, Move move, float gain) {
  constexpr uint32_t kMemory = 500;
  Record& record = records_[first_record(age) + static_cast<size_t>(move)];
  record.tries = std::min(record.tries + 1, kMemory);
  record.gain += (gain - record.gain) / static_cast<float>(record.tries);
}

void MoveChooser::save_or_restore(SearchState& state) {
  state.column("move_gain", records_, &Record::gain);
  state.column("move_tries", records_, &Record::tries);
}

}  // namespace nnfuzz
