// COCO's JSON; see json_set.h.
#include <deque>
#include <map>
#include <unordered_map>
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

int32_t category_id(const PlainJson& id) {
  return static_cast<int32_t>(std::clamp<double>(number_of(id), -1, kMaxClasses));
}

bool is_crowd(const PlainJson& entry) {
  const PlainJson& flag = member(entry, "iscrowd");
  const std::string word = flag.is_string() ? lower_case(flag.get<std::string>()) : "0";
  if (flag.is_null() || word.empty() || word == "false") return false;
  return word == "true" || number_of(flag) != 0;
}

// An annotation, as it is kept until the file's images and categories are known.
struct CocoEntry {
  Box box;               // in pixels
  uint32_t image = 0;    // the place of its image_id among those that were met
  int32_t category = 0;  // its id
  uint32_t number = 0;   // in the list, from 1
  bool crowd = false;
  bool has_box = false;
  std::vector<Region> parts;  // for a segmenter
  std::unique_ptr<LabelledFigure> figure;
};

void read_place(CocoEntry& kept, const PlainJson& entry, const Parts& wanted,
                const std::string& file) {
  const bool has_box = !member(entry, "bbox").empty();
  std::vector<Region> parts;
  if (wanted.mask || !has_box) parts = segments_of(member(entry, "segmentation"), file);
  kept.has_box = !parts.empty() || has_box || wanted.boxes;
  if (!parts.empty()) {
    kept.box = bounds_of(parts);
    if (wanted.mask) kept.parts = std::move(parts);
  } else if (kept.has_box) {
    const auto at = [&](size_t i) { return coordinate_of(entry.at("bbox").at(i)); };
    kept.box = {at(0), at(1), at(0) + at(2), at(1) + at(3)};
  }
  LabelledFigure figure;
  if (wanted.outlines) figure.parts = segments_of(member(entry, "segmentation"), file);
  if (wanted.points) {
    figure.numbers = key_point_numbers(member(entry, "keypoints"));
    figure.area =
        member(entry, "area").is_null() ? 0 : static_cast<float>(number_of(entry["area"]));
  }
  if (!figure.parts.empty() || !figure.numbers.empty())
    kept.figure = std::make_unique<LabelledFigure>(std::move(figure));
  kept.crowd = kept.has_box && is_crowd(entry);
}

void add_annotation(BoxedImage& image, int32_t label, CocoEntry& entry, const Parts& wanted,
                    const std::string& file) {
  add_object(image, {entry.box, label, 1, entry.crowd}, file);
  if (entry.figure) add_figure(image, std::move(*entry.figure));
  // Which of its pixels are the object's is not known.
  if (wanted.mask && entry.has_box && entry.parts.empty())
    image.regions.insert(image.regions.begin(), {kOtherClass, outline_of(entry.box)});
  for (Region& part : entry.parts) {
    part.label = label;
    image.regions.push_back(std::move(part));
  }
}

void read_categories(const PlainJson& json, BoxSet& set, const DataRequest& request) {
  std::map<int32_t, std::string> categories;
  for (const PlainJson& category : json.at("categories")) {
    if (category.is_null()) continue;
    const int32_t id = category_id(category.at("id"));
    const std::string name = text_of(category.at("name"));
    if (categories.try_emplace(id, name).first->second != name)
      throw InputError("{}: has two categories with the id {}; number them apart", request.name(),
                       id);
    if (categories.contains(0) && id != 0 && member(category, "supercategory") == categories[0])
      set.has_parent_class = true;
  }
  for (const auto& [id, name] : categories) {
    set.ids.push_back(id);
    set.names.push_back(name);
  }
}

// The file's lists come in any order, so an error in one waits until all have been read.
class CocoReader final : public EntryReader {
 public:
  explicit CocoReader(DataRequest request) : request_(std::move(request)), file_(request_.name()) {}

  void add(std::string_view list, size_t place, const PlainJson& entry) override {
    // Of two lists under one key, the last counts.
    if (list == "images") {
      if (place == 0) images_ = ImageList();
      if (!images_.error)
        images_.error =
            error_of(file_, "image", images_.files.size() + 1, [&] { add_image(entry); });
    } else {
      if (place == 0) entries_ = EntryList();
      entries_.count = place + 1;
      if (!entries_.error)
        entries_.error = error_of(file_, "annotation", place + 1, [&] { add_entry(entry); });
    }
  }

  bool fits(const PlainJson& rest) const override {
    return rest.contains("images") && rest.contains("annotations");
  }

  BoxSet finish(const PlainJson& rest) override {
    BoxSet set;
    try {
      read_categories(rest, set, request_);
    } catch (const PlainJson::exception& error) {
      refuse_value(file_, "its categories", error);
    }
    // These have anything only where they are no lists, but objects with a key for each entry.
    for (const char* list : {"images", "annotations"}) {
      for (size_t place = 0; const PlainJson& entry : rest[list]) add(list, place++, entry);
    }
    // Label Studio gives a photo's size as it is stored, but its boxes on the upright photo.
    const bool upright = member(member(rest, "info"), "contributor") == "Label Studio";
    if (images_.size_error && !upright) std::rethrow_exception(images_.size_error);
    if (images_.error) std::rethrow_exception(images_.error);
    set.files = std::move(images_.files);
    set.image_ids = std::move(images_.ids);
    set.images = std::move(images_.sized);
    if (upright) std::ranges::fill(set.images, sized_image(0, 0));
    give_out_entries(set);
    const auto has_none = [](const BoxedImage& image) { return image.objects.empty(); };
    if (entries_.count > 0 && !set.images.empty() && std::ranges::all_of(set.images, has_none))
      request_.console.warn(
          fmt::format("{}: none of its {} is for one of its images; check their image_id", file_,
                      counted(entries_.count, "annotation")));
    return set;
  }

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  uint32_t place_of(const PlainJson& id) {
    return id_places_.try_emplace(text_of(id), id_places_.size()).first->second;
  }

  void add_image(const PlainJson& image) {
    if (image.is_null()) return;
    const bool by_url = member(image, "file_name").is_null() && image.contains("coco_url");
    const std::string file = image.at(by_url ? "coco_url" : "file_name");
    const uint32_t place = place_of(image.at("id"));
    images_.rows.resize(id_places_.size(), kNoRow);
    uint32_t& row = images_.rows[place];
    if (row != kNoRow && images_.files[row] == file) return;
    if (row != kNoRow)
      throw InputError("{}: has two images with the id {}; number them apart", file_,
                       text_of(image["id"]));
    row = images_.files.size();
    images_.files.push_back(file);
    images_.ids.push_back(text_of(image["id"]));
    BoxedImage& sized = images_.sized.emplace_back();
    if (!images_.size_error)
      images_.size_error =
          error_of(file_, "image", row + 1, [&] { sized = sized_image(image, "width", "height"); });
  }

  void add_entry(const PlainJson& entry) {
    // Some tools give an image with no objects an empty annotation.
    if (member(entry, "category_id").is_null() && member(entry, "bbox").empty()) return;
    CocoEntry kept{.image = place_of(entry.at("image_id")),
                   .number = static_cast<uint32_t>(entries_.count)};
    // Only an image's first error can be shown, and only if the file lists that image.
    if (entries_.errors.contains(kept.image)) return;
    const std::exception_ptr error = error_of(file_, "annotation", kept.number, [&] {
      const PlainJson& id = entry.at("category_id");
      kept.category = category_id(id);
      if (!entries_.spellings.contains(kept.category))
        entries_.spellings[kept.category] = id.is_boolean() ? id.dump() : text_of(id);
      read_place(kept, entry, request_.options.parts, file_);
    });
    if (error) entries_.errors[kept.image] = {kept.number, error};
    entries_.kept.push_back(std::move(kept));
  }

  void give_out_entries(BoxSet& set) {
    images_.rows.resize(id_places_.size(), kNoRow);
    make_room(set);
    for (; !entries_.kept.empty(); entries_.kept.pop_front()) {
      throw_if_interrupted();
      CocoEntry& entry = entries_.kept.front();
      const uint32_t row = images_.rows[entry.image];
      // A subset often keeps the annotations of images that it has dropped.
      if (row == kNoRow) continue;
      if (const auto own = entries_.errors.find(entry.image);
          own != entries_.errors.end() && own->second.first == entry.number)
        std::rethrow_exception(own->second.second);
      const auto id = std::ranges::lower_bound(set.ids, entry.category);
      if (id == set.ids.end() || *id != entry.category)
        throw InputError(
            "{}: annotation {} has the category {}, which is not listed; add it to \"categories\"",
            file_, entry.number, entries_.spellings[entry.category]);
      add_annotation(set.images[row], static_cast<int32_t>(id - set.ids.begin()), entry,
                     request_.options.parts, file_);
    }
    if (entries_.error) std::rethrow_exception(entries_.error);
  }

  // Lists that grow as they are filled would take half as much memory again.
  void make_room(BoxSet& set) const {
    std::vector<std::pair<uint32_t, uint32_t>> counts(set.images.size());
    for (const CocoEntry& entry : entries_.kept) {
      const uint32_t row = images_.rows[entry.image];
      if (row == kNoRow) continue;
      ++counts[row].first;
      counts[row].second += entry.parts.size();
    }
    for (size_t row = 0; row < counts.size(); ++row) {
      set.images[row].objects.reserve(counts[row].first);
      set.images[row].regions.reserve(counts[row].second);
    }
  }

  DataRequest request_;
  std::string file_;
  std::unordered_map<std::string, uint32_t> id_places_;  // of images' ids, as they were met

  struct ImageList {
    std::vector<std::string> files;
    std::vector<std::string> ids;
    std::vector<BoxedImage> sized;
    std::vector<uint32_t> rows;  // by the place of an id
    std::exception_ptr size_error;
    std::exception_ptr error;
  } images_;

  struct EntryList {
    size_t count = 0;
    std::deque<CocoEntry> kept;
    std::unordered_map<int32_t, std::string> spellings;  // of categories' ids
    // By the place of an image's id: the number of its first entry that has an error.
    std::unordered_map<uint32_t, std::pair<uint32_t, std::exception_ptr>> errors;
    std::exception_ptr error;  // of one that names no image, after which none is kept
  } entries_;
};

}  // namespace

std::unique_ptr<EntryReader> coco_reader(const DataRequest& request) {
  return std::make_unique<CocoReader>(request);
}

}  // namespace nnfuzz
