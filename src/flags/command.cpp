#include "flags/command.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/memo.h"
#include "flags/config.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

constexpr int kMostThreads = 1024;

// Accepts 1_500_000 and 1.5e6, and refuses the -1 that would wrap around.
std::string read_count(std::string& text) {
  std::erase(text, '_');
  if (!text.empty() && text.size() <= 20 && text.find_first_not_of("0123456789") == text.npos) {
    text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
    return {};
  }
  double value = -1;
  if (!CLI::detail::lexical_cast(text, value) || !(value >= 0 && value < 0x1p63) ||
      value != std::floor(value)) {
    return fmt::format("'{}' is no whole number from 0 up", text);
  }
  text = std::to_string(static_cast<uint64_t>(value));
  return {};
}

std::string check_finite(const std::string& text) {
  double value = 0;
  const bool finite = CLI::detail::lexical_cast(text, value) && std::isfinite(value);
  return finite ? "" : fmt::format("'{}' is not a finite number", text);
}

// An unset variable in a script gives one, and the parser would take it for the default.
void refuse_empty_values(const std::vector<std::string>& arguments) {
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const bool joined = equals != std::string::npos;
    if (!is_empty_value(joined ? word.substr(equals + 1) : word)) continue;
    const bool named = joined || arguments[i - 1].starts_with("--");
    throw CLI::ValidationError(!named   ? fmt::format("argument {}", i)
                               : joined ? word.substr(0, equals)
                                        : arguments[i - 1],
                               "its value is empty, as an unset variable leaves it; give one");
  }
}

template <typename T>
CLI::Option* declare(CLI::App& app, const std::string& name, T& target, const std::string& help) {
  if constexpr (std::is_same_v<T, bool>) {
    return app.add_flag(name, target, help);
  } else {
    CLI::Option* option = app.add_option(name, target, help);
    if constexpr (std::is_same_v<T, uint64_t> || std::is_same_v<T, std::optional<uint64_t>>) {
      option->transform(CLI::Validator(read_count, ""));
    }
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, std::optional<double>>) {
      option->check(check_finite);
    }
    if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      if (name.starts_with('-')) option->allow_extra_args(false);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      option->capture_default_str();
    }
    return option;
  }
}

// Flags on the command line win; a command's own section wins over the top of the file.
void apply_config(const std::string& path, const std::function<bool(const std::string&)>& is_known,
                  CLI::App& command) {
  std::vector<ConfigEntry> entries = read_config(path);
  std::ranges::stable_partition(entries, [](auto& entry) { return !entry.section.empty(); });
  for (const ConfigEntry& entry : entries) {
    const bool own = entry.section == command.get_name();
    if (!entry.section.empty() && !own) {
      if (is_known(entry.section)) continue;
      throw InputError("{}: [{}] is no command; name each section as in `nnfuzz --help`", path,
                       entry.section);
    }
    CLI::Option* option = command.get_option_no_throw(entry.flag);
    if (option == nullptr) {
      if (!own && is_known(entry.flag)) continue;
      throw InputError("{}: `nnfuzz {}` has no flag {}; correct it, or put it under [its command]",
                       path, command.get_name(), entry.flag);
    }
    if (option->count() > 0) continue;
    try {
      option->add_result(entry.values)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw InputError("{}: {}; correct that value", path, error.what());
    }
  }
}

// The commands' headings are questions, which need no colon.
struct HelpFormatter : CLI::Formatter {
  std::string make_subcommands(const CLI::App* app, CLI::AppFormatMode mode) const override {
    return CLI::detail::find_and_replace(Formatter::make_subcommands(app, mode), "?:\n", "?\n");
  }
};

int fail(int code, const std::string& message, bool json) {
  std::fputs(("nnfuzz: " + one_line(message) + "\n").c_str(), stderr);
  if (json) {
    const Json object{{"error", message}, {"exit_code", code}};
    std::puts(json_text(object).c_str());
  }
  return code;
}

}  // namespace

void Context::print(const Json& object, const std::string& text) const {
  console.clear();
  const std::string out = json ? json_text(object, 2) + "\n" : printable(text);
  if (std::fputs(out.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw IoError("standard output: cannot write to it; free some space");
  }
}

// Checked after --config has been read, since the file may give it.
Flag& Flag::required() {
  if (option_->get_positional()) {
    option_->required();
  } else {
    option_->group("Required");
  }
  return *this;
}

Flag& Flag::choices(const std::vector<std::string>& values) {
  option_->check(CLI::IsMember(values));
  return *this;
}

Flag& Flag::range(double low, double high) {
  option_->check(CLI::Validator(
      [low, high](std::string& text) {
        double value = 0;
        const bool inside = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
        return inside ? "" : fmt::format("'{}' is not a number from {} to {}", text, low, high);
      },
      ""));
  return *this;
}

Flag& Flag::commas() {
  option_->delimiter(',');
  return *this;
}

Flag& Flag::several() {
  option_->allow_extra_args(true);
  return *this;
}

Flag Command::add(const std::string& name, Target target, const std::string& value,
                  const std::string& help) {
  CLI::Option* option =
      std::visit([&](auto* pointer) { return declare(*app_, name, *pointer, help); }, target);
  option->type_name(value);
  if (name.starts_with('-')) option->group(section_);
  return Flag(option);
}

bool Command::has(const std::string& flag) const {
  return app_->get_option_no_throw(flag) != nullptr;
}

void Command::accept_anything() { app_->allow_extras(); }

void Command::hide_unusual_flags() {
  if (usual_.empty()) return;
  std::set<const CLI::Option*> shown{app_->get_option("--json")};
  for (const std::string& flag : usual_) shown.insert(app_->get_option(flag));
  for (CLI::Option* option : app_->get_options()) {
    if (option->get_positional() || option->get_group() == "Required") continue;
    option->group(shown.contains(option) ? "Usual options" : "");
  }
  app_->footer(app_->get_footer() + "\n\n--help-all lists every flag.");
}

struct Program::State {
  CLI::App app;
  std::string section = "Commands";
  std::deque<Command> commands;
  std::vector<std::string> foreign_names;
  bool any_name = false;
  bool json = false;
  bool quiet = false;
  int threads = 0;
  std::string config;
};

Program::Program(const std::string& description, std::function<std::string()> version)
    : state_(std::make_unique<State>()) {
  state_->app.name("nnfuzz")->description(description)->require_subcommand(0, 1);
  state_->app.option_defaults()->group("General");
  state_->app.set_help_flag("-h,--help", "Show the usual flags");
  state_->app.set_help_all_flag("--help-all", "Show every flag");
  state_->app.set_version_flag("--version", std::move(version), "Show the versions and devices");
  state_->app.footer("Start with `nnfuzz demo`. `nnfuzz COMMAND --help` has an example of each.");
  state_->app.formatter(std::make_shared<HelpFormatter>());
  state_->app.get_formatter()->column_width(34);
  state_->app.get_formatter()->enable_footer_formatting(false);
}

Program::~Program() = default;

void Program::section(const std::string& heading) { state_->section = heading; }

Command& Program::add_command(const std::string& name, const std::string& summary,
                              const std::string& example) {
  Command& command = state_->commands.emplace_back();
  command.app_ = state_->app.add_subcommand(name, summary)->group(state_->section);
  command.app_->footer("Example:\n  " + example);
  return command;
}

std::vector<std::string> Program::names() const {
  std::vector<std::string> all = state_->foreign_names;
  for (const Command& command : state_->commands) {
    all.push_back(command.app_->get_name());
    for (const CLI::Option* option : command.app_->get_options()) {
      if (!option->get_positional()) all.push_back(option->get_name());
    }
  }
  return all;
}

void Program::allow_in_config(std::vector<std::string> names) {
  state_->foreign_names = std::move(names);
}

void Program::allow_anything_in_config() { state_->any_name = true; }

int Program::run(int argc, char** argv) {
  State& state = *state_;
  for (Command& command : state.commands) {
    command.section("General");
    command.add("--json", &state.json, "", "Print the result as one JSON object");
    command.add("--quiet", &state.quiet, "", "Show no progress");
    command.add("--threads", &state.threads, "N", "0 uses every core").range(0, kMostThreads);
    command.add("--config", &state.config, "FILE.toml", "Read flags from a file");
  }
  const std::vector<std::string> arguments(argv, argv + argc);
  const auto chosen = std::ranges::find_if(state.commands, [&](const Command& command) {
    return argc > 1 && command.app_->get_name() == arguments[1];
  });
  const std::string help =
      chosen == state.commands.end() ? "nnfuzz --help" : "nnfuzz " + arguments[1] + " --help-all";
  try {
    refuse_empty_values(arguments);
    state.app.parse(argc, argv);
    if (chosen == state.commands.end()) {
      std::fputs(state.app.help().c_str(), stderr);
      return kExitBadInput;
    }
    const auto is_known = [&](const std::string& name) {
      return state.any_name || std::ranges::count(names(), name) > 0;
    };
    if (!state.config.empty()) apply_config(state.config, is_known, *chosen->app_);
    for (const CLI::Option* option : chosen->app_->get_options()) {
      if (option->get_group() == "Required" && option->count() == 0) {
        throw CLI::RequiredError(option->get_name());
      }
    }
    catch_interrupts();
    const MemoScope memos;
    Console console(state.quiet);
    WorkerPool pool(state.threads);
    Context context{console, pool, state.json, arguments};
    return chosen->action_(context);
  } catch (const CLI::Success& done) {
    if (chosen != state.commands.end() && done.get_name() == "CallForHelp")
      chosen->hide_unusual_flags();
    return state.app.exit(done);
  } catch (const CLI::ParseError& error) {
    const std::string cause = CLI::detail::find_and_replace(error.what(), "nnfuzz: ", "");
    return fail(kExitBadInput, fmt::format("{}; see `{}`", cause, help),
                std::ranges::count(arguments, "--json") > 0);
  } catch (const InputError& error) {
    return fail(kExitBadInput, error.what(), state.json);
  } catch (const Interrupted& error) {
    return fail(kExitInterrupted, error.what(), state.json);
  } catch (const std::bad_alloc&) {
    return fail(kExitFailure, "out of memory; use fewer images or threads", state.json);
  } catch (const std::exception& error) {
    return fail(kExitFailure, error.what(), state.json);
  }
}

}  // namespace nnfuzz
