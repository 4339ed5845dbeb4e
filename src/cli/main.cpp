#include <fmt/ranges.h>

#include "cli/commands.h"
#include "runtime/ort/session.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  Program program("Finds images that a person would still label the same, but a model gets wrong.",
                  [] {
                    return fmt::format("nnfuzz {}\nONNX Runtime {} (devices: {})", NNFUZZ_VERSION,
                                       runtime_version(), fmt::join(runtime_devices(), ", "));
                  });
  add_commands(program);
  hand_over_to_learner(program, argc, argv);
  return program.run(argc, argv);
}
