// Slices of the data on which the model is surely weaker than on the rest.
#pragma once

#include "errors/classes.h"
#include "stats/weak_ranges.h"

namespace nnfuzz {

struct WeakSlice {
  std::string name;     // "dark images"
  std::string rule;     // "up to 45 of 255"; empty if the name says it all
  std::string measure;  // "brightness", or a column's heading
  ValueRange range;
  std::string fix;
  // The look that sets it apart: its own measure, or else the clearest in `also`. It may have none.
  double Looks::* look = nullptr;
  bool has_low_look = false;
  std::vector<std::string> also;  // the names of other slices that are much the same
  // A surely weak class that accounts for most of its weakness.
  std::optional<int32_t> through_class;
  Over over = Over::kLabelled;
  CreditTally inside;
  CreditTally outside;
  Estimate rate;  // of those two
  Estimate rest;
  std::vector<uint32_t> rows;
  std::set<const Pairing*> things;  // the census's

  std::string full_name() const {
    return rule.empty() ? name : fmt::format("{} ({} {})", name, measure, rule);
  }
  // A pairing that is not rated is in it if a rated one of its image is, for either of its classes.
  bool has(const ReviewedImage& image, const Pairing& one) const;
  double share() const { return ratio(inside.things(), inside.things() + outside.things()); }
};

// The one with the lowest rate first. `key` halves the images.
std::vector<WeakSlice> find_slices(const Census& census, const ClassStudy& classes,
                                   const TaskWords& words, uint64_t key, WorkerPool& pool);

}  // namespace nnfuzz
