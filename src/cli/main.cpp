#include "base/error.h"
#include "cli/commands.h"
#include "runtime/ort/session.h"

namespace {

std::string default_runtime() try {
  const auto [file, version, cuda] = nnfuzz::runtime_build("");
  return fmt::format("ONNX Runtime {} (devices: {})\nfrom {}", version, cuda ? "cpu, cuda" : "cpu",
                     file);
} catch (const nnfuzz::InputError& error) {
  return error.what();
}

}  // namespace

int main(int argc, char** argv) {
  using namespace nnfuzz;
  Program program("Tests vision models: where they fail, and whether a new one is worse.",
                  [] { return fmt::format("nnfuzz {}\n{}", NNFUZZ_VERSION, default_runtime()); });
  add_commands(program);
  hand_over_to_learner(program, argc, argv);
  return program.run(argc, argv);
}
