#include "store/suite.h"

#include "base/error.h"
#include "base/hash.h"
#include "store/rebuild.h"
#include "store/run_inputs.h"
#include "store/suite.h"

namespace nnfuzz {

std::vector<Finding> select_findings(const RunStore& store, const Selection& selection) {
  if (selection.referee_kept_only && !store.settings().referee) {
    throw InputError("{}: has no referee; leave out --referee-kept, or run it again with --referee",
                     store.folder().path().string());
  }
  fs::path marks_file = selection.marks;
  if (marks_file.empty() && fs::exists(store.folder().marks())) marks_file = store.folder().marks();
  const auto marks = marks_file.empty() ? std::map<std::string, bool>{} : read_marks(marks_file);

  std::vector<Finding> findings =
      store.findings(selection.per_bucket.value_or(store.settings().kind->seeded ? 1 : 0));
  std::erase_if(findings, [&](const Finding& finding) {
    // A reader's word comes before the referee's.
    if (const auto mark = marks.find(to_hex(finding.hash)); mark != marks.end())
      return !mark->second;
    return selection.referee_kept_only && finding.referee == Referee::kDoubts;
  });
  return findings;
}

std::vector<CorpusEntry> passing_tests(const RunStore& store, size_t limit) {
  std::vector<CorpusEntry> tests;
  store.reading([&] {
    size_t total = 0;
    store.each_entry([&](const CorpusEntry& entry) { total += entry.recipe.count > 0 ? 1 : 0; });
    const size_t wanted = limit == 0 ? total : std::min(limit, total);
    size_t seen = 0;
    store.each_entry([&](const CorpusEntry& entry) {
      if (entry.recipe.count > 0 && ++seen * wanted / total > tests.size()) tests.push_back(entry);
    });
  });
  return tests;
}

bool is_run(const fs::path& path) { return RunFolder(path).holds_run(); }

Suite load_findings(const fs::path& run, const Selection& selection) {
  const RunStore store = RunStore::open(run);
  protect_run(store);
  const SeedIndex seeds(store);
  Rebuilder rebuilder(seeds);
  Suite suite{.images = {store.settings().shape, {}}};
  for (const Finding& finding : select_findings(store, selection)) {
    suite.images.add(rebuilder.image(finding)[0]);
    if (finding.seed != kNoSeed && !rebuilder.seed()->truth.annotation.label)
      throw InputError(
          "{}: is a run of --task {}, whose findings have no one label; give a classifier's",
          run.string(), store.settings().model.spec.task);
    suite.labels.push_back(finding.expected);
    suite.seeds.push_back(finding.seed);
  }
  return suite;
}

}  // namespace nnfuzz
