#include "advice/advice.h"

#include <fmt/ranges.h>

#include "advice/alternatives.h"
#include "advice/causes.h"
#include "advice/reordering.h"
#include "advice/set_up_search.h"

namespace nnfuzz {
namespace {

struct OutOfTime : std::exception {};

Advice out_of_time(const Model& model) {
  const std::string& usual = usual_spec(model);
  const bool unusual = !usual.empty() && usual != model.preprocess().spec;
  return {
      .cut_short = true,
      .text = "there was no time to try other set-ups, which `nnfuzz inspect --data` does; " +
              (unusual ? "such a model usually takes --preprocess " + usual : usual_causes(model))};
}

std::string about_findings(const AdviceRequest& request, SetUp now) {
  return request.labelled && request.model.task().parts.label && now.figure() == 0
             ? " (unless these are findings, which fail by design)"
             : "";
}

std::string diagnosis(const Preprocess& a, const Preprocess& b) {
  return b.framing.alpha && !a.framing.alpha       ? "the images' ink is in their alpha channel; "
         : b.is_transposed() && !a.is_transposed() ? "the images seem to be transposed; "
         : b.inverted && !a.inverted               ? "the images seem to be inverted; "
                                                   : "";
}

std::string mean_chance_of_labels(const AdviceSample& sample, SetUp set_up) {
  double sum = 0;
  for (size_t place = 0; place < sample.size(); ++place)
    sum += class_chance(set_up.feeding->output(place), *sample[place].truth.label + set_up.offset);
  return percent(sum / static_cast<double>(sample.size()), 0);
}

std::string gain_text(const AdviceSample& sample, SetUp best, SetUp now) {
  const AdviceRequest& request = sample.request();
  const TaskInfo& task = request.model.task();
  const std::string images = "on a sample of " + counted(sample.size(), "image");
  if (request.labelled) {
    std::string figures =
        fmt::format("{}, its {} is then {}, and now {}", images,
                    make_task(advised_spec(request.model))->metrics()[0]->info().title,
                    percent(best.figure(), 1), percent(now.figure(), 1));
    if (!task.parts.label && best.figure() > now.figure()) return figures;
    if (!task.parts.label) {
      return fmt::format("{}; but it scores the labelled {}s higher, which is steadier evidence",
                         figures, task.words.object);
    }
    return fmt::format("{}; its mean confidence in the right class is then {}, and now {}{}",
                       figures, mean_chance_of_labels(sample, best),
                       mean_chance_of_labels(sample, now), about_findings(request, now));
  }
  const Bearing then = best.feeding->bearing();
  const Bearing before = now.feeding->bearing();
  if (!task.parts.label) {
    return fmt::format("{}, it is then sure of {}, and now of {}", images,
                       counted(then.sure, task.words.object), before.sure);
  }
  return fmt::format(
      "{}, it then answers with {} and a mean confidence of {}, and now with {} and {}", images,
      counted(then.classes, "class"), percent(then.confidence, 0), before.classes,
      percent(before.confidence, 0));
}

// With no text yet.
Advice flags_for(const Model& better, const Model& now, std::optional<int> label_offset) {
  Advice advice;
  std::vector<std::string> flags;
  if (better.preprocess().spec != now.preprocess().spec) {
    advice.preprocess = better.preprocess().spec;
    flags.push_back("--preprocess " + advice.preprocess);
  }
  if (better.input().planar != now.input().planar)
    flags.push_back("--layout " + better.spec().layout);
  if (label_offset) flags.push_back(fmt::format("--label-offset {}", *label_offset));
  advice.flags = fmt::to_string(fmt::join(flags, " "));
  return advice;
}

Advice to_reorder(const AdviceSample& sample, const Feeding& feeding, const std::string& how,
                  const std::string& gain) {
  Advice advice = flags_for(feeding.model(), sample.request().model, std::nullopt);
  advice.reordered = advice.decisive = true;
  advice.text = fmt::format(
      "the labels seem to be in another order than the model's classes ({}); list the classes in "
      "the model's order with --classes{}: {}",
      how, advice.flags.empty() ? "" : ", and give " + advice.flags, gain);
  return advice;
}

// A wrong feed can swap classes too, so an order must do clearly better than the best feed.
std::optional<Advice> advise_order(const AdviceSample& sample, SetUp best, SetUp now) {
  size_t right = 0;
  size_t things = 0;
  for (const std::vector<Naming>& image : best.feeding->namings(best.offset)) {
    things += image.size();
    right += std::ranges::count_if(image, [](Naming one) { return one.first == one.second; });
  }
  for (const Feeding* feeding : {now.feeding, best.feeding}) {
    const std::optional<Reordering> order = find_reordering(*feeding);
    if (order && order->right > right + std::max<size_t>(things / 50, 3)) {
      return to_reorder(
          sample, *feeding, reordering_text(*order, sample.class_names()),
          fmt::format("it then gets the class of {} of {} right, and now of {}{}", order->right,
                      counted(order->things, feeding->model().task().words.object),
                      order->right_now, about_findings(sample.request(), now)));
    }
    if (best.feeding == now.feeding) break;
  }
  return std::nullopt;
}

Advice to_change(const AdviceSample& sample, const SetUpSearch& search, SetUp best, SetUp now) {
  const Model& model = sample.request().model;
  const Model& better = best.feeding->model();
  const std::string gain = gain_text(sample, best, now);
  const auto offset = best.offset != 0 ? flag_for_offset(sample, best.offset) : std::nullopt;
  if (best.offset != 0 && !offset) {
    return to_reorder(sample, *best.feeding,
                      best.offset > 0 ? "its own are one higher" : "its own are one lower", gain);
  }
  Advice advice = flags_for(better, model, offset);
  advice.decisive = sample.request().labelled && best.figure() > now.figure() + 0.02 &&
                    surely_beats(sample, {best, 0.002}, now);
  const std::string source = advice.preprocess.empty() || !search.is_usual(best) ? ""
                             : model.described_preprocess().empty()
                                 ? ", as is usual for " + model.head().reading.name
                                 : ", as the model's own description says";
  advice.text = fmt::format("{}try {}{}: {}", diagnosis(model.preprocess(), better.preprocess()),
                            advice.flags, source, gain);
  return advice;
}

}  // namespace

bool is_near_zero(double figure, const Model& model) {
  const Parts parts = model.task().parts;
  if (parts.values) return false;
  const double chance = 1.0 / model.classes();
  return !(figure > (parts.label ? chance + 0.25 * (1 - chance) : parts.boxes ? 0.1 : 0.2));
}

// A good model's mAP or F1 is far lower than its accuracy would be. Mean IoU may be half
// background.
bool is_suspicious(const Estimate& figure, const Model& model) {
  const Parts parts = model.task().parts;
  const std::string& usual = usual_spec(model);
  if (parts.values) return false;
  if (is_near_zero(figure.value, model)) return true;
  if (!usual.empty() && usual != model.preprocess().spec && figure.value < 0.9) return true;
  return parts.label ? figure.high < model.budgets().suspicious_accuracy
                     : figure.value < (parts.mask        ? 0.55
                                       : parts.figures() ? 0.2
                                                         : 0.3);
}

void AdviceRequest::check_time() const {
  if (deadline.passed()) throw OutOfTime();
}

Advice advise(const AdviceRequest& request) try {
  request.check_time();
  Console silent = Console::silent();  // the user has seen what there is to say about this data
  const auto reader = open_data(request.data, options_for_sample(request.model, request.options),
                                request.pool, silent);
  AdviceSample sample(request, *reader);
  sample.read(*reader);
  return advise(sample);
} catch (const OutOfTime&) {
  return out_of_time(request.model);
}

Advice advise(AdviceSample& sample) try {
  // No answer of an embedder is right or wrong, so nothing tells two set-ups apart.
  if (sample.size() == 0 || sample.request().model.task().parts.values) return {};
  const AdviceRequest& request = sample.request();
  SetUpSearch search(sample);
  const SetUp now = search.start();
  const SetUp best = search.best();
  if (const auto order = request.labelled ? advise_order(sample, best, now) : std::nullopt)
    return *order;
  if (best != now) return to_change(sample, search, best, now);
  if (!search.starts_lost()) return {};
  if (request.model.is_recorded()) {
    return {.text =
                "its rows may be in another order than the data's, or be read with another --size "
                "or --preprocess than the device had; `nnfuzz diagnose` compares it with the model "
                "that it is from"};
  }
  return {
      .text = fmt::format(
          "{}{}. On {}, nnfuzz tried {} to feed it (normalisation, channel order and framing){}, "
          "and none surely mends that",
          likely_cause(sample, *now.feeding), about_findings(request, now),
          counted(sample.size(), "image"), counted(search.feeds_tried(), "other way"),
          request.labelled ? ", labels moved by one and other class orders" : "")};
} catch (const OutOfTime&) {
  return out_of_time(sample.request().model);
}

std::string explain_flat_images(const std::filesystem::path& data, DataOptions options,
                                WorkerPool& pool) {
  Console silent = Console::silent();
  options.framing.alpha = true;
  const Images images = load_data(data, options, pool, silent, 16).samples.images;
  size_t flat = 0;
  for (size_t i = 0; i < images.count(); ++i) flat += is_flat(images.shape, images[i]) ? 1 : 0;
  return 2 * flat > images.count() ? "check how they were saved"
                                   : "their ink is only in the alpha channel, which is dropped; "
                                     "add :alpha to --preprocess to read it";
}

}  // namespace nnfuzz
