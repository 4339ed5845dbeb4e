// Chooses among the readings of a model's head, by how they fit the user's own images.
#pragma once

#include "advice/head_evidence.h"
#include "base/deadline.h"

namespace nnfuzz {

struct ReadingChoice {
  std::string decode;   // the best there is
  std::string reason;   // "its boxes match the labels of 4 images"; empty if there was no choice
  std::string warning;  // why it may be wrong all the same
  std::string refusal;  // why no result of it can be trusted: none fits, or two do
  bool is_unexpected = false;  // the shapes alone suggested another reading, or none
  bool is_hurried = false;     // the deadline allowed fewer images than the choice needs
};

// It takes fewer images if the deadline is near, and its warning or refusal then says so.
ReadingChoice choose_reading(const Model& model, const std::filesystem::path& data,
                             const OptionsFor& options, WorkerPool& pool, const Deadline& deadline);

}  // namespace nnfuzz
