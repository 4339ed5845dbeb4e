#include "task/embed/neighbour_metrics.h"

#include "task/embed/gallery.h"
#include "task/mean_metric.h"

namespace nnfuzz {
namespace {

// Of one model on one input. Each is NaN where there is nothing to measure.
struct NeighbourFigures {
  float kept = NAN;
  float near = NAN;
  float recall = NAN;
};

// The vectors of all inputs, which the three metrics share.
class NeighbourTable {
 public:
  explicit NeighbourTable(bool of_baseline) : of_baseline_(of_baseline) {}

  // Each metric hands in every input, and only the first to do so counts.
  void keep(size_t place, const Measured& input) {
    if (place < inputs_.size()) return;
    figures_.clear();
    Vectors& own = inputs_.emplace_back(input.image.row);
    for (const MatchStats& one : input.matches) {
      own.by_model.push_back(one.direction);
      length_ = std::max(length_, one.direction.size());
    }
    if (!input.cell.clean) return;
    const CleanImage& image = images_[input.image.row] = {place, input.image.checksum,
                                                          classes_of(input.image.truth.annotation)};
    for (const int32_t label : image.classes) has_pairs_ |= !classes_.insert(label).second;
  }

  bool has_neighbours() const { return length_ > 0 && images_.size() > 2; }
  // Whether any input could have other neighbours than its reference.
  bool has_changes() const { return of_baseline_ || inputs_.size() > images_.size(); }
  // Whether a nearest neighbour could be of the right class, and of a wrong one.
  bool has_recall() const { return has_pairs_ && classes_.size() > 1; }

  const NeighbourFigures& figures(size_t place, size_t model) {
    if (figures_.empty()) measure();
    return figures_[place].at(model);
  }

 private:
  struct Vectors {
    uint32_t row;
    std::vector<std::vector<int16_t>> by_model;
  };
  struct CleanImage {
    size_t place;
    uint64_t checksum;
    std::vector<int32_t> classes;
  };

  void fill_gallery() {
    std::vector<uint32_t> rows;
    std::unordered_set<uint64_t> checksums;
    for (const auto& [row, image] : images_) {
      if (image.checksum == 0 || checksums.insert(image.checksum).second) rows.push_back(row);
    }
    const size_t models = inputs_[0].by_model.size();
    gallery_rows_.clear();
    gallery_.assign(models, {});
    class_counts_.clear();
    for (const size_t place : gallery_places(rows.size(), inputs_.size() * models, length_)) {
      const CleanImage& image = images_.at(gallery_rows_.emplace_back(rows[place]));
      for (size_t model = 0; model < models; ++model)
        gallery_[model].emplace_back(inputs_[image.place].by_model.at(model));
      for (const int32_t label : image.classes) ++class_counts_[label];
    }
  }

  size_t place_in_gallery(uint32_t row) const {
    const auto own = std::ranges::lower_bound(gallery_rows_, row);
    return own != gallery_rows_.end() && *own == row ? own - gallery_rows_.begin() : SIZE_MAX;
  }

  // An image whose classes no other has cannot be retrieved.
  float recall_of(uint32_t row, const Neighbourhood& found) const {
    const std::vector<int32_t>& classes = images_.at(row).classes;
    const int itself = place_in_gallery(row) == SIZE_MAX ? 0 : 1;
    if (std::ranges::none_of(classes, [&](int32_t label) {
          return class_counts_.contains(label) && class_counts_.at(label) > itself;
        }))
      return NAN;
    return !found.nearest.empty() &&
                   share_a_class(classes, images_.at(gallery_rows_[found.nearest[0].place]).classes)
               ? 1
               : 0;
  }

  // Near ties change places harmlessly. So the nearest neighbour is still a near one if the
  // reference has it among its own, or more than halfway from the mean cosine to the highest.
  static void compare(const Neighbourhood& found, const Neighbourhood& reference, Direction query,
                      std::span<const Direction> gallery, NeighbourFigures& figures) {
    if (reference.nearest.empty()) return;
    const auto is_kept = [&](const Neighbour& one) {
      return std::ranges::count(reference.nearest, one.place, &Neighbour::place) > 0;
    };
    figures.kept = static_cast<float>(
        ratio(std::ranges::count_if(found.nearest, is_kept), reference.nearest.size()));
    const float halfway = (reference.mean_cosine + reference.nearest[0].cosine) / 2;
    figures.near =
        !found.nearest.empty() && (is_kept(found.nearest[0]) ||
                                   cosine_of(query, gallery[found.nearest[0].place]) >= halfway)
            ? 1
            : 0;
  }

  void measure() {
    fill_gallery();
    std::vector<std::vector<Neighbourhood>> found(inputs_.size());
    for (size_t place = 0; place < inputs_.size(); ++place) {
      for (size_t model = 0; model < gallery_.size(); ++model)
        found[place].push_back(find_neighbours(inputs_[place].by_model.at(model), gallery_[model],
                                               place_in_gallery(inputs_[place].row)));
    }
    figures_.assign(inputs_.size(), std::vector<NeighbourFigures>(gallery_.size()));
    for (size_t place = 0; place < inputs_.size(); ++place) {
      const auto image = images_.find(inputs_[place].row);
      for (size_t model = 0; image != images_.end() && model < gallery_.size(); ++model) {
        const size_t input = of_baseline_ ? place : image->second.place;
        const size_t owner = of_baseline_ ? 1 : model;
        figures_[place][model].recall = recall_of(image->first, found[place][model]);
        compare(found[place][model], found[input].at(owner), inputs_[input].by_model[owner],
                gallery_[owner], figures_[place][model]);
      }
    }
  }

  bool of_baseline_;
  std::vector<Vectors> inputs_;
  std::map<uint32_t, CleanImage> images_;  // by row
  size_t length_ = 0;
  std::set<int32_t> classes_;
  bool has_pairs_ = false;  // of images with one class

  // What measure() makes of those.
  std::vector<uint32_t> gallery_rows_;
  std::vector<std::vector<Direction>> gallery_;  // by model
  std::map<int32_t, int> class_counts_;
  std::vector<std::vector<NeighbourFigures>> figures_;  // by input and model
};

class NeighbourMetric : public MeanMetric {
 public:
  using Applies = std::function<bool(const NeighbourTable&)>;

  NeighbourMetric(MetricInfo info, std::shared_ptr<NeighbourTable> table,
                  float NeighbourFigures::* member, Applies applies)
      : MeanMetric(std::move(info), nullptr),
        table_(std::move(table)),
        member_(member),
        applies_(std::move(applies)) {}

  bool applies() const override { return table_->has_neighbours() && applies_(*table_); }

 private:
  void keep(const Measured& input) override {
    MeanMetric::keep(input);
    table_->keep(kept_++, input);
  }
  double figure(size_t place, size_t model) const override {
    return table_->figures(place, model).*member_;
  }
  bool has_classes() const override { return false; }

  std::shared_ptr<NeighbourTable> table_;
  float NeighbourFigures::* member_;
  Applies applies_;
  size_t kept_ = 0;
};

}  // namespace

MetricList neighbour_metrics(bool of_baseline, bool trained_apart) {
  const auto table = std::make_shared<NeighbourTable>(of_baseline);
  const auto metric = [&](MetricInfo info, auto member, NeighbourMetric::Applies applies) {
    return std::make_shared<NeighbourMetric>(std::move(info), table, member, std::move(applies));
  };
  return {
      metric({.key = "neighbours_kept", .title = "neighbours kept", .judged = false, .shown = true},
             &NeighbourFigures::kept, [](const NeighbourTable& all) { return all.has_changes(); }),
      metric({.key = "top_match",
              .title = "top match",
              .meaning = "The top match is an input's nearest image. It holds if the baseline has "
                         "that image near the input too"},
             &NeighbourFigures::near,
             [=](const NeighbourTable& all) {
               return of_baseline && !(trained_apart && all.has_recall());
             }),
      metric({.key = "recall_at_1",
              .title = "recall at 1",
              .meaning = "Recall at 1 is how often the nearest other image has the same class",
              .shown = true},
             &NeighbourFigures::recall,
             [](const NeighbourTable& all) { return all.has_recall(); })};
}

std::vector<int32_t> classes_of(const Annotation& truth) {
  std::set<int32_t> classes;
  for (const Object& one : truth.tags) {
    if (one.label >= 0) classes.insert(one.label);
  }
  return {classes.begin(), classes.end()};
}

bool share_a_class(std::span<const int32_t> a, std::span<const int32_t> b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace nnfuzz
