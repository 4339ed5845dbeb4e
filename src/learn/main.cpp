// nnfuzz-learn: the commands that need gradients. `nnfuzz` hands them over to it.
#include <cstdlib>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/gradient_guide.h"
#include "learn/backend.h"
#include "learn/commands/commands.h"

int main(int argc, char** argv) {
  using namespace nnfuzz;
  Program program("Trains networks for nnfuzz, and searches by their gradients.", [] {
    return "nnfuzz-learn " NNFUZZ_VERSION " (LibTorch " + torch_version() + ")";
  });
  add_train(program);
  add_train_generator(program);
  add_retrain(program);
  add_fuzz(program);
  add_resume(program);
  set_differentiator(differentiate);
  if (const char* names = std::getenv(kConfigNames)) {
    program.allow_in_config(split(names, ' '));
  } else {
    program.allow_anything_in_config();
  }
  return program.run(argc, argv);
}
