#include <algorithm>
#include <cstdlib>
#include <regex>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/dataset.h"
#include "data/labels.h"
#include "image/codec.h"
#include "image/exif.h"
#include "image/formats.h"
#include "record/model_spec.h"
#include "runtime/description.h"
#include "targets.h"

namespace nnfuzz::fuzz {
namespace {

void read_all(const fs::path& path, const DataOptions& options) {
  static WorkerPool pool(1);
  Console console(true);
  const auto reader = open_data(path, options, pool, console);
  size_t seen = 0;
  for (Samples batch; reader->next(3, batch);) {
    seen += batch.size();
    ensure(batch.images.count() == batch.size(), "one label an image");
    ensure(!reader->info().labelled || std::ranges::min(batch.labels) >= 0, "no negative label");
  }
  ensure(seen + reader->info().skipped == reader->info().rows, "every row is read or reported");
}

// By an absolute path or by "..": results must not depend on the machine's other files.
bool may_name_other_files(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool slash = text[i] == '/' || text[i] == '\\';
    if (slash && (i == 0 || text[i - 1] < 'a' || text[i - 1] > 'z')) return true;
  }
  return false;
}

bool ends_odd(std::string_view bytes) { return !bytes.empty() && bytes.back() % 2 != 0; }

}  // namespace

// As labels, then as images.
void array(std::string_view bytes) {
  const fs::path path = saved("array", bytes);
  const StoredArray stored = read_array([&] { return open_file(path); });
  if (stored.dims.size() == 1 || (stored.dims.size() == 2 && ends_odd(bytes))) {
    const size_t rows = std::max<size_t>(stored.dims[0], 1);
    Console console(true);
    const auto labels = map_labels(read_label_array(stored, rows), {}, "array", console);
    ensure(labels.values.size() == rows, "one label a row");
  } else if (ends_odd(bytes)) {
    read_all(path, {.shape = {3, 2, 3}, .framing = {Framing::kCrop}});
  } else {
    read_all(path, {});
  }
}

void cifar(std::string_view bytes) { read_all(saved("batch.bin", bytes), {}); }

void csv(std::string_view bytes) {
  DataOptions options;
  if (ends_odd(bytes)) options.class_names = {"n01 cat, kitten", "dog"};
  const fs::path path = saved("table.csv", bytes);
  if (!may_name_other_files(read_text(path))) read_all(path, options);
}

// JSON Lines and pixel columns, where no name has to be a file's.
void table(std::string_view bytes) {
  const fs::path path = saved("table.jsonl", bytes);
  if (!may_name_other_files(read_text(path)) && bytes.find('\\') == bytes.npos)
    read_all(path, {.shape = {8, 8, 1}, .classes = 3});
}

void yolo(std::string_view bytes) {
  for (const Object& one : parse_yolo_labels(bytes, "labels", ends_odd(bytes)).objects)
    ensure(one.label >= 0, "no negative class");
}

void coco(std::string_view bytes) {
  const fs::path path = saved("coco.json", bytes);
  if (!may_name_other_files(read_text(path)) && bytes.find('\\') == bytes.npos)
    read_all(path, {.shape = {8, 8, 3}, .classes = 3, .parts = {.boxes = true}});
}

void voc(std::string_view bytes) {
  BoxSet set;
  for (const Object& one : parse_voc_labels(std::string(bytes), "labels", set).objects)
    ensure(std::cmp_less(one.label, set.names.size()), "every class has a name");
}

void pnm(std::string_view bytes) {
  // As for BMP, large images would take most of the time.
  static const std::regex kLarge("[0-9]{4}");
  if (!bytes.starts_with('P') || std::regex_search(std::string(bytes.substr(0, 500)), kLarge))
    return;
  const Image image = decode_image(bytes, "image");
  ensure(image.pixels.size() == image.shape.size(), "pixels match the shape");
}

// As the config of timm, as a processor's, and as metadata.
void config(std::string_view bytes) {
  const std::string text(bytes);
  saved("preprocessor_config.json", ends_odd(bytes) ? bytes : "{}");
  const fs::path model = saved("config.json", bytes).replace_filename("model.onnx");
  Description description(
      Graph::empty("model").edited({.metadata = {{"names", text}, {"imgsz", text}}}),
      model.string());
  ensure(description.size().value.first <= kMaxModelSide, "a size within the limit");
  description.class_names();
  description.task();
  description.expect_classes(2);
  if (const std::string spec = description.preprocess({288, 288, 3}, false).value; !spec.empty())
    parse_preprocess(spec);
}

void classes(std::string_view bytes) {
  ensure(!read_class_names(saved("classes.txt", bytes)).empty(), "at least one name");
}

void exif(std::string_view bytes) {
  const Image turned =
      upright({{2, 3, 1}, {1, 2, 3, 4, 5, 6}},
              exif_orientation(ends_odd(bytes) ? exif_from_hex(bytes) : std::string(bytes), bytes));
  ensure(std::ranges::is_permutation(turned.pixels, std::array{1, 2, 3, 4, 5, 6}),
         "no pixel is lost");
}

void bmp(std::string_view bytes) {
  // Clearing an image that is large but within the limit would take most of the fuzzer's time.
  const auto side = [&](int at) {
    return std::abs(int64_t{static_cast<int32_t>(integer_at(bytes, at, 4))});
  };
  const int64_t area = integer_at(bytes, 14, 4) == 12
                           ? int64_t{integer_at(bytes, 18, 2)} * integer_at(bytes, 20, 2)
                           : side(18) * side(22);
  if (area > 1 << 18 && area < 1 << 28) return;
  const Image image = decode_image(bytes, "image");
  ensure(image.pixels.size() == image.shape.size(), "pixels match the shape");
}

}  // namespace nnfuzz::fuzz
