// A measure of how good a model's outputs are, such as accuracy or mAP. It takes the inputs of a
// sweep in any order, so one process, a resumed run and merged shards all give the same figures.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "record/finding.h"
#include "stats/statistic.h"

namespace nnfuzz {

// Some of a sweep's inputs. A cell is a slice of one condition at one severity, or kCleanImages.
struct Slice {
  static constexpr int kAny = -1;

  int condition = kAny;  // its id
  int severity = 0;      // in hundredths; zero for any
  bool clean = false;    // in place of those inputs, the clean ones of the same images

  auto operator<=>(const Slice&) const = default;
};

inline constexpr Slice kAllConditions{};
inline constexpr Slice kCleanImages{.clean = true};

// One input, and what the models made of it.
struct Measured {
  const Seed& image;
  Slice cell;
  const Predictions& predictions;
  std::span<const MatchStats> matches;
  size_t cells = 0;   // that a whole sweep has for each image, beside the clean one
  bool once = false;  // of the images with its pixels, only that in the first row is to count
  int weight = 1;     // it counts as so many inputs of its image
};

struct MetricValue {
  Statistic all;
  std::map<int32_t, Statistic> by_class;
  // The share of the objects, or of their pixels, that were found.
  std::array<Statistic, kSizes.size()> by_size;
};

struct ClassUnderCondition {
  int32_t label = 0;
  Slice slice;
  double clean = 0;
  Estimate figure;  // in a check, the change
};

// Keeps the first of each class and condition, up to `most` in all.
void keep_distinct_pairs(std::vector<ClassUnderCondition>& pairs, size_t most);

// With fewer images, a class's figure is only luck.
constexpr uint64_t kFewestOfAClass = 5;

struct MetricInfo {
  std::string key;        // in JSON
  std::string title;      // for a reader
  std::string class_key;  // of one class's figure; empty if that is not shown
  bool judged = true;     // otherwise only `inspect` shows it
  // It is a mean over classes, which hardly moves when one is lost under one condition. So a check
  // tests each such pair too.
  bool over_classes = false;
  std::string meaning;  // a sentence, for a check that does not pass by it
  bool shown = false;   // a sweep and a check give its figure beside the main metric's
};

class Metric {
 public:
  explicit Metric(MetricInfo info) : info_(std::move(info)) {}
  virtual ~Metric() = default;

  const MetricInfo& info() const { return info_; }
  // Each image's clean input is to be among them.
  void update(const Measured& input);
  // The conditions that have had an input: each at any severity, and then at each.
  std::set<Slice> slices() const;
  // The images that are left out as copies of others.
  size_t copies() const { return copies_.size(); }
  // Whether the inputs hold anything that it measures.
  virtual bool applies() const { return true; }

  // `model` counts the main one as 0.
  virtual MetricValue value(size_t model, Slice slice) const = 0;
  // The main model's value less that of the first other, paired by image.
  virtual MetricValue change(Slice slice) const = 0;
  // Classes that one condition harms far more than it does the others.
  virtual std::vector<ClassUnderCondition> stand_outs(size_t /*model*/) const { return {}; }

 protected:
  struct Input {
    uint32_t image;  // its row
    uint32_t place;  // among the calls of keep()
  };

  virtual void keep(const Measured& input) = 0;
  // By image, and then by cell. In a sweep with no conditions, the clean inputs are all there are.
  std::vector<Input> select(Slice slice) const;
  // Calls `visit` with the inputs of each image in turn.
  static void each_image(std::span<const Input> inputs, const auto& visit) {
    for (size_t first = 0, end = 0; first < inputs.size(); first = end) {
      while (end < inputs.size() && inputs[end].image == inputs[first].image) ++end;
      visit(inputs.subspan(first, end - first));
    }
  }

 private:
  MetricInfo info_;
  std::map<Slice, std::vector<Input>> cells_;
  uint32_t count_ = 0;
  bool clean_only_ = false;
  std::unordered_map<uint64_t, uint32_t> first_rows_;  // by the hash of an image's pixels
  std::unordered_set<uint32_t> copies_;
};

}  // namespace nnfuzz
