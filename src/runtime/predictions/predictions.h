// A file of outputs that were made elsewhere, as a runtime that looks each image up.
#pragma once

#include "data/dataset.h"
#include "runtime/runtime.h"

namespace nnfuzz {

// The outline's metadata that says how the outputs are to be read, if the format settles that.
// Such a format has its boxes in each photo's own pixels.
inline constexpr const char* kDecodeKey = "nnfuzz.decode";
// And ModelSpec::unmeasured, with commas between.
inline constexpr const char* kUnmeasuredKey = "nnfuzz.unmeasured";

// What such a runtime gets at the start of its input, in place of pixels.
struct RowQuery {
  int64_t row = -1;  // negative for a trial, which gets any image's outputs
  Shape photo;
  Placement at;  // of the photo in the model's input
};

RowQuery query_for(const Photo* photo, const View& view);

class PredictionFile;

class PredictionsRuntime : public Runtime {
 public:
  // Throws InputError.
  explicit PredictionsRuntime(const ModelSpec& spec);

  Outline outline() const;
  RuntimeRecord describe() const override;
  std::vector<std::string> cautions() const override;
  std::vector<Tensor> run(const std::vector<NamedTensor>& inputs,
                          const std::vector<std::string>& outputs) const override;
  std::unique_ptr<Executor> bind(const Port& input,
                                 const std::vector<std::string>& outputs) const override;

 private:
  ModelSpec spec_;
  std::shared_ptr<const PredictionFile> file_;
};

// ModelSpec::entries for that data. Throws InputError unless the file is about its images.
std::vector<int32_t> entries_for(const ModelSpec& spec, const DataReader& reader,
                                 const std::string& data, Console& console);

}  // namespace nnfuzz
