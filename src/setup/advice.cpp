#include "setup/advice.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "runtime/runner.h"
#include "stats/gates.h"

namespace nnfuzz {
namespace {

// The presets, then the statistics that tutorials for MNIST and CIFAR-10 use.
std::vector<std::string> preprocess_candidates(const Model& model) {
  std::vector<std::string> specs{model.preprocess().spec, "unit", "raw", "signed"};
  if (model.shape().channels == 1) {
    specs.emplace_back("mean=0.1307:std=0.3081");
    return specs;
  }
  specs.insert(specs.end(), {"imagenet", "caffe"});
  if (model.shape().width <= 64)
    specs.emplace_back("mean=0.4914,0.4822,0.4465:std=0.247,0.2435,0.2616");
  for (size_t i = 0, count = specs.size(); i < count; ++i) {
    specs.push_back(specs[i] + (parse_preprocess(specs[i]).bgr ? ":rgb" : ":bgr"));
  }
  return specs;
}

class Trials {
 public:
  Trials(const std::filesystem::path& data, const DataOptions& options, size_t size,
         WorkerPool& pool)
      : data_(&data), options_(&options), size_(size), pool_(&pool) {}

  // Tries the model as it is with each label offset, and remembers the best so far.
  void attempt(const Model& model, const std::string& flags, const std::string& preprocess = "") {
    const Samples& samples = sample(model.preprocess().framing);
    const Results results = ParallelRunner(model, *pool_).run(samples.images.span());
    for (const int offset : {0, 1, -1}) {
      std::vector<int32_t> labels = samples.labels;
      for (int32_t& label : labels) label += offset;
      const double score = accuracy(results.predicted, labels);
      if (current_ < 0) current_ = score;
      if (score <= best_.accuracy) continue;
      const int total = options_->label_offset + offset;
      best_ = {offset == 0 ? flags : fmt::format("{} --label-offset {}", flags, total), score,
               preprocess};
    }
  }

  bool none_right() const { return current_ == 0; }

  Advice conclude(int classes) {
    // Two standard errors of the difference, and at least five points.
    const double noise = 2 * std::sqrt(2 * std::max(current_ * (1 - current_), 0.02) /
                                       static_cast<double>(samples_.begin()->second.size()));
    const double chance = 1.0 / classes;
    if (best_.accuracy > std::max(current_, chance) + std::max(noise, 0.05) &&
        best_.accuracy > chance + 0.2) {
      best_.flags.erase(0, 1);
      const size_t count = samples_.begin()->second.size();
      best_.text = fmt::format(
          "try {}: the model then gets {:.0f} of a sample of {} right, and now {:.0f}", best_.flags,
          best_.accuracy * count, counted(count, "image"), current_ * count);
      return best_;
    }
    if (current_ > chance + 0.25 * (1 - chance)) return {};
    return {
        .text =
            "no other preset, channel order or label offset helps; check that the labels are in "
            "the model's class order (--classes) and that the data is of the model's task"};
  }

 private:
  const Samples& sample(Framing framing) {
    auto [entry, added] = samples_.try_emplace(framing);
    if (added) {
      DataOptions options = *options_;
      options.framing = framing;
      Console silent = Console::silent();  // the user has seen what there is to say about this data
      entry->second = load_data(*data_, options, *pool_, silent, size_).samples;
    }
    return entry->second;
  }

  const std::filesystem::path* data_;
  const DataOptions* options_;
  size_t size_;
  WorkerPool* pool_;
  std::map<Framing, Samples> samples_;
  double current_ = -1;  // the first attempt's
  Advice best_;
};

}  // namespace

bool is_suspicious(double accuracy, const Model& model) {
  return accuracy < model.budgets().suspicious_accuracy;
}

Advice advise(const Model& model, const std::filesystem::path& data, const DataOptions& options,
              WorkerPool& pool) {
  Trials trials(data, options, model.budgets().advice_images, pool);
  const std::vector<std::string> specs = preprocess_candidates(model);
  for (size_t i = 0; i < specs.size(); ++i) {
    if (i > 0 && specs[i] == specs[0]) continue;
    trials.attempt(model.with_preprocess(specs[i]), i == 0 ? "" : " --preprocess " + specs[i],
                   i == 0 ? "" : specs[i]);
  }
  if (model.input().layout() == "flat" && model.shape().channels > 1) {
    ModelSpec spec = model.spec();
    spec.layout = model.input().planar ? "nhwc" : "nchw";
    trials.attempt(Model(model.file(), spec), " --layout " + spec.layout);
  }
  Advice advice = trials.conclude(model.classes());
  if (trials.none_right()) advice.text += " (unless these are findings, which fail by design)";
  return advice;
}

Advice advise_without_labels(const Model& model, const std::filesystem::path& data,
                             const DataOptions& options, WorkerPool& pool) {
  Console silent = Console::silent();
  const Samples samples =
      load_data(data, options, pool, silent, model.budgets().advice_images).samples;
  Advice advice{
      .text = "no other preset changes that; if the images are of one class, say so with labels"};
  double best = 0;
  for (const std::string& spec : preprocess_candidates(model)) {
    const Model fed = model.with_preprocess(spec);
    const Results results = ParallelRunner(fed, pool).run(samples.images.span());
    if (is_one_answer(results.predicted) || std::ranges::min(results.predicted) < 0) continue;
    std::map<int32_t, double> shares;
    double sureness = 0;
    for (size_t i = 0; i < results.count; ++i) {
      shares[results.predicted[i]] += ratio(1, results.count);
      sureness += confidence(results.logits(i), results.predicted[i]) / results.count;
    }
    double entropy = 0;
    for (const auto [label, share] : shares) entropy -= share * std::log(share);
    // An earlier preset is the commoner, so a later one has to be clearly better.
    if (entropy * sureness <= 1.05 * best) continue;
    best = entropy * sureness;
    advice = {.flags = "--preprocess " + spec, .preprocess = spec};
    advice.text = fmt::format("try {}: it spreads the answers for {} over {}", advice.flags,
                              counted(results.count, "image"), counted(shares.size(), "class"));
  }
  return advice;
}

}  // namespace nnfuzz
