// Finds the images and labels among the arrays of an .npz file, or among files side by side.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

using Words = std::vector<std::string_view>;
using Members = std::map<std::string, StreamOpener>;

// Each list runs from the likeliest word to the least likely.
const Words kImageWords = {"x",  "images", "image", "imgs",   "img",      "data",
                           "xs", "inputs", "input", "pixels", "features", "arr_0"};
const Words kLabelWords = {"y",  "labels",      "label", "targets", "target",
                           "ys", "fine_labels", "lbls",  "arr_1",   "classes"};
const Words kSplitWords = {"train", "test", "val", "valid", "validation"};

// What `key` says beside `word`: "test" for "x_test", "test_x" or "testX", and "" for "x" itself.
std::optional<std::string> part_beside(std::string_view key, std::string_view word) {
  const std::string lower = lower_case(key);
  if (lower == word) return "";
  const auto gap = [](char c) { return c == '_' || c == '-'; };
  std::string rest;
  if (lower.starts_with(word)) {
    rest = lower.substr(word.size());
    if (gap(rest.front())) return rest.substr(1);
  } else if (lower.ends_with(word)) {
    rest = lower.substr(0, lower.size() - word.size());
    if (gap(rest.back())) return rest.substr(0, rest.size() - 1);
  }
  return std::ranges::count(kSplitWords, rest) != 0 ? std::optional(rest) : std::nullopt;
}

// For each part of the data, the key that `words` name best.
std::map<std::string, std::string> keys_by_part(const Members& members, const Words& words) {
  std::map<std::string, std::string> keys;
  for (const std::string_view word : words) {
    for (const auto& [key, open] : members) {
      if (const auto part = part_beside(key, word)) keys.try_emplace(*part, key);
    }
  }
  return keys;
}

template <typename Map>
std::string listed_keys(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return fmt::format("{}", fmt::join(keys, ", "));
}

struct Choice {
  std::string key;
  std::string part;
};

Choice choose_images(const Members& members, const DataRequest& request) {
  const auto parts = keys_by_part(members, kImageWords);
  if (members.contains(request.part)) {
    for (const auto& [part, key] : parts) {
      if (key == request.part) return {key, part};
    }
    return {request.part, ""};
  }
  const std::string wanted = lower_case(request.part);
  if (parts.contains(wanted)) return {parts.at(wanted), wanted};
  if (!wanted.empty()) {
    throw InputError("{}: has no part or array \"{}\"; its arrays are {}", request.name(),
                     request.part, listed_keys(members));
  }
  if (parts.size() == 1) return {parts.begin()->second, parts.begin()->first};
  if (parts.size() > 1) {
    throw InputError("{0}: holds several sets of images ({1}); choose one, as in {0}:{2}",
                     request.name(), listed_keys(parts), parts.begin()->first);
  }
  if (members.size() == 1) return {members.begin()->first, ""};
  throw InputError(
      "{0}: none of its arrays ({1}) is named as images are; save them as x and y, or name the "
      "images as in {0}:{2}",
      request.name(), listed_keys(members), members.begin()->first);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

// "t10k-images-idx3-ubyte" goes with "t10k-labels-idx1-ubyte", "x_test.npy" with "y_test.npy".
std::string labels_file_name(const std::string& images) {
  std::string name = replaced(replaced(images, "image", "label"), "idx3", "idx1");
  if (name != images) return name;
  const std::string stem = images.substr(0, images.find('.'));
  if (stem.empty() || !part_beside(stem, "x")) return {};
  name[stem[0] == 'x' || stem[0] == 'X' ? 0 : stem.size() - 1] = 'y';
  return name;
}

}  // namespace

std::optional<DataForm> read_npz(const DataRequest& request) {
  Members members;
  for (ZipMember& member : open_zip(request.path)) {
    // Some tools save arrays of labels beside their images.
    if (request.path.extension() != ".npz" && has_image_extension(member.name)) return std::nullopt;
    if (!member.name.ends_with(".npy")) continue;
    members[member.name.substr(0, member.name.size() - 4)] = std::move(member.open);
  }
  if (members.empty() && request.path.extension() == ".npz")
    throw InputError("{}: holds no NumPy arrays; save it again", request.name());
  if (members.empty()) return std::nullopt;
  const Choice choice = choose_images(members, request);
  DataForm form{array_rows(read_array(members.at(choice.key)), request)};
  // `nnfuzz convert` writes the last two.
  for (const std::string& key : {choice.key, std::string("file"), std::string("row")})
    members.erase(key);
  const auto label_keys = keys_by_part(members, kLabelWords);
  if (label_keys.contains(choice.part)) {
    form.labels = read_label_array(read_array(members.at(label_keys.at(choice.part))),
                                   form.images->count, request.options.parts.tags);
  } else if (!members.empty()) {
    request.console.warn(fmt::format(
        "{}: read without labels, since none of its other arrays ({}) is named y or labels",
        request.name(), listed_keys(members)));
  }
  return form;
}

DataForm read_array_file(const DataRequest& request) {
  const auto array_in = [](const fs::path& path) {
    return read_array([path] { return open_file(path); });
  };
  DataForm form{array_rows(array_in(request.path), request)};
  const fs::path name = labels_file_name(request.path.filename().string());
  const fs::path twin = request.path.parent_path() / name;
  const fs::path other = name.extension() == ".gz" ? fs::path(twin).replace_extension()
                                                   : fs::path(twin.string() + ".gz");
  const bool idx = looks_like_idx(file_start(request.path));
  for (const fs::path& path : {twin, other}) {
    if (name.empty() || !fs::is_regular_file(path)) continue;
    form.labels = read_label_array(array_in(path), form.images->count, request.options.parts.tags);
    if (!idx)
      request.console.note(fmt::format("{}: labels from {}", request.name(), path.string()));
    return form;
  }
  if (idx) {
    request.console.warn(fmt::format("{}: read without labels, since there is no {} beside it",
                                     request.name(), name.empty() ? "labels file" : name.string()));
    return form;
  }
  // One file of labels may serve several of images, as in CIFAR-10-C.
  const fs::path shared = request.path.parent_path() / "labels.npy";
  if (!fs::is_regular_file(shared) || shared == request.path) return form;
  try {
    form.labels =
        read_label_array(array_in(shared), form.images->count, request.options.parts.tags);
    request.console.note(fmt::format("{}: labels from {}", request.name(), shared.string()));
  } catch (const InputError& error) {
    request.console.warn(
        fmt::format("{}: read without labels. Passed over {}", request.name(), error.what()));
  }
  return form;
}

}  // namespace nnfuzz
