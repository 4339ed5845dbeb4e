#include "advice/reordering.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "stats/distributions.h"

namespace nnfuzz {
namespace {

using Votes = std::map<int32_t, int>;  // for the model's classes

// The label itself, unless another class has more votes than any other.
int32_t elected(int32_t label, const Votes& votes) {
  int32_t best = label;
  int most = 0;
  for (const auto [answer, count] : votes) {
    if (count >= most && count > 0) best = count > most ? answer : label;
    most = std::max(most, count);
  }
  return best;
}

}  // namespace

std::optional<Reordering> find_reordering(const Feeding& feeding) {
  std::vector<Naming> all;
  for (const std::vector<Naming>& image : feeding.namings(0))
    all.insert(all.end(), image.begin(), image.end());
  std::map<int32_t, Votes> votes;
  for (const auto& [label, answer] : all) ++votes[label][answer];
  std::map<int32_t, int> claims;
  for (const auto& [label, own] : votes) ++claims[elected(label, own)];
  Reordering order{.things = all.size()};
  // Two labels with one answer are a confusion, and no order.
  for (const auto& [label, own] : votes) {
    const int32_t usual = elected(label, own);
    if (usual != label && usual >= 0 && claims[usual] == 1 && own.at(usual) > 1)
      order.moved[label] = usual;
  }
  size_t gains = 0;
  size_t losses = 0;
  for (const auto& [label, answer] : all) {
    // The other things of its label must lead to its answer, so that it does not vote for itself.
    Votes others = votes[label];
    --others[answer];
    const bool right = answer == (order.moved.contains(label) ? elected(label, others) : label);
    order.right += right ? 1 : 0;
    order.right_now += answer == label ? 1 : 0;
    if (right != (answer == label)) ++(right ? gains : losses);
  }
  const double share = ratio(order.right, order.things);
  const double least =
      std::max(1.0 / feeding.model().classes() + 0.2, ratio(order.right_now, order.things) + 0.02);
  if (votes.size() < 2 || share <= least || sign_test(gains, losses) > 0.002) return std::nullopt;
  return order;
}

std::string reordering_text(const Reordering& order, const std::vector<std::string>& names) {
  constexpr size_t kShown = 12;
  std::vector<std::string> moves;
  for (const auto [label, usual] : order.moved) {
    if (moves.size() > kShown) break;
    const std::string name = name_or_number(names, label);
    moves.push_back(moves.size() == kShown ? "..."
                                           : fmt::format("\"{}\" is its class {}", name, usual));
  }
  return fmt::to_string(fmt::join(moves, ", "));
}

std::optional<int> flag_for_offset(const AdviceSample& sample, int offset) {
  constexpr size_t kProbed = 20;
  const AdviceRequest& request = sample.request();
  Console silent = Console::silent();
  DataOptions options = options_for_sample(request.model, request.options);
  const auto present = open_data(request.data, options, request.pool, silent);
  const auto works = [&](const DataReader& reader) {
    for (size_t i = 0; i < kProbed; ++i) {
      const uint32_t row = sample[i * sample.size() / kProbed].row;
      const std::set<int32_t> then = reader.classes_in(row);
      for (const int32_t label : present->classes_in(row)) {
        if (label + offset >= 0 && !then.contains(label + offset)) return false;
      }
    }
    return true;
  };
  // The flag also turns off a shift that the reader would have made by itself.
  for (const int further : {0, 1, -1}) {
    options.label_offset = request.options.label_offset + offset + further;
    try {
      if (works(*open_data(request.data, options, request.pool, silent)))
        return options.label_offset;
    } catch (const InputError&) {
      continue;  // it takes some label out of the model's classes
    }
  }
  return std::nullopt;
}

}  // namespace nnfuzz
