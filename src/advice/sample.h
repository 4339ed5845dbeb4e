// The images on which set-ups are tried. Each is decoded once, and kept whole to be framed anew.
#pragma once

#include <set>

#include "advice/advice.h"
#include "task/outputs.h"

namespace nnfuzz {

// With these, a reader frames images for the model and also hands out the whole photos.
DataOptions options_for_sample(const Model& model, DataOptions options);

// The most images that advice takes, of photos or of an array's rows.
size_t most_sampled(const Model& model, bool photos);

// Has the readers that are opened with `options` keep small copies of the large photos that advice
// on these models would take, so that it need not decode them again. The main model comes first.
void prepare_for_advice(std::span<const Model* const> models, const std::filesystem::path& data,
                        DataOptions& options);

// Advice goes by boxes, where a task adds masks or key points to those.
ModelSpec advised_spec(const Model& model);
// One image's part of a batch, without masks, key points or values.
PredictionBatch slice_of(const PredictionBatch& batch, size_t index);

class AdviceSample {
 public:
  struct Item {
    uint32_t row = 0;
    Annotation truth;  // in the pixels of the model's present framing
    std::vector<uint8_t> pixels;
    Photo photo;
    std::optional<PredictionBatch> output;  // of the model as it is set up, if that is known
  };

  // Chooses the rows of a reader that has options_for_sample. The request must outlive it.
  AdviceSample(const AdviceRequest& request, const DataReader& reader);
  // Reads those rows.
  void read(DataReader& reader);
  // In place of that, takes them from batches that are read anyway, with the model's results.
  void keep(const Samples& batch, const PredictionBatch* results);

  const AdviceRequest& request() const { return *request_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  size_t size() const { return items_.size(); }
  const Item& operator[](size_t place) const { return items_[place]; }

  // Whether no image would differ between the two.
  bool frames_alike(const Framing& a, const Framing& b) const;
  // Call it before framed() is asked for the other value of Framing::alpha, which takes decoding.
  void read_other_channels();
  // Any thread may call these two.
  void framed(size_t at, const Framing& framing, Pixels image) const;
  // Carries boxes and masks from that framing into the present one.
  Annotation carried_back(size_t at, const Framing& framing, Annotation found) const;

 private:
  const AdviceRequest* request_;
  View view_;
  std::vector<uint32_t> rows_;
  std::vector<std::string> class_names_;
  std::vector<Item> items_;
  std::set<uint64_t> hashes_;  // of their pixels
  std::vector<Photo> other_channels_;
};

}  // namespace nnfuzz
