#include "data/boxes/set_file.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/text_blocks.h"

namespace nnfuzz {
namespace {

// Empty for a table of another kind, of which only the start is read.
std::optional<std::string> box_table_text(const fs::path& file) {
  TextBlocks blocks(file, kMaxTextBytes);
  std::string text(blocks.next());
  if (!is_box_table(text)) return std::nullopt;
  text += blocks.rest();
  blocks.keep_hash();
  return text;
}

}  // namespace

std::string extension_of(const fs::path& file) { return lower_case(file.extension().string()); }

bool may_be_set_file(const fs::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".json" || extension == ".xml" || extension == ".csv";
}

void SetFile::study() {
  if (studied_) return;
  const std::string extension = extension_of(request_.path);
  if (extension == ".json") {
    json_ = std::make_unique<JsonLabels>(request_);
    coco_ = json_->looks_like_coco();
    other_ = json_->looks_like_other_set();
    if (!coco_ && !other_) json_.reset();
  } else if (extension == ".xml") {
    std::string text = read_label_text(request_.path);
    other_ = text.find("<annotations>") != text.npos;
    if (other_) text_ = std::move(text);
  } else if (extension == ".csv") {
    text_ = box_table_text(request_.path);
    other_ = text_.has_value();
  }
  studied_ = true;
}

bool SetFile::is_coco() {
  const std::string name = request_.path.filename().string();
  if (extension_of(request_.path) != ".json" || name.starts_with("captions_") ||
      name.starts_with("person_keypoints_"))
    return false;
  study();
  return coco_;
}

bool SetFile::is_other_set() try {
  study();
  return other_;
} catch (const InputError&) {
  // A file that is no text matters only if its name says that it has labels.
  const std::string name = lower_case(request_.path.filename().string());
  if (name.find("annot") != name.npos || name.find("label") != name.npos) throw;
  return false;
}

std::optional<BoxSet> SetFile::take_set() {
  const fs::path& path = request_.path;
  const std::string extension = extension_of(path);
  if (is_yaml_file(path)) return read_yolo_config(request_);
  if (extension == ".json") {
    const auto json = json_ ? std::move(json_) : std::make_unique<JsonLabels>(request_);
    return std::move(*json).take_set();
  }
  std::optional<std::string> text = std::exchange(text_, std::nullopt);
  if (extension == ".xml" && !text) text = read_label_text(path);
  if (extension == ".xml") return read_cvat(*text, request_);
  if (extension == ".csv" || extension == ".tsv") {
    if (!text) text = box_table_text(path);
    return text ? read_box_table(*text, request_) : std::nullopt;
  }
  const bool of_voc = fs::absolute(path).parent_path().parent_path().filename() == "ImageSets";
  if (extension == ".txt" && (request_.options.parts.boxes || of_voc))
    return read_yolo_list(request_);
  return std::nullopt;
}

}  // namespace nnfuzz
