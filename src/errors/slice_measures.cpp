#include "errors/slice_measures.h"

namespace nnfuzz {
namespace {

// The slices at one end of a measure. "{}" stands for the task's things.
struct EndWords {
  const char* name;
  const char* other_fix = "";  // beside collecting more of them
};

struct BuiltInMeasure {
  const char* name;
  const char* unit;
  std::variant<double Looks::*, double (*)(const ReviewedImage&, const Pairing&)> of;
  EndWords low;
  EndWords high;
  // It comes from the labels, which a false report lacks; so it cannot slice the reported things.
  bool of_labels = false;
};

constexpr const char* kColumnFix =
    "Collect and label more of these images, and see what else they share";
constexpr const char* kJitterLight = "Vary the exposure in training";
constexpr const char* kJitterColour = "Vary the colours in training";

constexpr BuiltInMeasure kBuiltIn[] = {
    {"size",
     " pixels across at the model's input",
     +[](const ReviewedImage&, const Pairing& thing) {
       return thing.area > 0 ? std::sqrt(double{thing.area}) : NAN;
     },
     {"small {}s", "Run the model on a larger input or on tiles of each photo"},
     {"large {}s", "Zoom in on some photos in training"},
     true},
    {"resolution",
     " pixels across",
     +[](const ReviewedImage& image, const Pairing&) {
       return std::sqrt(double{Box::whole(image.photo.shape).area()});
     },
     {"small photos", "Shrink some photos in training"},
     {"large photos", "Check how they are resized"}},
    {"brightness",
     " of 255",
     &Looks::brightness,
     {"dark images", kJitterLight},
     {"bright images", kJitterLight}},
    {"contrast",
     " grey levels",
     &Looks::contrast,
     {"images of low contrast", "Vary the contrast in training"},
     {"images of high contrast", "Vary the contrast in training"}},
    {"sharpness",
     "",
     &Looks::sharpness,
     {"blurred images", "Blur some photos in training"},
     {"noisy or finely detailed images", "Add noise in training"}},
    {"warmth",
     "",
     &Looks::warmth,
     {"images with a blue cast", kJitterColour},
     {"images with a red or yellow cast", kJitterColour}},
    {"greenness",
     "",
     &Looks::greenness,
     {"images with a purple cast", kJitterColour},
     {"images with a green cast", kJitterColour}},
    {"saturation",
     "",
     &Looks::saturation,
     {"images with little colour", kJitterColour},
     {"images with strong colour", kJitterColour}},
    {"crowding",
     " labels in the image",
     +[](const ReviewedImage& image, const Pairing&) { return image.labelled_things(); },
     {"images with few {}s"},
     {"crowded images"},
     true},
    {"overlap",
     " of the box's area",
     +[](const ReviewedImage&, const Pairing& thing) {
       return thing.box.area() > 0 ? double{thing.overlap} : NAN;
     },
     {"{}s that stand apart"},
     {"{}s that overlap others", "Try a higher --iou-threshold"},
     true},
    {"box aspect",
     " times as wide as high",
     +[](const ReviewedImage&, const Pairing& thing) {
       return thing.box.area() > 0 ? double{thing.box.width()} / thing.box.height() : NAN;
     },
     {"tall {}s"},
     {"wide {}s"},
     true},
    {"photo aspect",
     " times as wide as high",
     +[](const ReviewedImage& image, const Pairing&) {
       return ratio(image.photo.shape.width, image.photo.shape.height);
     },
     {"tall photos", "Check what the crop or stretch does to them"},
     {"wide photos", "Check what the crop or stretch does to them"}},
};

std::string range_words(const ValueRange& range, const auto& value_text) {
  if (range.low == range.high) return value_text(range.low);
  if (std::isinf(range.low)) return "up to " + value_text(range.high);
  if (std::isinf(range.high)) return "at least " + value_text(range.low);
  return fmt::format("from {} to {}", value_text(range.low), value_text(range.high));
}

std::string number_words(double value) { return fmt::format("{:.12g}", value); }

SliceMeasure built_in(const BuiltInMeasure& row, std::span<const RatedPairing> things,
                      const std::string& noun) {
  const auto* own = std::get_if<double Looks::*>(&row.of);
  double Looks::* const look = own != nullptr ? *own : nullptr;
  SliceMeasure measure{.describe = [&row, noun, look](const ValueRange& range) {
    const EndWords& end = std::isinf(range.low) ? row.low : row.high;
    const std::string name = fmt::format(fmt::runtime(end.name), noun);
    return WeakSlice{name,
                     range_words(range, number_words) + row.unit,
                     row.name,
                     range,
                     fmt::format("{}{} and label more {}", end.other_fix,
                                 *end.other_fix != 0 ? ", or collect" : "Collect", name),
                     look,
                     std::isinf(range.low)};
  }};
  for (const auto [image, pairing] : things)
    measure.variable.values.push_back(look != nullptr ? image->looks.*look
                                                      : std::get<1>(row.of)(*image, *pairing));
  return measure;
}

// Whole numbers may be those of cameras or sites, and so be in no order.
bool may_be_codes(const FactColumn& column) {
  return std::ranges::all_of(
      column.values, [](double value) { return std::isnan(value) || value == std::round(value); });
}

SliceMeasure of_column(const FactColumn& column, std::span<const RatedPairing> things) {
  const bool ordered = column.kind != FactKind::kText;
  SliceMeasure measure{{.ends = ordered, .bands = ordered, .levels = may_be_codes(column)}};
  measure.describe = [&column](ValueRange range) {
    if (may_be_codes(column))
      range = {range.variable, std::ceil(range.low), std::floor(range.high)};
    const auto value_text = [&](double value) {
      return column.texts.empty() ? number_words(value) + column.unit
                                  : column.texts.at(static_cast<size_t>(value));
    };
    const std::string name =
        fmt::format("images whose {} is {}", column.name, range_words(range, value_text));
    return WeakSlice{name, "", column.name, range, kColumnFix};
  };
  for (const auto [image, pairing] : things)
    measure.variable.values.push_back(column.values[image->row]);
  return measure;
}

SliceMeasure of_blanks(const FactColumn& column, std::span<const RatedPairing> things) {
  SliceMeasure measure{{.ends = false, .levels = true}, [&column](const ValueRange& range) {
                         return WeakSlice{
                             fmt::format("images whose {} is not given{}", column.name,
                                         column.has_unread ? " or cannot be read" : ""),
                             "", column.name, range, kColumnFix};
                       }};
  for (const auto [image, pairing] : things)
    measure.variable.values.push_back(std::isnan(column.values[image->row]) ? -1 : NAN);
  return measure;
}

}  // namespace

std::vector<SliceMeasure> slice_measures(const Census& census, std::span<const RatedPairing> things,
                                         Over over, const std::string& noun) {
  std::vector<SliceMeasure> all;
  for (const FactColumn& column : census.facts) {
    all.push_back(of_column(column, things));
    all.push_back(of_blanks(column, things));
  }
  for (const BuiltInMeasure& row : kBuiltIn) {
    if (over == Over::kLabelled || !row.of_labels) all.push_back(built_in(row, things, noun));
  }
  return all;
}

}  // namespace nnfuzz
