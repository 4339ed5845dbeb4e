#include <fmt/ranges.h>

#include "cli/commands.h"
#include "runtime/session.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  hand_over_to_learner(argc, argv);
  Program program("Finds images that a person would still label the same, but a model gets wrong.",
                  [] {
                    return fmt::format("nnfuzz {}\nONNX Runtime {} (devices: {})", NNFUZZ_VERSION,
                                       runtime_version(), fmt::join(runtime_devices(), ", "));
                  });
  add_demo(program);
  add_inspect(program);
  add_fuzz(program);
  add_resume(program);
  add_report(program);
  add_export(program);
  add_replay(program);
  add_merge(program);
  add_profile(program);
  add_coverage(program);
  add_compare(program);
  add_convert(program);
  add_quantize(program);
  add_learning_commands(program);
  add_generate(program);
  add_assess(program);
  return program.run(argc, argv);
}
