#include "cli/outcome.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/interrupt.h"
#include "campaign/blame.h"
#include "campaign/campaign.h"
#include "report/contact_sheet.h"
#include "report/html.h"
#include "report/summary.h"

namespace nnfuzz {
namespace {

std::string next_steps(const RunStore& store, const Json& summary) {
  const std::string run = shell_word(store.folder().path().string());
  std::string text = "\n";
  if (summary["stopped"] == "interrupted" || summary["stopped"] == "unfinished") {
    text += fmt::format("Continue:  nnfuzz resume {}\n", run);
  }
  text += fmt::format("Look:      {}\n           {}\n", store.folder().report().string(),
                      store.folder().contact_sheet().string());
  if (summary["findings"] == 0) return text;
  return text + fmt::format(
                    "Export:    nnfuzz export {0} --out findings.npz\n"
                    "Replay:    nnfuzz replay {0}\n",
                    run);
}

}  // namespace

void search(Context& context, RunStore& store, const Panel& panel, const Generator* generator,
            const std::optional<Budget>& budget) {
  {
    Campaign campaign(store, panel, generator, context.pool);
    if (budget) campaign.set_budget(*budget);
    campaign.run(context.console);
  }
  if (!interrupted()) store_blame(store, panel);
}

Json present(Context& context, const RunStore& store, const Gates& gates,
             const std::string& advice) {
  Json summary = summarize(store, gates);
  // The run itself is safe by now, so a read-only or full folder must not cost the user its result.
  try {
    write_contact_sheet(store);
    write_html_report(store, summary, context.pool, context.console);
  } catch (const IoError& error) {
    context.console.warn(error.what());
  }
  context.print(summary, summary_text(summary) + next_steps(store, summary) + advice);
  return summary;
}

int exit_code(const Json& summary) {
  if (summary["stopped"] == "interrupted") return kExitInterrupted;
  return gates_pass(summary) ? kExitOk : kExitGateFailed;
}

std::string shell_word(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:=,+@%").find(c) != std::string_view::npos;
  });
  if (plain && !text.empty()) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace nnfuzz
