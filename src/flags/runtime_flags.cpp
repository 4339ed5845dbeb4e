#include "flags/runtime_flags.h"

#include "base/error.h"
#include "runtime/ort/session.h"

namespace nnfuzz {
namespace {

void set_engine(ModelSpec& spec, const std::string& given, bool may_change) {
  const RuntimeChoice stored = runtime_of(spec);
  spec.runtime = given;
  spec.runtime_given = true;
  if (may_change ||
      (runtime_of(spec).name == stored.name && runtime_of(spec).option == stored.option))
    return;
  throw InputError("{}: ran on {} {}, not on {}; give that, or start a new run", spec.path,
                   stored.name, stored.option, given);
}

// `prefix` starts the flags of this model.
void require_version(const ModelSpec& spec, const std::string& place, std::string_view prefix) {
  if (spec.onnxruntime_version.empty() || runtime_of(spec).name != kOnnxRuntime) return;
  const std::string version = runtime_build(place).version;
  if (version == spec.onnxruntime_version) return;
  throw InputError("{}: ran on ONNX Runtime {}, not on {}; give {}onnxruntime {}", spec.path,
                   spec.onnxruntime_version, version, prefix,
                   spec.onnxruntime.empty() ? "with the path of that version"
                                            : spec.onnxruntime + ", if you trust that path");
}

}  // namespace

const char* flag_prefix(const RunSettings& settings, size_t model) {
  if (model == 0) return "--";
  if (model > settings.against.size()) return "--referee-";
  return settings.kind == &kCheckRun ? "--baseline-" : "--against-";
}

void RuntimeFlags::ForEachModel::add_to(Command& command, const std::string& name,
                                        const char* value) {
  command.add("--" + name, &main, value, "The main model's");
  command.add("--against-" + name, &others, value,
              "The other models', once for all or once a model");
  command.add("--baseline-" + name, &others, value, "A check's baseline's");
  command.add("--referee-" + name, &referee, value, "The referee's");
}

std::vector<std::string> RuntimeFlags::ForEachModel::values(const RunSettings& settings,
                                                            std::string_view name) const {
  if (others.size() > 1 && others.size() != settings.against.size()) {
    throw InputError("--against-{}: has {} values for {}; give one for all, or one for each", name,
                     others.size(), counted(settings.against.size(), "model"));
  }
  std::vector<std::string> all{main};
  for (size_t i = 0; i < settings.against.size(); ++i)
    all.push_back(others.empty() ? "" : others[i % others.size()]);
  if (settings.referee) all.push_back(referee);
  return all;
}

void RuntimeFlags::add_to(Command& command) {
  const std::string outer = command.section(
      "Runtimes (a run never starts a Python file or a library unless it is given again)");
  engines.add_to(command, "runtime", "R");
  libraries.add_to(command, "onnxruntime", "PATH");
  command.section(outer);
}

RunSettings RuntimeFlags::applied_to(RunSettings settings, bool may_change) const {
  const std::vector<std::string> runtimes = engines.values(settings, "runtime");
  const std::vector<std::string> places = libraries.values(settings, "onnxruntime");
  const std::vector<ModelRecord*> models = settings.models();
  for (size_t i = 0; i < models.size(); ++i) {
    ModelSpec& spec = models[i]->spec;
    spec.path = models[i]->file.given;
    if (!runtimes[i].empty()) set_engine(spec, runtimes[i], may_change);
    const std::string& place = places[i].empty() ? libraries.main : places[i];
    if (!may_change || places[i].empty()) require_version(spec, place, flag_prefix(settings, i));
    spec.onnxruntime = place;
    spec.onnxruntime_given = true;
  }
  return settings;
}

std::string RuntimeFlags::library_in_place_of(const ModelRecord& replaced, bool second) const {
  const std::string& place =
      second && !libraries.others.empty() ? libraries.others[0] : libraries.main;
  ModelSpec spec = replaced.spec;
  spec.path = replaced.file.given;
  if (place.empty()) require_version(spec, place, "--");
  return place;
}

}  // namespace nnfuzz
