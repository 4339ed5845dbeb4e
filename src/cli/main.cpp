#include <fmt/ranges.h>

#include "cli/commands.h"
#include "runtime/ort/session.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  Program program("Tests vision models: where they fail, and whether a new one is worse.", [] {
    return fmt::format("nnfuzz {}\nONNX Runtime {} (devices: {})", NNFUZZ_VERSION,
                       runtime_version(), fmt::join(runtime_devices(), ", "));
  });
  add_commands(program);
  hand_over_to_learner(program, argc, argv);
  return program.run(argc, argv);
}
