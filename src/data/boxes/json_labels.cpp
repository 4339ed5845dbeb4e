#include "data/boxes/json_labels.h"

#include <array>
#include <cstring>

#include "base/json_stream.h"
#include "base/limits.h"
#include "base/text_blocks.h"

namespace nnfuzz {
namespace {

// Only its entries are held, one at a time. The rest may have kMaxTextBytes.
constexpr uint64_t kMaxJsonLabelBytes = uint64_t{1} << 31;

constexpr std::array<std::string_view, 6> kTellingWords{
    R"("images")",      R"("annotations")",   R"("result")",
    R"("coordinates")", R"("annotation_id")", R"("original_width")"};
constexpr size_t kLongestWord = 16;

}  // namespace

JsonLabels::JsonLabels(DataRequest request)
    : request_(std::move(request)),
      coco_(coco_reader(request_)),
      studio_(label_studio_reader(request_)),
      create_ml_(create_ml_reader(request_)) {
  TextBlocks blocks(request_.path, kMaxJsonLabelBytes);
  bool taken = false;
  JsonStream stream({"", "images", "annotations"},
                    [&](std::string_view list, size_t place, const PlainJson& entry) {
                      taken = true;
                      take(list, place, entry);
                    });
  uint64_t held = 0;
  for (std::string_view block; !(block = blocks.next()).empty();) {
    find_words(block);
    if (stream.write(block) && !std::exchange(taken, false)) held += block.size();
    if (held > kMaxTextBytes)
      throw InputError("{}: has over {} MiB that are no images or annotations; check the path",
                       request_.name(), kMaxTextBytes >> 20);
  }
  blocks.keep_hash();
  rest_ = stream.finish();
}

void JsonLabels::find_words(std::string_view block) {
  tail_ += block.substr(0, kLongestWord);
  for (const std::string_view word : kTellingWords) {
    // string_view::find would stop at every quote.
    if (!words_.contains(word) &&
        (tail_.find(word) != tail_.npos ||
         memmem(block.data(), block.size(), word.data(), word.size()) != nullptr))
      words_.insert(word);
  }
  tail_ = block.substr(block.size() - std::min(block.size(), kLongestWord));
}

void JsonLabels::take(std::string_view list, size_t place, const PlainJson& entry) {
  if (!list.empty()) return coco_->add(list, place, entry);
  studio_->add(list, place, entry);
  create_ml_->add(list, place, entry);
}

bool JsonLabels::looks_like_coco() const {
  return words_.contains(R"("images")") && (words_.contains(R"("annotations")") || !rest_);
}

bool JsonLabels::looks_like_other_set() const {
  return (words_.contains(R"("annotations")") &&
          (words_.contains(R"("result")") || words_.contains(R"("coordinates")"))) ||
         (words_.contains(R"("annotation_id")") && words_.contains(R"("original_width")"));
}

std::optional<BoxSet> JsonLabels::known_set() {
  for (EntryReader* reader : {coco_.get(), studio_.get(), create_ml_.get()}) {
    if (reader->fits(*rest_)) return reader->finish(*rest_);
  }
  if (!rest_->contains("shapes") || !rest_->contains("imagePath")) return std::nullopt;
  return labelme_set(*rest_, request_);
}

std::optional<BoxSet> JsonLabels::take_set() && {
  // Without boxes to find, it may be a table in JSON Lines, whose reader reports any error.
  const bool required = request_.options.parts.boxes;
  if (!rest_ && required)
    refuse_json(TextBlocks(request_.path, kMaxJsonLabelBytes).rest(), request_.name());
  std::optional<BoxSet> set = rest_ ? known_set() : std::nullopt;
  if (set) find_listed_files(*set, request_);
  if (set || !required) return set;
  throw InputError(
      R"({}: is not COCO's JSON, which has "images" and "annotations", nor that of Label Studio, )"
      "labelme or Create ML; give one of those, a data.yaml or a folder",
      request_.name());
}

}  // namespace nnfuzz
