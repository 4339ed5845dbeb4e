// libFuzzer's entry point, for the target that NNFUZZ_FUZZ_TARGET names.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/files.h"
#include "targets.h"

namespace {

const nnfuzz::fuzz::Target& chosen_target() {
  using nnfuzz::fuzz::kTargets;
  const char* name = std::getenv("NNFUZZ_FUZZ_TARGET");
  const auto* found =
      std::ranges::find(kTargets, name == nullptr ? "" : name, &nnfuzz::fuzz::Target::name);
  nnfuzz::fuzz::ensure(found != kTargets.end(), "NNFUZZ_FUZZ_TARGET names no target");
  return *found;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const nnfuzz::fuzz::Target& target = chosen_target();
  target.feed(nnfuzz::as_text({data, size}));
  return 0;
}
