#include "transform/mutation.h"
#include "transform/conditions.h"

namespace nnfuzz {

bool MutationSettings::is_real() const {
  return !ranges.empty() && ranges.begin()->first.starts_with(kConditionPrefix);
}

Range MutationSettings::range(const Transform& transform) const {
  const auto found = ranges.find(transform.name);
  return found == ranges.end() ? Range{} : found->second;
}

void MutationSettings::set_range(const Transform& transform, Range range) {
  const std::string name(transform.name);
  if (range.enabled()) {
    ranges[name] = range;
  } else {
    ranges.erase(name);
  }
}

MutationSettings default_mutation(const Preset& preset) {
  MutationSettings settings;
  for (const Transform* transform : all_transforms()) {
    settings.set_range(*transform, transform->default_range(preset));
  }
  return settings;
}

}  // namespace nnfuzz
