// The limits on what nnfuzz reads. Each lies above real use, and is checked before the memory or
// time that it guards is spent. docs/data.md lists them for users.
#pragma once

#include <cstdint>

namespace nnfuzz {

// Height times width of one image, in a file or in an array.
constexpr uint64_t kMaxImagePixels = uint64_t{1} << 27;
constexpr uint64_t kMaxImageFileBytes = uint64_t{1} << 29;
// Encoders write about ten; each one is a pass over the whole image.
constexpr int kMaxJpegScans = 256;
// A PNG's texts past these are passed over.
constexpr uint64_t kMaxPngTextBytes = uint64_t{1} << 20;
constexpr uint32_t kMaxPngTexts = 64;

constexpr uint64_t kMaxRows = 100'000'000;
constexpr int kMaxClasses = 1'000'000;
// Labelled in one image.
constexpr uint64_t kMaxObjects = 10'000;
constexpr uint64_t kMaxArrayBytes = uint64_t{1} << 40;
// The pixels that a command holds at once, as opposed to streaming them.
constexpr uint64_t kMaxLoadedBytes = uint64_t{1} << 35;

// A compressed array may expand by this factor; one within kFreeExpansionBytes, by any.
constexpr uint64_t kMaxExpansion = 200;
constexpr uint64_t kFreeExpansionBytes = uint64_t{1} << 28;
// An archive of images may expand by as much, up to these.
constexpr uint64_t kMaxUnpackedBytes = uint64_t{1} << 36;
constexpr uint64_t kMaxArchiveEntries = 2'000'000;

// CSV files, class lists and config files.
constexpr uint64_t kMaxTextBytes = uint64_t{1} << 28;
// YAML, whose aliases can make a few lines stand for any number of values.
constexpr uint64_t kMaxYamlBytes = uint64_t{1} << 24;
constexpr uint64_t kMaxYamlValues = 2'000'000;

// The height or width of a model's input.
constexpr int kMaxModelSide = 16384;
// Subgraphs within subgraphs.
constexpr int kMaxGraphNesting = 32;

}  // namespace nnfuzz
