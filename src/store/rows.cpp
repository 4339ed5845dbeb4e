// Reads and writes the tables of a run; see run_store.h.
#include "base/hash.h"
#include "store/database.h"
#include "store/run_store.h"

namespace nnfuzz {
namespace {

constexpr const char* kFindingColumns =
    "hash, seed, recipe, distance, kind, expected, opinions, referee, rank, found_at, neuron";

constexpr int kWholeRecipe = -1;  // in place of a transform's id

Opinions read_opinions(const RunStore& store, std::string_view bytes) {
  Opinions opinions{.count = static_cast<uint8_t>(1 + store.settings().against.size())};
  if (!store.opinion_layout().decode(bytes, opinions)) store.damaged("a prediction is cut short");
  return opinions;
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
  return {read_mutant(store, row),
          kind,
          read_label(store, row.integer(5)),
          read_opinions(store, row.bytes(6)),
          static_cast<Referee>(row.integer(7)),
          row.real(8),
          static_cast<uint64_t>(row.integer(9)),
          static_cast<int32_t>(row.integer(10))};
}

// Of a row that ends in its pixels.
Finding read_whole_finding(const RunStore& store, const Statement& row) {
  Finding finding = read_finding(store, row);
  finding.pixels = read_pixels(store, row.bytes(11), finding.seed == kNoSeed);
  return finding;
}

// `before` are the values of any columns that come before a finding's own.
void insert_finding(Statement& insert, const OpinionLayout& layout, const Finding& found,
                    auto... before) {
  insert
      .with(before..., found.hash, found.seed, encode_recipe(found.recipe), found.change,
            found.kind, found.expected, found.opinions.main().label, layout.encode(found.opinions),
            found.referee, found.rank, found.found_at, found.neuron, as_text(found.pixels))
      .step();
}

}  // namespace

void RunStore::add(std::span<const Seed> seeds) {
  Statement insert(*database_, "INSERT INTO seeds VALUES(?, ?, ?, ?, ?, ?, ?)");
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

std::vector<Seed> RunStore::seeds(bool with_pixels) const {
  Statement row(*database_, fmt::format("SELECT row, label, used, opinions, name{} FROM seeds",
                                        with_pixels ? ", pixels, checksum" : ""));
  std::vector<Seed> seeds;
  while (row.step()) {
    Seed& seed =
        seeds.emplace_back(row.integer(0), read_label(*this, row.integer(1)), row.integer(2) != 0,
                           read_opinions(*this, row.bytes(3)), std::string(row.bytes(4)));
    if (!with_pixels) continue;
    seed.pixels = read_pixels(*this, row.bytes(5), seed.used);
    if (hash_bytes(seed.pixels) != static_cast<uint64_t>(row.integer(6)))
      damaged("a seed has changed");
  }
  return seeds;
}

std::vector<Observation> RunStore::observations() const {
  Statement row(*database_, "SELECT key, seed, transform, strength, opinions FROM observations");
  std::vector<Observation> observations;
  while (row.step()) {
    const Transform* transform = transform_with_id(static_cast<int>(row.integer(2)));
    if (transform == nullptr && row.integer(2) != kWholeRecipe) damaged("a transform is unknown");
    observations.emplace_back(row.integer(0), row.integer(1), transform, row.real(3),
                              read_opinions(*this, row.bytes(4)));
  }
  return observations;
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
            PARTITION BY seed, kind, expected, predicted ORDER BY referee DESC, rank, found_at, hash
          ) AS place FROM findings)
        WHERE place <= ?1)
      ORDER BY seed, found_at, hash)",
                                        kFindingColumns));
  std::vector<Finding> findings;
  for (row.with(per_bucket); row.step();) findings.push_back(read_whole_finding(*this, row));
  return findings;
}

size_t RunStore::finding_count() const {
  Statement row(*database_, "SELECT count(*) FROM findings");
  row.step();
  return row.integer(0);
}

MinimizedFindings RunStore::minimized() const {
  Statement row(*database_,
                fmt::format("SELECT {}, pixels, original FROM minimized", kFindingColumns));
  MinimizedFindings minimized;
  while (row.step()) minimized[row.integer(12)] = read_whole_finding(*this, row);
  return minimized;
}

}  // namespace nnfuzz
