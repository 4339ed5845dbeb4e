// Matches the copy's classes to the reference's by their scores; see searches.h.
#include <numeric>
#include <set>

#include "base/error.h"
#include "data/boxes/box_set.h"
#include "explain/searches.h"
#include "model/class_order.h"
#include "stats/assignment.h"

namespace nnfuzz {
namespace {

// The assignment takes the cube of this.
constexpr int kMostMatchedClasses = 2048;

// For each of the copy's classes, the cost of taking it for each of the reference's.
struct Costs {
  size_t size;
  std::vector<double> all = std::vector<double>(size * size);

  double& at(size_t theirs, size_t ours) { return all[theirs * size + ours]; }
};

// For each class, its scores in some rows of each photo.
using ScoreColumns = std::vector<std::vector<float>>;

// Those with the highest scores, which show objects, and others from all over the image.
std::vector<size_t> telling_rows(const HeadField& field, const std::vector<float>& values,
                                 size_t count) {
  std::vector<size_t> rows(values.size() / field.columns);
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() <= count) return rows;
  std::vector<float> best(rows.size(), -INFINITY);
  for (const size_t row : rows) {
    for (int label = 0; label < field.count; ++label)
      best[row] = std::max(best[row], values[field.place(row, label)]);
  }
  std::ranges::stable_sort(rows, std::greater{}, [&](size_t row) { return best[row]; });
  for (size_t i = count / 2; i < count; ++i)
    rows[i] = rows[(2 * i + 1 - count) * rows.size() / (count + 1)];
  rows.resize(count);
  return rows;
}

// Probabilities become logarithms, in which rare classes show too. Each class loses its mean.
void make_comparable(ScoreColumns& columns, bool logged) {
  for (std::vector<float>& column : columns) {
    for (float& score : column) score = logged ? std::log(std::max(score, 0.0F) + 1e-5F) : score;
    const auto mean = static_cast<float>(std::reduce(column.begin(), column.end(), 0.0) /
                                         static_cast<double>(column.size()));
    for (float& score : column) score -= mean;
  }
}

void add_score_costs(const Planting& now, Costs& costs) {
  constexpr size_t kMostWork = 100'000'000;
  const Study& study = now.study();
  ScoreColumns ours(study.reference().classes());
  ScoreColumns theirs(study.copy().classes());
  const size_t count = std::clamp<size_t>(kMostWork / costs.all.size() / study.half(), 16, 256);
  for (size_t photo = 0; photo < study.half(); ++photo) {
    const Answer& own = now.ours(photo);
    const Answer& copied = study.copied()[photo];
    for (const auto& [role, field] : study.reference().head().fields) {
      if (role != FieldRole::kClasses) continue;
      const bool logits = own.batch.width > 0;
      const std::vector<float> a = logits ? study.coordinates(own) : own.values[field.tensor];
      const std::vector<float> b = logits ? study.coordinates(copied) : copied.values[field.tensor];
      for (const size_t row : telling_rows(field, a, count)) {
        for (int label = 0; std::cmp_less(label, ours.size()); ++label)
          ours[label].push_back(a[field.place(row, label)]);
        for (int label = 0; std::cmp_less(label, theirs.size()); ++label)
          theirs[label].push_back(b[field.place(row, label)]);
      }
    }
  }
  const bool logged =
      study.reference().head().width == 0 &&
      std::ranges::all_of(ours, [](const std::vector<float>& column) {
        return std::ranges::all_of(column, [](float score) { return score >= 0 && score <= 1; });
      });
  make_comparable(ours, logged);
  make_comparable(theirs, logged);
  study.pool().run(theirs.size(), [&](int /*worker*/, size_t own) {
    for (size_t label = 0; label < ours.size(); ++label) {
      costs.at(own, label) =
          std::transform_reduce(theirs[own].begin(), theirs[own].end(), ours[label].begin(), 0.0,
                                std::plus(), [](double a, double b) { return (a - b) * (a - b); });
    }
  });
}

// Less for two classes that the models give to the same things.
void add_overlap_costs(const Planting& now, Costs& costs) {
  for (size_t photo = 0; photo < now.study().half(); ++photo) {
    const Annotation& ours = now.ours(photo).output().annotation();
    const Annotation& theirs = now.study().copied()[photo].output().annotation();
    for (const Object& a : theirs.boxes) {
      for (const Object& b : ours.boxes)
        costs.at(a.label, b.label) -= iou(a.box, b.box) > 0.7F ? a.score * b.score : 0;
    }
    for (const Object& a : theirs.tags) {
      for (const Object& b : ours.tags)
        costs.at(a.label, b.label) += std::pow(a.score - b.score, 2);
    }
    for (size_t i = 0; i < std::min(ours.mask.size(), theirs.mask.size()); ++i)
      costs.at(theirs.mask[i], ours.mask[i]) -= 10.0 / static_cast<double>(ours.mask.size());
  }
}

// Two classes that are alike may change places by chance, so a cycle has to halve its own cost.
void undo_doubtful_cycles(Costs& costs, const std::vector<int32_t>& stated,
                          std::vector<int32_t>& order) {
  std::vector<size_t> holder(costs.size);
  for (size_t own = 0; own < costs.size; ++own) holder[stated[own]] = own;
  std::vector<bool> seen(costs.size);
  for (size_t start = 0; start < costs.size; ++start) {
    std::vector<size_t> cycle;
    double before = 0;
    double after = 0;
    for (size_t own = start; !seen[own]; own = holder[order[own]]) {
      seen[own] = true;
      cycle.push_back(own);
      before += costs.at(own, stated[own]);
      after += costs.at(own, order[own]);
    }
    if (after < before - std::fabs(before) / 2) continue;
    for (const size_t own : cycle) order[own] = stated[own];
  }
}

// Boxes show only the classes that the photos have. If those have all moved alike, so have the
// rest.
void complete_shift(Costs& costs, int classes, std::vector<int32_t>& order) {
  std::multiset<int32_t> shifts;
  for (int32_t own = 0; std::cmp_less(own, order.size()); ++own) {
    if (costs.at(own, order[own]) < -0.25) shifts.insert((order[own] - own + classes) % classes);
  }
  if (shifts.size() < 3 || *shifts.begin() != *shifts.rbegin()) return;
  for (int32_t own = 0; std::cmp_less(own, order.size()); ++own)
    order[own] = (own + *shifts.begin()) % classes;
}

}  // namespace

std::vector<int32_t> stated_order(const Model& reference, const Model& copy) {
  std::vector<int32_t> order(copy.classes());
  std::iota(order.begin(), order.end(), 0);
  const bool named = !copy.class_names().value.empty() && !reference.class_names().value.empty();
  const std::vector<int32_t> coco = coco_ids();
  if (!named && copy.head().sparse_classes && !reference.head().sparse_classes &&
      reference.classes() != coco.back() + 1) {
    for (int32_t& label : order) {
      label = std::cmp_equal(reference.classes(), coco.size())
                  ? static_cast<int32_t>(std::ranges::find(coco, label) - coco.begin())
                  : label - 1;
    }
  } else {
    try {
      const Model mapped = in_run_classes(copy, reference.class_names().value, reference.classes());
      if (!mapped.spec().class_map.empty()) order = mapped.spec().class_map;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): their scores may yet match them
    }
  }
  std::ranges::replace_if(order, [&](int32_t label) { return label >= reference.classes(); }, -1);
  return order;
}

Planting find_class_order(const Planting& now) {
  const Study& study = now.study();
  const int classes = study.reference().classes();
  const int size = std::max(classes, study.copy().classes());
  if (size > kMostMatchedClasses || size < 2 || now.unexplained() <= kNothingLeft) return now;
  Costs costs{static_cast<size_t>(size)};
  const bool by_scores =
      study.is_dense() && std::ranges::count(study.reference().head().fields, FieldRole::kClasses,
                                             [](const auto& one) { return one.first; }) > 0;
  (by_scores ? add_score_costs : add_overlap_costs)(now, costs);
  for (size_t own = 0; own < now.order().size(); ++own) {
    if (now.order()[own] >= 0) costs.at(own, now.order()[own]) -= 1e-9;
  }
  std::vector<int32_t> order = cheapest_assignment(costs.all, size);
  if (std::cmp_equal(now.order().size(), size) && std::ranges::min(now.order()) >= 0)
    undo_doubtful_cycles(costs, now.order(), order);
  order.resize(now.order().size());
  if (!by_scores) complete_shift(costs, classes, order);
  std::ranges::replace_if(order, [&](int32_t label) { return label >= classes; }, -1);
  if (order == now.order()) return now;
  const Planting reordered = now.with_order(order);
  return reordered.is_confirmed_over(now) ? reordered : now;
}

}  // namespace nnfuzz
