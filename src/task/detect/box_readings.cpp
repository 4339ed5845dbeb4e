#include "task/detect/box_readings.h"

#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "graph/operators.h"
#include "task/detect/box_head.h"
#include "task/detect/layout_words.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

// Lists every reading that the table and the outputs' shapes allow.
class Lister {
 public:
  explicit Lister(const HeadClues& clues) : clues_(&clues) {
    for (const NamedTensor& output : clues.outputs()) {
      floats_.push_back(output.tensor.floats());
      floats_.back().resize(floats_.back().size() / clues.batch);
    }
  }

  // With `lists_only`, those that give a class for each box.
  Readings all(bool lists_only) {
    for (const HeadRow& row : head_table()) {
      std::vector<std::pair<std::string, Wiring>> fits;
      for (const std::string& pattern : split(row.patterns, '|')) {
        if (lists_only && pattern.find('c') == std::string::npos) continue;
        for (Wiring& wiring : find_wirings(pattern, *clues_))
          fits.emplace_back(pattern, std::move(wiring));
      }
      for (const auto& [pattern, wiring] : fits)
        add_readings(row, wiring, pattern.ends_with("S+"), fits.size() > 1);
    }
    return std::move(readings_);
  }

 private:
  void add_readings(const HeadRow& row, const Wiring& wiring, bool more_columns, bool named) {
    ImageValues trial;
    for (const int output : wiring.outputs) trial.emplace_back(floats_[output]);
    for (const int classes : class_counts(wiring.layout, trial, more_columns, *clues_)) {
      for (std::vector<std::string>& words : choices_in(row.words)) {
        const std::optional<BoxLayout> layout = laid_out(row, wiring, classes, words, *clues_);
        if (!layout) continue;
        std::erase_if(words, [&](const auto& word) { return !is_a_choice(row.words, word); });
        if (more_columns) words.push_back(fmt::format("classes={}", classes));
        if (named) words.push_back(fmt::format("outputs={}", fmt::join(wiring.outputs, ",")));
        add(row, {*layout, wiring, *clues_, {&trial, 1}}, std::move(words));
      }
    }
  }

  void add(const HeadRow& row, const Candidate& candidate, std::vector<std::string> words) {
    const bool anchored = !candidate.layout.levels[0].anchors.empty();
    const bool typical = row.is_typical(candidate);
    // Boxes that are made from anchors look right whatever the numbers are.
    if (anchored && !typical && head_name(clues_->spec.decode) != row.name) return;
    words.insert(words.begin(), row.name);
    Reading reading{row.name, fmt::format("{}", fmt::join(words, ":"))};
    if (!listed_.insert(reading.decode).second) return;
    std::erase_if(words, [](const std::string& word) {
      return word == "pixels" || word == "shares" || word == "cells" ||
             word.find('=') != std::string::npos;
    });
    reading.form = fmt::format("{}", fmt::join(words, ":"));
    const bool by_ultralytics = !clues_->graph.metadata("task").empty();
    reading.standing = !typical ? Reading::kPossible
                       : anchored && candidate.layout.places != BoxLayout::kCells ? Reading::kLikely
                       : by_ultralytics                                           ? Reading::kStated
                                                                                  : Reading::kUsual;
    readings_.push_back(make_box_head(row, candidate));
    readings_.back()->reading = std::move(reading);
  }

  const HeadClues* clues_;
  std::vector<std::vector<float>> floats_;
  std::set<std::string> listed_;
  Readings readings_;
};

// A table with no batch axis has the shape of a classifier's scores, but not a row for each image.
bool gives_a_list(const HeadClues& clues) {
  const std::vector<Port>& ports = clues.ends.outputs();
  const auto may_be_one = [&](const Dims& dims) {
    return dims.size() == 2 &&
           (ports.size() > 1 || dims[1] == kDynamic || dims[1] == 6 || dims[1] == 7);
  };
  const auto holds_no_numbers = [](ElementType type) { return element_size(type) == 0; };
  if (std::ranges::none_of(ports, may_be_one, &Port::dims) ||
      std::ranges::any_of(ports, holds_no_numbers, &Port::type))
    return false;
  if (std::ranges::any_of(clues.graph.nodes(),
                          [](const Node& node) { return is_op(node, {"NonMaxSuppression"}); }))
    return true;
  bool any = false;
  for (const auto& [name, tensor] : clues.outputs()) {
    if (tensor.dims.size() < 2) continue;
    if (std::cmp_equal(tensor.dims[0], clues.batch)) return false;
    any = any || tensor.dims.size() == 2;
  }
  return any;
}

// Such an output is a table that no head reads, unless it is a mask.
bool is_a_table(const NamedTensor& output, const HeadClues& clues) {
  const Dims& dims = output.tensor.dims;
  return dims.size() == 5 ||
         (dims.size() == 3 && std::max(dims[1], dims[2]) >= 5 &&
          !clues.is_spanned_by(dims[1], dims[2]) && !clues.counts_its_pixels(dims[1]));
}

}  // namespace

std::vector<std::string> box_head_names() {
  std::vector<std::string> names;
  std::ranges::transform(head_table(), std::back_inserter(names), &HeadRow::name);
  return names;
}

std::unique_ptr<Head> find_box_head(const HeadClues& clues) {
  const bool listed = gives_a_list(clues);
  if (!clues.asked && !clues.has_wide_output() && !listed) return nullptr;
  if (clues.graph.metadata("task") == "obb")
    clues.refuse("which are turned boxes; nnfuzz takes upright ones");
  // Beside its scores a classifier may give features of any shape.
  const bool may_classify = !clues.asked && !listed && clues.gives_scores() &&
                            std::ranges::none_of(clues.graph.outputs(), is_box_port);
  Readings readings = Lister(clues).all(may_classify);
  const bool typical = std::ranges::any_of(
      readings, [](const auto& head) { return head->reading.standing != Reading::kPossible; });
  const bool tabular = !may_classify && std::ranges::any_of(clues.outputs(), [&](const auto& one) {
    return is_a_table(one, clues);
  });
  if (!clues.asked && !listed && !typical && !tabular) return nullptr;
  if (readings.empty() && clues.spec.decode.empty())
    clues.refuse(fmt::format("which fit no head that nnfuzz knows; {}", kOwnHead));
  return likeliest_reading(std::move(readings), clues);
}

}  // namespace nnfuzz
