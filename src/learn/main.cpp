// nnfuzz-learn: the commands that need gradients. `nnfuzz` hands them over to it.
#include <cstdlib>

#include "base/text.h"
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
  if (const char* names = std::getenv(kConfigNames)) {
    program.allow_in_config(split(names, ' '));
  } else {
    program.allow_anything_in_config();
  }
  return program.run(argc, argv);
}
