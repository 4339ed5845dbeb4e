#include "store/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "record/migration.h"

namespace nnfuzz {
namespace {

// NULL stands for no class label, a finding about the whole image, and no generator's neuron.
constexpr const char* kFindingSchema = R"(
    hash INTEGER, seed INTEGER, recipe BLOB, distance INTEGER, kind INTEGER, expected INTEGER,
    object INTEGER, predicted INTEGER, status INTEGER, predictions BLOB, details BLOB,
    referee INTEGER, rank REAL, found_at INTEGER, neuron INTEGER, pixels BLOB)";

// Only the seeds have an index, so that adding a row costs the same in a long run as in a short
// one. `prefix` goes before each name.
void create_row_tables(const Database& database, std::string_view prefix) {
  database.execute(fmt::format(R"(
      CREATE TABLE {0}seeds(row INTEGER PRIMARY KEY, label INTEGER, labelled INTEGER, used INTEGER,
          predictions BLOB, details BLOB, name BLOB, pixels BLOB, checksum INTEGER);
      CREATE TABLE {0}findings(id INTEGER PRIMARY KEY, {1});
      CREATE TABLE {0}minimized(original INTEGER, {1});
      CREATE TABLE {0}observations(key INTEGER, seed INTEGER, transform INTEGER, strength REAL,
          predictions BLOB, details BLOB))",
                               prefix, kFindingSchema));
}

// A seed has its pixels in its own row, or in this table as pack_image gives them.
constexpr const char* kPackedTable =
    "CREATE TABLE packed(row INTEGER PRIMARY KEY, checksum INTEGER, bytes BLOB)";

}  // namespace

void create_tables(const Database& database) {
  database.execute(R"(
      CREATE TABLE state(name BLOB PRIMARY KEY, value BLOB, checksum INTEGER);
      CREATE TABLE corpus(hash INTEGER, seed INTEGER, recipe BLOB, distance INTEGER, parent INTEGER))");
  create_row_tables(database, "");
  database.execute(kPackedTable);
}

void view_old_tables(Database& database, int version, const std::string& settings) {
  if (version >= 5) return;
  database.execute("CREATE TEMP VIEW packed(row, checksum, bytes) AS SELECT 0, 0, x'' LIMIT 0");
  if (version >= 4) return;
  // A row with details had no class label, and its `neuron` was an object, or -2 for the whole
  // image.
  const OldOpinions old(settings);
  database.define("predictions_in",
                  [old](std::string_view bytes) { return old.predictions(bytes); });
  database.define("details_in", [old](std::string_view bytes) { return old.details(bytes); });
  const std::string detailed = fmt::format("length(opinions) > {}", old.size());
  const char* both = "predictions_in(opinions) AS predictions, details_in(opinions) AS details";
  const std::string finding = fmt::format(R"(
      hash, seed, recipe, distance, kind, expected,
      iif({0} AND neuron != -2, neuron, NULL) AS object, max(predicted, 0) AS predicted,
      min(predicted, 0) AS status, {1}, referee, rank, found_at,
      iif({0} OR neuron < 0, NULL, neuron) AS neuron, pixels)",
                                          detailed, both);
  database.execute(fmt::format(
      R"(
      CREATE TEMP VIEW seeds AS SELECT row, iif({0}, NULL, label) AS label, {1:d} AS labelled, used,
          {2}, name, pixels, checksum FROM main.seeds;
      CREATE TEMP VIEW findings AS SELECT rowid AS id, {3} FROM main.findings;
      CREATE TEMP VIEW minimized AS SELECT original, {3} FROM {4};
      CREATE TEMP VIEW observations AS SELECT key, seed, transform, strength, {2}
          FROM main.observations)",
      detailed, old.labelled(), both, finding,
      version < 2 ? "(SELECT 0 AS original, * FROM main.findings LIMIT 0)" : "main.minimized"));
}

bool upgrade_old_tables(const Database& database, int version) {
  if (version >= 5) return false;
  database.execute("DROP VIEW temp.packed");
  database.execute(kPackedTable);
  if (version >= 4) return false;
  create_row_tables(database, "new_");
  for (const char* step : {"INSERT INTO new_{0} SELECT * FROM temp.{0}", "DROP VIEW temp.{0}",
                           "DROP TABLE IF EXISTS {0}; ALTER TABLE new_{0} RENAME TO {0}"}) {
    for (const char* table : {"seeds", "findings", "minimized", "observations"})
      database.execute(fmt::format(fmt::runtime(step), table));
  }
  return true;
}

bool tables_are_sound(const Database& database, int version) {
  const auto passes = [&](const char* scope) {
    Statement check(database, fmt::format("PRAGMA quick_check({})", scope));
    return check.step() && check.bytes(0) == "ok";
  };
  if (version < 5) return passes("1");  // all, up to the first fault
  return std::ranges::all_of(
      std::array{"state", "corpus", "seeds", "findings", "minimized", "observations"}, passes);
}

}  // namespace nnfuzz
