// Label Studio's JSON and JSON-MIN; see json_set.h. Places are percentages of the upright image.
#include <array>
#include <set>
#include "base/text.h"
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

// A brush stroke is a stream of bits that holds runs of an RGBA image's bytes.
class BrushStream {
 public:
  explicit BrushStream(const PlainJson& bytes) : bytes_(bytes) {}

  // Fills the bitmap with the pixels that are over half opaque. False if it is of another size.
  bool read(PixelRuns& bitmap) {
    const uint64_t count = take(32);
    if (count != static_cast<uint64_t>(4 * bitmap.width * bitmap.height)) return false;
    const int word = static_cast<int>(take(5)) + 1;
    std::array<int, 4> lengths{};
    for (int& bits : lengths) bits = static_cast<int>(take(4)) + 1;
    for (uint64_t at = 0; at < count;) {
      const bool repeated = take(1) != 0;
      const uint64_t end = std::min(count, at + 1 + take(lengths[take(2)]));
      while (at < end) {
        const uint64_t next = repeated ? end : at + 1;
        const bool opaque = take(word) > 127;
        // Every fourth byte is an alpha.
        if (next / 4 > at / 4) bitmap.extend(opaque, next / 4 - at / 4);
        at = next;
      }
    }
    return true;
  }

 private:
  uint64_t take(int bits) {
    uint64_t value = 0;
    for (; bits > 0; --bits, ++bit_)
      value = value << 1 | (bytes_.at(bit_ / 8).get<unsigned>() >> (7 - bit_ % 8) & 1);
    return value;
  }

  const PlainJson& bytes_;
  size_t bit_ = 0;
};

// Empty for key points.
std::optional<Region> studio_region(const PlainJson& value, const BoxedImage& image,
                                    const std::string& file) {
  if (value.contains("rle")) {
    PixelRuns bitmap = sized_runs(0, 0, image.width, image.height, file);
    if (BrushStream(value["rle"]).read(bitmap)) return Region{.bitmap = std::move(bitmap)};
    throw InputError("{}: has a brush stroke of another size than its image; export it again",
                     file);
  }
  const float across = image.width / 100;
  const float down = image.height / 100;
  if (value.contains("points")) {
    Polygon outline = outline_in(value["points"]);
    for (Point& corner : outline) corner = {corner.x * across, corner.y * down};
    return Region{.outline = outline};
  }
  if (!value.contains("height") && !value.contains("radiusY")) return std::nullopt;
  const auto at = [&](const char* key) { return coordinate_of(value.at(key)); };
  const Point pivot{at("x") * across, at("y") * down};
  const Polygon outline = value.contains("height")
                              ? outline_of({pivot.x, pivot.y, pivot.x + at("width") * across,
                                            pivot.y + at("height") * down})
                              : ellipse_in(Box::around(pivot.x, pivot.y, 2 * at("radiusX") * across,
                                                       2 * at("radiusY") * down));
  return Region{
      .outline = rotated(outline, pivot, member(value, "rotation").is_null() ? 0 : at("rotation"))};
}

// Under "rectanglelabels", "brushlabels" or the like.
const PlainJson& labels_in(const PlainJson& value) {
  for (const auto& [key, labels] : value.items()) {
    if (key.ends_with("labels")) return labels;
  }
  return member(value, "labels");
}

// The one that is marked as ground truth, or else the last that was not skipped.
const PlainJson* chosen_annotation(const PlainJson& task) {
  const PlainJson* chosen = nullptr;
  for (const PlainJson& one :
       member(task, task.contains("annotations") ? "annotations" : "completions")) {
    if (member(one, "was_cancelled") == true || member(one, "skipped") == true) continue;
    if (member(one, "ground_truth") == true) return &one;
    chosen = &one;
  }
  return chosen;
}

std::string image_in(const PlainJson& data) {
  if (member(data, "image").is_string()) return data["image"];
  for (const PlainJson& value : data) {
    if (!value.is_string()) continue;
    const std::string text = value;
    if (has_image_extension(text) || has_image_extension(text.substr(0, text.find('?'))))
      return text;
  }
  return data.at("image");
}

// A region or a choice, and the object that has the image's size.
using StudioResults = std::vector<std::pair<const PlainJson*, const PlainJson*>>;

// Empty for a task that nobody has labelled.
std::optional<StudioResults> results_of(const PlainJson& task) {
  StudioResults results;
  if (task.contains("annotation_id")) {
    // NOLINTNEXTLINE(readability-container-size-empty): a JSON string is never empty()
    if (task["annotation_id"].is_null() || task["annotation_id"] == "") return std::nullopt;
    for (const PlainJson& list : task) {
      for (const PlainJson& value : list) {
        if (value.contains("original_width")) results.emplace_back(&value, &value);
      }
    }
    return results;
  }
  const PlainJson* annotation = chosen_annotation(task);
  if (annotation == nullptr) return std::nullopt;
  for (const PlainJson& result : member(*annotation, "result"))
    results.emplace_back(&member(result, "value"), &result);
  return results;
}

BoxedImage studio_image(const StudioResults& results, const DataRequest& request, BoxSet& set,
                        size_t& points) {
  const Parts wanted = request.options.parts;
  BoxedImage image = sized_image(100, 100);
  for (const auto& [value, sized] : results) {
    const BoxedImage own = sized_image(*sized, "original_width", "original_height");
    if (!own.in_pixels) image = own;
  }
  image.upright = true;
  for (const auto& [value, sized] : results) {
    // A choice that has a size is an attribute of a region.
    for (const PlainJson& choice : member(*value, "choices")) {
      if (!wanted.located() && !sized->contains("original_width"))
        add_object(image, {.label = set.label_of(text_of(choice))}, request.name());
    }
    const PlainJson& labels = labels_in(*value);
    if (labels.empty()) continue;
    const std::optional<Region> region = studio_region(*value, image, request.name());
    points += region ? 0 : 1;
    if (region)
      add_drawing(image, set.label_of(text_of(labels.at(0))), {*region}, wanted, request.name());
  }
  return image;
}

bool is_studio_task(const PlainJson& task) {
  if (task.contains("annotation_id")) return !results_of(task).value_or(StudioResults()).empty();
  return task.contains("data") && (task.contains("annotations") || task.contains("completions"));
}

class StudioReader final : public EntryReader {
 public:
  explicit StudioReader(DataRequest request) : request_(std::move(request)) {}

  void add(std::string_view /*list*/, size_t /*place*/, const PlainJson& task) override {
    fits_ = fits_ || is_studio_task(task);
    ++tasks_;
    if (!error_) error_ = error_of(request_.name(), "task", tasks_, [&] { add_task(task); });
  }

  bool fits(const PlainJson& /*rest*/) const override { return fits_; }

  BoxSet finish(const PlainJson& /*rest*/) override {
    if (error_) std::rethrow_exception(error_);
    if (set_.files.empty())
      throw InputError("{}: none of its {} has been labelled; export them again when they are",
                       request_.name(), counted(tasks_, "task"));
    if (unlabelled_ > 0)
      request_.console.note(fmt::format("{}: passed over {} with no annotation", request_.name(),
                                        counted(unlabelled_, "task")));
    tell_of_points(points_, request_);
    return std::move(set_);
  }

 private:
  void add_task(const PlainJson& task) {
    const std::optional<StudioResults> results = results_of(task);
    unlabelled_ += results ? 0 : 1;
    if (!results) return;
    // JSON-MIN has an entry for each annotation of an image.
    const std::string file = image_in(member(task, "data").is_object() ? task["data"] : task);
    if (!met_.insert(file).second) return;
    set_.files.push_back(file);
    set_.images.push_back(studio_image(*results, request_, set_, points_));
  }

  DataRequest request_;
  bool fits_ = false;
  BoxSet set_{.numbered = false};
  std::set<std::string> met_;
  size_t tasks_ = 0;
  size_t unlabelled_ = 0;
  size_t points_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<EntryReader> label_studio_reader(const DataRequest& request) {
  return std::make_unique<StudioReader>(request);
}

}  // namespace nnfuzz
