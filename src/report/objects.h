// A search's findings by object, where its seeds have targets.
#pragma once

#include <map>
#include "base/json.h"
#include "store/run_store.h"

namespace nnfuzz {

struct ObjectCounts {
  struct Count {
    uint64_t counted = 0;  // the seeds' targets
    uint64_t broken = 0;
    uint64_t phantoms = 0;  // seeds in which one appeared
  };

  Count all;
  std::map<int32_t, Count> by_class;
  std::array<Count, kSizes.size()> by_size;
};

ObjectCounts count_objects(const RunStore& store, const std::vector<Seed>& seeds);

Json objects_json(const ObjectCounts& counts, const RunSettings& settings);
// Rows for a terminal.
std::string objects_text(const ObjectCounts& counts, const RunSettings& settings);

}  // namespace nnfuzz
