#include "report/html.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "report/examples.h"
#include "report/html_figures.h"
#include "report/html_gallery.h"
#include "store/marks.h"

namespace nnfuzz {
namespace embedded {
std::string_view report_html();
std::string_view report_css();
std::string_view report_js();
}  // namespace embedded

namespace {

constexpr size_t kMostBytes = 12'000'000;

// With no '<' left, nothing in it can end its element or open another.
std::string replace_markup(std::string_view text, std::string_view less, std::string_view amp) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const auto plain =
        std::ranges::find_if(text, [](char c) { return c == '<' || c == '&'; }) - text.begin();
    safe += text.substr(0, plain);
    if (plain == std::ssize(text)) break;
    safe += text[plain] == '<' ? less : amp;
    text.remove_prefix(plain + 1);
  }
  return safe;
}

std::string script_json(std::string_view json) { return replace_markup(json, "\\u003c", "&"); }

// Made valid UTF-8 on the way, by a round trip through JSON.
std::string html_text(const std::string& text) {
  return replace_markup(Json::parse(json_text(text)).get<std::string>(), "&lt;", "&amp;");
}

// In one pass, so that no value is searched for a {{slot}}.
std::string fill(std::string_view page, const std::map<std::string_view, std::string>& slots) {
  std::string html;
  for (size_t open = page.find("{{"); open != page.npos; open = page.find("{{")) {
    const size_t close = page.find("}}", open);
    html += page.substr(0, open);
    html += slots.at(page.substr(open + 2, close - open - 2));
    page.remove_prefix(close + 2);
  }
  return html += page;
}

// A summary grows with the classes, and the page shows only those that fare worst.
Json trimmed(const Summary& whole) {
  constexpr size_t kClassesShown = 10;
  Json summary = summary_json(whole);
  summary.erase("classes");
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
                       Console& console) {
  const std::string text = html_text(summary_text(summary));
  Json data = html_figures(store, summary);
  data["summary"] = trimmed(summary);
  data["headroom"] = html_headroom(store, summary);
  data["marks"] = saved_marks(store.folder(), console);
  // The gallery is most of the page, and comes as text from the workers.
  std::string all = json_text(data);
  const size_t spent = std::min(kMostBytes, script_json(all).size() + text.size());
  all.back() = ',';
  all += "\"gallery\":" + html_gallery(store, examples(store, summary), kMostBytes - spent, pool) +
         "}";

  const std::string model = fs::path(store.settings().model.file.given).filename().string();
  write_file(store.folder().report(),
             fill(embedded::report_html(), {{"model", html_text(model)},
                                            {"style", std::string(embedded::report_css())},
                                            {"summary", text},
                                            {"data", script_json(all)},
                                            {"script", std::string(embedded::report_js())}}));
}

}  // namespace nnfuzz
