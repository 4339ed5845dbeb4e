#include "data/image_index.h"

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/text.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

// Counted back from the file.
size_t folders_in_common(const std::string& file, const std::string& lower_name) {
  const std::vector<std::string> a = split(lower_case(file), '/');
  const std::vector<std::string> b = split(lower_name, '/');
  return std::mismatch(a.rbegin() + 1, a.rend(), b.rbegin() + 1, b.rend()).first - a.rbegin();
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
  std::ranges::sort(files);
  for (const std::string& file : files) {
    const fs::path lower = lower_case(file);
    files_[lower.filename().string()].push_back(file);
    if (lower.has_extension()) files_[lower.stem().string()].push_back(file);
  }
}

std::vector<std::string> ImageIndex::find(std::string_view name) const {
  std::string path = lower_case(name);
  if (path.find("://") != path.npos && path.find("?d=") == path.npos)
    path.resize(std::min(path.find('?'), path.size()));
  const std::string plain = fs::path(path).filename().string();
  if (!files_.contains(plain)) path = lower_case(without_escapes(path));
  const std::string last = path.substr(path.find_last_of("/=\\") + 1);
  for (const std::string& key : {plain, last, without_upload_mark(last)}) {
    const auto found = files_.find(key);
    if (found == files_.end()) continue;
    std::vector<std::string> best = found->second;
    const auto fit = [&](const std::string& file) { return folders_in_common(file, path); };
    const size_t most = fit(*std::ranges::max_element(best, {}, fit));
    std::erase_if(best, [&](const std::string& file) { return fit(file) < most; });
    return best;
  }
  return {};
}

}  // namespace nnfuzz
