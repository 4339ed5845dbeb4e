#include "diagnose/alternatives.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "data/order.h"

namespace nnfuzz {
namespace {

// With `added`, if that is not empty, in the place of the parts that start as any of `dropped` do.
std::string with_part(const std::string& spec, std::initializer_list<const char*> dropped,
                      const std::string& added) {
  std::vector<std::string> parts = split(lower_case(spec), ':');
  std::erase_if(parts, [&](const std::string& part) {
    return std::ranges::any_of(dropped,
                               [&](const char* start) { return trim(part).starts_with(start); });
  });
  if (parts.empty()) parts.emplace_back("unit");
  if (!added.empty()) parts.push_back(added);
  return fmt::to_string(fmt::join(parts, ":"));
}

}  // namespace

std::vector<std::string> other_specs(const Model& model) {
  const Preprocess& now = model.preprocess();
  const Shape shape = model.shape();
  std::vector<std::string> specs;
  if (!model.described_preprocess().empty()) specs.push_back(model.described_preprocess());

  std::vector<std::string> values{"unit", "raw", "signed"};
  if (shape.channels == 3) values.insert(values.end(), {"imagenet", "caffe"});
  // The statistics that tutorials use for MNIST and CIFAR-10, and CLIP's.
  values.emplace_back(shape.channels == 1 ? "mean=0.1307:std=0.3081"
                      : shape.width <= 64 ? "mean=0.4914,0.4822,0.4465:std=0.247,0.2435,0.2616"
                                          : "mean=0.4815,0.4578,0.4082:std=0.2686,0.2613,0.2758");
  std::vector<std::string> rest = split(lower_case(now.spec), ':');
  std::erase_if(rest, [&](const std::string& part) {
    return part.starts_with("mean=") || part.starts_with("std=") ||
           std::ranges::count(values, part) > 0;
  });
  for (const std::string& value : values)
    specs.push_back(rest.empty() ? value : fmt::format("{}:{}", value, fmt::join(rest, ":")));

  if (shape.channels == 3)
    specs.push_back(with_part(now.spec, {"bgr", "rgb"}, now.bgr ? "rgb" : "bgr"));
  if (model.task().parts.located()) {
    // The presets for classifiers crop, which would cut labelled objects off.
    for (std::string& spec : specs) {
      if (parse_preprocess(spec).framing.kind == Framing::kCrop &&
          now.framing.kind != Framing::kCrop)
        spec += ":stretch";
    }
    specs.push_back(with_part(now.spec, {"crop", "stretch", "letterbox"},
                              now.framing.kind == Framing::kStretch ? "letterbox" : "stretch"));
    return specs;
  }
  for (const char* framing : {"crop", "stretch", "crop=1"})
    specs.push_back(with_part(now.spec, {"crop", "stretch", "letterbox"}, framing));
  specs.push_back(with_part(now.spec, {"invert"}, now.inverted ? "" : "invert"));
  if (shape.height == shape.width)
    specs.push_back(with_part(now.spec, {"transpose"}, now.transposed ? "" : "transpose"));
  specs.push_back(with_part(now.spec, {"alpha"}, now.framing.alpha ? "" : "alpha"));
  return specs;
}

AdviceSample::AdviceSample(const AdviceRequest& request)
    : request_(&request), options_(request.options) {
  const auto& [model, data, options, labelled, pool, known, seconds, clock] = request;
  Console silent = Console::silent();  // the user has seen what there is to say about this data
  options_.framing = model.preprocess().framing;
  const auto reader = open_data(data, options_, pool, silent);
  std::vector<uint32_t> rows;
  std::vector<int32_t> labels;
  for (uint32_t row = 0; row < reader->info().rows; ++row) {
    if (labelled && !known.empty() && !known.contains(row)) continue;
    rows.push_back(row);
    if (reader->info().labelled) labels.push_back(reader->labels()[row]);
  }
  if (const size_t most = model.budgets().advice_images; most < rows.size()) {
    std::vector<uint32_t> chosen = spread_rows(rows.size(), most, labels);
    for (uint32_t& place : chosen) place = rows[place];
    rows = std::move(chosen);
  }
  Samples samples;
  reader->read_rows(rows, samples);
  rows_ = std::move(samples.rows);
  labels_ = std::move(samples.labels);
  class_names_ = reader->info().class_names;
  images_[options_.framing] = std::move(samples.images);
}

const Images& AdviceSample::framed(const Framing& framing) {
  request_->check_time();
  if (!images_.contains(framing)) {
    Console silent = Console::silent();
    options_.framing = framing;
    Samples samples;
    open_data(request_->data, options_, request_->pool, silent)->read_rows(rows_, samples);
    samples.images.resize(size());
    images_[framing] = std::move(samples.images);
  }
  return images_[framing];
}

bool AdviceSample::fed_alike(const Model& model, const Model& other) {
  const auto way = [](const Model& fed) {
    const Preprocess& p = fed.preprocess();
    // A uint8 input gets pixels, whatever the normalisation.
    const bool raw = fed.input().type == ElementType::kUint8 && fed.input().scale.scale == 0;
    const Preprocess values = raw ? Preprocess{} : p;
    return std::tuple(values.divisor, values.mean, values.deviation, p.bgr, p.inverted,
                      p.transposed, fed.input().planar);
  };
  return way(model) == way(other) &&
         framed(model.preprocess().framing).pixels == framed(other.preprocess().framing).pixels;
}

PredictionBatch AdviceSample::run(const Model& model, std::span<const size_t> places) {
  const Images& all = framed(model.preprocess().framing);
  Images part{all.shape, {}};
  for (const size_t place : places) part.add(all[place]);
  return ParallelPredictor(model, request_->pool)
      .predict(places.empty() ? all.span() : part.span());
}

}  // namespace nnfuzz
