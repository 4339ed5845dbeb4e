#include "errors/census.h"

#include <bit>

#include "advice/survey_data.h"
#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"
#include "data/order.h"
#include "verdict/metrics.h"

namespace nnfuzz {
namespace {

constexpr size_t kSampledImages = 48;
// Images beyond this are read again if they are shown.
constexpr size_t kMostKeptBytes = size_t{128} << 20;

// Measures the model as it is, and then as each repair would leave it, like so many other models.
class RepairTally {
 public:
  explicit RepairTally(const Task& task) : metric_(task.repair_metric()) {}

  void add(const Seed& seed, std::vector<Repair> repairs) {
    if (!metric_) return;
    std::vector<MatchStats> matches = seed.matches;
    for (size_t type = 0; type < kRepairedTypes; ++type) {
      errors_[type] += repairs.at(type).errors;
      matches.push_back(std::move(repairs[type].matches));
    }
    metric_->update({seed, kCleanImages, seed.predictions, matches});
  }

  void finish(Census& census) const {
    if (!metric_ || census.images.empty()) return;
    census.repaired = metric_->info();
    const auto figure = [&](size_t model) {
      return metric_->value(model, kCleanImages).all.resampled();
    };
    for (size_t type = 0; type < kRepairedTypes; ++type) {
      // With nothing left to find there is no figure, and all that it lacks is down to that type.
      Resampled after = figure(1 + type);
      if (after.images == 0) after = combined([](double) { return 1.0; }, figure(0));
      Estimate gain = Statistic(after - figure(0), -1).estimate(Unseen::kNothing);
      // No repair does harm, though the 101 steps of a precision curve can make it seem so.
      for (double* part : {&gain.value, &gain.low, &gain.high}) *part = std::max(*part, 0.0);
      census.types.push_back({static_cast<ErrorType>(type), errors_[type], gain});
    }
  }

 private:
  std::shared_ptr<Metric> metric_;
  std::array<uint64_t, kRepairedTypes> errors_{};
};

uint64_t hash_of_answers(const ReviewedImage& image) {
  uint64_t key = 0;
  for (const Pairing& one : image.review.pairings) {
    if (one.predicted != kNoThing) key += split_key(0, one.predicted);
  }
  return key;
}

void find_originals(Census& census) {
  // A file of predictions may come with blank images in place of the real ones. Equal pixels that
  // get different answers are such stand-ins, and no copies.
  std::unordered_map<uint64_t, std::set<uint64_t>> answers;
  for (const ReviewedImage& image : census.images)
    answers[image.hash].insert(hash_of_answers(image));
  std::unordered_map<uint64_t, uint32_t> firsts;
  std::unordered_set<uint64_t> with_facts;
  for (uint32_t place = 0; place < census.images.size(); ++place) {
    ReviewedImage& image = census.images[place];
    uint64_t key = answers[image.hash].size() > 1 ? place : image.hash;
    for (const Pairing& one : image.review.pairings)
      key = split_key(key, one.label, std::lround(1e3 * one.score));
    image.original = firsts.try_emplace(key, place).first->second;
    for (const FactColumn& column : census.facts)
      key = split_key(key, std::bit_cast<uint64_t>(column.values[image.row]));
    image.adds_nothing = !with_facts.insert(key).second;
  }
}

}  // namespace

Box ReviewedImage::in_photo(const Box& box) const {
  const auto left = static_cast<float>(photo.at.left);
  const auto top = static_cast<float>(photo.at.top);
  return Box{box.x1 - left, box.y1 - top, box.x2 - left, box.y2 - top}.scaled(
      static_cast<float>(ratio(photo.shape.width, photo.at.width)),
      static_cast<float>(ratio(photo.shape.height, photo.at.height)));
}

void CreditTally::add(const ReviewedImage& image, double credit) {
  auto& [credits, count] = by_original_[image.original];
  credits += credit;
  count += 1;
  ++things_;
  failures_ += 1 - credit;
}

Statistic CreditTally::statistic() const {
  Clusters images;
  for (const auto& [original, sum] : by_original_) images.add(sum.first, sum.second);
  return Statistic(images);
}

std::string Census::class_name(int32_t code) const {
  return code == kNoThing     ? "nothing"
         : code == kNotFinite ? "NaN"
                              : name_or_number(class_names, code);
}

std::string Census::class_words(int32_t code) const {
  const std::string name = class_name(code);
  return name == std::to_string(code) ? "class " + name : fmt::format("“{}”", name);
}

size_t Census::copies() const {
  return std::ranges::count_if(
      images, [&](const ReviewedImage& one) { return &images[one.original] != &one; });
}

bool Census::has_threshold() const {
  return std::ranges::any_of(images,
                             [](const ReviewedImage& one) { return !one.review.answers.empty(); });
}

Census take_census(const Model& model, DataReader& reader, std::vector<FactColumn> facts,
                   size_t limit, WorkerPool& pool, Console& console) {
  const DataInfo& info = reader.info();
  const std::vector<uint32_t> rows =
      spread_rows(info.rows, limit == 0 ? info.rows : std::min(limit, info.rows), reader.labels());
  const auto place_of = [&](const Seed& seed) {
    return std::ranges::lower_bound(rows, seed.row) - rows.begin();
  };
  Census census{info.shape, info.class_names, std::move(facts),
                std::vector<ReviewedImage>(rows.size())};
  const std::unique_ptr<const Task> task = make_task(model.spec());
  const auto study = [&](const Seed& seed, Output output, ImageSpan image) {
    census.images[place_of(seed)] = {
        .row = seed.row,
        .hash = hash_bytes(image[0]),
        .photo = image.photos->outline(),
        .looks = looks_of(image.shape, image[0], photo_window(image.photos, image.shape)),
        .review = task->review(seed.truth.annotation, output),
        .finite = output.finite()};
  };
  Metrics metrics({.model = {.spec = model.spec()}}, true);
  RepairTally repairs(*task);
  const size_t stride = std::max<size_t>(rows.size() / kSampledImages, 1);
  size_t kept = 0;
  const auto visit = [&](const Seed& seed, ImageSpan pixels) {
    ReviewedImage& image = census.images[place_of(seed)];
    if (const std::string* file = reader.file(seed.row)) image.file = *file;
    for (Pairing& one : image.review.pairings) {
      if (one.error && !image.finite) one.error = ErrorType::kNonFinite;
    }
    metrics.update(seed);
    repairs.add(seed, std::move(image.review.repairs));
    image.sampled = place_of(seed) % stride == 0;
    if (!image.sampled && (image.mistakes() == 0 || kept > kMostKeptBytes)) return;
    image.pixels.assign(pixels[0].begin(), pixels[0].end());
    kept += image.pixels.size();
  };
  survey_rows(model, reader, rows, pool, console, visit, nullptr, study);
  std::erase_if(census.images, [](const ReviewedImage& image) { return !image.photo.is_known(); });
  census.skipped = rows.size() - census.images.size();
  std::vector<Review*> reviews;
  reviews.reserve(census.images.size());
  for (ReviewedImage& image : census.images) reviews.push_back(&image.review);
  task->review_together(reviews);
  for (const auto& metric : metrics.each())
    census.figures.emplace_back(metric->info(), metric->value(0, kCleanImages).all.estimate());
  repairs.finish(census);
  find_originals(census);
  return census;
}

}  // namespace nnfuzz
