#include "data/masks/mask_classes.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "data/class_finder.h"
#include "data/name_match.h"

namespace nnfuzz {
namespace {

std::array<int, 3> levels_of(int32_t colour) {
  return {colour >> 16, colour >> 8 & 255, colour & 255};
}

int brightness_of(int32_t colour) { return std::ranges::max(levels_of(colour)); }

bool is_void(const std::string& name) {
  static const std::set<std::string> kNames = {"void", "ignore", "ignored", "unlabeled",
                                               "unlabelled"};
  return kNames.contains(plain_name(name));
}

std::set<int32_t> colours_in(std::span<const MaskTally> sample) {
  std::set<int32_t> colours;
  for (const MaskTally& one : sample) {
    for (const int32_t value : one.mask.values) colours.insert(one.mask.colour_of(value));
  }
  return colours;
}

bool lists_all(const Legend& legend, const std::set<int32_t>& colours) {
  return std::ranges::all_of(colours, [&](int32_t colour) {
    return std::ranges::count(legend.entries, std::optional(colour), &Legend::Entry::colour) > 0;
  });
}

bool any_mask(std::span<const MaskTally> sample, bool Mask::* trait) {
  return std::ranges::any_of(sample, [&](const MaskTally& one) { return one.mask.*trait; });
}

// How many pixels have each brightness. A palette counts only if it is black and white.
std::array<uint64_t, 256> brightnesses_in(std::span<const MaskTally> sample) {
  const bool plain = colours_in(sample) == std::set{0, 0xffffff};
  std::array<uint64_t, 256> counts{};
  for (const auto& [file, mask, pixels] : sample) {
    for (size_t i = 0; i < pixels.size(); ++i) {
      const int32_t value = mask.values[i];
      counts[mask.colour || plain ? brightness_of(mask.colour_of(value)) : std::min(value, 255)] +=
          pixels[i];
    }
  }
  return counts;
}

}  // namespace

MaskTally::MaskTally(const Mask& whole, std::string name)
    : file(std::move(name)),
      mask{.palette = whole.palette, .colour = whole.colour, .lossy = whole.lossy} {
  std::unordered_map<int32_t, uint64_t> met;
  for (size_t first = 0, end = 0; first < whole.values.size(); first = end) {
    while (end < whole.values.size() && whole.values[end] == whole.values[first]) ++end;
    met[whole.values[first]] += end - first;
  }
  for (const auto& [value, count] : std::map(met.begin(), met.end())) {
    mask.values.push_back(value);
    counts.push_back(count);
  }
}

MaskClasses::MaskClasses(Legend legend, std::span<const MaskTally> sample,
                         const DataRequest& request)
    : classes_(request.options.classes),
      offset_(request.options.label_offset),
      matched_{request.options.all_class_names()} {
  choose_colours(legend, sample);
  reduced_ = request.options.reduce_labels && offset_ == 0 && !legend.standard;
  if (reduced_) offset_ = -1;
  if (!legend.entries.empty()) match_legend(legend, request);
  if (classes_ == 2 && !goes_by_colour_) choose_foreground(sample, request);
  if (reduced_ && !matched_.by_name && threshold_ < 0)
    request.console.note(
        fmt::format("{}: the model's processor has do_reduce_labels, so a mask's 0 does not count, "
                    "and its 1 is class 0",
                    request.name()));
  check(sample, request);
}

void MaskClasses::choose_colours(Legend& legend, std::span<const MaskTally> sample) {
  const bool coloured = any_mask(sample, &Mask::colour);
  const bool lossy = any_mask(sample, &Mask::lossy);
  const std::set<int32_t> colours = lossy ? std::set<int32_t>() : colours_in(sample);
  // The colour of its roads tells Cityscapes from other sets.
  if (Legend city = cityscapes_legend(true); legend.entries.empty() &&
                                             colours.contains(*city.entries[0].colour) &&
                                             coloured && lists_all(city, colours))
    legend = std::move(city);
  const bool has_colours = std::ranges::any_of(
      legend.entries, [](const Legend::Entry& entry) { return entry.colour.has_value(); });
  // A palette that shows the list's colours may have them in any order. Black alone says nothing.
  const bool paletted =
      std::ranges::any_of(sample, [](const MaskTally& one) { return !one.mask.palette.empty(); });
  const bool shows_one = std::ranges::any_of(
      colours, [&](int32_t colour) { return colour != 0 && lists_all(legend, {colour}); });
  goes_by_colour_ =
      has_colours && (coloured || lossy || (shows_one && (paletted || lists_all(legend, colours))));
}

void MaskClasses::match_legend(const Legend& legend, const DataRequest& request) {
  const DataOptions& options = request.options;
  std::vector<std::string> names;
  for (const Legend::Entry& entry : legend.entries) {
    if (entry.place != kNoClass) names.push_back(entry.name);
  }
  // A reduced model's own list does not have the masks' 0.
  const bool by_number = (options.label_offset != 0 && legend.ordered) ||
                         (offset_ != 0 && names == options.class_names);
  const NameMatch match = by_number ? NameMatch{} : match_names(names, legend.ordered, options);
  match.warn_of_guesses(request.name(), request.console);
  matched_.by_name = !match.classes.empty();
  const bool has_background = std::ranges::count(match.classes, 0) == 0 && offset_ == 0 &&
                              (classes_ == 2 || std::cmp_equal(names.size(), classes_));
  // To such a model, everything else is the background.
  const bool finds_one_class =
      classes_ == 2 && options.added_classes.empty() &&
      (has_background || (!options.class_names.empty() && is_background(options.class_names[0])));
  std::set<std::string> others;
  size_t next = 0;
  for (const Legend::Entry& entry : legend.entries) {
    const bool named = matched_.by_name && entry.place != kNoClass;
    int label = named ? match.classes[next++] : by_place(entry.place);
    if (is_void(entry.name) && (label == kOtherClass || label >= classes_)) label = kNoClass;
    if (label == kOtherClass && is_background(entry.name)) label = has_background ? 0 : kNoClass;
    if (label == kOtherClass) {
      others.insert(entry.name);
      label = finds_one_class ? 0 : kNoClass;
    }
    if (!named && label != kNoClass && options.class_names.empty() && classes_ > 2)
      name_class(matched_.names, label, entry.name, classes_);
    numbers_.emplace(entry.number, label);
    if (!entry.colour) continue;
    if (colours_.emplace(*entry.colour, label).first->second != label && goes_by_colour_)
      throw InputError("{}: {} gives {:?} the colour of another class; give each its own",
                       request.name(), legend.from, entry.name);
  }
  legend_name_ = legend.from;
  tell_of_other_classes(others, request.name(), request.console);
  matched_.unknown = {others.begin(), others.end()};
  if (matched_.by_name)
    return request.console.note(
        fmt::format("{}: classes by name, from {}", request.name(), legend.from));
  const std::string how = fmt::format("{}: classes go by their {} in {}", request.name(),
                                      legend.ordered ? "order" : "sorted order", legend.from);
  if (options.open_classes || std::ssize(names) + offset_ == classes_)
    return request.console.note(how);
  request.console.warn(
      fmt::format("{}, which has {} to the model's {}; name the model's with --classes", how,
                  counted(names.size(), "class"), classes_));
}

// White alone is the foreground; beside class numbers it marks what does not count.
void MaskClasses::choose_foreground(std::span<const MaskTally> sample, const DataRequest& request) {
  constexpr int kRipple = 8;
  constexpr int kDimmest = 32;
  const std::array<uint64_t, 256> counts = brightnesses_in(sample);
  const auto* const white = counts.end() - kRipple;
  const uint64_t between = std::accumulate(counts.begin() + 1, white, uint64_t{0});
  const auto used = [](uint64_t count) { return count > 0; };
  const bool rippled =
      any_mask(sample, &Mask::lossy) || std::count_if(white, counts.end(), used) > 2;
  const auto* const peak = std::max_element(counts.begin() + kDimmest, counts.end());
  const std::set<int32_t> colours = colours_in(sample);
  const bool two_tones = colours.size() == 2 && colours.contains(0) && offset_ == 0 &&
                         (any_mask(sample, &Mask::colour) || (counts[1] == 0 && numbers_.empty()));
  if (std::accumulate(white, counts.end(), uint64_t{0}) > between) {
    threshold_ = 127;
  } else if (rippled && *peak > 0) {
    threshold_ = static_cast<int>(peak - counts.begin()) / 2;
  } else if (two_tones) {
    threshold_ = 0;
  } else if (between > counts[1] && !matched_.by_name) {
    request.console.note(
        fmt::format("{}: the model has one class, which is taken for the masks' value {}; "
                    "--label-offset chooses another",
                    request.name(), 1 - offset_));
  }
}

// One odd mask is skipped when its turn comes. Many show that the others would be misread.
void MaskClasses::check(std::span<const MaskTally> sample, const DataRequest& request) const {
  std::vector<std::string> problems;
  std::set<uint8_t> classes;
  for (const auto& [file, mask, counts] : sample) {
    try {
      for (const int32_t value : mask.values) classes.insert(class_of(mask, value, file));
    } catch (const InputError& error) {
      problems.emplace_back(error.what());
    }
  }
  if (4 * problems.size() > sample.size()) throw InputError("{}", problems[0]);
  if (classes == std::set{kNoClass})
    throw InputError(
        "{}: no pixel of its masks has a class of the model, as in {}; check the masks",
        request.name(), sample[0].file);
  if (classes_ > 2 && classes.size() == 2 && colours_in(sample) == std::set{0, 0xffffff} &&
      classes.contains(kNoClass) && !request.options.open_classes)
    throw InputError(
        "{}: its masks are black and white, and the model has {}; save each class as its number",
        request.name(), counted(classes_, "class"));
}

int MaskClasses::by_place(int32_t place) const {
  const int64_t label = int64_t{place} + offset_;
  if (place == kNoClass) return kNoClass;
  if (classes_ == 2 && !(reduced_ && place == 0)) return label == 1 ? 1 : 0;
  return label < 0 ? kNoClass : static_cast<int>(std::min<int64_t>(label, INT32_MAX));
}

int MaskClasses::by_colour(int32_t colour, bool nearest, const std::string& file) const {
  if (const auto listed = colours_.find(colour); listed != colours_.end()) return listed->second;
  const auto [red, green, blue] = levels_of(colour);
  const auto distance = [&](const auto& entry) {
    const auto [r, g, b] = levels_of(entry.first);
    return (r - red) * (r - red) + (g - green) * (g - green) + (b - blue) * (b - blue);
  };
  if (nearest && !colours_.empty()) return std::ranges::min_element(colours_, {}, distance)->second;
  const auto number = voc_number(colour);
  if (number == kNoClass) return kNoClass;
  if (number && colours_.empty() && !nearest) {
    const int label = numbers_.contains(*number) ? numbers_.at(*number) : by_place(*number);
    if (numbers_.contains(*number) || label < classes_ || label == kNoClass) return label;
  }
  if (!colours_.empty())
    throw InputError("{}: has the colour {},{},{}, which {} does not list; add it there", file, red,
                     green, blue, legend_name_);
  throw InputError(
      "{}: is in colour, and nothing says which class {},{},{} is; list the classes as "
      "name:red,green,blue:: in a labelmap.txt beside it, or save class numbers as a grey PNG",
      file, red, green, blue);
}

uint8_t MaskClasses::class_of(const Mask& mask, int32_t value, const std::string& file) const {
  if (threshold_ >= 0) return brightness_of(mask.colour_of(value)) > threshold_ ? 1 : 0;
  int label = kNoClass;
  if (mask.colour || goes_by_colour_) {
    label = by_colour(mask.colour_of(value), mask.lossy, file);
  } else if (mask.lossy && value != 0) {
    throw InputError(
        "{}: is a JPEG or the like, which does not keep class numbers; export the masks as PNG",
        file);
  } else if (numbers_.contains(value)) {
    label = numbers_.at(value);
  } else if (!numbers_.empty() && value != kNoClass) {
    throw InputError("{}: has the value {}, which {} does not list; correct one of them", file,
                     value, legend_name_);
  } else {
    label = by_place(value);
  }
  if (label == kNoClass || label < classes_ || (matched_.by_name && label < kNoClass)) return label;
  throw InputError(
      "{}: has the class {}, but the model's classes are 0 to {}; correct it, or give "
      "--label-offset",
      file, label, classes_ - 1);
}

}  // namespace nnfuzz
