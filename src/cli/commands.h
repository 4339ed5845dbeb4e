// The commands of nnfuzz. Each has a file in commands/, which parses, wires and prints.
#pragma once

#include "flags/command.h"

namespace nnfuzz {

// All of those below, in the order of the help.
void add_commands(Program& program);

void add_demo(Program& program);
void add_inspect(Program& program);
void add_profile(Program& program);
void add_coverage(Program& program);
void add_errors(Program& program);
void add_sweep(Program& program);
void add_check(Program& program);
void add_diagnose(Program& program);
void add_fuzz(Program& program);
void add_resume(Program& program);
void add_report(Program& program);
void add_export(Program& program);
void add_replay(Program& program);
void add_merge(Program& program);
void add_compare(Program& program);
void add_convert(Program& program);
void add_quantize(Program& program);
void add_generate(Program& program);
void add_assess(Program& program);

// Lists the commands of nnfuzz-learn in the help.
void add_learning_commands(Program& program);
// For one of those commands, becomes nnfuzz-learn if that is installed. Otherwise returns.
void hand_over_to_learner(const Program& program, int argc, char** argv);
// The same for any command line.
void become_learner(std::vector<std::string> arguments);
inline constexpr const char* kLearnerIsMissing =
    "needs nnfuzz-learn, which is neither beside nnfuzz nor on the PATH; install the nnfuzz-learn "
    "conda package, or build it in a checkout with `./dev build`; the wheel leaves it out";

}  // namespace nnfuzz
