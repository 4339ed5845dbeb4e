#include "base/json_stream.h"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <cmath>

#include "base/console.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/syntax.h"

namespace nnfuzz {

// Makes values from the parser's events.
class JsonBuilder {
 public:
  using Value = nlohmann::json;
  using Error = boost::system::error_code;
  using Text = boost::json::string_view;

  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  JsonBuilder(std::vector<std::string> lists, JsonStream::Take take)
      : lists_(std::move(lists)), take_(std::move(take)) {}

  Value& whole() { return whole_; }

  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

  bool on_object_begin(Error& /*error*/) { return open(Value::object()); }
  bool on_object_end(size_t /*size*/, Error& /*error*/) { return close(); }

  bool on_array_begin(Error& /*error*/) {
    const bool handed_over = (open_.empty() || (open_.size() == 1 && !key_.empty())) &&
                             std::ranges::count(lists_, key_) > 0 && list_depth_ == 0;
    open(Value::array());
    if (handed_over) {
      list_ = key_;
      list_depth_ = open_.size();
      place_ = 0;
    }
    return true;
  }

  bool on_array_end(size_t /*size*/, Error& /*error*/) {
    if (open_.size() == list_depth_) list_depth_ = 0;
    return close();
  }

  bool on_key_part(Text text, size_t /*size*/, Error& /*error*/) { return hold(text); }
  bool on_string_part(Text text, size_t /*size*/, Error& /*error*/) { return hold(text); }

  bool on_key(Text text, size_t /*size*/, Error& /*error*/) {
    hold(text);
    key_.swap(held_);
    held_.clear();
    return true;
  }

  bool on_string(Text text, size_t /*size*/, Error& /*error*/) {
    hold(text);
    return add(std::exchange(held_, {}));
  }

  bool on_int64(int64_t number, Text /*text*/, Error& /*error*/) { return add(number); }
  bool on_uint64(uint64_t number, Text /*text*/, Error& /*error*/) { return add(number); }
  bool on_bool(bool flag, Error& /*error*/) { return add(flag); }
  bool on_null(Error& /*error*/) { return add(nullptr); }

  bool on_double(double number, Text /*text*/, Error& error) {
    if (std::isfinite(number)) return add(number);
    error = boost::json::error::exponent_overflow;
    return false;
  }

 private:
  bool hold(Text text) {
    held_.append(text.data(), text.size());
    return true;
  }

  Value& put(Value value) {
    if (open_.empty()) return whole_ = std::move(value);
    if (open_.size() == list_depth_) return entry_ = std::move(value);
    if (auto* list = open_.back()->get_ptr<Value::array_t*>())
      return list->emplace_back(std::move(value));
    return (*open_.back())[key_] = std::move(value);
  }

  bool add(Value value) {
    put(std::move(value));
    return end_value();
  }

  bool open(Value value) {
    open_.push_back(&put(std::move(value)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return end_value();
  }

  bool end_value() {
    if (list_depth_ > 0 && open_.size() == list_depth_) take_(list_, place_++, entry_);
    return true;
  }

  std::vector<std::string> lists_;
  JsonStream::Take take_;
  Value whole_;
  std::vector<Value*> open_;  // the objects and lists that have not ended, outermost first
  std::string key_;           // the last
  std::string held_;          // the start of a key or a string
  // Of the list whose entries are being handed over. Its depth is zero if there is none.
  std::string list_;
  size_t list_depth_ = 0;
  size_t place_ = 0;
  Value entry_;
};

namespace {

boost::json::parse_options exact_parsing() {
  boost::json::parse_options options;
  options.max_depth = JsonStream::kDeepest;
  options.numbers = boost::json::number_precision::precise;
  return options;
}

}  // namespace

struct JsonStream::Parser {
  boost::json::basic_parser<JsonBuilder> events;
  bool failed = false;

  Parser(std::vector<std::string> lists, Take take)
      : events(exact_parsing(), std::move(lists), std::move(take)) {}

  void write(std::string_view text, bool more) {
    if (failed) return;
    boost::system::error_code error;
    // The parser stops without an error at any text that follows the value.
    failed = events.write_some(more, text.data(), text.size(), error) < text.size() || error;
  }
};

JsonStream::JsonStream(std::vector<std::string> lists, Take take)
    : parser_(std::make_unique<Parser>(std::move(lists), std::move(take))) {}

JsonStream::~JsonStream() = default;

bool JsonStream::write(std::string_view text) {
  parser_->write(text, true);
  return !parser_->failed;
}

std::optional<nlohmann::json> JsonStream::finish() {
  parser_->write("", false);
  if (parser_->failed) return std::nullopt;
  return std::optional<nlohmann::json>(std::in_place, std::move(parser_->events.handler().whole()));
}

std::optional<nlohmann::json> parse_json(std::string_view text) {
  constexpr size_t kAtOnce = size_t{1} << 18;
  JsonStream stream;
  for (size_t at = 0; at < text.size(); at += kAtOnce) {
    throw_if_interrupted();
    stream.write(text.substr(at, kAtOnce));
  }
  return stream.finish();
}

void refuse_json(std::string_view text, const std::string& file) {
  require_json(text, file);
  throw InputError("{}: has lists or objects nested over {} deep, which is the limit; correct it",
                   file, with_commas(JsonStream::kDeepest));
}

}  // namespace nnfuzz
