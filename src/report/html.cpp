// Puts report.html together; see pages.h.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "report/page_parts.h"
#include "report/plain_page.h"
#include "store/suite.h"

namespace nnfuzz {
namespace embedded {
std::string_view report_html();
std::string_view report_css();
std::string_view report_js();
}  // namespace embedded

namespace {

constexpr size_t kMostBytes = 12'000'000;

// With no '<' left, nothing in it can end its element or open another.
std::string script_json(std::string_view json) { return replace_all(json, {{"<", "\\u003c"}}); }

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
    std::stable_sort(classes.begin(), classes.end(), [](const Json& a, const Json& b) {
      return a["disagreements"] > b["disagreements"];
    });
    classes.resize(std::min(classes.size(), kClassesShown));
  }
  return summary;
}

Json saved_marks(const RunFolder& folder, Console& console) {
  std::map<std::string, std::string> marks;
  try {
    if (!fs::exists(folder.marks())) return marks;
    for (const auto& [id, valid] : read_marks(folder.marks()))
      marks[id] = valid ? "valid" : "invalid";
  } catch (const InputError& error) {
    console.warn(error.what());
  }
  return marks;
}

}  // namespace

void write_html_report(const RunStore& store, const Summary& summary, WorkerPool& pool,
                       Console& console, const Deadline& deadline) {
  const std::string text = html_text(summary_text(summary));
  Json data = html_figures(store, summary);
  data["summary"] = trimmed(summary);
  data["headroom"] = html_headroom(store, summary);
  data["marks"] = saved_marks(store.folder(), console);
  // The gallery is most of the page, and comes as text from the workers.
  std::string all = json_text(data);
  const size_t spent = std::min(kMostBytes, script_json(all).size() + text.size());
  all.back() = ',';
  all += "\"gallery\":" +
         html_gallery(store, examples(store, summary), kMostBytes - spent, pool, deadline) + "}";

  const std::string model = fs::path(store.settings().model.file.given).filename().string();
  write_file(store.folder().report(),
             replace_all(embedded::report_html(), {{"{{model}}", html_text(model)},
                                                   {"{{style}}", embedded::report_css()},
                                                   {"{{summary}}", text},
                                                   {"{{data}}", script_json(all)},
                                                   {"{{script}}", embedded::report_js()}}));
}

}  // namespace nnfuzz
