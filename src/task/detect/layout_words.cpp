#include "task/detect/layout_words.h"

#include <map>

#include "base/text.h"

namespace nnfuzz {
namespace {

void apply_word(const std::string& word, BoxLayout& layout) {
  static const std::map<std::string, BoxLayout::Places> kPlaces = {
      {"corners", BoxLayout::kCorners}, {"yx", BoxLayout::kYFirst},
      {"centres", BoxLayout::kCentres}, {"sizes", BoxLayout::kSizes},
      {"cells", BoxLayout::kCells},     {"distances", BoxLayout::kDistances},
      {"offsets", BoxLayout::kOffsets}, {"priors", BoxLayout::kPriors}};
  static const std::map<std::string, BoxLayout::Activation> kActivations = {
      {"scores", BoxLayout::kScores},
      {"sigmoid", BoxLayout::kSigmoid},
      {"softmax", BoxLayout::kSoftmax},
      {"rooted", BoxLayout::kRooted}};
  if (kPlaces.contains(word)) layout.places = kPlaces.at(word);
  if (kActivations.contains(word)) layout.activation = kActivations.at(word);
  if (word == "shares") layout.shares = true;
  if (word == "spare") --layout.classes;
  if (word == "background" && layout.classes > 1) layout.first_class = 1;
  if (word == "from1" || word == "plus1" || layout.first_class > 0) layout.sparse = true;
  if (word == "plus1" || word == "minus1") layout.shift = word == "plus1" ? 1 : -1;
}

// The number of masks' prototypes, for each of which a box has a coefficient; zero if it has none.
int count_prototypes(const HeadClues& clues) {
  for (const auto& [name, tensor] : clues.outputs()) {
    const Dims& dims = tensor.dims;
    if (dims.size() != 4) continue;
    if (4 * dims[2] == clues.input.height && 4 * dims[3] == clues.input.width) return dims[1];
    if (4 * dims[1] == clues.input.height && 4 * dims[2] == clues.input.width) return dims[3];
  }
  return 0;
}

// How many of the first columns stay between 0 and 1.
int count_scores(const BoxRows& rows, const ImageValues& trial) {
  const size_t count = count_rows(rows, trial);
  for (int column = 0; column < rows.scores.count; ++column) {
    for (size_t row = 0; row < count; row += (count / 512) | 1U) {
      if (std::fabs(rows.scores.at(trial, row, column) - 0.5F) > 0.55F) return column;
    }
  }
  return rows.scores.count;
}

}  // namespace

std::vector<std::vector<std::string>> choices_in(std::string_view words) {
  std::vector<std::vector<std::string>> all(1);
  for (const std::string& part : split(words, ':')) {
    std::vector<std::vector<std::string>> longer;
    for (const std::vector<std::string>& start : all) {
      for (const std::string& word : split(part, '|')) longer.emplace_back(start).push_back(word);
    }
    all = std::move(longer);
  }
  return all;
}

bool is_a_choice(std::string_view words, const std::string& word) {
  return std::ranges::count(split(words, ':'), word) == 0;
}

std::vector<int> class_counts(const BoxLayout& wired, const ImageValues& trial, bool more_columns,
                              const HeadClues& clues) {
  const int named = clues.named_classes;
  if (wired.levels[0].label) return {named > 0 ? named : kOpenClasses};
  const int columns = wired.levels[0].scores.count;
  if (!more_columns) return {columns};
  for (const std::string& word : split(clues.spec.decode, ':')) {
    const int given = word.starts_with("classes=") ? to_number<int>(word.substr(8)).value_or(0) : 0;
    if (given > 0 && given <= columns) return {given};
  }
  if (named > 0 && named <= columns) return {named};
  if (const int masks = count_prototypes(clues); masks > 0 && masks < columns)
    return {columns - masks};
  std::vector<int> counts{columns};
  if (const int scores = count_scores(wired.levels[0], trial); scores > 0 && scores < columns)
    counts.push_back(scores);
  // One class, and the key points of a face, a body or a hand.
  if (std::ranges::count(std::array{5 * 2, 5 * 3, 17 * 3, 21 * 2, 21 * 3}, columns - 1) > 0)
    counts.push_back(1);
  return counts;
}

std::optional<BoxLayout> laid_out(const HeadRow& row, const Wiring& wiring, int classes,
                                  const std::vector<std::string>& words, const HeadClues& clues) {
  BoxLayout layout = wiring.layout;
  layout.places = BoxLayout::kCentres;
  layout.classes = classes;
  for (const std::string& word : words) apply_word(word, layout);
  if (layout.classes < 1 || (layout.activation == BoxLayout::kSoftmax && classes < 2))
    return std::nullopt;
  if (layout.places < BoxLayout::kCells) return wiring.maps ? std::nullopt : std::optional(layout);
  auto anchors = anchors_for(wiring.rows, row.grids, row.centre, clues.input);
  if (anchors.empty()) return std::nullopt;
  for (size_t i = 0; i < anchors.size(); ++i) layout.levels[i].anchors = std::move(anchors[i]);
  return layout;
}

}  // namespace nnfuzz
