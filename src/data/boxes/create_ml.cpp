// Create ML's JSON; see json_set.h. Its boxes are given by their centres.
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

class CreateMlReader final : public EntryReader {
 public:
  explicit CreateMlReader(const DataRequest& request) : file_(request.name()) {}

  void add(std::string_view /*list*/, size_t place, const PlainJson& entry) override {
    if (place == 0)
      fits_ = member(entry, "annotations").is_array() &&
              (entry.contains("image") || entry.contains("imagefilename"));
    if (fits_ && !error_) error_ = error_of(file_, "image", place + 1, [&] { add_image(entry); });
  }

  bool fits(const PlainJson& /*rest*/) const override { return fits_; }

  BoxSet finish(const PlainJson& /*rest*/) override {
    if (error_) std::rethrow_exception(error_);
    return std::move(set_);
  }

 private:
  void add_image(const PlainJson& entry) {
    set_.files.push_back(entry.at(entry.contains("image") ? "image" : "imagefilename"));
    BoxedImage& image = set_.images.emplace_back(sized_image(0, 0));
    for (const PlainJson& one : member(entry, "annotations")) {
      const auto at = [&](const char* key) { return coordinate_of(one.at("coordinates").at(key)); };
      add_object(image,
                 {Box::around(at("x"), at("y"), at("width"), at("height")),
                  set_.label_of(text_of(one.at("label")))},
                 file_);
    }
  }

  std::string file_;
  bool fits_ = false;
  BoxSet set_{.numbered = false};
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<EntryReader> create_ml_reader(const DataRequest& request) {
  return std::make_unique<CreateMlReader>(request);
}

}  // namespace nnfuzz
