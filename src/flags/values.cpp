#include "flags/values.h"

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

// Takes a number off the front of `text`.
template <typename T>
std::optional<T> take(std::string_view& text) {
  T value{};
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

template <typename T>
std::optional<T> whole(std::string_view text) {
  text = trim(text);
  const auto value = take<T>(text);
  return text.empty() ? value : std::nullopt;
}

}  // namespace

bool is_empty_value(const std::string& text) {
  return text.find_first_not_of(" \t\r\n,") == std::string::npos;
}

std::optional<double> parse_number(const std::string& text) { return whole<double>(text); }

double parse_duration(const std::string& flag, const std::string& text) {
  double seconds = 0;
  std::string_view rest = trim(text);
  while (const auto number = take<double>(rest)) {
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789"));
    rest.remove_prefix(unit.size());
    const std::string name = lower_case(trim(unit));
    const double scale = name.empty() || name == "s" || name == "sec" ? 1
                         : name == "ms"                               ? 0.001
                         : name == "m" || name == "min"               ? 60
                         : name == "h"                                ? 3600
                         : name == "d"                                ? 86400
                                                                      : 0;
    if (scale == 0 || *number < 0) break;
    seconds += *number * scale;
    if (rest.empty() && seconds > 0 && std::isfinite(seconds)) return seconds;
  }
  throw InputError("{}: '{}' is no length of time; write it like 90s, 10m or 1h30m", flag, text);
}

std::pair<int, int> parse_size(const std::string& flag, const std::string& text) {
  const auto parts = split(lower_case(text), 'x');
  const int height = whole<int>(parts.front()).value_or(0);
  const int width = whole<int>(parts.back()).value_or(0);
  if (parts.size() > 2 || std::min(height, width) < 1 || std::max(height, width) > kMaxModelSide) {
    throw InputError("{}: '{}' is no size; write it like 224, or 224x192 for height and width",
                     flag, text);
  }
  return {height, width};
}

double parse_percent(const std::string& flag, const std::string& text) {
  std::string_view number = trim(text);
  if (number.ends_with('%')) number.remove_suffix(1);
  const double value = whole<double>(number).value_or(-1);
  if (value < 0 || value > 100) {
    throw InputError("{}: '{}' is no percentage; give a number from 0 to 100", flag, text);
  }
  return value / 100;
}

std::pair<int, int> parse_shard(const std::string& flag, const std::string& text) {
  const auto parts = split(text, '/');
  const int index = whole<int>(parts.front()).value_or(0);
  const int count = whole<int>(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count) {
    throw InputError("{}: '{}' is no shard; they count from 1, as in 1/4 to 4/4", flag, text);
  }
  return {index, count};
}

std::pair<double, double> parse_range(const std::string& flag, const std::string& text,
                                      double centre) {
  const auto parts = split(text, ':');
  const auto first = whole<double>(parts.front());
  const auto last = whole<double>(parts.back());
  if (parts.size() == 1 && first && *first >= 0) return {centre - *first, centre + *first};
  if (parts.size() == 2 && first && last && *first <= *last) return {*first, *last};
  throw InputError("{}: '{}' is no range; write LOW:HIGH, or one number for that much either way",
                   flag, text);
}

}  // namespace nnfuzz
