#include "generator/assessment.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/random.h"
#include "generator/measures.h"
#include "generator/sample.h"
#include "model/predictor.h"
#include "stats/rates.h"

namespace nnfuzz {
namespace {

enum Branch { kDrawn, kReal, kShifts };

// Images with what the models make of them.
struct Side {
  Samples samples;
  PredictionBatch by_model;
  PredictionBatch by_judge;  // empty without one

  Side(Samples images, const AssessTask& task, WorkerPool& pool)
      : samples(std::move(images)),
        by_model(ParallelPredictor(task.model, pool).predict(samples.images.span())) {
    if (task.judge != nullptr)
      by_judge = ParallelPredictor(*task.judge, pool).predict(samples.images.span());
  }
};

Json error_measures(const Side& side) {
  const auto& labels = side.samples.labels;
  Json measures = {{"images", labels.size()},
                   {"error_rate", 1 - accuracy(side.by_model.predicted, labels)}};
  for (const char* key :
       {"valid_error_rate", "worst_class_valid_error_rate", "valid_error_rate_by_class",
        "judge_agreement", "inception_score", "frechet_distance"}) {
    measures[key] = nullptr;
  }
  const PredictionBatch& judged = side.by_judge;
  if (judged.predicted.empty()) return measures;
  const ValidErrors valid = valid_error_rates(labels, side.by_model.predicted, judged.predicted);
  double worst = 1;
  for (const auto& [label, rate] : valid.by_class) {
    measures["valid_error_rate_by_class"][std::to_string(label)] = rate;
    if (rate > worst) continue;
    worst = rate;
    measures["worst_class_images"] = std::ranges::count(labels, label);
  }
  measures["valid_error_rate"] = valid.overall;
  measures["worst_class_valid_error_rate"] = worst;
  measures["judge_agreement"] = accuracy(judged.predicted, labels);
  measures["inception_score"] = inception_score(judged.all_scores, judged.width);
  return measures;
}

// Of the valid errors, the shares that stay errors.
void add_survival(const Side& side, const AssessTask& task, WorkerPool& pool, Json& measures) {
  measures.update({{"survives_shift", nullptr}, {"survives_jpeg", nullptr}});
  Samples errors{.images = {side.samples.images.shape, {}}};
  for (size_t i = 0; i < side.by_judge.predicted.size(); ++i) {
    const int32_t label = side.samples.labels[i];
    if (side.by_model.predicted[i] != label && side.by_judge.predicted[i] == label)
      errors.add(side.samples, i);
  }
  if (errors.size() == 0) return;
  measures["valid_errors"] = errors.size();
  const auto add = [&](const char* key, const Images& changed) {
    const PredictionBatch results = ParallelPredictor(task.model, pool).predict(changed.span());
    measures[key] = 1 - accuracy(results.predicted, errors.labels);
    measures["rates"][key] = rate_json(from_share(measures[key], errors.size()));
  };
  add("survives_shift",
      shifted_by_a_pixel(errors.images.span(), split_key(task.growth.key, kShifts)));
  add("survives_jpeg", through_jpeg(errors.images.span()));
}

// Both sides are measured from one half of the real images, with as many images as the other half:
// the distance shrinks with the count, so only equal counts compare.
void add_frechet(const PredictionBatch& drawn, const PredictionBatch& real, Json& ours,
                 Json& theirs) {
  const size_t width = real.neuron_count;
  if (width == 0) return;
  const size_t length = real.count / 2 * width;
  const std::span<const float> all = real.all_neurons;
  ours["frechet_distance"] =
      frechet_distance(std::span(drawn.all_neurons).first(length), all.first(length), width);
  theirs["frechet_distance"] =
      frechet_distance(all.subspan(length, length), all.first(length), width);
}

void add_neuron_measures(const Targeting& targeting, const std::vector<Growth>& trials,
                         Json& measures) {
  measures["target_value"] = targeting.value;
  measures["target_activation_rate"] = targeting.activation_rate;
  const std::vector<double> curve = median_coverage(trials);
  measures["coverage"] = curve.empty() ? 0 : curve.back();
  measures["coverage_by_tests"] = curve;
  for (const double coverage : {0.25, 0.5, 0.75, 0.9, 1.0}) {
    const auto effort = effort_to_reach(trials, coverage);
    measures["tests_to_cover"].push_back({{"coverage", coverage},
                                          {"tests", effort ? Json(effort->tests) : Json()},
                                          {"images", effort ? Json(effort->images) : Json()}});
  }
}

void add_intervals(Json& measures) {
  for (const std::string key : {"error_rate", "valid_error_rate", "worst_class_valid_error_rate",
                                "judge_agreement", "target_activation_rate"}) {
    if (measures[key].is_null()) continue;
    const uint64_t images = measures[key.starts_with("worst") ? "worst_class_images" : "images"];
    const Json rate = rate_json(from_share(measures[key], images));
    measures["rates"][key] = rate;
  }
}

std::string interval_cell(const Json& measures, const char* key) {
  return measures[key].is_null() ? "-" : interval_text(rate_from_json(measures["rates"][key]));
}

std::string cell(const Json& value, bool as_percent) {
  if (value.is_null()) return "-";
  if (value.is_number_integer()) return with_commas(value.get<size_t>());
  return as_percent ? percent(value.get<double>()) : fmt::format("{:.2f}", value.get<double>());
}

std::string row(const std::string& title, const std::string& ours, const std::string& theirs) {
  return fmt::format("{:<40}{:>20}{:>20}\n", title, ours, theirs);
}

}  // namespace

Taps judge_taps(const Graph& judge) {
  const std::vector<LayerSite> layers = default_layers(judge);
  if (layers.empty()) return {.logits = true};
  const size_t penultimate = std::max<size_t>(layers.size(), 2) - 2;
  return {.logits = true, .neurons = true, .layers = {layers[penultimate].name}};
}

Json assess_generator(const AssessTask& task, std::string& sheet, WorkerPool& pool,
                      Console& console) {
  const GrowthSettings& growth = task.growth;
  console.note(fmt::format("measuring {}", counted(task.images, "generated image")));
  DrawnSample sample =
      draw_sample(task.generator, task.images, split_key(growth.key, kDrawn), pool);
  const Side drawn(std::move(sample.samples), task, pool);
  Samples matching =
      matching_sample(task.real.samples, drawn.samples.labels, split_key(growth.key, kReal));
  if (matching.size() == 0) {
    throw InputError("--data: it has no image of the classes drawn; raise --images");
  }
  const Side real(std::move(matching), task, pool);
  sheet = sample_sheet_png(drawn.samples, drawn.by_model.predicted, drawn.by_judge.predicted,
                           task.real.info.class_names);

  Json ours = error_measures(drawn);
  Json theirs = error_measures(real);
  add_survival(drawn, task, pool, ours);
  add_survival(real, task, pool, theirs);
  add_frechet(drawn.by_judge, real.by_judge, ours, theirs);
  ours["nearest_neighbour"] = nearest_distance(drawn.samples, drawn.samples, pool);
  ours["nearest_real"] = nearest_distance(drawn.samples, real.samples, pool);
  theirs["nearest_neighbour"] = nearest_distance(real.samples, real.samples, pool);
  theirs["nearest_real"] = Json(theirs["nearest_neighbour"]);

  console.note(fmt::format("growing {} of up to {}", counted(growth.trials, "suite"),
                           counted(growth.tests, "test")));
  const ScaledNeurons drawn_neurons(drawn.by_model.all_neurons, task.model.layer_sizes());
  const ScaledNeurons real_neurons(real.by_model.all_neurons, task.model.layer_sizes());
  add_neuron_measures(measure_targets(drawn_neurons, sample.neurons, growth.threshold),
                      grow_generated(task.generator, task.model, growth, pool), ours);
  add_neuron_measures(measure_untargeted(real_neurons, sample.neurons, growth.threshold),
                      grow_real(real_neurons, growth), theirs);
  add_intervals(ours);
  add_intervals(theirs);
  ours.update({{"neurons", task.model.neurons()},
               {"nc_threshold", growth.threshold},
               {"max_tests", growth.tests},
               {"trials", growth.trials},
               {"real", theirs}});
  return ours;
}

std::string assessment_text(const Json& assessment) {
  const Json& real = assessment["real"];
  std::string text = row("", "generated", "real");
  const auto add = [&](const std::string& title, const char* key, bool as_percent) {
    text += row(title, cell(assessment[key], as_percent), cell(real[key], as_percent));
  };
  add("images", "images", false);
  const auto add_rate = [&](const std::string& title, const char* key) {
    add(title, key, true);
    if (!assessment[key].is_null())
      text += row("  95% interval", interval_cell(assessment, key), interval_cell(real, key));
  };
  add_rate("errors", "error_rate");
  add_rate("valid errors", "valid_error_rate");
  add_rate("valid errors in the worst class", "worst_class_valid_error_rate");
  if (assessment.contains("worst_class_images")) add("  images", "worst_class_images", false);
  add_rate("valid errors that survive a shift", "survives_shift");
  add_rate("valid errors that survive JPEG", "survives_jpeg");
  add_rate("judge gives the label", "judge_agreement");
  add("Inception-style score", "inception_score", false);
  add("Frechet distance from real images", "frechet_distance", false);
  add("L2 to the nearest image of the set", "nearest_neighbour", false);
  add("L2 to the nearest real image", "nearest_real", false);
  add("target neuron's scaled value", "target_value", false);
  add_rate(fmt::format("target neuron above {}", assessment["nc_threshold"].get<double>()),
           "target_activation_rate");
  add(fmt::format("coverage within {}", counted(assessment["max_tests"].get<size_t>(), "test")),
      "coverage", true);
  for (size_t i = 0; i < real["tests_to_cover"].size(); ++i) {
    const Json& ours = assessment["tests_to_cover"][i];
    text += row(fmt::format("  tests to cover {} of {}", percent(ours["coverage"].get<double>(), 0),
                            counted(assessment["neurons"].get<size_t>(), "neuron")),
                cell(ours["tests"], false), cell(real["tests_to_cover"][i]["tests"], false));
  }
  return text +
         (assessment["valid_error_rate"].is_null()
              ? "\nNoise is misclassified too. To learn which errors still show their class, give "
                "--judge:\na classifier that had no part in the generator's training.\n"
              : "\nAn error is valid if the judge gives the requested class, so validity is "
                "model-labelled.\n");
}

}  // namespace nnfuzz
