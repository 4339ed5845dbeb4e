#include "cli/shared_profile.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/outputs.h"
#include "coverage/space.h"
#include "setup/measure.h"

namespace nnfuzz {
namespace {

Profile ranges_for_shards(Context& context, const Model& model, const SeedSource& seeds,
                          const fs::path& train) {
  if (!train.empty()) {
    const auto reader = open_data(train, seeds.options, context.pool, context.console);
    return profile_model(model, blocks_of(*reader, context.console, "Profiling"), context.pool);
  }
  context.console.note(kProfiledOnSeeds);
  const Dataset data =
      load_data(seeds.path, seeds.options, context.pool, context.console, seeds.limit.value_or(0));
  return profile_model(model, blocks_of(data.samples.images.span(), context.console, "Profiling"),
                       context.pool);
}

}  // namespace

int write_shared_profile(Context& context, const std::string& out, const RunPlan& plan,
                         const Model& model, const SeedSource& seeds, const ProfileSource& source,
                         bool force) {
  if (source.profile || !needs_profile(plan.settings.search.criteria)) {
    context.print({{"profile", nullptr}}, "This run measures no ranges, so none are written\n");
    return kExitOk;
  }
  claim_output_file(out, force);
  const Profile ranges = ranges_for_shards(context, model, seeds, source.train);
  write_file(out, serialize_profile(ranges));
  context.print({{"profile", out}},
                fmt::format("Wrote {}; give it to each shard as --profile\n", one_line(out)));
  return kExitOk;
}

}  // namespace nnfuzz
