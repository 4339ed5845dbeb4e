// Some faults, planted in the reference, and how near they bring its answers to the copy's.
#pragma once

#include "explain/study.h"

namespace nnfuzz {

// A fault in what a model does to its outputs.
struct Decoding {
  std::string fault;  // "its scores have been through a sigmoid once too often"
  std::string mend;
  // Changes one row of a field.
  std::function<void(FieldRole, std::span<float>)> edit;
  // In its place, for a copy whose raw outputs are unlike the reference's: changes a photo's boxes.
  std::function<void(std::vector<Object>&, Shape photo)> edit_boxes;
  bool is_fitted = false;  // it has a factor that was fitted to the copy
};

class Planting {
 public:
  // With no fault. `order` is what the models' class names say; see Study::in_order.
  Planting(const Study& study, std::vector<int32_t> order);

  // Each takes the place of any fault of its kind. The first runs the reference on every photo.
  Planting with_feed(const Feed& feed) const;
  Planting with_decoding(std::optional<Decoding> decoding) const;
  Planting with_order(std::vector<int32_t> order) const;
  // With the feed of that one, which is not run again.
  Planting fed_as(const Planting& other) const;

  const Study& study() const { return *study_; }
  const Feed& feed() const { return feed_; }
  const std::optional<Decoding>& decoding() const { return decoding_; }
  const std::vector<int32_t>& order() const { return order_; }
  // The reference's answer before the decoding and after it, and the copy's in its classes.
  const Answer& fed(size_t photo) const { return (*fed_)[photo]; }
  const Answer& ours(size_t photo) const { return (*ours_)[photo]; }
  const Answer& theirs(size_t photo) const { return (*theirs_)[photo]; }
  // What `ours` would be with another feed. Any thread may call it.
  Answer try_feed(const Feed& feed, size_t photo) const;

  double distance(size_t photo) const { return distances_[photo]; }
  // The first half of the photos, those on which the models are farthest apart first.
  std::vector<size_t> telling_photos() const;
  // Means over the second half of the photos.
  double distance() const;
  double difference() const;
  // The distance that is left, over that between the copy's answers for different photos.
  double unexplained() const;
  // The share of the distance that a fault has to take away. A few scores can come nearer by
  // chance.
  double least_gain() const { return study_->has_many_numbers() ? 0.025 : 0.08; }
  // Whether the copy's answers hardly depend on the photo.
  bool is_copy_blind() const;
  // Whether the second half of the photos shows this to be nearer to the copy than `without` is,
  // and by more than a model that was trained apart could be.
  bool is_confirmed_over(const Planting& without) const;

 private:
  void measure();
  // Of the copy's answers: the distance between two photos' own, and that of each from no answer
  // or from the reference's.
  std::pair<double, double> spread_and_size() const;

  const Study* study_;
  Feed feed_;
  std::optional<Decoding> decoding_;
  std::vector<int32_t> order_;
  std::shared_ptr<const Answers> fed_;
  std::shared_ptr<const Answers> ours_;
  std::shared_ptr<const Answers> theirs_;
  std::vector<double> distances_;
};

Answer decoded(const Study& study, const Answer& answer, const Decoding& decoding);

// With no more of the distance unexplained, the copy is the planted reference and rounding noise.
constexpr double kOnlyNoise = 0.03;
// With no more, nothing is left to find.
constexpr double kNothingLeft = 1e-6;

}  // namespace nnfuzz
