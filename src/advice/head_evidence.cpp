#include "advice/head_evidence.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "data/order.h"
#include "runtime/feeder.h"

namespace nnfuzz {
namespace {

std::vector<std::string> tensors_of_all_readings(const Head& head) {
  std::set<std::string> names(head.tensors.begin(), head.tensors.end());
  for (const auto& rival : head.rivals) names.insert(rival->tensors.begin(), rival->tensors.end());
  return {names.begin(), names.end()};
}

ImageValues values_in(const std::map<std::string, std::vector<float>>& outputs, const Head& head) {
  ImageValues values;
  for (const std::string& name : head.tensors) values.emplace_back(outputs.at(name));
  return values;
}

}  // namespace

HeadEvidence::HeadEvidence(const Model& model, std::filesystem::path data, OptionsFor options,
                           WorkerPool& pool)
    : tensors_(tensors_of_all_readings(model.head())),
      model_(model.giving(tensors_)),
      data_(std::move(data)),
      options_(std::move(options)),
      pool_(&pool) {}

void HeadEvidence::take(size_t count) {
  count_ = count;
  outputs_.clear();
  for (auto& [key, source] : sources_) source.samples.reset();
}

const Samples& HeadEvidence::samples_of(Source& source) {
  if (source.samples) return *source.samples;
  const size_t rows = source.reader->info().rows;
  Samples samples;
  source.reader->read_rows(spread_rows(rows, std::min(rows, count_), {}), samples);
  labelled_ = source.reader->info().labelled;
  return source.samples.emplace(std::move(samples));
}

const Samples* HeadEvidence::labelled_for(const Model& read) {
  const Head& head = read.head();
  const auto [place, is_new] = sources_.try_emplace(fmt::format(
      "{} {} {} {}", read.preprocess().spec, head.classes, head.open_classes, head.sparse_classes));
  Source& source = place->second;
  try {
    if (is_new) source.reader = open_data(data_, options_(read), *pool_, silent_);
    return source.reader ? &samples_of(source) : nullptr;
  } catch (const InputError&) {
    source.reader = nullptr;
    if (!first_error_) first_error_ = std::current_exception();
    return nullptr;
  }
}

const Samples& HeadEvidence::images(const Model& fed) {
  if (const Samples* own = labelled_for(fed)) return *own;
  // Any reading's classes will do, since only the images and the places of their boxes are wanted.
  const Model first = model_.with_preprocess(fed.preprocess().spec);
  if (const Samples* samples = labelled_for(first)) return *samples;
  for (const auto& rival : model_.head().rivals) {
    const Model other = model_.outlined_with(rival).with_preprocess(fed.preprocess().spec);
    if (const Samples* samples = labelled_for(other)) return *samples;
  }
  std::rethrow_exception(first_error_);
}

const std::vector<HeadEvidence::Outputs>& HeadEvidence::outputs(const Model& fed,
                                                                std::optional<ImageMove> move) {
  const std::pair key(fed.preprocess().spec, move);
  if (outputs_.contains(key)) return outputs_.at(key);
  const Images& given = images(fed).images;
  const size_t batch = std::max(fed.input().fixed_batch, 1);
  std::vector<Outputs> all(given.count());
  pool_->run(all.size(), [&](int /*worker*/, size_t i) {
    throw_if_interrupted();
    Feeder feeder(fed.input(), fed.preprocess());
    Images image{given.shape};
    image.add(given[i], fed.is_recorded() ? given.photos[i] : Photo());
    if (move) move_image(*move, given.shape, given[i], image[0]);
    const std::vector<Tensor> tensors =
        model_.runtime().run({feeder.tensor(image.span(), batch)}, tensors_);
    for (size_t k = 0; k < tensors.size(); ++k) {
      std::vector<float>& values = all[i][tensors_[k]] = tensors[k].floats();
      values.resize(values.size() / batch);
    }
  });
  return outputs_[key] = std::move(all);
}

std::vector<ImageValues> HeadEvidence::values(const Head& head, const Model& fed) {
  std::vector<ImageValues> all;
  for (const Outputs& image : outputs(fed, {})) {
    if (ImageValues own = values_in(image, head); std::ranges::all_of(own, all_finite))
      all.push_back(std::move(own));
  }
  return all;
}

std::vector<Annotation> HeadEvidence::annotations(const Head& head, const Model& fed,
                                                  std::optional<ImageMove> move) {
  const std::vector<Outputs>& all = outputs(fed, move);
  PredictionBatch batch{.shape = fed.shape()};
  batch.resize(all.size());
  for (size_t i = 0; i < all.size(); ++i) head.read(values_in(all[i], head), batch, i);
  return std::move(batch.annotations);
}

}  // namespace nnfuzz
