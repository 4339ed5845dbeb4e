// What a command has read, kept so that it reads each file once however often it opens its data.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <typeinfo>

#include "base/console.h"

namespace nnfuzz {

// Results are kept while one of these lives, and files must not change meanwhile. A command has
// one.
class MemoScope {
 public:
  MemoScope();
  ~MemoScope();
  MemoScope(const MemoScope&) = delete;
  MemoScope& operator=(const MemoScope&) = delete;
};

// For Console, which reports each of its notes and warnings.
void overhear(const Console& console, bool warning, std::string_view text);

// See remembered().
std::shared_ptr<const void> remembered_untyped(
    const std::string& key, Console& console,
    const std::function<std::shared_ptr<const void>()>& make);

// The result that is kept under the key; null if there is none.
std::shared_ptr<const void> recalled(const std::string& key);

// What `make` gave when it first ran under this key, which must hold all that the result depends
// on. A later call repeats its notes and warnings, and any InputError. Any thread may call it.
template <typename Make>
auto remembered(const std::string& key, Console& console, const Make& make) {
  using Result = const decltype(make());
  return std::static_pointer_cast<Result>(remembered_untyped(
      typeid(Make).name() + key, console, [&] { return std::make_shared<Result>(make()); }));
}

}  // namespace nnfuzz
