#include "learn/commands/retrain_flags.h"

#include <algorithm>
#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "flags/values.h"
#include "generator/sample.h"
#include "store/suite.h"

namespace nnfuzz {
namespace {

struct Findings {
  Samples samples;
  // Mutants of one seed share a group; any other image shares one only with its copies.
  std::vector<int64_t> groups;

  void add(const Samples& more, const std::vector<int64_t>& seeds) {
    append(samples, more);
    for (size_t i = 0; i < more.size(); ++i) {
      const bool mutant = !seeds.empty() && seeds[i] >= 0;
      groups.push_back(mutant ? seeds[i] : static_cast<int64_t>(hash_bytes(more.images[i])));
    }
  }
};

void add_run(const std::string& run, const RetrainFlags& flags, const Model& model,
             Findings& findings) {
  Suite suite = load_findings(run, flags.selection);
  if (suite.labels.empty()) {
    throw InputError("{}: it has no findings to add; run it for longer", run);
  }
  if (suite.images.shape != model.shape() || std::ranges::max(suite.labels) >= model.classes()) {
    throw InputError(
        "{}: its findings ({}) do not fit {} ({}, {} classes); give a run of this model", run,
        suite.images.shape.text(), model.name(), model.shape().text(), model.classes());
  }
  findings.add({std::move(suite.images), std::move(suite.labels)}, suite.seeds);
}

}  // namespace

Split load_added(const RetrainFlags& flags, const Model& model, Context& context) {
  const double share = parse_percent("--hold-out", flags.hold_out);
  Findings findings;
  for (const std::string& path : flags.add) {
    if (is_run(path)) {
      add_run(path, flags, model, findings);
    } else {
      const DataOptions options = flags.model.data_options(model);
      findings.add(load_labelled(path, options, context.pool, context.console).samples, {});
    }
  }
  return split_groups(findings.samples, findings.groups, share,
                      split_key(flags.training.seed, kHoldOut));
}

void RetrainFlags::add_to(Command& command) {
  training.add_files(command, "the retrained model");
  command.add("--test", &test, "DATA", "Labelled images to judge on, none of them in --data")
      .required();
  command.add("--search", &search, "",
              "Train on each image's hardest mutant, found anew at every step");
  command.add("--time", &time, "T", "For the whole command, with its controls and their table");
  command.section("Findings");
  command.add("--add", &add, "RUN|DATA", "Findings or other images to add");
  command.add("--hold-out", &hold_out, "PCT", "Findings to measure on instead; mutants by seed");
  command.add("--per-bucket", &selection.per_bucket, "K",
              "A run's findings from each bucket, 0 for all; by default as in export");
  command.add("--referee-kept", &selection.referee_kept_only, "",
              "Take only findings whose label the run's referee keeps");
  command
      .add("--repeat", &repeat, "N",
           "Copies of each finding in an epoch; by default up to 10, to reach a tenth of DATA")
      .range(1, 1000);
  command.section("The table");
  command.add("--no-controls", &no_controls, "", "Train only `after`, and give it all the time");
  command.add("--save", &save, "ROWS", "Also write these rows' models, as OUT.ROW.onnx")
      .commas()
      .choices({"control", "augmented", "after"});
  command
      .add("--runs", &runs, "N", "Inputs of each row's fresh search; by default up to 300 a seed")
      .range(1, 1e10);
  command.add("--max-seeds", &max_seeds, "N",
              "Images of --test to search, or all for 0; by default up to 1,000");
  command.section("Training");
  command
      .add("--epochs", &epochs, "N",
           "Passes over the images; by default 5, or all that --time allows")
      .range(1, 100'000);
  add_augment_flag(command, augment, "none");
  training.add_training(command, "64", "0.002 or less, by the model's size");
  mutation.add_to(command);
  command.section("Model");
  model.add_to(command);
}

void RetrainFlags::check() const {
  if (!search && add.empty())
    throw InputError(
        "retrain: there is nothing to train on but --data; give --search, or --add RUN");
  if (no_controls &&
      std::ranges::any_of(save, [](const std::string& row) { return row != "after"; }))
    throw InputError(
        "--save: those rows are not trained under --no-controls; leave out one of the two");
}

double RetrainFlags::seconds() const { return time.empty() ? 0 : parse_duration("--time", time); }

fs::path RetrainFlags::file_of(const std::string& row) const {
  if (row == "after") return training.out;
  if (std::ranges::count(save, row) == 0) return {};
  return fs::path(training.out).replace_extension(row + ".onnx");
}

}  // namespace nnfuzz
