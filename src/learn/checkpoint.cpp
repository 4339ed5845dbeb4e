#include "learn/checkpoint.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "record/fields.h"

namespace nnfuzz {
namespace {

constexpr int kFormatVersion = 1;

[[noreturn]] void refuse_damaged(const fs::path& path) {
  throw InputError("{}: this checkpoint is damaged; start again with --force", path.string());
}

Tensor read_tensor(const fs::path& path, const Json& entry) {
  const auto& bytes = entry.at("float32").get_binary();
  Tensor tensor{.dims = entry.at("dims").get<Dims>(), .bytes = std::string(as_text(bytes))};
  if (bytes.size() != element_count(tensor.dims) * sizeof(float) ||
      entry.at("hash") != hash_bytes(bytes)) {
    refuse_damaged(path);
  }
  return tensor;
}

}  // namespace

void position_fields(auto& position, const auto& field) {
  field("stage", position.stage);
  field("step", position.step);
  field("marks", position.milestones);
  field("seconds", position.seconds);
  field("stage_start", position.stage_start);
  field("step_seconds", position.step_seconds);
}
NNFUZZ_STORED(Position, position_fields)

void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint) {
  Json file = {{"format_version", kFormatVersion},
               {"settings", checkpoint.settings},
               {"position", checkpoint.position},
               {"notes", checkpoint.notes},
               {"state", Json::array()}};
  for (const auto& [name, tensor] : checkpoint.state) {
    const auto bytes = as_bytes(tensor.bytes);
    file["state"].push_back(
        {{"name", name},
         {"dims", tensor.dims},
         {"hash", hash_bytes(bytes)},
         {"float32", Json::binary(std::vector<uint8_t>(bytes.begin(), bytes.end()))}});
  }
  write_file(path, as_text(Json::to_cbor(file)));
}

Checkpoint read_checkpoint(const fs::path& path) {
  try {
    const Json file = Json::from_cbor(read_file(path, fs::file_size(path)));
    if (file.at("format_version").get<int>() > kFormatVersion) {
      throw InputError(
          "{}: a newer nnfuzz wrote this checkpoint; upgrade, or start again with --force",
          path.string());
    }
    Checkpoint checkpoint{file.at("settings"), file.at("position").get<Position>(),
                          file.at("notes")};
    for (const Json& entry : file.at("state")) {
      checkpoint.state[entry.at("name").get<std::string>()] = read_tensor(path, entry);
    }
    return checkpoint;
  } catch (const Json::exception&) {
    refuse_damaged(path);
  }
}

}  // namespace nnfuzz
