#include "base/memo.h"

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "base/error.h"

namespace nnfuzz {
namespace {

struct Memo {
  std::shared_ptr<const void> value;
  std::optional<std::string> error;
  std::vector<std::pair<bool, std::string>> remarks;  // each with whether it is a warning
};

std::mutex memos_mutex;
std::optional<std::map<std::string, Memo>> memos;  // empty outside a scope

// While it lives, it gives a memo what its thread tells the console.
struct Listener {
  static inline thread_local Listener* innermost = nullptr;

  const Console& console;
  Memo& memo;
  Listener* outer = innermost;

  Listener(const Console& heard, Memo& told) : console(heard), memo(told) { innermost = this; }
  ~Listener() { innermost = outer; }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
};

std::optional<Memo> find_memo(const std::string& key) {
  const std::scoped_lock guard(memos_mutex);
  return memos && memos->contains(key) ? std::optional(memos->at(key)) : std::nullopt;
}

}  // namespace

MemoScope::MemoScope() { memos.emplace(); }

MemoScope::~MemoScope() { memos.reset(); }

void overhear(const Console& console, bool warning, std::string_view text) {
  for (Listener* one = Listener::innermost; one != nullptr; one = one->outer) {
    if (&one->console == &console) one->memo.remarks.emplace_back(warning, text);
  }
}

std::shared_ptr<const void> recalled(const std::string& key) {
  return find_memo(key).value_or(Memo()).value;
}

std::shared_ptr<const void> remembered_untyped(
    const std::string& key, Console& console,
    const std::function<std::shared_ptr<const void>()>& make) {
  Memo memo;
  if (std::optional<Memo> known = find_memo(key)) {
    memo = std::move(*known);
    for (const auto& [warning, text] : memo.remarks)
      warning ? console.warn(text) : console.note(text);
  } else {
    try {
      const Listener listener(console, memo);
      memo.value = make();
    } catch (const InputError& error) {
      memo.error = error.what();
    }
    const std::scoped_lock guard(memos_mutex);
    if (memos) memos->emplace(key, memo);
  }
  if (memo.error) throw InputError("{}", *memo.error);
  return memo.value;
}

}  // namespace nnfuzz
