#include "store/merge.h"

#include <nlohmann/json.hpp>
#include "base/error.h"
#include "base/hash.h"
#include "base/syntax.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "flags/runtime_flags.h"
#include "report/summary.h"
#include "store/run_inputs.h"
#include "triage/triage.h"

namespace nnfuzz {
namespace {

struct MergeFlags {
  std::vector<std::string> runs;
  std::string out;
  bool force = false;
  std::vector<std::string> models;
  std::string inputs;
  GateFlags gates;
  RuntimeFlags runtimes;
};

// The first run's settings, with each model recorded where this machine has it.
RunSettings relocated_settings(const MergeFlags& flags, const std::vector<RunStore>& runs) {
  const RunFolder out(flags.out);
  RunSettings settings = runs[0].settings();
  // False if no model has that hash.
  const auto place_at = [&](const fs::path& place, const std::string& hash, bool only_if_lost) {
    bool known = false;
    for (ModelRecord* model : settings.models()) {
      if (model->file.hash != hash) continue;
      known = true;
      if (!only_if_lost || out.locate(model->file).empty()) model->file = out.record(place, hash);
    }
    return known;
  };
  for (const RunStore& run : runs) {
    for (RunSettings own = run.settings(); const ModelRecord* model : own.models()) {
      const fs::path place = run.folder().locate(model->file);
      if (!place.empty()) place_at(place, model->file.hash, true);
    }
  }
  for (const std::string& model : flags.models) {
    // As the plain file that a Python function is given, or else as a graph.
    if (!place_at(model, to_hex(hash_model({.path = model, .runtime = std::string(kLiteRt)})),
                  false) &&
        !place_at(model, to_hex(hash_model({.path = model})), false)) {
      throw InputError("{}: is none of the runs' models; give the file that they were made with",
                       model);
    }
  }
  const std::vector<std::string> libraries =
      flags.runtimes.libraries.values(settings, "onnxruntime");
  for (size_t i = 0; i < libraries.size(); ++i) {
    std::string& own = settings.models()[i]->spec.onnxruntime;
    const std::string& given = libraries[i].empty() ? libraries[0] : libraries[i];
    if (!own.empty() && !given.empty()) own = given;
  }
  return settings;
}

void protect_listed(const std::string& file) {
  const std::string text = read_text(file);
  require_json(text, file);
  const Json list = Json::parse(text);
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string)) {
    throw InputError(R"({}: is no JSON list of paths; write it like ["seeds.npz"])", file);
  }
  for (const Json& path : list) protect_input(path.get<std::string>());
}

int merge(Context& context, const MergeFlags& flags) {
  const RunFolder out(flags.out);
  std::vector<RunStore> runs;
  for (const std::string& run : flags.runs) {
    runs.push_back(RunStore::open(run));
    protect_run(runs.back());
    if (fs::exists(out.path()) && fs::equivalent(run, out.path())) {
      throw InputError("{}: is one of the runs to merge; choose another --out", flags.out);
    }
  }
  if (!flags.inputs.empty()) protect_listed(flags.inputs);
  out.check_new(flags.force);
  const RunSettings settings = relocated_settings(flags, runs);
  const Gates gates = flags.gates.gates(*settings.kind);
  RunStore store = merge_runs(runs, out, settings);
  try {
    triage(store, load_models(out, flags.runtimes.applied_to(settings), false), context.pool,
           context.console);
  } catch (const InputError& error) {
    if (!settings.against.empty()) {
      context.console.warn(
          fmt::format("no layer is blamed: {} (--model says where a model is)", error.what()));
    } else if (!settings.kind->swept) {
      context.console.note(fmt::format("Findings are not minimised: {}", error.what()));
    }
  }
  const Summary summary = present(context, store, gates);
  return flags.gates.given() && !summary.gates_pass() ? kExitGateFailed : kExitOk;
}

}  // namespace

void add_merge(Program& program) {
  Command& command =
      program.add_command("merge", "Unite shards, or runs with different random seeds",
                          "nnfuzz merge shard1 shard2 --out run");
  auto& flags = command.on_run(merge);
  command.add("RUN", &flags.runs, "", "Runs of one model, data and settings").required();
  command.add("--out", &flags.out, "RUN", "The folder to make").required();
  command.add("--force", &flags.force, "", "Replace a run that is there");
  command.add("--model", &flags.models, "FILE",
              "Where a model of runs from other machines is on this one; repeatable");
  command.add("--inputs", &flags.inputs, "LIST",
              "A JSON list of the runs' other inputs on this machine, which no output may replace");
  flags.gates.add_to(command);
  flags.runtimes.add_to(command);
}

}  // namespace nnfuzz
