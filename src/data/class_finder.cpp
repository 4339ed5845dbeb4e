#include "data/class_finder.h"

#include <utf8proc.h>

#include <memory>
#include <utility>

#include "base/text.h"

namespace nnfuzz {
namespace {

std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts;
  // A code has a digit in it: "sea lion" must not go by "lion".
  const size_t gap = name.find_first_of(" \t,:");
  if (gap != std::string_view::npos && name.find_first_of("0123456789") < gap) {
    parts.emplace_back(name.substr(0, gap));
    name.remove_prefix(gap + 1);
    parts.emplace_back(name);
  }
  for (std::string& synonym : split(name, ',')) parts.push_back(std::move(synonym));
  return parts;
}

}  // namespace

std::string folded(const std::string& text) {
  const std::unique_ptr<uint8_t, decltype(&std::free)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : folded(std::string(name))) {
    const bool gap = c == '_' || c == '-' || c == ' ' || c == '\t';
    if (!gap || !plain.ends_with(' ')) plain += gap ? ' ' : c;
  }
  if (plain.ends_with('.')) plain.pop_back();
  return std::string(trim(plain));
}

ClassFinder::ClassFinder(const std::vector<std::string>& names) {
  for (int32_t label = 0; std::cmp_less(label, names.size()); ++label) {
    exact_[names[label]].insert(label);
    whole_[plain_name(names[label])].insert(label);
    for (const std::string& part : name_parts(names[label])) parts_[plain_name(part)].insert(label);
  }
}

std::set<int32_t> ClassFinder::find(const std::string& text) const {
  if (exact_.contains(text)) return exact_.at(text);
  const std::string plain = plain_name(text);
  if (whole_.contains(plain)) return whole_.at(plain);
  return parts_.contains(plain) ? parts_.at(plain) : std::set<int32_t>{};
}

}  // namespace nnfuzz
