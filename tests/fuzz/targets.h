// The parsers that nnfuzz wrote itself, each behind a function that takes any bytes. A target may
// throw InputError; any other exception, a crash or a sanitizer's report is a fault.
#pragma once

#include <array>
#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "base/error.h"

namespace nnfuzz::fuzz {

void array(std::string_view bytes);
void cifar(std::string_view bytes);
void csv(std::string_view bytes);
void classes(std::string_view bytes);
void exif(std::string_view bytes);
void bmp(std::string_view bytes);
void table(std::string_view bytes);
void pnm(std::string_view bytes);
void config(std::string_view bytes);
void yolo(std::string_view bytes);
void coco(std::string_view bytes);
void voc(std::string_view bytes);
void details(std::string_view bytes);
void state(std::string_view bytes);
void settings(std::string_view bytes);
void profile(std::string_view bytes);
void marks(std::string_view bytes);
void toml(std::string_view bytes);
void options(std::string_view bytes);
void recipe(std::string_view bytes);
void graph(std::string_view bytes);

struct Target {
  std::string_view name;  // also that of its folder in inputs/
  void (*function)(std::string_view);

  // Whether the input was accepted.
  bool feed(std::string_view bytes) const try {
    function(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
};

constexpr auto kTargets = std::to_array<Target>({
    {"npy", array},       {"idx", array},       {"cifar", cifar}, {"csv", csv},
    {"classes", classes}, {"exif", exif},       {"bmp", bmp},     {"table", table},
    {"pnm", pnm},         {"config", config},   {"yolo", yolo},   {"coco", coco},
    {"voc", voc},         {"details", details}, {"state", state}, {"settings", settings},
    {"profile", profile}, {"marks", marks},     {"toml", toml},   {"options", options},
    {"recipe", recipe},   {"graph", graph},
});

// Saves the bytes in a scratch folder, which also holds the images a.png, images/b.png and c.
std::filesystem::path saved(const char* name, std::string_view bytes);

// What a parser promises of any input that it accepts.
inline void ensure(bool kept, const char* promise) {
  if (!kept) throw std::logic_error(promise);
}

}  // namespace nnfuzz::fuzz
