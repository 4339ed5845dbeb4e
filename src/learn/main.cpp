// nnfuzz-learn: the commands that need gradients. `nnfuzz` hands them over to it.
#include "cli/commands.h"
#include "learn/backend.h"
#include "learn/commands/commands.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  Program program("Trains classifiers and FuzzGAN generators for nnfuzz.", [] {
    return "nnfuzz-learn " NNFUZZ_VERSION " (LibTorch " + torch_version() + ")";
  });
  add_train(program);
  add_train_generator(program);
  add_retrain(program);
  Program nnfuzz("", [] { return ""; });
  add_commands(nnfuzz);
  program.allow_in_config(nnfuzz.names());
  return program.run(argc, argv);
}
