#include "setup/common_classes.h"

#include <numeric>
#include <ranges>

#include "advice/survey_data.h"
#include "base/error.h"
#include "data/order.h"
#include "model/class_order.h"
#include "model/data_options.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

// The models in the classes of one of them.
class Ordering {
 public:
  Ordering(const std::vector<Model>& models, size_t first, const fs::path& data,
           DataOptions options, WorkerPool& pool)
      : models_(&models),
        first_(first),
        data_(&data),
        options_(with_classes_of(models[first], std::move(options))),
        pool_(&pool),
        classes_(options_.class_names, options_.classes) {
    for (const Model& model : models) maps_.push_back(classes_.add(model));
    if (is_plain()) return;
    const auto reader = open(models[0]);
    numbered_ = reader->info().labelled && !reader->info().by_name;
    unite_pairs(*reader);
  }

  // Whether the labels are numbers that would mean other classes in another model's order.
  bool is_in_doubt() const { return numbered_ && !is_plain(); }

  // By the task's main metric, on images of the classes that the models number differently. It
  // takes up to `images` of them, and lowers that number if the deadline stops it.
  double score(size_t model, size_t& images, const Deadline& deadline) const {
    constexpr size_t kMostSearched = 100'000;
    const Model mapped = in_these_classes(model);
    const auto reader = open(mapped);
    const size_t all = reader->info().rows;
    std::vector<uint32_t> rows;
    for (const uint32_t row :
         stratified_order(std::vector<int32_t>(std::min(all, kMostSearched)), 0)) {
      if (std::ranges::any_of(reader->classes_in(row), [&](int32_t label) { return moves(label); }))
        rows.push_back(row);
      if (rows.size() == images) break;
    }
    Metrics metrics(RunSettings{.model = {.spec = mapped.spec()}});
    const size_t step = deadline.is_set() ? 8 * mapped.good_batch() : rows.size();
    for (size_t done = 0; done < rows.size(); done += step) {
      if (done > 0 && deadline.passed()) {
        images = done;
        break;
      }
      const auto some = std::span(rows).subspan(done, std::min(step, rows.size() - done));
      std::ranges::sort(some);
      survey_rows(mapped, *reader, some, *pool_, silent_,
                  [&](Seed& seed, ImageSpan /*image*/) { metrics.update(seed); });
    }
    return metrics.main().value(0, kCleanImages).all.value();
  }

  CommonClasses result() const {
    CommonClasses common{.options = options_, .first = first_, .cautions = cautions_};
    common.options.added_classes = classes_.added();
    for (size_t i = 0; i < maps_.size(); ++i) common.models.push_back(in_these_classes(i));
    return common;
  }

 private:
  Model in_these_classes(size_t model) const {
    return (*models_)[model].in_classes(maps_[model], classes_.count());
  }

  bool moves(int32_t label) const {
    return std::ranges::any_of(maps_, [label](const std::vector<int32_t>& map) {
      return std::cmp_less(label, map.size()) && map[label] != label;
    });
  }

  bool is_plain() const {
    const bool named = std::ranges::count_if(*models_, [](const Model& model) {
                         return !model.class_names().value.empty();
                       }) > 1;
    return !named || (classes_.added().empty() &&
                      std::ranges::none_of(std::views::iota(0, classes_.count()),
                                           [&](int32_t label) { return moves(label); }));
  }

  std::unique_ptr<DataReader> open(const Model& model) const {
    DataOptions options = options_;
    options.added_classes = classes_.added();
    options.shape = model.shape();
    options.framing = model.preprocess().framing;
    return open_data(*data_, options, *pool_, silent_);
  }

  // A pair is two classes only if the labels have both. Otherwise both models are held to the one
  // that they have, which is right whether the class was renamed or replaced.
  void unite_pairs(const DataReader& reader) {
    std::set<int32_t> held;
    const bool named = reader.info().by_name && !classes_.pairs().empty();
    for (uint32_t row = 0; named && row < reader.info().rows; ++row)
      held.merge(reader.classes_in(row));
    size_t united = 0;
    std::string example;
    for (const RunClasses::Pair pair : std::views::reverse(classes_.pairs())) {
      if (held.contains(pair.first) && held.contains(pair.added)) continue;
      example = fmt::format("{:?} and {:?}", options_.class_names[pair.first],
                            classes_.added()[pair.added - options_.classes]);
      ++united;
      classes_.unite(pair, held.contains(pair.added), maps_);
    }
    if (united == 0) return;
    cautions_.push_back(
        fmt::format("the models have different names for {}, such as {}; each such pair is taken "
                    "for one class, since it has the same place in both",
                    counted(united, "class"), example));
  }

  const std::vector<Model>* models_;
  size_t first_;
  const fs::path* data_;
  DataOptions options_;
  WorkerPool* pool_;
  mutable Console silent_ = Console::silent();
  RunClasses classes_;
  std::vector<std::vector<int32_t>> maps_;
  bool numbered_ = false;
  std::vector<std::string> cautions_;
};

// A copy may have lost the names that its original has.
size_t first_with_names(const std::vector<Model>& models) {
  const auto named = std::ranges::find_if(models, [&](const Model& model) {
    return !model.class_names().value.empty() &&
           (model.classes() == models[0].classes() || models[0].head().open_classes);
  });
  return named == models.end() ? 0 : named - models.begin();
}

// Detectors may number the same classes from 0 or from 1. One with no names then gets those that
// the labels have for its numbers.
void name_by_the_labels(std::vector<Model>& models, const fs::path& data,
                        const DataOptions& options, WorkerPool& pool) {
  const auto is_sparse = [](const Model& model) { return model.head().sparse_classes; };
  if (std::ranges::all_of(models, is_sparse) || std::ranges::none_of(models, is_sparse)) return;
  Console silent = Console::silent();
  for (Model& model : models) {
    if (!model.class_names().value.empty()) continue;
    std::vector<std::string> names =
        open_data(data, with_classes_of(model, options), pool, silent)->info().class_names;
    if (names.empty()) {
      throw InputError(
          "{}: has no class names, and only some of the models count their classes from 1; give "
          "each model's list, as --classes and as --baseline-classes or --against-classes",
          model.name());
    }
    while (!model.head().open_classes && std::ssize(names) < model.classes())
      names.push_back(std::to_string(names.size()));
    model = model.with_class_names(std::move(names), data.string());
  }
}

}  // namespace

CommonClasses common_classes(std::vector<Model> models, size_t trusted, const fs::path& data,
                             const DataOptions& options, WorkerPool& pool, Console& console,
                             const Deadline& deadline) {
  constexpr size_t kImages = 64;
  constexpr double kShareOfTime = 0.3;
  if (!options.names_are_hints) models[0] = models[0].with_class_names(options.class_names, "");
  // Each head's reading was chosen to fit any list that the user gave.
  if (options.names_are_hints) name_by_the_labels(models, data, options, pool);
  std::vector<size_t> firsts{first_with_names(models)};
  for (size_t i = 0; i < models.size(); ++i) {
    if (i != firsts[0] && !models[i].class_names().value.empty()) firsts.push_back(i);
  }
  std::optional<CommonClasses> best;
  std::pair<double, bool> best_score;
  std::exception_ptr first_error;
  size_t images = kImages;
  for (const size_t first : firsts) {
    try {
      const Ordering ordering(models, first, data, options, pool);
      if (!best && !first_error && !ordering.is_in_doubt()) return ordering.result();
      // The first order to be scored sets how many images they all get.
      const Deadline own = best ? Deadline() : deadline.share(kShareOfTime / firsts.size());
      const std::pair score(ordering.score(trusted, images, own), first == trusted);
      if (best && score <= best_score) continue;
      best = ordering.result();
      best_score = score;
    } catch (const InputError&) {
      // The labels may have a number that only another model's classes reach.
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(first_error);
  console.note(fmt::format(
      "{}: the models' classes differ or are in another order, and its labels fit those of {} best",
      data.string(), models[best->first].name()));
  if (images < kImages) {
    best->is_hurried = true;
    best->cautions.push_back(
        fmt::format("--time allowed only {} to tell which model's class order the labels have",
                    counted(images, "image")));
  }
  return *best;
}

}  // namespace nnfuzz
