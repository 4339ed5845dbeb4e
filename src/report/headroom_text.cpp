// The headroom in words; see summary.h.
#include <algorithm>
#include "base/console.h"
#include "report/summary.h"

namespace nnfuzz {

std::vector<std::string> headroom_remarks(const Summary& summary) {
  const Headroom& all = summary.search.headroom;
  if (std::ranges::none_of(all, &LayerHigh::measured)) return {};
  const auto name = [&](auto high) { return summary.settings.search.layers[high - all.begin()]; };
  const auto reach = [](const LayerHigh& high) { return high.measured() ? high.reached() : 0; };
  const auto furthest = std::ranges::max_element(all, {}, reach);
  const size_t past = std::ranges::count_if(all, [&](auto& high) { return reach(high) > 1; });
  std::vector<std::string> remarks{
      past == 0
          ? "no layer went past its profiled maximum, which is where an int8 copy starts to clip"
          : fmt::format("{} of {} went past the profiled maximum, where an int8 copy calibrated on "
                        "the same images may clip; {} went furthest, to {:.2f} times",
                        past, counted(all.size(), "layer"), name(furthest), furthest->reached())};
  const auto size = [](const LayerHigh& high) { return std::max(high.peak, high.value); };
  const auto largest = std::ranges::max_element(all, {}, size);
  const double room = kLargestFloat16 / size(*largest);
  const std::string meaning =
      room < 1 ? "a float16 copy, whose limit is 65,504, overflows there"
      : room < 2
          ? fmt::format("that is {} of float16's limit of 65,504, so such a copy may overflow",
                        percent(1 / room, 0))
          : fmt::format("float16, whose limit is 65,504, holds {} times that",
                        with_commas(static_cast<size_t>(room)));
  remarks.push_back(fmt::format("the largest value seen is {}, in {}; {}",
                                size(*largest) < 1000 || size(*largest) > 1e9
                                    ? fmt::format("{:.3g}", size(*largest))
                                    : with_commas(static_cast<size_t>(size(*largest))),
                                name(largest), meaning));
  return remarks;
}

}  // namespace nnfuzz
