// What nnfuzz stores and reads again, and its config files.
#include <nlohmann/json.hpp>

#include "coverage/profile.h"
#include "flags/config.h"
#include "record/details.h"
#include "record/headroom.h"
#include "record/migration.h"
#include "record/settings.h"
#include "store/suite.h"
#include "targets.h"

namespace nnfuzz::fuzz {

// As format 3 has them, after one prediction.
void details(std::string_view bytes) {
  static const OldOpinions kOld(
      R"({"against": [], "labelled": true, "model": {"spec": {"task": "detect"}}})");
  // JSON's reader of CBOR recurses once for each level, and a run's own bytes have four.
  const std::string opinions = std::string(kOld.size(), '\0').append(bytes.substr(0, 2000));
  Seed seed;
  try {
    if (!decode_details(kOld.details(opinions), 4, seed)) throw InputError("no details");
  } catch (const Json::exception&) {
    throw InputError("no details");
  }
  Seed again;
  ensure(decode_details(encode_details(seed), 4, again), "what is read can be stored again");
}

void state(std::string_view bytes) {
  const auto headroom = decode_headroom(bytes);
  if (!headroom) throw InputError("no state");
  ensure(decode_headroom(encode_headroom(*headroom)).has_value(),
         "what is read can be stored again");
}

// Of format 1, through every migration.
void settings(std::string_view bytes) try {
  const NamedValues values =
      migrate_run(1, [&](const std::string& /*name*/) { return std::string(bytes); });
  const auto read = Json::parse(values.at(stored::kSettings)).get<RunSettings>();
  ensure(Json(Json(read).get<RunSettings>()) == Json(read), "what is read can be stored again");
} catch (const Json::exception&) {
  throw InputError("no settings");
}

void profile(std::string_view bytes) {
  const Profile read = parse_profile(std::string(bytes), "profile");
  ensure(read.layers.size() == read.layer_sizes.size(), "every layer has a size");
}

void marks(std::string_view bytes) { read_marks(saved("marks.json", bytes)); }

// The parser is toml++, whose test for spaces is undefined for some letters beyond ASCII in 3.4.
// test_fuzz.py checks that the program still refuses those where they are not quoted.
void toml(std::string_view bytes) {
  if (std::ranges::any_of(bytes, [](unsigned char c) { return c > 127; })) return;
  for (const ConfigEntry& entry : read_config(saved("config.toml", bytes)))
    ensure(entry.flag.starts_with("--"), "every entry names a flag");
}

}  // namespace nnfuzz::fuzz
