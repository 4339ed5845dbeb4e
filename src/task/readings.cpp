#include "task/readings.h"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/text.h"

namespace nnfuzz {
namespace {

// Such as "yolov8 (pixels, shares), yolox".
std::string listed(const Readings& readings, bool with_words) {
  std::vector<std::string> names;
  std::map<std::string, std::set<std::string>> words;
  for (const auto& head : readings) {
    if (!words.contains(head->reading.name)) names.push_back(head->reading.name);
    const std::vector<std::string> parts = split(head->reading.decode, ':');
    words[head->reading.name].insert(parts.begin() + 1, parts.end());
  }
  for (std::string& name : names) {
    if (with_words && !words[name].empty())
      name = fmt::format("{} (with any of :{})", name, fmt::join(words[name], " :"));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void keep_allowed(Readings& readings, const HeadClues& clues) {
  const std::string& decode = clues.spec.decode;
  const auto is_barred = [&](const auto& head) { return !is_allowed_by(decode, head->reading); };
  if (std::ranges::all_of(readings, is_barred)) {
    clues.refuse(fmt::format(
        "which is not what --decode {} reads; {}", decode,
        readings.empty() ? "check the flag" : "give " + listed(readings, true) + ", or no flag"));
  }
  std::erase_if(readings, is_barred);
}

// To each, from the outputs for the made-up image.
std::map<const Head*, std::string> objections_to(const Readings& readings, const HeadClues& clues) {
  std::map<std::string, std::vector<float>> floats;
  for (const auto& [name, tensor] : clues.outputs()) floats[name] = tensor.floats();
  std::map<const Head*, std::string> objections;
  for (const auto& head : readings) {
    ImageValues image;
    for (const std::string& name : head->tensors)
      image.push_back(Values(floats.at(name)).first(floats.at(name).size() / clues.batch));
    objections[head.get()] = head->objection({&image, 1});
  }
  return objections;
}

}  // namespace

bool is_allowed_by(const std::string& decode, const Reading& reading) {
  const std::vector<std::string> own = split(reading.decode, ':');
  return head_name(decode) == reading.name &&
         std::ranges::all_of(split(decode, ':'), [&](const std::string& word) {
           return std::ranges::count(own, word) > 0;
         });
}

std::unique_ptr<Head> likeliest_reading(Readings readings, const HeadClues& clues) {
  const bool given = !clues.spec.decode.empty();
  if (given) keep_allowed(readings, clues);
  const auto objections = objections_to(readings, clues);
  const auto is_objected_to = [&](const auto& head) { return !objections.at(head.get()).empty(); };
  const Reading inherited{head_name(clues.spec.inherited.decode), clues.spec.inherited.decode};
  const auto is_vouched_for = [&](const auto& head) {
    return given || head->reading.standing == Reading::kStated ||
           head->reading.name == inherited.name;
  };
  // With no images to go by, a copy is read as its original is, unless it is of another family.
  const auto is_typical_of = [&](bool original) {
    return std::ranges::any_of(readings, [&](const auto& head) {
      return head->reading.standing != Reading::kPossible && !is_objected_to(head) &&
             (head->reading.name == inherited.name) == original;
    });
  };
  const bool inherits = !clues.spec.provisional && (is_typical_of(true) || !is_typical_of(false));
  std::ranges::stable_sort(readings, {}, [&](const auto& head) {
    const Reading& own = head->reading;
    const bool is_kin = inherits && is_allowed_by(own.form, inherited);
    return std::tuple(!is_kin, own.standing == Reading::kPossible && !is_vouched_for(head),
                      is_objected_to(head), !(inherits && own.decode == inherited.decode),
                      own.standing == Reading::kPossible);
  });
  if (const auto& first = readings[0];
      !clues.spec.provisional && !is_vouched_for(first) &&
      (first->reading.standing == Reading::kPossible || (is_objected_to(first) && !clues.asked))) {
    clues.refuse(fmt::format(
        "which do not show how they are to be read; give --decode, one of {}, or let `nnfuzz "
        "inspect --data` choose on your images",
        listed(readings, false)));
  }
  // The metadata leave open only what the made-up image could not show.
  if (const Head* first = readings[0].get(); first->reading.standing == Reading::kStated) {
    std::erase_if(readings, [&](const auto& rival) {
      return rival->reading.form != first->reading.form ||
             (is_objected_to(rival) && objections.at(first).empty());
    });
  }
  for (const auto& head : readings) {
    if (given) head->reading.standing = Reading::kStated;
  }
  std::unique_ptr<Head> first = std::move(readings[0]);
  std::ranges::move(std::span(readings).subspan(1), std::back_inserter(first->rivals));
  return first;
}

}  // namespace nnfuzz
