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
NNFUZZ_STORED_AS_NAMED(Fingerprint, images, hash, sizes)
NNFUZZ_STORED_AS_NAMED(UnjudgedOutput, output, text, dropped, differing)

namespace {

void runtime_fields(auto& record, const auto& field) {
  field("model", record.model);
  field("name", record.name);
  field("version", record.version);
  field("precision", record.precision);
}

void job_fields(auto& job, const auto& field) {
  field("seed", job.request.random_seed);
  field("shard", job.request.shard);
  field("shards", job.request.shards);
  field("budget_runs", job.request.budget.runs);
  field("budget_seconds", job.request.budget.seconds);
  field("budget_coverage", job.request.budget.coverage);
  field("max_broken", job.request.gates.max_broken);
  field("max_disagreement", job.request.gates.max_disagreement);
  field("max_lost", job.request.gates.max_lost);
  field("tolerance", job.request.gates.tolerance);
  field("ignored_outputs", job.request.gates.ignored_outputs);
  field("flat_images", job.flat_images);
  field("advice", job.advice);
  field("guessed_order", job.guessed_order);
  field("guessed_preprocess", job.guessed_preprocess);
  field("doubt", job.doubt);
  field("hurried_set_up", job.hurried_set_up);
  field("advised", job.advised);
  field("classes_counted", job.classes_counted);
  field("skipped_images", job.skipped_images);
  field("images", job.images);
  field("classes", job.classes);
  field("met_all_images", job.met_all_images);
  field("fingerprint", job.fingerprint);
  field("unknown_classes", job.unknown_classes);
  field("unjudged_outputs", job.unjudged_outputs);
  field("profile_source", job.profile_source);
  field("rounds", job.progress.rounds);
  field("inputs", job.progress.inputs);
  field("rejected", job.progress.rejected);
  field("seconds", job.progress.seconds);
  field("serial_seconds", job.progress.serial_seconds);
  field("opening_seconds", job.progress.opening_seconds);
  field("closing_seconds", job.progress.closing_seconds);
  field("input_seconds", job.progress.input_seconds);
  field("seeds_left_out", job.seeds_left_out);
  field("threads", job.progress.threads);
  field("stop", job.progress.stop);
  field("history", job.progress.history);
  field("command", job.request.command);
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

uint64_t inputs_of(const std::vector<Job>& jobs) {
  uint64_t inputs = 0;
  for (const Job& job : jobs) inputs += job.progress.inputs;
  return inputs;
}

}  // namespace nnfuzz
