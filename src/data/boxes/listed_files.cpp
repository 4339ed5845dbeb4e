// Finds the images that a file of labels names; see box_set.h.
#include <ranges>
#include <unordered_map>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/image_index.h"

namespace nnfuzz {
namespace {

bool is_there(const fs::path& root, const std::string& file) {
  std::error_code unusable;
  return fs::is_regular_file(image_path(root, file), unusable);
}

// Replaces each name that is no path from the root with the file that it matches, if any.
// Returns how many of the names are files then.
size_t match_loosely(const fs::path& root, std::vector<std::string>& files,
                     const DataRequest& request) {
  std::vector<const std::string*> present;
  std::vector<std::string*> lost;
  for (std::string& file : files) {
    throw_if_interrupted();
    is_there(root, file) ? present.push_back(&file) : lost.push_back(&file);
  }
  if (lost.empty()) return files.size();
  std::unordered_map<std::string, std::string> taken;  // each file, with the name that it goes by
  for (const std::string* file : present)
    taken.emplace(fs::path(*file).lexically_normal().string(), "");
  const ImageIndex index(root, true);
  for (std::string* file : lost) {
    throw_if_interrupted();
    std::vector<std::string> found = index.find(*file);
    std::erase_if(found, is_among_masks);
    if (found.size() > 1)
      throw InputError("{}: names {:?}, which could be {} or {}; give the right folder as --images",
                       request.name(), *file, found[0], found[1]);
    if (found.empty()) continue;
    const std::string& owner = taken.try_emplace(found[0], *file).first->second;
    if (owner.empty()) continue;
    if (owner != *file)
      throw InputError(
          "{}: both {:?} and {:?} could be {}; put the images in folders as it names them",
          request.name(), owner, *file, found[0]);
    *file = found[0];
  }
  return taken.size();
}

}  // namespace

void find_listed_files(BoxSet& set, const DataRequest& request) {
  for (std::string& file : set.files) std::ranges::replace(file, '\\', '/');
  const fs::path folder = fs::absolute(request.path).lexically_normal().parent_path();
  const fs::path above = folder.parent_path();
  const std::string stem = request.path.stem().string();
  const std::string part = stem.substr(stem.rfind('_') + 1);  // "val2017" of instances_val2017
  std::vector<fs::path> exact{
      folder,       folder / "images",       folder / part,    folder / "data",
      above / part, above / "images" / part, above / "images", above};
  // The narrowest first, since splits may use the same names.
  std::vector<fs::path> loose{folder / "images" / part, folder / part, folder,
                              above / "images" / part,  above / part,  above / "images"};
  if (is_among_masks(folder.filename() / "file")) loose.push_back(above);
  if (!request.options.images.empty()) exact = loose = {request.options.images};

  const auto holds = [&](const fs::path& root) {
    return std::ranges::any_of(set.files | std::views::take(64),
                               [&](const std::string& file) { return is_there(root, file); });
  };
  if (const auto root = std::ranges::find_if(exact, holds); root != exact.end()) loose = {*root};
  for (const fs::path& root : loose) {
    set.root = root.lexically_normal();
    if (std::error_code unusable; !fs::is_directory(root, unusable)) continue;
    if (set.files.empty() || match_loosely(root, set.files, request) > 0) return;
  }
  if (set.files.empty()) return;
  throw InputError("{}: names images that are not {}, such as {:?}; give their folder as --images",
                   request.name(),
                   request.options.images.empty() ? "beside it" : "in " + set.root.string(),
                   set.files[0]);
}

}  // namespace nnfuzz
