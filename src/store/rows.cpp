// Reads and writes the tables of a run; see run_store.h.
#include "base/hash.h"
#include "store/database.h"
#include "store/run_store.h"

namespace nnfuzz {
namespace {

constexpr const char* kFindingColumns =
    "hash, seed, recipe, distance, kind, expected, opinions, referee, rank, found_at, neuron";

constexpr const char* kObservationQuery =
    "SELECT key, seed, transform, strength, opinions FROM observations";
constexpr int kWholeRecipe = -1;  // in place of a transform's id

Opinions read_opinions(const RunStore& store, std::string_view bytes) {
  Opinions opinions{.count = static_cast<uint8_t>(1 + store.settings().against.size())};
  if (!store.settings().classifies() && bytes.size() > store.opinion_layout().size(opinions)) {
    const Shape shape = store.settings().shape;
    const size_t own = store.opinion_layout().size(opinions);
    auto scene = decode_scene(bytes.substr(own), shape.size() / shape.channels);
    if (!scene) store.damaged("an answer cannot be read");
    opinions.scene = std::make_shared<const Scene>(std::move(*scene));
    bytes = bytes.substr(0, own);
  }
  if (!store.opinion_layout().decode(bytes, opinions)) store.damaged("a prediction is cut short");
  return opinions;
}

void require_answers(const RunStore& store, const Opinions& opinions) {
  if (!store.settings().classifies() &&
      (!opinions.scene || opinions.scene->answers.size() != opinions.count))
    store.damaged("an answer is missing");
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
                  kind,
                  read_label(store, row.integer(5)),
                  read_opinions(store, row.bytes(6)),
                  static_cast<Referee>(row.integer(7)),
                  row.real(8),
                  static_cast<uint64_t>(row.integer(9))};
  require_answers(store, finding.opinions);
  // One column serves both, since a generator is only for classifiers.
  (store.settings().classifies() ? finding.neuron : finding.object) =
      static_cast<int32_t>(row.integer(10));
  return finding;
}

// Of a row that ends in its pixels.
Finding read_whole_finding(const RunStore& store, const Statement& row) {
  Finding finding = read_finding(store, row);
  finding.pixels = read_pixels(store, row.bytes(11), finding.seed == kNoSeed);
  return finding;
}

// A sweep's buckets go by condition, whose id is a recipe's second byte.
const char* bucket_columns(const RunSettings& settings) {
  if (!settings.classifies())
    return settings.kind->swept ? "seed, neuron, expected, substr(recipe, 2, 1)"
                                : "seed, neuron, expected";
  return settings.kind->swept ? "seed, kind, substr(recipe, 2, 1)"
                              : "seed, kind, expected, predicted";
}

std::string seed_query(bool with_pixels) {
  return fmt::format("SELECT row, label, used, opinions, name{} FROM seeds",
                     with_pixels ? ", pixels, checksum" : "");
}

Seed read_seed(const RunStore& store, const Statement& row, bool with_pixels) {
  Seed seed{static_cast<uint32_t>(row.integer(0)), read_label(store, row.integer(1)),
            row.integer(2) != 0, read_opinions(store, row.bytes(3)), std::string(row.bytes(4))};
  require_answers(store, seed.opinions);
  if (!with_pixels) return seed;
  seed.pixels = read_pixels(store, row.bytes(5), seed.used || store.settings().kind->swept);
  if (hash_bytes(seed.pixels) != static_cast<uint64_t>(row.integer(6)))
    store.damaged("a seed has changed");
  return seed;
}

Observation read_observation(const RunStore& store, const Statement& row) {
  const Transform* transform = transform_with_id(static_cast<int>(row.integer(2)));
  const bool whole = row.integer(2) == kWholeRecipe && !store.settings().kind->swept;
  if (transform == nullptr && !whole) store.damaged("a transform is unknown");
  return {static_cast<uint64_t>(row.integer(0)), static_cast<uint32_t>(row.integer(1)), transform,
          static_cast<float>(row.real(3)), read_opinions(store, row.bytes(4))};
}

// `before` are the values of any columns that come before a finding's own.
void insert_finding(Statement& insert, const OpinionLayout& layout, const Finding& found,
                    auto... before) {
  insert
      .with(before..., found.hash, found.seed, encode_recipe(found.recipe), found.change,
            found.kind, found.expected, found.opinions.main().label, layout.encode(found.opinions),
            found.referee, found.rank, found.found_at,
            found.opinions.scene ? found.object : found.neuron, as_text(found.pixels))
      .step();
}

}  // namespace

void RunStore::add(std::span<const Seed> seeds) {
  Statement insert(*database_,
                   "INSERT OR REPLACE INTO seeds SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT "
                   "EXISTS (SELECT 1 FROM seeds WHERE row = ?1 AND used >= ?3)");
  for (const Seed& seed : seeds) {
    insert
        .with(seed.row, seed.label, seed.used, opinion_layout_.encode(seed.opinions), seed.name,
              as_text(seed.pixels), hash_bytes(seed.pixels))
        .step();
  }
}

void RunStore::add(std::span<const Finding> findings) {
  Statement insert(*database_,
                   "INSERT INTO findings VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Finding& found : findings) insert_finding(insert, opinion_layout_, found);
}

void RunStore::add(const MinimizedFindings& minimized) {
  Statement insert(*database_,
                   "INSERT INTO minimized VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const auto& [original, milder] : minimized)
    insert_finding(insert, opinion_layout_, milder, original);
}

void RunStore::add(std::span<const CorpusEntry> entries) {
  Statement insert(*database_, "INSERT INTO corpus VALUES(?, ?, ?, ?, ?)");
  for (const CorpusEntry& entry : entries) {
    insert.with(entry.hash, entry.seed, encode_recipe(entry.recipe), entry.change, entry.parent)
        .step();
  }
}

void RunStore::add(std::span<const Observation> observations) {
  Statement insert(*database_, "INSERT INTO observations VALUES(?, ?, ?, ?, ?)");
  for (const Observation& seen : observations) {
    insert
        .with(seen.key, seen.seed, seen.transform != nullptr ? seen.transform->id : kWholeRecipe,
              seen.strength, opinion_layout_.encode(seen.opinions))
        .step();
  }
}

void RunStore::each_seed(const std::function<void(const Seed&)>& visit, bool with_pixels) const {
  Statement row(*database_, seed_query(with_pixels));
  while (row.step()) visit(read_seed(*this, row, with_pixels));
}

std::vector<Seed> RunStore::seeds(bool with_pixels) const {
  std::vector<Seed> seeds;
  each_seed([&](const Seed& seed) { seeds.push_back(seed); }, with_pixels);
  return seeds;
}

std::optional<Seed> RunStore::seed(uint32_t row) const {
  if (!seed_query_)
    seed_query_ = std::make_unique<Statement>(*database_, seed_query(true) + " WHERE row = ?");
  std::optional<Seed> found;
  for (seed_query_->with(row); seed_query_->step();) found = read_seed(*this, *seed_query_, true);
  return found;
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

void RunStore::each_entry(const std::function<void(const CorpusEntry&)>& visit) const {
  Statement row(*database_, "SELECT hash, seed, recipe, distance, parent FROM corpus");
  while (row.step()) visit({read_mutant(*this, row), row.integer(4) != 0});
}

std::vector<Finding> RunStore::findings(size_t per_bucket) const {
  Statement row(*database_, fmt::format(R"(
      SELECT {}, pixels FROM findings WHERE ?1 = 0 OR rowid IN (
        SELECT id FROM (
          SELECT rowid AS id, row_number() OVER (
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

std::pair<size_t, size_t> RunStore::bucket_and_seed_counts() const {
  Statement row(
      *database_,
      fmt::format("SELECT count(*), count(DISTINCT seed) FROM (SELECT DISTINCT {} FROM findings)",
                  bucket_columns(settings_)));
  row.step();
  return {row.integer(0), row.integer(1)};
}

MinimizedFindings RunStore::minimized() const {
  Statement row(*database_,
                fmt::format("SELECT {}, pixels, original FROM minimized", kFindingColumns));
  MinimizedFindings minimized;
  while (row.step()) minimized[row.integer(12)] = read_whole_finding(*this, row);
  return minimized;
}

}  // namespace nnfuzz
