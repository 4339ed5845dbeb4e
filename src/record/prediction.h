// What the models of a run said of one image, or of one object in it.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace nnfuzz {

constexpr size_t kMaxOthers = 8;

// The numbers are stored in runs, and stand in for a label in exports and digests.
enum class Status : int32_t {
  kLabel = 0,
  kNonFinite = -1,   // its outputs are NaN or infinite
  kNothing = -2,     // it does not find the object; or, of a whole image, loses any object in it
  kSpread = -4,      // it has let a region grow far past its outline
  kBrokenMask = -5,  // it finds the object, but not its outline
  kWrongPose = -6,   // it finds the object, but not its key points
  kChanged = -7,     // its values are no longer like the reference's
};

constexpr int32_t code_of(Status status) { return static_cast<int32_t>(status); }

// PredictionLayout names these members, in this order.
struct Prediction {
  int32_t label = 0;  // zero unless the status is kLabel
  float confidence = 0;
  float gap = 0;  // how far the model is from answering otherwise
  Status status = Status::kLabel;

  bool finite() const { return status != Status::kNonFinite; }
  // The label, or else the status, as one number. Two predictions agree if theirs are equal.
  int32_t code() const { return status == Status::kLabel ? label : code_of(status); }
};

// The main model's prediction and those of the models that it is tested against.
struct Predictions {
  std::array<Prediction, 1 + kMaxOthers> all{};
  uint8_t count = 1;

  const Prediction& main() const { return all[0]; }
  std::span<const Prediction> each() const { return {all.data(), count}; }
  std::span<const Prediction> others() const { return {all.data() + 1, count - size_t{1}}; }
  // The first of others() to disagree with the main model; zero if none does.
  size_t dissenter() const {
    for (size_t i = 0; i < others().size(); ++i) {
      if (others()[i].code() != main().code()) return i;
    }
    return 0;
  }
  // That one's prediction. With no others, the main model's.
  const Prediction& dissent() const { return count > 1 ? others()[dissenter()] : main(); }
};

// A disagreement is a confident flip if both models have a gap of this.
constexpr float kConfidentGap = 0.5F;

inline bool is_confident_flip(const Prediction& main, const Prediction& other) {
  return other.code() != main.code() && main.gap >= kConfidentGap && other.gap >= kConfidentGap;
}

}  // namespace nnfuzz
