#include "data/dataset.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/memo.h"
#include "base/text.h"
#include "data/annotator.h"
#include "data/archive.h"
#include "data/fitter.h"
#include "data/order.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

bool is_other_archive(std::string_view start) {
  return start.starts_with("7z\xbc\xaf") || start.starts_with("Rar!\x1a") ||
         start.starts_with("PK\7\10");
}

[[noreturn]] void unknown_form(const DataRequest& request, std::string_view start) {
  const char* cause =
      "is not a form of DATA; give an .npz, .npy or IDX file, CIFAR batches, a folder or archive "
      "of images, or a CSV of file and label";
  if (start.starts_with("\x80")) {
    cause =
        "is a Python pickle, which nnfuzz never loads; save it as .npz, or use CIFAR's binary "
        "version";
  } else if (start.starts_with("PAR1")) {
    cause =
        "is a Parquet file, which the Python package reads; use it from there, or convert it with "
        "nnfuzz.convert(FILE, out=\"data.npz\")";
  } else if (is_other_archive(start)) {
    cause = "is a 7z or RAR archive, or part of a split zip, which is not read; unpack it yourself";
  }
  throw InputError("{}: {}", request.name(), cause);
}

bool looks_like_tar(std::string_view start, const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return (start.size() > 262 && start.substr(257).starts_with("ustar")) ||
         lower_case(path.stem().extension().string()) == ".tar" || extension == ".tbz2" ||
         extension == ".txz";
}

// A failed download leaves a web page or a pointer of Git LFS under the archive's name.
void refuse_false_archive(const DataRequest& request) {
  const std::string name = lower_case(request.path.filename().string());
  if (!name.ends_with(".zip") && !name.ends_with(".tar") && !name.ends_with(".tgz") &&
      fs::path(name).stem().extension() != ".tar")
    return;
  const std::string start = lower_case(trim(file_start(request.path)));
  if (start.starts_with("version https://git-lfs"))
    throw InputError("{}: is a pointer of Git LFS, not the archive; run git lfs pull",
                     request.name());
  if (start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml"))
    throw InputError("{}: is a web page, not an archive; fetch it again", request.name());
  if (start.empty() && fs::file_size(request.path) == 0)
    throw InputError("{}: is empty; fetch or save it again", request.name());
}

bool looks_like_text(std::string_view start) {
  const bool wide = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  return wide || (start.find('\0') == std::string_view::npos && !start.starts_with("\x80"));
}

DataForm read_form(const DataRequest& request) {
  const bool folder = fs::is_directory(request.path);
  const std::string start =
      folder ? ""
             : *remembered(request.path, request.console, [&] { return file_start(request.path); });
  if (!folder) refuse_false_archive(request);
  if (is_other_archive(start)) unknown_form(request, start);
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
    std::optional<DataForm> arrays = read_npz(request);
    return arrays ? std::move(*arrays) : read_form(unpack(request));
  }
  if (!folder && looks_like_tar(start, request.path)) return read_form(unpack(request));
  if (auto form =
          request.options.parts.label ? read_tagged_set(request) : read_boxed_set(request)) {
    const std::string extension = lower_case(request.path.extension().string());
    if (extension == ".csv" || extension == ".tsv") form->table = request.path;
    return std::move(*form);
  }
  const auto batches =
      remembered(request.path, request.console, [&] { return cifar_batches(request.path); });
  if (!batches->empty()) return read_cifar(*batches, request);
  if (!request.part.empty()) {
    throw InputError("{}: has no parts to choose from; drop \":{}\"", request.name(), request.part);
  }
  if (folder) return read_image_folder(request);
  if (start.empty()) throw InputError("{}: is empty; fetch or save it again", request.name());
  const fs::path extension = request.path.extension();
  if (extension == ".zip" || extension == ".tar" || extension == ".tgz")
    throw InputError("{}: does not start as an archive does; fetch it again", request.name());
  if (extension == ".npz") return read_npz(request).value();
  if (start.starts_with(kNpyMagic) || looks_like_idx(start) || extension == ".npy") {
    return read_array_file(request);
  }
  if (looks_like_image(start) || has_image_extension(request.name())) {
    return {file_rows(request.path.parent_path(), {request.path.filename().string()}, request)};
  }
  if ((!looks_like_text(start) && extension != ".csv") || extension == ".parquet")
    unknown_form(request, start);
  return read_table(request);
}

DataForm open_form(const fs::path& path, const DataOptions& options, Console& console) try {
  const auto [file, part] = split_part(path);
  return read_form({file, part, options, console});
} catch (const fs::filesystem_error& error) {
  throw InputError("{}: cannot be read ({}); check the path and its permissions",
                   error.path1().empty() ? path.string() : error.path1().string(),
                   error.code().message());
}

class Reader final : public DataReader {
 public:
  // Reads only `limit` rows, if that is not zero.
  Reader(const fs::path& path, const DataOptions& options, WorkerPool& pool, Console& console,
         size_t limit) try
      : pool_(pool), console_(console) {
    DataForm form = open_form(path, options, console);
    if (!options.parts.label) annotator_.emplace(form, DataRequest{path, "", options, console});
    images_ = std::move(form.images);
    MappedLabels labels =
        annotator_ ? MappedLabels{std::vector<int32_t>(annotator_->labelled() ? images_->count : 0),
                                  annotator_->classes()}
                   : map_labels(std::move(form.labels), options, path.string(), console);
    labels_ = std::move(labels.values);
    const Shape stored = images_->first_shape;
    const auto either = [](int given, int own) { return given != 0 ? given : own; };
    info_ = {.rows = images_->count,
             .shape = {either(options.shape.height, stored.height),
                       either(options.shape.width, stored.width),
                       either(options.shape.channels, images_->colour ? 3 : 1)},
             .labelled = !labels_.empty(),
             .class_names = std::move(labels.classes.names),
             .by_name = labels.classes.by_name,
             .unknown_classes = std::move(labels.classes.unknown),
             .one_label_each = annotator_ && annotator_->has_one_label_each(),
             .figures = annotator_ ? annotator_->count_figures() : std::map<int32_t, FigureCount>(),
             .annotations_hash = annotator_ ? annotator_->hash() : 0,
             .image_ids = std::move(form.image_ids),
             .table = std::move(form.table)};
    fitter_.emplace(path, options, info_.shape, *images_, labels_);
    wanted_ = limit == 0 ? info_.rows : std::min(limit, info_.rows);
    if (wanted_ < info_.rows) chosen_ = spread_rows(info_.rows, wanted_, labels_);
    if (annotator_ && info_.labelled) require_an_image(path);
    // Photos are expected to need fitting; arrays are not.
    if (stored != info_.shape && images_->file(0) == nullptr) {
      console.note(fmt::format("{}: converting its {} images to {}", path.string(), stored.text(),
                               info_.shape.text()));
    }
  } catch (const InputError& error) {
    throw InputError("{}", with_archive_names(error.what()));
  }

  const DataInfo& info() const override { return info_; }
  size_t wanted() const { return wanted_; }
  size_t done() const { return done_; }

  std::span<const int32_t> labels() const override { return labels_; }
  const std::string* file(uint32_t row) const override { return images_->file(row); }

  std::vector<fs::path> paths(uint32_t row) const override {
    std::vector<fs::path> all{images_->path(row), annotator_ ? annotator_->mask_file(row) : ""};
    std::erase(all, fs::path());
    return all;
  }

  std::set<int32_t> classes_in(uint32_t row) const override {
    if (annotator_) return annotator_->classes_in(row);
    return info_.labelled ? std::set{labels_[row]} : std::set<int32_t>();
  }

  bool next(size_t count, Samples& batch) override {
    std::vector<uint32_t> rows;
    do {
      rows.resize(std::min(count, wanted_ - done_));
      for (uint32_t& row : rows) row = chosen_.empty() ? done_++ : chosen_[done_++];
      read_rows(rows, batch);
    } while (batch.size() == 0 && !rows.empty());
    return batch.size() > 0;
  }

  void read_rows(std::span<const uint32_t> rows, Samples& batch) override {
    throw_if_interrupted();
    batch.labels.clear();
    batch.rows.clear();
    batch.names.clear();
    batch.annotations.clear();
    const size_t count = rows.size();
    std::vector<std::string> problems(count);
    fitter_->read(rows, pool_, batch, problems);
    std::vector<Photo> photos = std::move(batch.images.photos);
    std::vector<std::string> packed = std::move(batch.packed);
    if (annotator_) annotator_->study_turns(*images_, rows, photos, pool_, console_);
    std::vector<Annotation> annotations = annotate(rows, photos, problems);
    batch.images.photos.clear();
    batch.packed.clear();
    for (size_t i = 0; i < count; ++i) {
      if (!problems[i].empty()) {
        console_.warn("skipped " + with_archive_names(problems[i]));
        ++info_.skipped;
        continue;
      }
      if (batch.size() != i) std::ranges::copy(batch.images[i], batch.images[batch.size()].begin());
      batch.labels.push_back(info_.labelled ? labels_[rows[i]] : kNoLabel);
      batch.rows.push_back(rows[i]);
      batch.images.photos.emplace_back(std::move(photos[i])).row = rows[i];
      if (!packed.empty()) batch.packed.push_back(std::move(packed[i]));
      if (annotator_) batch.annotations.push_back(std::move(annotations[i]));
      if (const std::string* file = images_->file(rows[i])) batch.names.push_back(*file);
    }
    batch.images.resize(batch.size());
  }

 private:
  // Otherwise every row would be skipped, and a command would report on nothing.
  void require_an_image(const fs::path& path) const {
    std::string first_problem;
    for (uint32_t row = 0; row < info_.rows; ++row) {
      if (!annotator_->has_labels(row)) continue;
      Photo photo;
      std::string problem;
      const auto take = [&](size_t, Shape shape, ConstPixels, std::string_view) {
        photo.shape = shape;
      };
      images_->read({&row, 1}, false, pool_, take, {&problem, 1});
      annotate({&row, 1}, {&photo, 1}, {&problem, 1});
      if (problem.empty()) return;
      if (first_problem.empty()) first_problem = problem;
    }
    throw InputError("{}: none of its {} can be read with its labels. The first is {}",
                     path.string(), counted(info_.rows, "image"), first_problem);
  }

  std::vector<Annotation> annotate(std::span<const uint32_t> rows, std::span<const Photo> photos,
                                   std::span<std::string> problems) const {
    if (!annotator_) return {};
    std::vector<Annotation> all(rows.size());
    pool_.run(rows.size(), [&](int /*worker*/, size_t i) {
      try {
        if (problems[i].empty())
          all[i] = annotator_->annotate(*images_, rows[i], photos[i].shape, info_.shape);
      } catch (const InputError& error) {
        problems[i] = error.what();
      }
    });
    return all;
  }

  std::optional<Annotator> annotator_;
  WorkerPool& pool_;
  Console& console_;
  std::unique_ptr<ImageRows> images_;
  std::optional<Fitter> fitter_;
  std::vector<int32_t> labels_;
  DataInfo info_;
  std::vector<uint32_t> chosen_;  // empty for all
  size_t wanted_ = 0;
  size_t done_ = 0;
};

void make_room(Images& images, size_t count, const fs::path& path) {
  const uint64_t bytes = count * images.shape.size();
  std::string obstacle = fmt::format("the limit of {} GiB", kMaxLoadedBytes >> 30);
  try {
    if (bytes <= kMaxLoadedBytes) return images.pixels.reserve(bytes);
  } catch (const std::bad_alloc&) {
    obstacle = "the memory that is free";
  }
  throw InputError("{}: {} of {} take {} MiB, over {}; use fewer images", path.string(),
                   counted(count, "image"), images.shape.text(), with_commas(bytes >> 20),
                   obstacle);
}

template <typename T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

std::pair<fs::path, std::string> split_part(const fs::path& path) {
  const std::string text = path.string();
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || fs::exists(path) || !fs::exists(text.substr(0, colon)))
    return {path, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

std::unique_ptr<DataReader> open_data(const fs::path& path, const DataOptions& options,
                                      WorkerPool& pool, Console& console) {
  return std::make_unique<Reader>(path, options, pool, console, 0);
}

Dataset load_data(const fs::path& path, const DataOptions& options, WorkerPool& pool,
                  Console& console, size_t limit, bool wants_packed) {
  constexpr size_t kBatchBytes = size_t{1} << 25;
  Reader reader(path, options, pool, console, limit);
  Samples all{.images = {reader.info().shape}};
  make_room(all.images, reader.wanted(), path);
  const size_t step = std::clamp<size_t>(kBatchBytes / all.images.shape.size(), 1, 512);
  for (Samples batch{.wants_packed = wants_packed}; reader.next(step, batch);) {
    all.images.add(batch.images.pixels);
    append(all.images.photos, batch.images.photos);
    append(all.labels, batch.labels);
    append(all.rows, batch.rows);
    append(all.names, batch.names);
    append(all.annotations, batch.annotations);
    append(all.packed, batch.packed);
    console.progress("reading", reader.done(), reader.wanted());
  }
  console.clear();
  if (all.size() == 0) {
    throw InputError("{}: none of the images tried can be read; replace them", path.string());
  }
  return {reader.info(), std::move(all)};
}

}  // namespace nnfuzz
