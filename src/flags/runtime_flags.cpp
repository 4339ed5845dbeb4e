#include "flags/runtime_flags.h"

#include "base/error.h"

namespace nnfuzz {

void RuntimeFlags::add_to(Command& command) {
  const std::string outer =
      command.section("Runtimes (a run never starts a Python file unless it is given again)");
  command.add("--runtime", &main, "R", "The main model's");
  command.add("--against-runtime", &others, "R", "The other models', once for all or once a model");
  command.add("--baseline-runtime", &others, "R", "A check's baseline's");
  command.add("--referee-runtime", &referee, "R", "The referee's");
  command.section(outer);
}

RunSettings RuntimeFlags::applied_to(RunSettings settings, bool may_change) const {
  const auto apply = [&](ModelRecord& model, const std::string& given) {
    if (given.empty()) return;
    ModelSpec& spec = model.spec;
    spec.path = model.file.given;
    const RuntimeChoice stored = runtime_of(spec);
    spec.runtime = given;
    spec.runtime_given = true;
    if (may_change ||
        (runtime_of(spec).name == stored.name && runtime_of(spec).option == stored.option))
      return;
    throw InputError("{}: ran on {} {}, not on {}; give that, or start a new run", spec.path,
                     stored.name, stored.option, given);
  };
  apply(settings.model, main);
  if (others.size() > 1 && others.size() != settings.against.size()) {
    throw InputError("--against-runtime: has {} values for {}; give one for all, or one for each",
                     others.size(), counted(settings.against.size(), "model"));
  }
  for (size_t i = 0; i < settings.against.size() && !others.empty(); ++i)
    apply(settings.against[i], others[i % others.size()]);
  if (settings.referee) apply(*settings.referee, referee);
  return settings;
}

}  // namespace nnfuzz
