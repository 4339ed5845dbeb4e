#include "base/error.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "report/summary.h"
#include "store/run_inputs.h"

namespace nnfuzz {
namespace {

struct ReportFlags {
  std::string run;
  VerdictFiles files;
  GateFlags gates;
};

int report(Context& context, const ReportFlags& flags) {
  const RunStore store = RunStore::open(flags.run);
  if (flags.files.any()) protect_run(store);
  flags.files.claim(store.folder(), *store.settings().kind);
  const Gates gates = flags.gates.gates(*store.settings().kind);
  const Summary summary = present(context, store, gates);
  flags.files.write(store, summary, context.console);
  // Writing up a run that failed its own gates is no failure of this command.
  return flags.gates.given() && !summary.gates_pass() ? kExitGateFailed : kExitOk;
}

}  // namespace

void add_report(Program& program) {
  Command& command =
      program.add_command("report", "Show a run's summary again, and write its report",
                          "nnfuzz report run --junit nnfuzz.xml");
  auto& flags = command.on_run(report);
  command.add("RUN", &flags.run, "", "The run's folder").required();
  flags.files.add_to(command);
  flags.gates.add_to(command);
}

}  // namespace nnfuzz
