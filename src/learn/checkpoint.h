// Training that can be taken up again: one CBOR file, replaced atomically.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "learn/stage.h"

namespace nnfuzz {

struct Position {
  size_t stage = 0;
  size_t step = 0;
  int milestones = 0;       // of this stage, passed
  double seconds = 0;       // since the command began, over all sittings
  double stage_start = 0;   // on that clock
  double step_seconds = 0;  // spent in this stage's steps alone
};

struct Checkpoint {
  Json settings;  // by flag; resuming needs the same
  Position position;
  Json notes;  // the command's results so far
  StageState state;
};

void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
// Throws InputError for a file that is damaged or of a newer format.
Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace nnfuzz
