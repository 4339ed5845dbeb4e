#include "data/image_index.h"

#include <absl/strings/match.h>
#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

// "c/b/" for "b/c/d.png". Files that have their nearest folders in common then sort together.
std::string folders_outwards(std::string_view path) {
  std::string folders;
  for (size_t end = path.rfind('/'); end != path.npos;) {
    const size_t before = path.substr(0, end).rfind('/');
    folders += path.substr(before + 1, end - before);
    end = before;
  }
  return folders;
}

// "a%20b" is "a b".
std::string without_escapes(std::string_view url) {
  std::string text;
  for (size_t i = 0; i < url.size(); ++i) {
    uint8_t byte = url[i];
    const char* digits = url.data() + i + 1;
    if (url[i] == '%' && i + 2 < url.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2)
      i += 2;
    text += static_cast<char>(byte);
  }
  return text;
}

// Label Studio puts eight hexadecimal digits before the name of an upload or a download.
std::string without_upload_mark(const std::string& name) {
  if (name.find_first_not_of("0123456789abcdef") != 8) return name;
  if (name[8] == '-') return name.substr(9);
  return name.substr(8).starts_with("__") ? name.substr(10) : name;
}

}  // namespace

ImageIndex::ImageIndex(const fs::path& root, bool deep) {
  std::vector<std::string> files;
  if (deep) {
    find_images(root, "", files);
  } else {
    for (const fs::path& path : visible_entries(root.empty() ? "." : root)) {
      if (has_image_extension(path.string())) files.push_back(path.filename().string());
    }
  }
  for (const std::string& file : files) {
    throw_if_interrupted();
    const std::string lower = lower_case(file);
    const std::string name = lower.substr(lower.rfind('/') + 1);
    const Entry entry(folders_outwards(lower), file);
    files_[name].push_back(entry);
    if (const size_t dot = name.rfind('.'); dot != name.npos)
      files_[name.substr(0, dot)].push_back(entry);
  }
  for (auto& [name, entries] : files_) std::ranges::sort(entries);
}

std::vector<std::string> ImageIndex::endings_among(const std::vector<std::string>& endings) const {
  std::vector<std::string> unmet = endings;
  for (const auto& [name, entries] : files_) {
    std::erase_if(unmet,
                  [&](const std::string& one) { return absl::EndsWithIgnoreCase(name, one); });
  }
  std::vector<std::string> met = endings;
  std::erase_if(met, [&](const std::string& one) { return std::ranges::count(unmet, one) > 0; });
  return met;
}

std::vector<std::string> ImageIndex::find(std::string_view name) const {
  std::string path = lower_case(name);
  if (path.find("://") != path.npos && path.find("?d=") == path.npos)
    path.resize(std::min(path.find('?'), path.size()));
  const std::string plain = path.substr(path.rfind('/') + 1);
  if (!files_.contains(plain)) path = lower_case(without_escapes(path));
  const std::string last = path.substr(path.find_last_of("/=\\") + 1);
  for (const std::string& key : {plain, last, without_upload_mark(last)}) {
    const auto found = files_.find(key);
    if (found == files_.end()) continue;
    // Those with the most folders in common, counted back from the file.
    std::span<const Entry> best = found->second;
    const std::string folders = best.size() > 1 ? folders_outwards(path) : "";
    for (size_t end = folders.find('/'); end != folders.npos; end = folders.find('/', end + 1)) {
      const auto start = [&](const Entry& one) {
        return std::string_view(one.first).substr(0, end + 1);
      };
      const auto closer =
          std::ranges::equal_range(best, std::string_view(folders).substr(0, end + 1), {}, start);
      if (closer.empty()) break;
      best = {closer.begin(), closer.end()};
    }
    std::vector<std::string> files;
    for (const Entry& one : best) files.push_back(one.second);
    std::ranges::sort(files);
    return files;
  }
  return {};
}

}  // namespace nnfuzz
