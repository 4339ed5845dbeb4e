#include "task/value_likeness.h"

namespace nnfuzz {
namespace {

struct Moments {
  double count = 0;
  double ours = 0, theirs = 0;
  double our_squares = 0, their_squares = 0, products = 0;

  void add(double a, double b) {
    count += 1;
    ours += a;
    theirs += b;
    our_squares += a * a;
    their_squares += b * b;
    products += a * b;
  }
};

// Two that both have no length are alike, and one is unlike any other.
float cosine(double products, double our_squares, double their_squares) {
  if (our_squares <= 0 || their_squares <= 0) return our_squares <= 0 && their_squares <= 0 ? 1 : 0;
  return static_cast<float>(
      std::clamp(products / std::sqrt(our_squares * their_squares), -1.0, 1.0));
}

// Each channel is taken about its own mean.
float of_channels(std::span<const Moments> channels, bool relative) {
  // A spread under this share of the values' size is only rounding.
  constexpr double kRounding = 1e-12;
  double ours = 0;
  double theirs = 0;
  double products = 0;
  double offsets = 0;
  for (const Moments& one : channels) {
    if (one.count == 0) return 1;
    const auto spread = [&](double squares, double sum) {
      const double own = squares - sum * sum / one.count;
      return own > kRounding * squares ? own : 0;
    };
    ours += spread(one.our_squares, one.ours);
    theirs += spread(one.their_squares, one.theirs);
    products += one.products - one.ours * one.theirs / one.count;
    offsets += std::pow(one.ours - one.theirs, 2) / one.count;
  }
  if (relative) return cosine(products, ours, theirs);
  const double mean = (ours + theirs + offsets) / 2;
  return cosine(products, mean, mean);
}

// `source` gives the place in the reference for one in the map, if it counts.
float compared(const ValueMap& values, const ValueMap& reference, bool relative,
               const auto& source) {
  if (values.channels() != reference.channels() || values.is_vector() != reference.is_vector())
    return 0;
  if (values.is_vector()) {
    Moments all;
    for (size_t i = 0; i < values.values.size(); ++i)
      all.add(values.values[i], reference.values[i]);
    return cosine(all.products, all.our_squares, all.their_squares);
  }
  std::vector<Moments> channels(values.channels());
  std::vector<float> theirs;
  const Box covered = reference.box();
  for (int y = 0; y < values.height; ++y) {
    for (int x = 0; x < values.width; ++x) {
      const std::optional<Point> from = source(values.lattice.centre(x, y));
      if (!from || !covered.holds(*from)) continue;
      theirs.clear();
      reference.sample(*from, theirs);
      const float* ours =
          &values.values[(static_cast<size_t>(y) * values.width + x) * theirs.size()];
      for (size_t c = 0; c < theirs.size(); ++c) channels[c].add(ours[c], theirs[c]);
    }
  }
  return of_channels(channels, relative);
}

}  // namespace

float similarity(const ValueMap& values, const ValueMap& reference, const Box& frame) {
  return compared(values, reference, reference.relative,
                  [&](Point at) { return frame.holds(at) ? std::optional(at) : std::nullopt; });
}

float similarity(const ValueMap& values, const ValueMap& of_seed, const Box& frame,
                 const Motion& motion) {
  return compared(values, of_seed, of_seed.relative || motion.warps(), [&](Point at) {
    const std::optional<Point> from = motion.source(at);
    return from && frame.holds(*from) ? from : std::nullopt;
  });
}

}  // namespace nnfuzz
