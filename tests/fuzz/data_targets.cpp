#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "data/dataset.h"
#include "data/labels.h"
#include "image/codec.h"
#include "image/exif.h"
#include "image/formats.h"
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
    read_all(path, {.shape = {3, 2, 3}, .framing = Framing::kCentreCrop});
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

void classes(std::string_view bytes) {
  ensure(!read_class_names(saved("classes.txt", bytes)).empty(), "at least one name");
}

void exif(std::string_view bytes) {
  const Image turned = upright({{2, 3, 1}, {1, 2, 3, 4, 5, 6}}, exif_orientation(bytes));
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
