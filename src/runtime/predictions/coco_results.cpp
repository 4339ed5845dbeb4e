// Predictions as COCO's results JSON; see prediction_file.h.
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/json_stream.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/image_list.h"
#include "runtime/predictions/prediction_file.h"
#include "runtime/predictions/result_figures.h"

namespace nnfuzz {
namespace {

class CocoResults : public PredictionFile {
 public:
  explicit CocoResults(std::string path) : path_(std::move(path)) {
    const std::string text = read_text(path_);
    JsonStream stream({"", "annotations"}, [&](std::string_view, size_t place,
                                               nlohmann::json& entry) { add(place, entry); });
    stream.write(text);
    const std::optional<nlohmann::json> rest = stream.finish();
    if (!rest) refuse_json(text, path_);
    if (!rest->is_array() && !rest->contains("annotations"))
      throw InputError(
          "{}: is not COCO's results JSON; write a list with image_id, category_id, bbox and score "
          "for each box",
          path_);
  }

  Outline outline() const override {
    Outline all{.outputs = {{"boxes", ElementType::kFloat32, {1, most_, 4}},
                            {"labels", ElementType::kInt64, {1, most_}},
                            {"scores", ElementType::kFloat32, {1, most_}}},
                .metadata = {{kDecodeKey, "torchvision:pixels:corners"}}};
    std::string& unmeasured = all.metadata[kUnmeasuredKey];
    if (lacks_boxes_) unmeasured += "map,map50,precision,recall,specificity,";
    if (points_ > 0 && (lacks_boxes_ || !has_point_scores_)) unmeasured += "point_scores,";
    if (has_masks_)
      all.outputs.push_back(
          {"box_masks", ElementType::kFloat32, {1, most_, kResultMaskSide, kResultMaskSide}});
    if (points_ > 0)
      all.outputs.push_back({"keypoints", ElementType::kFloat32, {1, most_, points_, 3}});
    return all;
  }

  int side() const override { return 640; }

  Tensor output(const std::string& name, int32_t entry, const RowQuery& query) const override {
    const bool has_any = entry >= 0 && std::cmp_less(entry, images_.size());
    const std::vector<Port> ports = outline().outputs;
    const Dims& dims = std::ranges::find(ports, name, &Port::name)->dims;
    std::vector<float> values(element_count(dims));
    const size_t width = values.size() / most_;
    const Lattice to_input = pixels_in_the_input(query);
    for (size_t i = 0; has_any && i < images_[entry].boxes.size(); ++i) {
      const Object& one = images_[entry].boxes[i];
      const std::span<float> row = std::span(values).subspan(i * width, width);
      if (name == "boxes") {
        const Point start = to_input.carry(Point{one.box.x1, one.box.y1});
        const Point end = to_input.carry(Point{one.box.x2, one.box.y2});
        std::ranges::copy(std::array{start.x, start.y, end.x, end.y}, row.begin());
      } else if (name == "box_masks") {
        write_box_mask(one, row);
      } else if (name == "keypoints") {
        write_key_points(one, to_input, row);
      } else {
        row[0] = name == "scores" ? one.score : static_cast<float>(one.label);
      }
    }
    if (name == "labels") return Tensor::of_ints(dims, Dims(values.begin(), values.end()));
    return Tensor::of_floats(dims, values);
  }

  std::vector<int32_t> entries_for(const DataReader& reader, const std::string& data,
                                   Console& console) const override {
    const auto found = [](const std::vector<int32_t>& entries) {
      return entries.size() - std::ranges::count(entries, -1);
    };
    // Ultralytics writes each file's name as its id, whatever id the labels give it.
    const std::vector<int32_t> by_id = entries_by_id(reader);
    const std::vector<int32_t> by_name = entries_by_name(reader);
    const bool has_files =
        reader.file(0) != nullptr && !images_.empty() && !images_[0].file.empty();
    const bool is_named = found(by_name) + (has_files ? 1 : 0) > found(by_id);
    const std::vector<int32_t>& entries = is_named ? by_name : by_id;
    if (!has_files && by_id != by_name &&
        2 * std::min(found(by_id), found(by_name)) > images_.size()) {
      console.warn(fmt::format(
          "{}: each image_id could be the id that the labels give an image or the name of another "
          "image's file, and is taken for the {}; to settle that, give each entry a file_name",
          path_, is_named ? "name" : "id"));
    }
    std::vector<std::string> unknown;
    const std::set<int32_t> used(entries.begin(), entries.end());
    for (int32_t entry = 0; const ImageBoxes& one : images_) {
      if (!used.contains(entry++)) unknown.push_back(one.id);
    }
    if (unknown.empty()) return entries;
    if (unknown.size() == images_.size()) {
      throw InputError(
          "{}: no image_id in it, such as {}, is of an image of {}; use the ids of COCO's labels, "
          "or each file's name",
          path_, unknown[0], data);
    }
    console.warn(fmt::format("{}: passed over the boxes of {} that {} lacks, such as {}", path_,
                             counted(unknown.size(), "image"), data, unknown[0]));
    return entries;
  }

 private:
  struct ImageBoxes {
    std::string id;
    std::string file;
    std::vector<Object> boxes;
  };

  // Images that have neither ids nor files go by their rows.
  std::vector<int32_t> entries_by_id(const DataReader& reader) const {
    const std::vector<std::string>& ids = reader.info().image_ids;
    std::vector<int32_t> entries(reader.info().rows, -1);
    if (ids.empty() && reader.file(0) != nullptr) return entries;
    for (size_t row = 0; row < entries.size(); ++row) {
      const auto place = places_.find(ids.empty() ? std::to_string(row) : ids[row]);
      if (place != places_.end()) entries[row] = static_cast<int32_t>(place->second);
    }
    return entries;
  }

  std::vector<int32_t> entries_by_name(const DataReader& reader) const {
    std::vector<std::string> names;
    names.reserve(images_.size());
    for (const ImageBoxes& one : images_) names.push_back(one.file.empty() ? one.id : one.file);
    std::vector<int32_t> entries = ImageFinder(reader).places_of(names, path_);
    entries.resize(reader.info().rows, -1);
    return entries;
  }

  // Where the photo's pixels lie.
  static Lattice pixels_in_the_input(const RowQuery& query) {
    if (query.photo.height == 0) return {};
    const auto& [height, width, top, left] = query.at;
    return {static_cast<float>(left), static_cast<float>(top),
            static_cast<float>(width) / static_cast<float>(query.photo.width),
            static_cast<float>(height) / static_cast<float>(query.photo.height)};
  }

  static Box box_of(const nlohmann::json& entry, const Figure* figure) {
    if (figure != nullptr && !entry.contains("bbox")) return box_around(*figure);
    const auto [x, y, width, height] = entry.at("bbox").get<std::array<float, 4>>();
    return {x, y, x + width, y + height};
  }

  void add(size_t place, const nlohmann::json& entry) try {
    const nlohmann::json& id = entry.at("image_id");
    const std::string key =
        id.is_string() ? id.get<std::string>() : fmt::format("{}", id.get<double>());
    const std::shared_ptr<const Figure> figure = figure_of_result(entry, path_);
    const double label = entry.at("category_id");
    const float score = entry.at("score");
    if (!(score >= 0 && score <= 1.001F))
      throw InputError("{}: entry {} has the score {}; give scores from 0 to 1", path_, place + 1,
                       score);
    if (!(label >= 0 && label < 1000))
      throw InputError("{}: entry {} has the category_id {}; number the classes from 0 to 999",
                       path_, place + 1, label);
    const auto [known, added] = places_.try_emplace(key, images_.size());
    if (added) images_.push_back({key, entry.value("file_name", "")});
    std::vector<Object>& boxes = images_[known->second].boxes;
    boxes.push_back(
        {box_of(entry, figure.get()), static_cast<int32_t>(label), score, false, figure});
    has_masks_ = has_masks_ || (figure && figure->silhouette && !figure->silhouette->runs.empty());
    lacks_boxes_ = lacks_boxes_ || !entry.contains("bbox");
    // COCO asks for a 1 in place of each point's score.
    has_point_scores_ =
        has_point_scores_ ||
        (figure && std::ranges::any_of(figure->points, [](auto& point) { return point.seen < 1; }));
    points_ = std::max<int64_t>(points_, figure ? std::ssize(figure->points) : 0);
    if (boxes.size() > kMaxObjects)
      throw InputError("{}: has over {} boxes for the image {}; keep the best", path_,
                       with_commas(kMaxObjects), key);
    most_ = std::max(most_, std::ssize(boxes));
  } catch (const nlohmann::json::exception&) {
    throw InputError(
        "{}: entry {} is not a box as COCO's results have them; give it image_id, category_id, "
        "score, and bbox as [x, y, width, height]",
        path_, place + 1);
  }

  std::string path_;
  std::vector<ImageBoxes> images_;
  std::unordered_map<std::string, size_t> places_;
  bool lacks_boxes_ = false;
  bool has_masks_ = false;
  bool has_point_scores_ = false;
  int64_t points_ = 0;
  int64_t most_ = 8;  // boxes of one image; fewer could be taken for a box's own numbers
};

}  // namespace

std::shared_ptr<const PredictionFile> read_coco_results(const std::string& path) {
  return std::make_shared<CocoResults>(path);
}

}  // namespace nnfuzz
