#include "setup/data_survey.h"

#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "data/order.h"

namespace nnfuzz {
namespace {

constexpr size_t kRowsAtOnce = 64;

// A file that cannot be read is skipped as an empty one is.
uint64_t hash_if_readable(const fs::path& file) try {
  return hash_file(file);
} catch (const InputError&) {
  return hash_text("");
}

// As CIFAR's batches are.
uint64_t hash_arrays_in(const fs::path& folder) {
  uint64_t hash = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".bin") hash += hash_if_readable(entry.path());
  }
  return hash;
}

}  // namespace

std::string identity_of(const fs::path& path, const DataReader& reader) {
  const auto [whole, part] = split_part(path);
  uint64_t hash = fs::is_regular_file(whole) ? hash_file(whole) : 0;
  if (!part.empty()) hash = split_key(hash, hash_text(part));
  for (uint32_t row = 0; row < reader.info().rows; ++row) {
    const std::string* file = reader.file(row);
    hash = split_key(hash, file != nullptr ? hash_text(*file) : 0);
  }
  return to_hex(hash ^ reader.info().annotations_hash);
}

Fingerprint take_fingerprint(const fs::path& path, const DataReader& reader,
                             std::span<const uint32_t> rows, size_t least, double seconds,
                             WorkerPool& pool) {
  if (reader.file(0) == nullptr) {
    const fs::path whole = split_part(path).first;
    return {rows.size(), fs::is_directory(whole) ? hash_arrays_in(whole) : 0};
  }
  Fingerprint print;
  const Stopwatch clock;
  while (print.images < rows.size() && (print.images < least || clock.seconds() < seconds)) {
    throw_if_interrupted();
    const auto some = rows.subspan(print.images, std::min(kRowsAtOnce, rows.size() - print.images));
    std::vector<uint64_t> hashes(some.size());
    pool.run(some.size(), [&](int /*worker*/, size_t i) {
      for (const fs::path& file : reader.paths(some[i]))
        hashes[i] = split_key(hashes[i], some[i], hash_if_readable(file));
    });
    print.images += some.size();
    print.hash = std::accumulate(hashes.begin(), hashes.end(), print.hash);
  }
  for (const uint32_t row : rows.subspan(print.images)) {
    for (const fs::path& file : reader.paths(row)) {
      std::error_code unreadable;
      const uintmax_t size = fs::file_size(file, unreadable);
      print.sizes = split_key(print.sizes, unreadable ? 0 : size);
    }
  }
  return print;
}

double seconds_to_survey(const Budget& budget) {
  constexpr double kShareOfTime = 0.05;
  return budget.seconds ? kShareOfTime * *budget.seconds : INFINITY;
}

double seconds_to_read(DataReader& reader, WorkerPool& pool) {
  // An array's rows cost next to nothing, and a few of them may cost a pass over the file.
  if (reader.file(0) == nullptr) return 0;
  const size_t rows = reader.info().rows;
  const size_t count = std::min(rows, size_t{4} * pool.size());
  Samples samples;
  const Stopwatch clock;
  reader.read_rows(spread_rows(rows, count, {}), samples);
  return clock.seconds() / static_cast<double>(count);
}

Fingerprint fingerprint_for(const fs::path& path, const DataReader& reader,
                            std::vector<uint32_t> rows, const JobRequest& request,
                            WorkerPool& pool) {
  constexpr double kQuick = 1;
  const Budget& budget = request.budget;
  if (request.shards > 1) {
    rows = spread_rows(reader.info().rows, reader.info().rows, {});
    return take_fingerprint(path, reader, rows, rows.size(), 0, pool);
  }
  if (budget.seconds)
    return take_fingerprint(path, reader, rows, 1, seconds_to_survey(budget), pool);
  return take_fingerprint(path, reader, rows, budget.runs.value_or(rows.size()), kQuick, pool);
}

std::optional<size_t> count_classes(const DataReader& reader, std::span<const uint32_t> rows,
                                    size_t most, double seconds, WorkerPool& pool) {
  const Stopwatch clock;
  std::set<int32_t> classes;
  for (size_t first = 0; first < rows.size() && classes.size() < most; first += kRowsAtOnce) {
    throw_if_interrupted();
    if (clock.seconds() > seconds) return std::nullopt;
    std::vector<std::set<int32_t>> own(std::min(kRowsAtOnce, rows.size() - first));
    pool.run(own.size(),
             [&](int /*worker*/, size_t i) { own[i] = reader.classes_in(rows[first + i]); });
    for (std::set<int32_t>& some : own) classes.merge(some);
  }
  return classes.size();
}

}  // namespace nnfuzz
