#include "errors/needs.h"

#include <ranges>

#include "base/error.h"
#include "base/hash.h"
#include "data/class_finder.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"
#include "transform/renderer.h"

namespace nnfuzz {
namespace {

constexpr double kScarceShare = 0.05;
constexpr size_t kMostClassesNeeded = 3;

// How a condition shows in a photo's looks. The others do not show there.
struct ConditionSign {
  std::string_view condition;
  double Looks::* look;
  int side;  // toward which the condition moves it; zero for either
  const char* adjective;
};

constexpr ConditionSign kSigns[] = {
    {"low_light", &Looks::brightness, -1, "dark"},
    {"overexposure", &Looks::brightness, 1, "bright"},
    {"brightness", &Looks::brightness, 1, "bright"},
    {"white_balance", &Looks::warmth, 0, "tinted"},
    {"fog", &Looks::contrast, -1, "low in contrast"},
    {"contrast", &Looks::contrast, -1, "low in contrast"},
    {"motion_blur", &Looks::sharpness, -1, "blurred"},
    {"defocus_blur", &Looks::sharpness, -1, "blurred"},
    {"gaussian_blur", &Looks::sharpness, -1, "blurred"},
    {"zoom_blur", &Looks::sharpness, -1, "blurred"},
    {"glass_blur", &Looks::sharpness, -1, "blurred"},
};

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? NAN : values[values.size() / 2];
}

// The images that have gone as far that way as a typical one does under the condition.
size_t images_like(const Census& census, const ConditionSign& sign, const Need& need,
                   WorkerPool& pool) {
  std::vector<const ReviewedImage*> sample;
  std::vector<double> clean;
  for (const ReviewedImage& image : census.images) {
    if (image.sampled) sample.push_back(&image);
    clean.push_back(image.looks.*sign.look);
  }
  const double usual = median_of(clean);
  const auto distance = [&](double value) {
    return sign.side == 0 ? std::fabs(value - usual) : sign.side * value;
  };
  std::vector<double> changed(sample.size());
  pool.run(sample.size(), [&](int /*worker*/, size_t i) {
    Recipe recipe{.window = census.window(*sample[i])};
    recipe.add(swept_step(*need.condition, std::lround(100 * need.severity), 0, sample[i]->row));
    std::vector<uint8_t> pixels(census.shape.size());
    Renderer(census.shape).render(sample[i]->pixels, recipe, pixels);
    changed[i] = distance(looks_of(census.shape, pixels, recipe.window).*sign.look);
  });
  const double typical = median_of(changed);
  return std::ranges::count_if(clean, [&](double value) { return distance(value) >= typical; });
}

bool shows_as(const WeakSlice& slice, const ConditionSign& sign) {
  return slice.look == sign.look && (sign.side == 0 || (sign.side < 0) == slice.has_low_look);
}

// "Rainy" and "heavy rain" both name rain, and "no rain" and "rainforest" do not.
bool names_condition(const std::string& text, const Transform& condition) {
  const std::string words = " " + plain_name(text) + " ";
  const std::string name = " " + plain_name(plain_name(condition));
  const auto has = [&](const std::string& part) { return words.find(part) != words.npos; };
  return std::ranges::none_of(std::array{" no ", " not ", " non ", " without "}, has) &&
         std::ranges::any_of(std::array{" ", "y ", "gy ", "ing ", "ed "},
                             [&](const char* ending) { return has(name + ending); });
}

// The column's values that stand for the condition: its name, or a yes under that heading.
std::set<double> values_naming(const FactColumn& column, const Transform& condition) {
  const bool headed = names_condition(column.name, condition);
  const auto is_flag = [](double value) { return std::isnan(value) || value == 0 || value == 1; };
  if (headed && column.texts.empty() && std::ranges::all_of(column.values, is_flag)) return {1};
  std::set<double> values;
  for (size_t i = 0; i < column.texts.size(); ++i) {
    const std::string text = plain_name(column.texts[i]);
    if (names_condition(text, condition) || (headed && (text == "yes" || text == "true")))
      values.insert(static_cast<double>(i));
  }
  return values;
}

// By the first of the user's columns that names the condition.
std::optional<std::string> count_by_column(const Census& census,
                                           const std::vector<WeakSlice>& slices, Need& need) {
  for (const FactColumn& column : census.facts) {
    const std::set<double> values = values_naming(column, *need.condition);
    if (values.empty()) continue;
    const size_t count = std::ranges::count_if(census.images, [&](const ReviewedImage& image) {
      return !std::isnan(column.values[image.row]) && values.contains(column.values[image.row]);
    });
    need.share = binomial(count, census.images.size());
    for (const WeakSlice& slice : slices) {
      if (slice.measure == column.name && values.contains(slice.range.low)) need.slice = &slice;
    }
    return fmt::format("The column {} has it for {} of the {}", column.name, with_commas(count),
                       counted(census.images.size(), "image"));
  }
  return std::nullopt;
}

std::string count_by_looks(const Census& census, const std::vector<WeakSlice>& slices, Need& need,
                           WorkerPool& pool) {
  const auto* sign =
      std::ranges::find(kSigns, plain_name(*need.condition), &ConditionSign::condition);
  if (sign == std::end(kSigns)) return "nnfuzz cannot tell how many of the images are like that";
  const size_t count = images_like(census, *sign, need, pool);
  need.share = binomial(count, census.images.size());
  const auto slice =
      std::ranges::find_if(slices, [&](const WeakSlice& one) { return shows_as(one, *sign); });
  if (slice != slices.end()) need.slice = &*slice;
  return fmt::format("{} of the {} {} at least as {} as a typical one is then",
                     count == 0 ? "None" : (need.is_scarce() ? "Only " : "") + with_commas(count),
                     counted(census.images.size(), "image"), count > 1 ? "are" : "is",
                     sign->adjective);
}

Need need_for(const Census& census, const std::vector<WeakSlice>& slices,
              const ConditionRates& rates, Shape swept, WorkerPool& pool) {
  const Transform& condition = *rates.condition;
  Need need{.name = condition_words(condition),
            .condition = &condition,
            .severity = rates.gives_way()->severity};
  const std::optional<std::string> by_column = count_by_column(census, slices, need);
  const std::string count = by_column ? *by_column : count_by_looks(census, slices, need, pool);
  need.text =
      fmt::format("In the sweep, the model gives way at severity {:g}: {}. {}", need.severity,
                  in_units(condition, std::lround(100 * need.severity), swept), count);
  if (need.slice != nullptr) need.text += ". It is also weaker on the real " + need.slice->name;
  return need;
}

// For a weakness that the data show by themselves, in that many images.
Need seen_need(const Census& census, std::string name, size_t images) {
  Need need{.name = std::move(name), .share = binomial(images, census.images.size())};
  need.text = fmt::format("The model is surely weaker on them. The data have them in {}{} of {}",
                          need.is_scarce() ? "only " : "", with_commas(images),
                          counted(census.images.size(), "image"));
  return need;
}

}  // namespace

SweptConditions read_sweep(const fs::path& run, const Model& model) {
  const RunStore store = RunStore::open(run);
  RunSettings settings = store.settings();
  if (settings.sweep.conditions.empty())
    throw InputError(
        "{}: has no conditions; give --sweep the folder of a `nnfuzz sweep` that has some",
        run.string());
  const std::vector<ModelRecord*> models = settings.models();
  size_t own = std::ranges::find(models, to_hex(model.hash()),
                                 [](const ModelRecord* one) { return one->file.hash; }) -
               models.begin();
  if (own == models.size() && !model.is_recorded())
    throw InputError("{}: is a sweep of {}, not of {}; sweep this model", run.string(),
                     settings.model.file.given, model.name());
  SweptConditions swept{settings.shape};
  if (own == models.size()) {
    if (task_of(settings.model.spec).name != model.task().name)
      throw InputError("{}: is a sweep of {}, whose task is not that of {}; sweep their model",
                       run.string(), settings.model.file.given, model.name());
    own = 0;
    swept.cautions.push_back(
        fmt::format("The sweep is of {}, which is taken to have made these predictions",
                    settings.model.file.given));
  }
  store.reading([&] { swept.conditions = sweep_rates(Metrics(store), own).conditions; });
  uint64_t most = 0;
  for (const ConditionRates& rates : swept.conditions) {
    for (const auto& [severity, accuracy] : rates.severities)
      most = std::max(most, accuracy.images);
  }
  if (most < kFewestToRank)
    swept.cautions.push_back(
        fmt::format("The sweep tried each condition and severity on at most {}, so chance may "
                    "decide where the model gives way; give it more images or time",
                    counted(most, "image")));
  return swept;
}

bool Need::is_scarce() const { return share && share->value < kScarceShare; }

std::vector<Need> find_needs(const Census& census, const ClassStudy& classes,
                             const std::vector<WeakSlice>& slices, const SweptConditions& swept,
                             WorkerPool& pool) {
  std::vector<Need> all;
  for (const ConditionRates& rates : swept.conditions) {
    if (rates.gives_way() != nullptr)
      all.push_back(need_for(census, slices, rates, swept.shape, pool));
  }
  for (const WeakSlice& slice : slices) {
    if (slice.through_class || std::ranges::count(all, &slice, &Need::slice) > 0 ||
        std::ranges::count(all, slice.name, &Need::name) > 0)
      continue;
    all.push_back(seen_need(census, slice.name, slice.rows.size()));
    all.back().slice = &slice;
  }
  for (const ClassErrors& one : classes.classes | std::views::take(kMostClassesNeeded)) {
    if (one.is_surely_weak)
      all.push_back(
          seen_need(census, "examples of " + census.class_words(one.label), one.rate.images));
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Need& need) {
    return std::tuple(need.slice != nullptr && need.condition != nullptr, need.slice != nullptr,
                      need.condition == nullptr, need.is_scarce(), !need.share);
  });
  return all;
}

}  // namespace nnfuzz
