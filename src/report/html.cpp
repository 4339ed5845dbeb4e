// Puts report.html together; see pages.h.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/sorting.h"
#include "report/data_page.h"
#include "report/page_parts.h"
#include "report/plain_page.h"

namespace nnfuzz {
namespace embedded {
std::string_view report_js();
}  // namespace embedded

namespace {

constexpr size_t kMostBytes = 12'000'000;

// A summary grows with the classes, and the page shows only those that fare worst.
Json trimmed(const Summary& whole) {
  constexpr size_t kClassesShown = 10;
  Json summary = summary_json(whole);
  summary.erase("classes");
  summary.erase("not_judged");
  if (whole.sweep.verdict)
    summary["by_class"].get_ref<Json::array_t&>().resize(
        std::min(whole.sweep.verdict->main().by_class.size(), kClassesShown));
  if (whole.settings.kind->swept) summary.erase("against");
  if (whole.search.against.empty()) return summary;
  for (Json& other : summary["against"]) {
    other["clean"].erase("by_class");
    auto& classes = other["unguided"]["by_class"].get_ref<Json::array_t&>();
    sort_by_key(classes, [&](const Json& one) {
      const Estimate agreement{-one["disagreement"].get<double>(), 0, -one["low"].get<double>(),
                               one["images"]};
      return weakest_first(agreement, -other["unguided"]["disagreement"].get<double>());
    });
    classes.resize(std::min(classes.size(), kClassesShown));
  }
  return summary;
}

}  // namespace

void write_html_report(const RunStore& store, const Summary& summary, WorkerPool& pool,
                       Console& console, const Deadline& deadline) {
  const std::string text = summary_text(summary);
  Json data = html_figures(store, summary);
  data["summary"] = trimmed(summary);
  data["headroom"] = html_headroom(store, summary);
  data["marks"] = saved_marks(store.folder().marks(), console);
  // The gallery is most of the page, and comes as text from the workers.
  std::string all = json_text(data);
  const size_t spent = std::min(kMostBytes, script_json(all).size() + html_text(text).size());
  all.back() = ',';
  all += "\"gallery\":" +
         html_gallery(store, examples(store, summary), kMostBytes - spent, pool, deadline) + "}";

  write_file(store.folder().report(),
             data_page(store.settings().model.file.given, text, all, embedded::report_js()));
}

}  // namespace nnfuzz
