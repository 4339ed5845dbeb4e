// A reference and its copy on some photos: what each answers, and how far apart answers are. The
// first half of the photos is for choosing a cause, and the second for confirming it.
#pragma once

#include "base/pool.h"
#include "data/dataset.h"
#include "explain/feed.h"
#include "model/model.h"
#include "task/divergence.h"

namespace nnfuzz {

// Of one model for one photo.
struct Answer {
  // The head's tensors, or a classifier's logits. Empty if they are too large to keep, or the two
  // models' cannot be compared.
  std::vector<std::vector<float>> values;
  PredictionBatch batch;  // in the pixels of the reference's input
  Shape photo;

  Output output() const { return {&batch, 0}; }
};

using Answers = std::vector<Answer>;

// How many photos' answers fit in memory, up to what a diagnosis needs.
size_t photos_to_study(const Model& reference);

class Study {
 public:
  // Runs both models. Photos for which either is not finite are set aside. Only a search for causes
  // needs to keep all of their values.
  Study(const Model& reference, const Model& copy, std::vector<Photo> photos, WorkerPool& pool,
        bool keeps_values);

  const Model& reference() const { return reference_; }
  const Model& copy() const { return copy_; }
  WorkerPool& pool() const { return *pool_; }
  size_t size() const { return photos_.size(); }
  size_t half() const { return size() / 2; }
  const std::vector<Photo>& photos() const { return photos_; }
  // Those for which only the copy is not finite.
  const std::vector<Photo>& overflowing() const { return overflowing_; }
  std::shared_ptr<const Answers> original() const { return original_; }
  // In the copy's own classes.
  const Answers& copied() const { return copied_; }
  // Whether both give the same table for every photo, so that each number can be compared.
  bool is_dense() const { return dense_; }
  // Whether their outputs are so unlike that only places in the photo can be compared. Boxes are
  // then cut to the reference's view.
  bool is_by_photo() const { return by_photo_; }
  // Whether that table has scores for many anchors or pixels.
  bool has_many_numbers() const { return dense_ && reference_.task().parts.located(); }
  // Above zero if the copy's outputs have the reference's shapes, and yet need another reading: the
  // share of the difference that is gone when they get it.
  double misread_share() const { return misread_share_; }

  // Any thread may call the methods below.
  Answer run(const Feed& feed, size_t photo) const { return run(reference_, feed, photos_[photo]); }
  Answer run_copy(const Feed& feed, size_t photo) const;
  // What the reference's head makes of these.
  Answer read(std::vector<std::vector<float>> values) const;
  // An answer of the copy in the reference's classes. `order` has one for each of the copy's, or
  // -1.
  Answer in_order(const Answer& copied, const std::vector<int32_t>& order) const;
  // The image that would give the reference, fed in its own way, the values that this feed gives.
  Image as_seen(const Feed& feed, size_t photo) const { return as_seen(feed, photos_[photo]); }

  // In what the task scores.
  double difference(const Answer& a, const Answer& b) const;
  double size_of(const Answer& answer) const { return divergence_.size(answer.output()); }
  // In all that can be compared, which tells causes apart better.
  double distance(const Answer& a, const Answer& b) const;
  // The same, but blind to how sure a classifier is, or how many boxes a detector finds.
  double distance_at_any_scale(const Answer& a, const Answer& b) const;
  // Of a classifier, between its sorted scores.
  double distance_in_any_order(const Answer& a, const Answer& b) const;
  // Of dense answers: `distance` is the squared distance between these.
  std::vector<float> coordinates(const Answer& answer) const;

 private:
  Answer run(const Model& model, const Feed& feed, const Photo& photo) const;
  Answer read(const Model& model, std::vector<std::vector<float>> values, Shape image) const;
  Image as_seen(const Feed& feed, const Photo& photo) const;
  void set_aside_non_finite(Answers& original);
  void read_the_copy_alike(const Answers& original);
  void weigh_fields(const Answers& original);

  Model reference_;
  Model copy_;
  WorkerPool* pool_;
  std::vector<Photo> photos_;
  std::vector<Photo> overflowing_;
  std::shared_ptr<const Answers> original_;
  Answers copied_;
  Divergence divergence_;
  bool keeps_values_;

  bool by_photo_;
  bool dense_ = false;
  double misread_share_ = 0;
  std::array<float, kFieldRoles> weights_{
      1, 1, 1, 1, 1, 1};  // by FieldRole, so that each kind of number counts alike
};

// The photo in that view.
Images framed(const Photo& photo, const View& view);
// Calls `visit` with the place of each of a field's values, row by row.
void each_place(const HeadField& field, size_t values, const auto& visit) {
  for (size_t row = 0; row < values / field.columns; ++row) {
    for (int column = 0; column < field.count; ++column) visit(field.place(row, column));
  }
}

}  // namespace nnfuzz
