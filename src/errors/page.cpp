#include "errors/page.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/hash.h"
#include "base/random.h"
#include "data/image_list.h"
#include "errors/pictures.h"
#include "errors/tables.h"
#include "report/data_page.h"

namespace nnfuzz {
namespace embedded {
std::string_view errors_css();
std::string_view errors_js();
}  // namespace embedded

namespace {

// The lists stop at these sizes, and the pictures get the room that is left.
constexpr size_t kMostPageBytes = 18'000'000;
constexpr size_t kMostListedBytes = 5'000'000;
constexpr size_t kMostCells = 50'000;
constexpr size_t kMostSuspectsShown = 2000;
constexpr size_t kMostClassesShown = 5000;
constexpr size_t kLongestNameShown = 200;

using ImagePlaces = std::map<const ReviewedImage*, size_t>;

Json box_json(const Box& box) {
  const auto rounded = [](float place) { return std::lround(place); };
  return box.area() > 0 ? Json{rounded(box.x1), rounded(box.y1), rounded(box.x2), rounded(box.y2)}
                        : Json();
}

// As an SVG path, in cells.
std::string region_path(const std::vector<RegionRun>& runs) {
  std::string path;
  for (const auto [y, x, length] : runs) path += fmt::format("M{} {}h{}", x, y, length);
  return path;
}

// The same in pixels.
std::string strokes_path(const std::vector<std::vector<Point>>& strokes) {
  std::string path;
  for (const std::vector<Point>& stroke : strokes) {
    for (const Point& at : stroke)
      path += fmt::format("{}{:.0f} {:.0f}", &at == stroke.data() ? 'M' : 'L', at.x, at.y);
  }
  return path;
}

// pictures.js names the places of this list.
Json mistake_json(const Analysis& analysis, const ReviewedImage& image, const Pairing& one) {
  Json slices = Json::array();
  for (size_t i = 0; i < analysis.slices.size(); ++i) {
    if (analysis.slices[i].has(image, one)) slices.push_back(i);
  }
  return {one.label,
          one.predicted,
          one.error.value_or(ErrorType::kClass),
          std::lround(100 * one.score),
          slices,
          box_json(one.box),
          region_path(one.region),
          strokes_path(one.strokes)};
}

// As many as there is room to list.
Json images_json(const Analysis& analysis, std::span<const ReviewedImage* const> images) {
  Json all = Json::array();
  size_t spent = 0;
  for (const ReviewedImage* image : images) {
    Json json{{"name", image_name(image->file, image->row)},
              {"frame", box_json(analysis.census.window(*image).box_in(analysis.census.shape))},
              {"mistakes", Json::array()}};
    for (const Pairing& one : image->review.pairings) {
      if (one.error) json["mistakes"].push_back(mistake_json(analysis, *image, one));
    }
    spent += script_json(json_text(json)).size();
    if (spent > kMostListedBytes) break;
    all.push_back(std::move(json));
  }
  return all;
}

Json suspects_json(const Analysis& analysis, const ImagePlaces& places) {
  Json all = Json::array();
  for (const Suspect& one : analysis.suspects | std::views::take(kMostSuspectsShown)) {
    if (!places.contains(one.image)) continue;
    all.push_back({{"id", one.id()},
                   {"image", places.at(one.image)},
                   {"label", one.doubt->label},
                   {"predicted", one.doubt->suggested},
                   {"belief", one.doubt->belief},
                   {"confident", one.confident},
                   {"box", box_json(one.doubt->box)},
                   {"correction", correction_line(analysis.census, one)}});
  }
  return all;
}

// The JSON of the command, less its long lists, and with the filter that shows each weakness.
Json summary_for_page(const Analysis& analysis) {
  Json json = analysis_json(analysis);
  json["suspect_labels"] = analysis.suspects.size();
  json.erase("confusions");
  for (Json& slice : json["slices"]) slice.erase("members");
  auto& classes = json["by_class"].get_ref<Json::array_t&>();
  classes.resize(std::min(classes.size(), kMostClassesShown));
  for (Json& one : classes) one.erase("name");
  for (size_t i = 0; i < analysis.weaknesses.size(); ++i) {
    const Weakness& one = analysis.weaknesses[i];
    Json& filter = json["weaknesses"][i]["filter"];
    if (one.slice != nullptr) filter["slice"] = one.slice - analysis.slices.data();
    if (one.label) filter["label"] = *one.label;
    if (one.predicted) filter["predicted"] = *one.predicted;
    if (one.type) filter["type"] = *one.type;
  }
  return json;
}

Json words_json(const Analysis& analysis) {
  const TaskWords& words = analysis.words();
  Json json{{"object", words.object},
            {"credit", words.credit},
            {"mistake", words.mistake},
            {"cell", words.cell},
            {"repaired", analysis.census.repaired.title},
            {"corrections", kCorrectionsHeader}};
  for (size_t type = 0; type <= static_cast<size_t>(ErrorType::kNonFinite); ++type) {
    const ErrorTypeWords own = words_for(static_cast<ErrorType>(type), words.figure);
    json["types"].push_back({{"key", own.key}, {"name", own.name}, {"meaning", own.meaning}});
  }
  for (const auto& [info, figure] : analysis.census.figures)
    json["figures"].push_back({info.key, info.title});
  return json;
}

void add_classes(const Analysis& analysis, Json& data) {
  std::map<std::string, std::string> names;
  data["cells"] = Json::array();
  for (const auto [label, predicted, count] :
       analysis.classes.cells | std::views::take(kMostCells)) {
    data["cells"].push_back({label, predicted, count});
    for (const int32_t one : {label, predicted})
      names[std::to_string(one)] = analysis.census.class_name(one);
  }
  for (auto& [label, name] : names) {
    if (name.size() > kLongestNameShown) name = name.substr(0, kLongestNameShown) + "…";
  }
  data["names"] = names;
}

}  // namespace

std::string analysis_page(const Analysis& analysis, const Json& marks, DataReader& reader,
                          WorkerPool& pool) {
  const Census& census = analysis.census;
  std::vector<const ReviewedImage*> images = images_to_show(analysis);
  uint64_t digest = 0;
  for (const ReviewedImage& image : census.images) digest = split_key(digest, image.hash);
  Json data{{"summary", summary_for_page(analysis)},
            {"words", words_json(analysis)},
            {"digest", to_hex(digest)},
            {"marks", marks},
            {"located", analysis.model->task().parts.located()},
            {"coarse", census.shape.width <= 100},
            {"cell", region_cell(census.shape)},
            {"images", images_json(analysis, images)}};
  images.resize(data["images"].size());
  ImagePlaces places;
  for (const ReviewedImage* image : images) places.emplace(image, places.size());
  data["suspects"] = suspects_json(analysis, places);
  add_classes(analysis, data);
  const size_t spent = std::min(script_json(json_text(data)).size(), kMostPageBytes);
  data["pictures"] = draw_pictures(analysis, images, kMostPageBytes - spent, reader, pool);
  return data_page(analysis.model->name(), analysis_text(analysis), json_text(data),
                   embedded::errors_js(), embedded::errors_css());
}

}  // namespace nnfuzz
