// A run's findings or corpus as images, rebuilt from their recipes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "image/image.h"
#include "store/run_store.h"

namespace nnfuzz {

// Which findings to take.
struct Selection {
  // The best few of each bucket; zero for all. Unset: one for mutants, all for generated findings.
  std::optional<size_t> per_bucket;
  // Leave out those whose label the run's referee does not keep.
  bool referee_kept_only = false;
  // A reader's marks, saved from the report; findings marked invalid are left out. Empty: the
  // run's own marks.json, if it has one.
  std::string marks;
};

struct Suite {
  Images images;
  std::vector<int32_t> labels;  // expected
  std::vector<int64_t> seeds;   // each one's seed, as its row in DATA; -1 for generated images
};

std::vector<Finding> select_findings(const RunStore& store, const Selection& selection);

// The passing mutants of the corpus, without the seeds; at most `limit`, evenly spread (zero: all).
std::vector<CorpusEntry> passing_tests(const RunStore& store, size_t limit);

bool is_run(const std::filesystem::path& path);
Suite load_findings(const std::filesystem::path& run, const Selection& selection);

// A reader's verdicts on findings, as the HTML report saves them:
//   {"format_version": 1, "marks": {"<finding's id>": "valid" or "invalid", ...}}
// A finding's id is the hash of its pixels, so marks survive resuming and merging.
// Whether each marked finding is valid, by id. Throws InputError.
std::map<std::string, bool> read_marks(const std::filesystem::path& path);

}  // namespace nnfuzz
