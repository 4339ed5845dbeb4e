#include "record/job.h"

#include "record/fields.h"

namespace nnfuzz {

NLOHMANN_JSON_SERIALIZE_ENUM(Stop, {{Stop::kUnfinished, "unfinished"},
                                    {Stop::kInterrupted, "interrupted"},
                                    {Stop::kRejected, "rejected"},
                                    {Stop::kTime, "time"},
                                    {Stop::kRuns, "runs"},
                                    {Stop::kCoverage, "coverage"},
                                    {Stop::kSettled, "settled"},
                                    {Stop::kDone, "done"}})
NNFUZZ_STORED_AS_NAMED(HistoryPoint, inputs, seconds, broken, findings, coverage)

namespace {

void runtime_fields(auto& record, const auto& field) {
  field("model", record.model);
  field("name", record.name);
  field("version", record.version);
  field("precision", record.precision);
}

void job_fields(auto& job, const auto& field) {
  field("seed", job.random_seed);
  field("shard", job.shard);
  field("shards", job.shards);
  field("budget_runs", job.budget.runs);
  field("budget_seconds", job.budget.seconds);
  field("budget_coverage", job.budget.coverage);
  field("max_broken", job.gates.max_broken);
  field("max_disagreement", job.gates.max_disagreement);
  field("max_lost", job.gates.max_lost);
  field("tolerance", job.gates.tolerance);
  field("flat_images", job.flat_images);
  field("advice", job.advice);
  field("skipped_images", job.skipped_images);
  field("classes", job.classes);
  field("profile_source", job.profile_source);
  field("rounds", job.rounds);
  field("inputs", job.inputs);
  field("rejected", job.rejected);
  field("seconds", job.seconds);
  field("serial_seconds", job.serial_seconds);
  field("opening_seconds", job.opening_seconds);
  field("closing_seconds", job.closing_seconds);
  field("seeds_left_out", job.seeds_left_out);
  field("threads", job.threads);
  field("stop", job.stop);
  field("history", job.history);
  field("command", job.command);
  field("version", job.version);
  field("runtime", job.runtime);
  field("runtimes", job.runtimes);
  field("cautions", job.cautions);
  field("cpu", job.cpu);
}

}  // namespace

NNFUZZ_STORED(RuntimeRecord, runtime_fields)
NNFUZZ_STORED(Job, job_fields)

std::string stop_name(Stop stop) { return Json(stop); }

}  // namespace nnfuzz
