// Which of the model's classes each value in a set's masks is.
#pragma once

#include <map>
#include <span>

#include "data/form.h"
#include "image/mask.h"

namespace nnfuzz {

// A mask with each of its values once.
struct MaskTally {
  std::string file;
  Mask mask;
  std::vector<uint64_t> counts;  // of pixels, for each value

  MaskTally(const Mask& whole, std::string name);
};

class MaskClasses {
 public:
  // Settles how to read the masks from a sample of them, and says how. Throws InputError if it
  // does not fit the model.
  MaskClasses(Legend legend, std::span<const MaskTally> sample, const DataRequest& request);

  // Throws InputError for a value that is no class. Any thread may call it.
  uint8_t class_of(const Mask& mask, int32_t value, const std::string& file) const;
  const MatchedClasses& matched() const { return matched_; }

 private:
  void choose_colours(Legend& legend, std::span<const MaskTally> sample);
  void match_legend(const Legend& legend, const DataRequest& request);
  void choose_foreground(std::span<const MaskTally> sample, const DataRequest& request);
  void check(std::span<const MaskTally> sample, const DataRequest& request) const;
  int by_place(int32_t place) const;
  int by_colour(int32_t colour, bool nearest, const std::string& file) const;

  int classes_;
  int offset_;
  bool reduced_ = false;  // see DataOptions::reduce_labels
  std::string legend_name_;
  std::map<int32_t, int> numbers_;  // the legend's, with their classes
  std::map<int32_t, int> colours_;
  bool goes_by_colour_ = false;  // even where the file has numbers
  int threshold_ = -1;           // if not negative, anything brighter is the model's one class
  MatchedClasses matched_;
};

}  // namespace nnfuzz
