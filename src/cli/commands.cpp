#include "cli/commands.h"

namespace nnfuzz {

void add_commands(Program& program) {
  program.section("Does it work, and is my model set up right?");
  add_demo(program);
  add_inspect(program);
  program.section("Where does my model fail?");
  add_errors(program);
  add_sweep(program);
  add_fuzz(program);
  program.section("Is the new model, or a copy of it, worse?");
  add_check(program);
  add_diagnose(program);
  add_replay(program);
  add_compare(program);
  program.section("What can I do with a run?");
  add_report(program);
  add_export(program);
  add_resume(program);
  add_merge(program);
  program.section("How do I train or mend a model, or train a generator?");
  add_learning_commands(program);
  program.section("What does a FuzzGAN generator find?");
  add_generate(program);
  add_assess(program);
  program.section("How much of the model do my images cover?");
  add_profile(program);
  add_coverage(program);
  program.section("How do I convert my data or my model?");
  add_convert(program);
  add_quantize(program);
}

}  // namespace nnfuzz
