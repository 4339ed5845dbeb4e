#include "learn/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/hash.h"
#include "base/random.h"

namespace nnfuzz {

Split split_groups(const Samples& samples, const std::vector<int64_t>& groups, double share,
                   uint64_t key) {
  const std::set<int64_t> distinct(groups.begin(), groups.end());
  std::vector<int64_t> order(distinct.begin(), distinct.end());
  Random(key).shuffle(order);
  const auto wanted = static_cast<size_t>(std::ceil(share * order.size() - 1e-9));
  order.resize(order.empty() ? 0 : std::min(wanted, order.size() - 1));
  const std::set<int64_t> held(order.begin(), order.end());

  Split split;
  split.kept.images.shape = split.held_out.images.shape = samples.images.shape;
  for (size_t i = 0; i < samples.size(); ++i) {
    Samples& part = held.contains(groups[i]) ? split.held_out : split.kept;
    if (&part == &split.held_out) split.held_groups.push_back(groups[i]);
    part.images.add(samples.images[i]);
    part.labels.push_back(samples.labels[i]);
  }
  return split;
}

Split split_images(const Samples& samples, double share, uint64_t key) {
  std::vector<int64_t> groups(samples.size());
  std::iota(groups.begin(), groups.end(), 0);
  return split_groups(samples, groups, share, key);
}

void append(Samples& samples, const Samples& more) {
  samples.images.shape = more.images.shape;
  samples.images.add(more.images.pixels);
  samples.labels.insert(samples.labels.end(), more.labels.begin(), more.labels.end());
}

std::string fingerprint(const Samples& samples) {
  uint64_t hash = hash_bytes(samples.images.pixels);
  for (const int32_t label : samples.labels) hash = split_key(hash, label);
  return to_hex(hash);
}

}  // namespace nnfuzz
