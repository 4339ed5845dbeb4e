#include "runtime/predictions/predictions.h"

#include <cstring>

#include "base/error.h"
#include "base/memo.h"
#include "base/text.h"
#include "data/form.h"
#include "runtime/plain_executor.h"
#include "runtime/predictions/prediction_file.h"

namespace nnfuzz {
namespace {

std::shared_ptr<const PredictionFile> prediction_file(const std::string& path) {
  Console silent = Console::silent();
  return *remembered(path, silent, [&] {
    const std::string start = file_start(path);
    if (start.starts_with("PK")) return read_output_arrays(path);
    if (path.ends_with(".npz") || start.starts_with(kNpyMagic))
      throw InputError("{}: is no .npz archive; save the outputs with numpy.savez", path);
    return read_coco_results(path);
  });
}

}  // namespace

RowQuery query_for(const Photo* photo, const View& view) {
  if (photo == nullptr || !photo->is_known()) return {};
  return {photo->row, photo->shape, place(photo->shape, view.shape, view.framing)};
}

PredictionsRuntime::PredictionsRuntime(const ModelSpec& spec)
    : spec_(spec), file_(prediction_file(spec.path)) {
  if (spec_.height == 0) spec_.height = spec_.width = file_->side();
  if (spec_.height == 0) {
    throw InputError(
        "{}: does not show the size of the images that the model took; give that as --size, and "
        "their framing as --preprocess",
        spec.path);
  }
  if (static_cast<size_t>(spec_.height) * spec_.width * sizeof(float) < sizeof(RowQuery))
    throw InputError("{}: is for images of {}x{}, which are too small; check --size", spec.path,
                     spec_.height, spec_.width);
}

Outline PredictionsRuntime::outline() const {
  Outline outline = file_->outline();
  outline.inputs = {
      {"image", ElementType::kFloat32, {1, spec_.channels, spec_.height, spec_.width}}};
  return outline;
}

RuntimeRecord PredictionsRuntime::describe() const {
  return {.name = std::string(kPredictions), .version = "file", .precision = "as saved"};
}

std::vector<std::string> PredictionsRuntime::cautions() const {
  std::vector<std::string> all{
      "is a file of predictions, so it is judged on the clean images alone"};
  const size_t images = spec_.entries.size();
  if (const size_t missing = std::ranges::count(spec_.entries, -1); 4 * missing > images)
    all.push_back(
        fmt::format("has nothing for {} of the {}, so it counts as finding no object in them",
                    with_commas(missing), counted(images, "image")));
  return all;
}

std::vector<Tensor> PredictionsRuntime::run(const std::vector<NamedTensor>& inputs,
                                            const std::vector<std::string>& outputs) const {
  RowQuery query;
  std::memcpy(&query, inputs.at(0).tensor.bytes.data(), sizeof(query));
  const auto entry = static_cast<int32_t>(query.row < 0           ? 0
                                          : spec_.entries.empty() ? query.row
                                                                  : spec_.entries.at(query.row));
  std::vector<Tensor> tensors;
  tensors.reserve(outputs.size());
  for (const std::string& name : outputs) tensors.push_back(file_->output(name, entry, query));
  return tensors;
}

std::unique_ptr<Executor> PredictionsRuntime::bind(const Port& input,
                                                   const std::vector<std::string>& outputs) const {
  return std::make_unique<PlainExecutor>(*this, input, outputs);
}

std::vector<int32_t> entries_for(const ModelSpec& spec, const DataReader& reader,
                                 const std::string& data, Console& console) {
  return prediction_file(spec.path)->entries_for(reader, data, console);
}

}  // namespace nnfuzz
