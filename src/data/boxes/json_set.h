// The readers behind JsonLabels, and what they share.
#pragma once

#include <exception>
#include <nlohmann/json.hpp>

#include "data/boxes/box_set.h"

namespace nnfuzz {

using PlainJson = nlohmann::json;

// Null if it has none, or is no object.
const PlainJson& member(const PlainJson& object, const char* key);
// Some tools write numbers as text.
double number_of(const PlainJson& value);
// The same, within the range of any image's pixels.
float coordinate_of(const PlainJson& value);
// With the size under these keys, which may be missing or null.
BoxedImage sized_image(const PlainJson& object, const char* width, const char* height);
// A name or an id. 7, 7.0 and "7" are the same.
std::string text_of(const PlainJson& value);
// From a list of pairs.
Polygon outline_in(const PlainJson& points);
// From COCO's "segmentation", which has polygons or run lengths, and from its "keypoints".
std::vector<Region> segments_of(const PlainJson& segmentation, const std::string& file);
std::vector<float> key_point_numbers(const PlainJson& points);

// Throws InputError, which gives the line.
PlainJson parse_labels(const std::string& text, const std::string& file);
[[noreturn]] void refuse_value(const std::string& file, const std::string& place,
                               const PlainJson::exception& error);

// Runs `read` on an entry such as "task 3". Gives the InputError that this ends in, or else null.
template <typename Read>
std::exception_ptr error_of(const std::string& file, const char* noun, size_t number,
                            const Read& read) try {
  try {
    read();
    return nullptr;
  } catch (const PlainJson::exception& error) {
    refuse_value(file, fmt::format("{} {}", noun, number), error);
  }
} catch (const InputError&) {
  return std::current_exception();
}

// Reads one format from the entries of a file's long lists, as JsonStream hands them over.
class EntryReader {
 public:
  virtual ~EntryReader() = default;
  // Keeps any error for later, since the file may turn out to be of another format.
  virtual void add(std::string_view list, size_t place, const PlainJson& entry) = 0;
  // Whether the file is of this format. `rest` is the file without those entries.
  virtual bool fits(const PlainJson& rest) const = 0;
  // Throws InputError.
  virtual BoxSet finish(const PlainJson& rest) = 0;
};

std::unique_ptr<EntryReader> coco_reader(const DataRequest& request);
std::unique_ptr<EntryReader> label_studio_reader(const DataRequest& request);
std::unique_ptr<EntryReader> create_ml_reader(const DataRequest& request);

// From one image's file. Throws InputError.
BoxSet labelme_set(const PlainJson& json, const DataRequest& request);

}  // namespace nnfuzz
