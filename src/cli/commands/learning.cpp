// train, train-generator and retrain need LibTorch, so they live in a second program.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"

namespace nnfuzz {
namespace {

struct LearningCommand {
  const char* name;
  const char* summary;
  const char* example;
};

constexpr LearningCommand kCommands[] = {
    {"train", "Train a built-in architecture", "--arch lenet5 --data train.npz --out model.onnx"},
    {"retrain", "Fine-tune a model on hard mutants or on findings, beside controls",
     "model.onnx --data train.npz --search --test test.npz --out fixed.onnx"},
    {"train-generator", "Train a FuzzGAN generator for a model",
     "model.onnx --data train.npz --out generator.onnx"},
};

}  // namespace

void add_learning_commands(Program& program) {
  for (const LearningCommand& entry : kCommands) {
    Command& command =
        program.add_command(entry.name, entry.summary,
                            fmt::format("nnfuzz {} {}\n\nThis command {}.", entry.name,
                                        entry.example, kLearnerIsMissing));
    command.accept_anything();
    command.on_run([entry](Context&) -> int {
      throw InputError("`nnfuzz {}` {}", entry.name, kLearnerIsMissing);
    });
  }
  // The flags that only they have; a test compares these with their help.
  program.allow_in_config(
      split("--add --arch --augment --batch-size --epochs --error-weight --features "
            "--features-preprocess --flip --harden "
            "--hold-out --learning-rate --neuron-weight --no-controls --precision --recipe "
            "--repeat --resume --save --search --signed-neurons --snapshots --steps --test "
            "--unbounded-error --validation --weight-decay",
            ' '));
}

void hand_over_to_learner(const Program& program, int argc, char** argv) {
  const auto named = [&](const LearningCommand& entry) {
    return std::string_view(argv[1]) == entry.name;
  };
  if (argc < 2 || std::ranges::none_of(kCommands, named)) return;
  setenv(kConfigNames, fmt::to_string(fmt::join(program.names(), " ")).c_str(), 1);
  become_learner({argv, argv + argc});
}

void become_learner(std::vector<std::string> arguments) {
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
  std::error_code unknown;
  const fs::path self = fs::read_symlink("/proc/self/exe", unknown);
  if (!unknown) execv((self.parent_path() / "nnfuzz-learn").c_str(), words.data());
  execvp("nnfuzz-learn", words.data());
}

}  // namespace nnfuzz
