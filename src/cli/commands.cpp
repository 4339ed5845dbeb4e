#include "cli/commands.h"

namespace nnfuzz {

void add_commands(Program& program) {
  add_demo(program);
  add_inspect(program);
  add_sweep(program);
  add_check(program);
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
}

}  // namespace nnfuzz
