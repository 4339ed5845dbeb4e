#include "explain/study.h"

#include <numeric>

#include "base/interrupt.h"
#include "image/reframing.h"
#include "model/run_terms.h"
#include "runtime/feeder.h"
#include "stats/rates.h"

namespace nnfuzz {
namespace {

// Of one answer.
constexpr size_t kMostKeptValues = size_t{2} << 20;
// In place of the distance to an answer that is not finite.
constexpr double kFar = 1e30;

size_t values_in(const std::vector<std::vector<float>>& values) {
  return std::transform_reduce(values.begin(), values.end(), size_t{0}, std::plus(),
                               [](const auto& one) { return one.size(); });
}

// Without the axes of one.
std::vector<Dims> tensor_shapes(const Model& model) {
  std::vector<Dims> all;
  for (const std::string& tensor : model.head().tensors) {
    const std::vector<Port>& ports = model.file().ends.outputs();
    const auto port = std::ranges::find(ports, tensor, &Port::name);
    Dims& dims = all.emplace_back(port == ports.end() ? Dims() : port->dims);
    std::erase(dims, 1);
  }
  return all;
}

bool has_like_tensors(const Model& a, const Model& b) {
  const auto may_be_equal = [](int64_t one, int64_t other) {
    return one == other || std::min(one, other) < 0;
  };
  // A shape may have a batch axis or not, so they are compared from the end.
  return a.shape() == b.shape() &&
         std::ranges::equal(
             tensor_shapes(a), tensor_shapes(b), [&](const Dims& ours, const Dims& theirs) {
               const auto [left, right] = std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(),
                                                        theirs.rend(), may_be_equal);
               return left == ours.rend() || right == theirs.rend();
             });
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return x * y; });
}

}  // namespace

size_t photos_to_study(const Model& reference) {
  // Some four answers are held for each photo.
  constexpr size_t kMostValues = 40'000'000;
  size_t values = 0;
  for (const Dims& dims : tensor_shapes(reference))
    values += std::reduce(dims.begin(), dims.end(), int64_t{1},
                          [](int64_t a, int64_t b) { return std::abs(a * b); });
  return values > kMostKeptValues ? 48 : std::clamp<size_t>(kMostValues / values, 16, 64);
}

Images framed(const Photo& photo, const View& view) {
  const FramedPhoto& whole = photo.framed->front();
  const Placement at = place(photo.shape, view.shape, view.framing);
  Images image{view.shape, {}, {{photo.shape, at, nullptr, photo.row}}};
  image.resize(1);
  place_image(whole.view.shape, whole.pixels, view.shape, at, view.framing.filter, image[0]);
  return image;
}

Study::Study(const Model& reference, const Model& copy, std::vector<Photo> photos, WorkerPool& pool,
             bool keeps_values)
    : reference_(reference.head().width > 0 ? reference.with_logits() : reference),
      copy_(copy.head().width > 0 ? copy.with_logits() : copy),
      pool_(&pool),
      photos_(std::move(photos)),
      copied_(photos_.size()),
      keeps_values_(keeps_values || reference_.head().width > 0),
      by_photo_(reference_.task().parts.located() && !has_like_tensors(reference_, copy_)) {
  Answers original(size());
  pool.run(size(), [&](int /*worker*/, size_t i) {
    original[i] = run(Feed::of(reference_.preprocess()), i);
    copied_[i] = run(copy_, Feed::of(copy_.preprocess()), photos_[i]);
  });
  set_aside_non_finite(original);
  for (size_t i = 0; i < size(); ++i) {
    divergence_.note(original[i].output());
    divergence_.note(copied_[i].output());
  }
  if (reference_.head().width == 0) read_the_copy_alike(original);
  keeps_values_ = size() > 0 && !copied_[0].values.empty();
  dense_ = keeps_values_ && reference_.head().keeps_rows;
  if (dense_ && reference_.head().width == 0) weigh_fields(original);
  original_ = std::make_shared<const Answers>(std::move(original));
}

void Study::set_aside_non_finite(Answers& original) {
  for (size_t i = size(); i-- > 0;) {
    if (original[i].output().finite() && copied_[i].output().finite()) continue;
    if (original[i].output().finite()) overflowing_.push_back(photos_[i]);
    for (Answers* answers : {&original, &copied_}) answers->erase(answers->begin() + i);
    photos_.erase(photos_.begin() + i);
  }
}

// A program that was written for the reference would read the copy's outputs in the same way.
void Study::read_the_copy_alike(const Answers& original) {
  bool alike = has_like_tensors(reference_, copy_) && reference_.classes() == copy_.classes();
  for (size_t i = 0; i < size(); ++i) {
    const auto same_size = [](const auto& a, const auto& b) { return a.size() == b.size(); };
    alike = alike && !copied_[i].values.empty() &&
            (!reference_.head().keeps_rows ||
             std::ranges::equal(copied_[i].values, original[i].values, same_size));
  }
  Answers read_alike(alike ? size() : 0);
  pool_->run(read_alike.size(),
             [&](int /*worker*/, size_t i) { read_alike[i] = read(copied_[i].values); });
  double own = 0;
  double shared = 0;
  for (size_t i = 0; i < read_alike.size(); ++i) {
    own += difference(original[i], copied_[i]);
    shared += difference(original[i], read_alike[i]);
  }
  if (alike && own >= shared / 2) {
    copied_ = std::move(read_alike);
    return;
  }
  if (alike) misread_share_ = 1 - own / shared;
  for (Answer& answer : copied_) answer.values.clear();
}

void Study::weigh_fields(const Answers& original) {
  std::array<double, kFieldRoles> spreads{};
  for (size_t i = 1; i < std::min<size_t>(size(), 12); ++i) {
    for (const auto& [role, field] : reference_.head().fields) {
      const std::vector<float>& a = original[i - 1].values[field.tensor];
      const std::vector<float>& b = original[i].values[field.tensor];
      each_place(field, a.size(), [&](size_t at) {
        spreads[static_cast<int>(role)] += std::pow(double{a[at]} - b[at], 2);
      });
    }
  }
  std::ranges::transform(spreads, weights_.begin(), [](double spread) {
    return spread > 0 ? static_cast<float>(1 / std::sqrt(spread)) : 1;
  });
}

Answer Study::run_copy(const Feed& feed, size_t photo) const {
  const Answer answer = run(copy_, feed, photos_[photo]);
  return keeps_values_ && reference_.head().width == 0 ? read(answer.values) : answer;
}

Answer Study::run(const Model& model, const Feed& feed, const Photo& photo) const {
  throw_if_interrupted();
  const Preprocess preprocess = feed == Feed::of(model.preprocess()) || feed.clipped
                                    ? model.preprocess()
                                    : parse_preprocess(feed.spec());
  const Images image = feed.clipped ? Images{model.shape(), as_seen(feed, photo).pixels}
                                    : framed(photo, {model.shape(), feed.framing});
  const size_t batch = std::max(model.input().fixed_batch, 1);

  std::vector<std::vector<float>> values;
  for (const Tensor& tensor :
       model.runtime().run({Feeder(model.input(), preprocess).tensor(image.span(), batch)},
                           model.reads().tensors)) {
    values.push_back(tensor.floats());
    values.back().resize(values.back().size() / batch);
  }
  Answer answer = read(model, std::move(values), by_photo_ ? model.shape() : reference_.shape());
  answer.photo = photo.shape;
  if (by_photo_) {
    const Photo placed{photo.shape, place(photo.shape, model.shape(), feed.framing)};
    for (Annotation& found : answer.batch.annotations)
      found = Reframing(model.shape(), &placed, reference_.view()).to_view(std::move(found));
    answer.batch.shape = reference_.shape();
  }
  return answer;
}

Answer Study::read(const Model& model, std::vector<std::vector<float>> values, Shape image) const {
  Answer answer{.batch =
                    read_essentials(model.head(), values, image, model.spec().score_threshold)};
  if (answer.batch.width > 0) values = {answer.batch.all_scores};
  if (keeps_values_ && values_in(values) <= kMostKeptValues) answer.values = std::move(values);
  return answer;
}

Answer Study::read(std::vector<std::vector<float>> values) const {
  if (reference_.head().width == 0) return read(reference_, std::move(values), reference_.shape());
  const std::vector<float>& logits = values[0];
  PredictionBatch batch{.shape = reference_.shape(),
                        .count = 1,
                        .width = logits.size(),
                        .classes = reference_.classes(),
                        .all_scores = logits};
  batch.predicted = {all_finite(logits)
                         ? static_cast<int32_t>(std::ranges::max_element(logits) - logits.begin())
                         : kNotFinite};
  return {std::move(values), std::move(batch)};
}

Answer Study::in_order(const Answer& copied, const std::vector<int32_t>& order) const {
  const Head& head = reference_.head();
  if (head.width > 0) {
    std::vector<float> logits(head.width, std::ranges::min(copied.values[0]));
    for (size_t own = 0; own < order.size(); ++own) {
      if (order[own] >= 0) logits[order[own]] = copied.values[0][own];
    }
    return read({logits});
  }
  Answer moved = copied;
  for (const auto& [role, field] : head.fields) {
    if (role != FieldRole::kClasses || !dense_) continue;
    const std::vector<float>& from = copied.values[field.tensor];
    for (size_t row = 0; row < from.size() / field.columns; ++row) {
      for (int own = 0; own < field.count; ++own) {
        if (order[own] >= 0)
          moved.values[field.tensor][field.place(row, order[own])] = from[field.place(row, own)];
      }
    }
  }
  std::vector<int32_t> map = order;
  std::ranges::replace(map, -1, reference_.classes());
  map_classes(map, moved.batch, 0);
  return moved;
}

Image Study::as_seen(const Feed& feed, const Photo& photo) const {
  ImageInput input = reference_.input();
  input.type = ElementType::kFloat32;
  input.scale = {};
  input.by_row = false;
  const Shape shape = input.shape;
  std::vector<float> values(shape.size());
  Feeder(input, parse_preprocess(feed.spec()))
      .write(framed(photo, {shape, feed.framing}).span(),
             reinterpret_cast<uint8_t*>(values.data()));
  const Preprocess& own = reference_.preprocess();
  Image image{shape, std::vector<uint8_t>(shape.size())};
  const size_t area = shape.size() / shape.channels;
  for (int channel = 0; channel < shape.channels; ++channel) {
    const float dark = own.apply(0, channel);
    const float step = (own.apply(255, channel) - dark) / 255;
    for (size_t i = 0; i < area; ++i) {
      const float value = values[input.planar ? channel * area + i : i * shape.channels + channel];
      image.pixels[i * shape.channels + (own.bgr ? shape.channels - 1 - channel : channel)] =
          static_cast<uint8_t>(std::clamp(std::round((value - dark) / step), 0.0F, 255.0F));
    }
  }
  return image;
}

double Study::difference(const Answer& a, const Answer& b) const {
  return std::min(divergence_.between(a.output(), b.output()), kFar);
}

std::vector<float> Study::coordinates(const Answer& answer) const {
  if (answer.batch.width > 0) return divergence_.centred(answer.values[0]);
  std::vector<float> all;
  all.reserve(values_in(answer.values));
  for (const auto& [role, field] : reference_.head().fields) {
    const std::vector<float>& values = answer.values[field.tensor];
    const float weight = weights_[static_cast<int>(role)];
    each_place(field, values.size(), [&](size_t at) { all.push_back(weight * values[at]); });
  }
  return all;
}

double Study::distance(const Answer& a, const Answer& b) const {
  if (!dense_ || a.batch.width > 0 || !a.output().finite()) return difference(a, b);
  double sum = 0;
  for (const auto& [role, field] : reference_.head().fields) {
    const std::vector<float>& ours = a.values[field.tensor];
    const std::vector<float>& theirs = b.values[field.tensor];
    double own = 0;
    each_place(field, ours.size(),
               [&](size_t at) { own += double{ours[at] - theirs[at]} * (ours[at] - theirs[at]); });
    sum += own * std::pow(weights_[static_cast<int>(role)], 2);
  }
  return std::min(sum, kFar);
}

double Study::distance_in_any_order(const Answer& a, const Answer& b) const {
  if (!a.output().finite()) return kFar;
  std::array sorted{a.values, b.values};
  for (auto& values : sorted) std::ranges::sort(values[0]);
  return distance(read(sorted[0]), read(sorted[1]));
}

double Study::distance_at_any_scale(const Answer& a, const Answer& b) const {
  if (!dense_ && reference_.task().parts.boxes && a.output().finite()) {
    const double both = 2 * std::sqrt(size_of(a) * size_of(b));
    return both > 0                      ? 1 - (size_of(a) + size_of(b) - difference(a, b)) / both
           : size_of(a) + size_of(b) > 0 ? 1
                                         : 0;
  }
  if (a.batch.width == 0 || !a.output().finite()) return distance(a, b);
  const std::vector<float> ours = coordinates(a);
  const std::vector<float> theirs = coordinates(b);
  return std::max(1 - ratio(dot(ours, theirs), std::sqrt(dot(ours, ours) * dot(theirs, theirs))),
                  0.0);
}

}  // namespace nnfuzz
