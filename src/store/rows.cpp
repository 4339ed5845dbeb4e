// Reads and writes the tables of a run; see run_store.h.
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "image/packing.h"
#include "record/details.h"
#include "store/database.h"
#include "store/run_store.h"

namespace nnfuzz {
namespace {

constexpr const char* kFindingColumns =
    "hash, seed, recipe, distance, kind, expected, object, predictions, details, referee, rank, "
    "found_at, neuron";
constexpr int kFindingColumnCount = 13;

constexpr const char* kObservationQuery =
    "SELECT key, seed, transform, strength, predictions, details FROM observations";
constexpr int kWholeRecipe = -1;  // in place of a transform's id

// The predictions in that column, and the details in the next.
template <typename Row>
void read_results(const RunStore& store, const Statement& row, int column, Row& into,
                  bool with_masks = true) {
  const RunSettings& settings = store.settings();
  const size_t models = into.predictions.count = 1 + settings.against.size();
  if (!store.prediction_layout().decode(row.bytes(column), into.predictions))
    store.damaged("a prediction is cut short");
  const size_t pixels = static_cast<size_t>(settings.shape.height) * settings.shape.width;
  if (!decode_details(row.bytes(column + 1), with_masks ? pixels : 0, into))
    store.damaged("an annotation cannot be read");
  const auto expect_each = [&](const auto& list) {
    if (!list.empty() && list.size() != models) store.damaged("a model's results are missing");
  };
  if constexpr (requires { into.outputs; }) expect_each(into.outputs);
  if constexpr (requires { into.matches; }) expect_each(into.matches);
}

int32_t read_label(const RunStore& store, int64_t label) {
  if (label < 0 || label >= store.settings().classes) store.damaged("a label is out of range");
  return static_cast<int32_t>(label);
}

std::vector<uint8_t> read_pixels(const RunStore& store, std::string_view bytes, bool expected) {
  if (bytes.size() != (expected ? store.settings().shape.size() : 0)) {
    store.damaged("an image is cut short");
  }
  return {bytes.begin(), bytes.end()};
}

Mutant read_mutant(const RunStore& store, const Statement& row) {
  const auto recipe = decode_recipe(row.bytes(2));
  if (!recipe) store.damaged("a recipe cannot be read");
  return {static_cast<uint64_t>(row.integer(0)), row.integer(1), *recipe,
          static_cast<uint64_t>(row.integer(3))};
}

Finding read_finding(const RunStore& store, const Statement& row) {
  const auto kind = static_cast<FindingKind>(row.integer(4));
  if (std::ranges::count(kFindingKinds, kind, &FindingKindName::kind) == 0) {
    store.damaged("a finding is of no known kind");
  }
  Finding finding{read_mutant(store, row),
                  {.kind = kind,
                   .expected = read_label(store, row.integer(5)),
                   .object = row.optional(6).value_or(kWholeImage)},
                  static_cast<Referee>(row.integer(9)),
                  row.real(10),
                  static_cast<uint64_t>(row.integer(11)),
                  row.optional(12)};
  read_results<Mistake>(store, row, 7, finding);
  return finding;
}

// Of a row that ends in its pixels.
Finding read_whole_finding(const RunStore& store, const Statement& row) {
  Finding finding = read_finding(store, row);
  finding.pixels = read_pixels(store, row.bytes(13), finding.seed == kNoSeed);
  return finding;
}

// Findings about one object share a bucket whatever the model took it for. A sweep's go by
// condition, whose id is a recipe's second byte.
std::string bucket_columns(const RunSettings& settings) {
  return fmt::format(
      "seed, expected, object, iif(object IS NULL, kind, 0), {}",
      settings.kind->swept ? "substr(recipe, 2, 1)" : "iif(object IS NULL, predicted + status, 0)");
}

std::string seed_query(bool with_pixels) {
  return fmt::format(
      "SELECT row, label, labelled, used, predictions, details, name, checksum{} FROM seeds",
      with_pixels ? ", pixels" : "");
}

bool lies_in(const Photo& photo, Shape image) {
  const auto [height, width, top, left] = photo.at;
  const auto overlaps = [](int64_t start, int64_t length, int side) {
    return length > 0 && length < INT32_MAX && start < side && start > -length;
  };
  return !photo.is_known() || (photo.shape.width > 0 && overlaps(top, height, image.height) &&
                               overlaps(left, width, image.width));
}

bool has_image(const RunStore& store, const Seed& seed) {
  return seed.used || store.settings().kind->swept;
}

// Pixels that are packed are left to the caller.
Seed read_seed(const RunStore& store, const Statement& row, bool with_pixels) {
  Seed seed{.row = static_cast<uint32_t>(row.integer(0)),
            .used = row.integer(3) != 0,
            .name = std::string(row.bytes(6)),
            .checksum = static_cast<uint64_t>(row.integer(7))};
  if (const auto label = row.optional(1)) seed.truth.annotation.label = read_label(store, *label);
  seed.truth.labelled = row.integer(2) != 0;
  read_results(store, row, 4, seed, with_pixels);
  if (!seed.truth.annotation.label && seed.outputs.empty()) store.damaged("a seed has no outputs");
  if (!lies_in(seed.photo, store.settings().shape)) store.damaged("a photo is out of its image");
  if (!with_pixels || (has_image(store, seed) && row.bytes(8).empty())) return seed;
  seed.pixels = read_pixels(store, row.bytes(8), has_image(store, seed));
  if (hash_bytes(seed.pixels) != seed.checksum) store.damaged("a seed has changed");
  return seed;
}

Observation read_observation(const RunStore& store, const Statement& row) {
  const Transform* transform = transform_with_id(static_cast<int>(row.integer(2)));
  const bool whole = row.integer(2) == kWholeRecipe && !store.settings().kind->swept;
  if (transform == nullptr && !whole) store.damaged("a transform is unknown");
  Observation seen{static_cast<uint64_t>(row.integer(0)), static_cast<uint32_t>(row.integer(1)),
                   transform, static_cast<float>(row.real(3))};
  read_results(store, row, 4, seen);
  return seen;
}

std::string finding_insert(const char* table) {
  return fmt::format("INSERT INTO {} VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     table);
}

// `first` is the value of the column that comes before a finding's own.
void insert_finding(Statement& insert, const PredictionLayout& layout, auto first,
                    const Finding& found) {
  const Prediction& main = found.predictions.main();
  insert
      .with(first, found.hash, found.seed, encode_recipe(found.recipe), found.change, found.kind,
            found.expected,
            found.object == kWholeImage ? std::nullopt : std::optional(found.object), main.label,
            main.status, layout.encode(found.predictions), encode_details<Mistake>(found),
            found.referee, found.rank, found.found_at, found.neuron, as_text(found.pixels))
      .step();
}

}  // namespace

void RunStore::add(std::span<const Seed> seeds,
                   const std::function<std::string_view(const Seed&)>& packed) {
  Statement kept(*database_, "SELECT count(*) FROM seeds WHERE row = ? AND used >= ?");
  Statement insert(*database_, "INSERT OR REPLACE INTO seeds VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Seed& seed : seeds) {
    if (kept.with(seed.row, seed.used).step() && kept.integer(0) > 0) continue;
    const std::string_view bytes = packed && has_image(*this, seed) ? packed(seed) : "";
    const bool let_go = !bytes.empty() && seed.pixels.empty();
    insert
        .with(seed.row, seed.truth.annotation.label, seed.truth.labelled, seed.used,
              prediction_layout_.encode(seed.predictions), encode_details(seed), seed.name,
              bytes.empty() ? as_text(seed.pixels) : "",
              let_go ? seed.checksum : hash_bytes(seed.pixels))
        .step();
    if (bytes.empty()) continue;
    Statement(*database_, "INSERT OR REPLACE INTO packed VALUES(?, ?, ?)")
        .with(seed.row, hash_text(bytes), bytes)
        .step();
  }
}

void RunStore::add(std::span<const Finding> findings) {
  Statement insert(*database_, finding_insert("findings"));
  for (const Finding& found : findings)
    insert_finding(insert, prediction_layout_, std::optional<int32_t>(), found);
}

void RunStore::add(const MinimizedFindings& minimized) {
  Statement insert(*database_, finding_insert("minimized"));
  for (const auto& [original, milder] : minimized)
    insert_finding(insert, prediction_layout_, original, milder);
}

void RunStore::add(std::span<const CorpusEntry> entries) {
  Statement insert(*database_, "INSERT INTO corpus VALUES(?, ?, ?, ?, ?)");
  for (const CorpusEntry& entry : entries) {
    insert.with(entry.hash, entry.seed, encode_recipe(entry.recipe), entry.change, entry.parent)
        .step();
  }
}

void RunStore::add(std::span<const Observation> observations) {
  Statement insert(*database_, "INSERT INTO observations VALUES(?, ?, ?, ?, ?, ?)");
  for (const Observation& seen : observations) {
    insert
        .with(seen.key, seen.seed, seen.transform != nullptr ? seen.transform->id : kWholeRecipe,
              seen.strength, prediction_layout_.encode(seen.predictions), encode_details(seen))
        .step();
  }
}

void RunStore::each_seed(const std::function<void(const Seed&)>& visit, bool with_pixels) const {
  Statement row(*database_, seed_query(with_pixels));
  while (row.step()) {
    Seed seed = read_seed(*this, row, with_pixels);
    if (with_pixels) unpack(packed_image(seed), seed);
    visit(seed);
  }
}

std::vector<Seed> RunStore::seeds(bool with_pixels) const {
  std::vector<Seed> seeds;
  each_seed([&](const Seed& seed) { seeds.push_back(seed); }, with_pixels);
  return seeds;
}

// Empty for a seed that has its pixels, or needs none.
std::string RunStore::packed_image(const Seed& seed) const {
  if (!seed.pixels.empty() || !has_image(*this, seed)) return {};
  Statement row(*database_, "SELECT checksum, bytes FROM packed WHERE row = ?");
  if (!row.with(seed.row).step() || row.bytes(1).empty()) damaged("an image is missing");
  if (hash_text(row.bytes(1)) != static_cast<uint64_t>(row.integer(0)))
    damaged("a seed has changed");
  return std::string(row.bytes(1));
}

std::optional<StoredSeed> RunStore::stored_seed(uint32_t row) const {
  if (!seed_query_)
    seed_query_ = std::make_unique<Statement>(*database_, seed_query(true) + " WHERE row = ?");
  std::optional<StoredSeed> found;
  for (seed_query_->with(row); seed_query_->step();) found = {read_seed(*this, *seed_query_, true)};
  if (found) found->packed = packed_image(found->seed);
  return found;
}

void RunStore::unpack(std::string_view packed, Seed& seed) const {
  if (packed.empty()) return;
  std::vector<uint8_t> pixels;
  try {
    pixels = unpack_image(settings_.shape, packed);
  } catch (const InputError&) {
    damaged("an image cannot be read");
  }
  if (hash_bytes(pixels) != seed.checksum) {
    throw DecodedOtherwise(
        "{}: its image of row {} does not decode to the pixels that the run had; use the nnfuzz "
        "that made the run",
        folder_.path().string(), seed.row);
  }
  seed.pixels = std::move(pixels);
}

std::optional<Seed> RunStore::seed(uint32_t row) const {
  std::optional<StoredSeed> found = stored_seed(row);
  if (!found) return std::nullopt;
  unpack(found->packed, found->seed);
  return std::move(found->seed);
}

std::vector<Observation> RunStore::observations() const {
  Statement row(*database_, kObservationQuery);
  std::vector<Observation> observations;
  while (row.step()) observations.push_back(read_observation(*this, row));
  return observations;
}

void RunStore::each_image(
    const std::function<void(const Seed&, std::span<const Observation>)>& visit) const {
  // SQLite sorts in bounded memory.
  Statement row(*database_, std::string(kObservationQuery) + " ORDER BY seed");
  bool more = row.step();
  std::vector<Observation> own;
  const auto gather = [&](const Seed& seed) {
    own.clear();
    for (; more && row.integer(1) == seed.row; more = row.step())
      own.push_back(read_observation(*this, row));
    visit(seed, own);
  };
  each_seed(gather, false);
  if (more) damaged("a seed is missing");
}

void RunStore::each_finding(const std::function<void(const Finding&)>& visit) const {
  Statement row(*database_, fmt::format("SELECT {} FROM findings", kFindingColumns));
  while (row.step()) visit(read_finding(*this, row));
}

void RunStore::each_finding_briefly(
    const std::function<void(int64_t id, const Finding&)>& visit) const {
  Statement row(*database_, fmt::format("SELECT {}, id FROM findings",
                                        replace_all(kFindingColumns, {{"details", "NULL"}})));
  while (row.step()) visit(row.integer(kFindingColumnCount), read_finding(*this, row));
}

Finding RunStore::finding(int64_t id) const {
  Statement row(*database_,
                fmt::format("SELECT {}, pixels FROM findings WHERE id = ?", kFindingColumns));
  if (!row.with(id).step()) damaged("a finding is missing");
  return read_whole_finding(*this, row);
}

void RunStore::each_entry(const std::function<void(const CorpusEntry&)>& visit) const {
  Statement row(*database_, "SELECT hash, seed, recipe, distance, parent FROM corpus");
  while (row.step()) visit({read_mutant(*this, row), row.integer(4) != 0});
}

std::vector<Finding> RunStore::findings(size_t per_bucket) const {
  Statement row(*database_, fmt::format(R"(
      SELECT {}, pixels FROM findings WHERE ?1 = 0 OR id IN (
        SELECT id FROM (
          SELECT id, row_number() OVER (
            PARTITION BY {} ORDER BY referee DESC, rank, found_at, hash
          ) AS place FROM findings)
        WHERE place <= ?1)
      ORDER BY seed, found_at, hash)",
                                        kFindingColumns, bucket_columns(settings_)));
  std::vector<Finding> findings;
  for (row.with(per_bucket); row.step();) findings.push_back(read_whole_finding(*this, row));
  return findings;
}

size_t RunStore::finding_count() const {
  Statement row(*database_, "SELECT count(*) FROM findings");
  row.step();
  return row.integer(0);
}

size_t RunStore::bucket_count() const {
  Statement row(*database_, fmt::format("SELECT count(*) FROM (SELECT DISTINCT {} FROM findings)",
                                        bucket_columns(settings_)));
  row.step();
  return row.integer(0);
}

MinimizedFindings RunStore::minimized() const {
  Statement row(*database_,
                fmt::format("SELECT {}, pixels, original FROM minimized", kFindingColumns));
  MinimizedFindings minimized;
  while (row.step()) minimized[row.integer(14)] = read_whole_finding(*this, row);
  return minimized;
}

}  // namespace nnfuzz
