// Samples images whose true figures are known, and prints as JSON how often the intervals hold the
// truth and how often a check passes at a tolerance that equals the true loss.
//
// usage: nnfuzz-intervals TRIALS TASK CLASSES scattered|images|rare|heavy
//        nnfuzz-intervals TRIALS labels DISPUTED NEW_RIGHT BOTH_WRONG
#include <nlohmann/json.hpp>

#include "verdict/label_simulation.h"
#include "verdict/simulation.h"

namespace {

using namespace nnfuzz;
using namespace nnfuzz::simulation;

constexpr size_t kImagesInAWorld = 100'000;

Population of_world(const char* task, const char* classes, const char* harm) {
  const std::map<std::string, Harm> harms{{"scattered", Harm::kScattered},
                                          {"images", Harm::kWholeImages},
                                          {"rare", Harm::kRareClasses},
                                          {"heavy", Harm::kHeavy}};
  return Population::of({task, std::stoi(classes), harms.at(harm)}, kImagesInAWorld);
}

Json with_few_labels(int trials, char** shares) {
  FewLabels world({std::stod(shares[0]), std::stod(shares[1]), std::stod(shares[2])});
  Json json;
  for (const size_t labels : {20, 50, 200, 600}) {
    const auto [clean, overall] = world.coverage(2000, labels, trials);
    json.push_back({{"labels", labels}, {"clean", clean}, {"overall", overall}});
  }
  return json;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 6) {
    fmt::print("{}\n", with_few_labels(std::stoi(arguments[1]), arguments + 3).dump());
    return 0;
  }
  if (count != 5) throw std::invalid_argument("give TRIALS, TASK, CLASSES and a kind of loss");
  Population all = of_world(arguments[2], arguments[3], arguments[4]);
  Json json{{"value", all.value()}, {"change", all.change()}};
  for (const uint32_t images : {50, 200, 1000}) {
    const auto [value, change, passes] = all.sample(images, std::stoi(arguments[1]));
    json["samples"].push_back(
        {{"images", images}, {"value", value}, {"change", change}, {"passes", passes}});
  }
  fmt::print("{}\n", json.dump());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
