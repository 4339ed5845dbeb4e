#include <nlohmann/json.hpp>

#include "advice/advice.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "errors/page.h"
#include "errors/tables.h"
#include "flags/model_flags.h"
#include "report/data_page.h"
#include "store/suite.h"

namespace nnfuzz {
namespace {

struct ErrorsFlags {
  ModelFlags model;
  std::string data;
  std::string out;
  std::vector<std::string> columns;
  std::string sweep;
  uint64_t max_images = 0;
  uint64_t seed = 0;
  bool force = false;
};

struct ErrorsFiles {
  fs::path folder;
  fs::path page = folder / "report.html";
  fs::path json = folder / "errors.json";
  fs::path mistakes = folder / "mistakes.csv";
  fs::path suspects = folder / "suspect_labels.csv";

  void claim(bool force) const {
    if (is_run(folder))
      throw InputError("{}: holds a run, whose report this would replace; give another --out",
                       folder.string());
    claim_output_folder(folder);
    for (const fs::path& file : {page, json, mistakes, suspects}) claim_output_file(file, force);
  }
};

Census census_of(Context& context, const ErrorsFlags& flags, const Model& model,
                 DataReader& reader) {
  if (!reader.info().labelled) {
    throw InputError(
        "{}: has no labels for {}, so no answer can be called wrong; give labelled data, or use "
        "`nnfuzz sweep`, which needs none",
        flags.data, model.task().words.model);
  }
  std::vector<FactColumn> facts = own_image_facts(reader);
  for (const std::string& table : flags.columns) {
    for (FactColumn& column : read_image_facts(table, reader, context.console)) {
      std::erase_if(facts, [&](const FactColumn& earlier) { return earlier.name == column.name; });
      facts.push_back(std::move(column));
    }
  }
  Census census =
      take_census(model, reader, std::move(facts), flags.max_images, context.pool, context.console);
  if (census.images.empty())
    throw InputError("{}: none of the images tried can be read; replace them", flags.data);
  if (census.figures.empty()) {
    throw InputError(
        "{}: no answer of {} can be called wrong, since that takes feature vectors, and two images "
        "of one class; use `nnfuzz sweep`",
        flags.data, model.name());
  }
  return census;
}

// A wrong set-up would explain the mistakes better than any slice does.
Advice advice_on(Context& context, const ErrorsFlags& flags, const DataOptions& options,
                 const Analysis& analysis) {
  const Estimate& figure = analysis.census.figures[0].second;
  if (!is_suspicious(figure, *analysis.model)) return {};
  context.console.status("Trying other set-ups");
  return advise({*analysis.model, flags.data, options, true, context.pool, {}, figure.value});
}

int show_errors(Context& context, const ErrorsFlags& flags) {
  const ErrorsFiles files{flags.out};
  files.claim(flags.force);
  const Model model =
      flags.model.open(flags.data, context, [](const ModelSpec& spec) { return Model(spec); });
  model.warn(context.console);
  const SweptConditions swept =
      flags.sweep.empty() ? SweptConditions() : read_sweep(flags.sweep, model);
  const DataOptions options = flags.model.data_options(model);
  const auto reader = open_data(flags.data, options, context.pool, context.console);
  Analysis analysis(model, census_of(context, flags, model, *reader), swept, flags.seed,
                    context.pool);
  const Advice advice = advice_on(context, flags, options, analysis);
  if (!advice.text.empty()) analysis.doubt_set_up(advice);

  const Json marks = saved_marks(files.folder / "marks.json", context.console);
  Json json = analysis_json(analysis);
  json["page"] = files.page.string();
  write_file(files.page, analysis_page(analysis, marks, *reader, context.pool));
  write_file(files.json, json_text(json) + "\n");
  write_file(files.mistakes, mistakes_csv(analysis.census));
  write_file(files.suspects, suspects_csv(analysis, marks));
  context.print(json, fmt::format("{}\nLook:      {}\n", analysis_text(analysis),
                                  one_line(files.page.string())));
  return kExitOk;
}

}  // namespace

void add_errors(Program& program) {
  Command& command = program.add_command(
      "errors", "What does a model get wrong on your labelled images, and what should you collect?",
      "nnfuzz errors model.onnx --data photos/ --preprocess imagenet --out errors");
  auto& flags = command.on_run(show_errors);
  command.add("--data", &flags.data, "DATA", "Labelled images that the model was not trained on")
      .required();
  command.add("--out", &flags.out, "DIR", "Where to write the page, the JSON and the tables")
      .required();
  command.add("--columns", &flags.columns, "FILE.csv",
              "A table of facts to slice by, with an `image` or `row` column; repeatable. A table "
              "given as --data is used too");
  command.add("--sweep", &flags.sweep, "RUN",
              "A sweep of this model, to see which of its weak conditions the data lack");
  command.add("--force", &flags.force, "",
              "Replace the files of an earlier analysis; marks.json stays");
  command.add("--max-images", &flags.max_images, "N", "Take N images, evenly spread, or all for 0");
  command.add("--seed", &flags.seed, "S",
              "Decides which images choose a slice, and which confirm it");
  flags.model.add_to(command);
  command.set_usual({"--columns", "--sweep", "--preprocess", "--classes", "--masks",
                     "--score-threshold", "--force"});
}

}  // namespace nnfuzz
