#include "setup/reopen.h"

#include "base/error.h"
#include "base/hash.h"
#include "campaign/sweep_images.h"
#include "data/order.h"
#include "model/data_options.h"
#include "setup/data_survey.h"
#include "setup/line_up.h"

namespace nnfuzz {
namespace {

fs::path place_of(const FileRecord& record, const RunFolder& folder) {
  const fs::path moved = (folder.path() / record.relative).lexically_normal();
  return !record.given.empty() && !fs::exists(split_part(record.absolute).first) &&
                 fs::exists(split_part(moved).first)
             ? moved
             : fs::path(record.absolute);
}

// Whether those of these rows that the run has stored still read as they did.
bool reads_as_stored(const RunStore& store, DataReader& reader, std::span<const uint32_t> rows) {
  constexpr size_t kAtOnce = 64;
  const std::set<uint32_t> wanted(rows.begin(), rows.end());
  std::vector<uint32_t> stored;
  std::vector<uint64_t> checksums;
  const auto note = [&](const Seed& seed) {
    if (!wanted.contains(seed.row)) return;
    stored.push_back(seed.row);
    checksums.push_back(seed.checksum);
  };
  store.each_seed(note, false);
  Samples now;
  for (size_t first = 0; first < stored.size(); first += kAtOnce) {
    const size_t count = std::min(kAtOnce, stored.size() - first);
    reader.read_rows(std::span(stored).subspan(first, count), now);
    for (size_t i = 0; i < count; ++i) {
      if (now.size() < count || hash_bytes(now.images[i]) != checksums[first + i]) return false;
    }
  }
  return true;
}

}  // namespace

SeedSource recorded_source(const RunStore& store, const RunModels& models) {
  const RunSettings& settings = store.settings();
  const SweepSettings& sweep = settings.sweep;
  const Model& first = *models.compared().at(sweep.labels_follow);
  DataOptions options = with_classes_of(first, {.shape = settings.shape,
                                                .framing = settings.main_view().framing,
                                                .label_offset = sweep.label_offset,
                                                .images = place_of(sweep.images, store.folder()),
                                                .parts = first.task().parts,
                                                .masks = place_of(sweep.masks, store.folder())});
  const std::vector<std::string>& names = settings.class_names;
  const auto added =
      names.end() - std::clamp<int64_t>(settings.classes - first.classes(), 0, std::ssize(names));
  if (sweep.named_by_user) options.class_names = {names.begin(), added};
  options.added_classes = {added, names.end()};
  options.names_are_hints = !sweep.named_by_user;
  if (settings.whole_photos()) read_whole_photos(models, settings.shape, true, options);
  return {place_of(settings.data, store.folder()), options};
}

std::unique_ptr<DataReader> reopen_data(const RunStore& store, const SeedSource& source, Job& job,
                                        WorkerPool& pool, Console& console) {
  const fs::path& path = source.path;
  DataOptions options = source.options;
  // A run of an earlier release may not say how it read class labels, but it has a list of them.
  if (job.images == 0 && options.parts.label)
    options = {.shape = options.shape, .framing = options.framing, .images = options.images};
  auto reader = open_data(path, options, pool, console);

  std::vector<uint32_t> rows = spread_rows(reader->info().rows, reader->info().rows, {});
  if (job.request.shards == 1) {
    rows.clear();
    for (const SweptRow& image : stored_order(store)) rows.push_back(image.row);
  }
  const size_t taken = std::min<size_t>(job.fingerprint.images, rows.size());
  const auto has_its_files = [&] {
    return take_fingerprint(path, *reader, rows, taken, 0, pool) == job.fingerprint &&
           reads_as_stored(store, *reader, std::span(rows).subspan(taken));
  };
  const bool same_list = identity_of(path, *reader) == store.settings().data.hash;
  if (!same_list && !options.parts.label) {
    throw InputError(
        "{}: has changed since run {} was made, or an earlier nnfuzz made the run and read these "
        "labels differently; put the old images and labels back, finish the run with that nnfuzz, "
        "or start a new run",
        path.string(), store.folder().path().string());
  }
  if (!same_list || (taken > 0 && !has_its_files())) {
    throw InputError(
        "{}: has changed since run {} was made; put the old images back, or start a new run",
        path.string(), store.folder().path().string());
  }
  if (taken == rows.size()) return reader;
  const Fingerprint more = fingerprint_for(path, *reader, rows, job.request, pool);
  if (more.images > taken) job.fingerprint = more;
  return reader;
}

}  // namespace nnfuzz
