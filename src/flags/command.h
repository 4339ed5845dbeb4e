// Declares commands and their flags. Only command.cpp sees the parser, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/console.h"
#include "base/deadline.h"
#include "base/json.h"
#include "base/pool.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace nnfuzz {

// What every command gets to work with.
struct Context {
  Console& console;
  WorkerPool& pool;
  bool json = false;
  std::vector<std::string> arguments;  // the command line as typed
  Stopwatch clock;                     // since the command began
  Deadline deadline;                   // of its --time, by that clock
  Deadline set_up;                     // see RunPlan::set_up

  // Prints the result to stdout: the object with --json, else the text.
  void print(const Json& object, const std::string& text) const;
};

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}
  Flag& required();
  Flag& choices(const std::vector<std::string>& values);
  Flag& range(double low, double high);
  // A list may also be given as one comma-separated value.
  Flag& commas();
  // A list may also be given as several values after one flag.
  Flag& several();

 private:
  CLI::Option* option_;
};

class Command {
 public:
  // A bool is a switch; a vector is repeatable. Numbers and strings show their default in --help.
  using Target =
      std::variant<bool*, int*, uint64_t*, double*, std::string*, std::vector<std::string>*,
                   std::optional<uint64_t>*, std::optional<double>*>;
  // Returns the exit code.
  using Action = std::function<int(Context&)>;

  // `name` is "--flag", or upper case for a positional argument; `value` names its value in --help.
  Flag add(const std::string& name, Target target, const std::string& value,
           const std::string& help);
  // Flags added from now on are listed under this heading. Returns the one before.
  std::string section(const std::string& heading) { return std::exchange(section_, heading); }
  // --help lists only these flags and the required ones, and --help-all every flag. Without this
  // call, both list every flag.
  void set_usual(std::vector<std::string> flags) { usual_ = std::move(flags); }
  bool has(const std::string& flag) const;
  // Passes over arguments that it does not know.
  void accept_anything();
  void on_run(Action action) { action_ = std::move(action); }
  // The same for a function of the flags. Returns them, to be added.
  template <typename Flags>
  auto& on_run(int (*action)(Context&, Flags)) {
    auto value = std::make_shared<std::remove_cvref_t<Flags>>();
    on_run([action, value](Context& context) { return action(context, *value); });
    return *value;
  }

 private:
  friend class Program;
  void hide_unusual_flags();

  CLI::App* app_ = nullptr;
  std::string section_ = "Options";
  std::vector<std::string> usual_;
  Action action_;
};

// An executable. Every command takes --json, --quiet, --threads and --config.
class Program {
 public:
  Program(const std::string& description, std::function<std::string()> version);
  ~Program();

  // Commands added from now on are listed under this heading.
  void section(const std::string& heading);
  Command& add_command(const std::string& name, const std::string& summary,
                       const std::string& example);
  // The commands and flags that a config file may name.
  std::vector<std::string> names() const;
  // One config file serves both executables, so it may name these too.
  void allow_in_config(std::vector<std::string> names);
  // For an executable that does not know the other's names: what is not its own is passed over.
  void allow_anything_in_config();
  // Parses, runs the command, reports any error, and returns the exit code.
  int run(int argc, char** argv);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The environment variable in which nnfuzz hands its names() to nnfuzz-learn, with spaces between.
inline constexpr const char* kConfigNames = "NNFUZZ_CONFIG_NAMES";

}  // namespace nnfuzz
