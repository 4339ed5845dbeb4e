// A model's review of every image of some labelled data.
#pragma once

#include "data/image_facts.h"
#include "errors/looks.h"
#include "model/model.h"

namespace nnfuzz {

// A rate is over the labelled things, as recall is, or over the reported ones, as precision is.
enum class Over { kLabelled, kReported };

inline bool is_rated(const Pairing& one, Over over) {
  return one.rated && (over == Over::kLabelled ? one.label : one.predicted) != kNoThing;
}

// A badly placed box is one mistake, though its object has a pairing with that error too.
inline bool is_counted_mistake(const Pairing& one) {
  return one.error && !(one.error == ErrorType::kLocation && one.predicted == kNoThing);
}

struct ReviewedImage {
  uint32_t row = 0;
  std::string file;   // within DATA; empty for an array's row
  uint64_t hash = 0;  // of its pixels
  Photo photo;
  Looks looks;
  Review review;  // less its repairs
  bool finite = true;
  // The place of the first image with the same pixels and review; often its own.
  uint32_t original = 0;
  bool adds_nothing = false;    // an earlier copy of it has the same facts too
  bool sampled = false;         // it is one of a few dozen that are spread over the data
  std::vector<uint8_t> pixels;  // of those, and of some that may be shown

  size_t mistakes() const { return std::ranges::count_if(review.pairings, is_counted_mistake); }
  double labelled_things() const {
    return static_cast<double>(std::ranges::count_if(
        review.pairings, [](const Pairing& one) { return is_rated(one, Over::kLabelled); }));
  }
  // From the model's pixels to those of the photo as it is stored.
  Box in_photo(const Box& box) const;
};

// What fixing one type of error alone would gain.
struct TypeCost {
  ErrorType type = ErrorType::kClass;
  uint64_t errors = 0;
  Estimate gain;
};

// Adds up credits for a rate whose interval allows for the things of one image, and for copies.
class CreditTally {
 public:
  void add(const ReviewedImage& image, double credit);
  uint64_t things() const { return things_; }
  double failures() const { return failures_; }
  Statistic statistic() const;
  Estimate estimate() const { return statistic().estimate(); }

 private:
  std::map<uint32_t, std::pair<double, double>> by_original_;  // the credits, and how many
  uint64_t things_ = 0;
  double failures_ = 0;
};

struct Census {
  Shape shape;
  std::vector<std::string> class_names;
  std::vector<FactColumn> facts;
  std::vector<ReviewedImage> images;  // by row, less those that are unreadable or left out
  size_t skipped = 0;
  std::vector<std::pair<MetricInfo, Estimate>> figures;  // the task's main one first
  MetricInfo repaired;                                   // what the types' gains are of
  std::vector<TypeCost> types;                           // empty unless the task has repairs

  Window window(const ReviewedImage& image) const { return photo_window(&image.photo, shape); }
  // A class's name or number, or the status in words.
  std::string class_name(int32_t code) const;
  // The same in a sentence: “cat”, or "class 3".
  std::string class_words(int32_t code) const;
  size_t copies() const;
  // Whether the model's answers depend on a score threshold.
  bool has_threshold() const;
};

// Of all the labelled data, or of `limit` images spread over it.
Census take_census(const Model& model, DataReader& reader, std::vector<FactColumn> facts,
                   size_t limit, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
