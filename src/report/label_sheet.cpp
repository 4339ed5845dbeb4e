#include "report/label_sheet.h"

#include "base/error.h"
#include "base/text.h"
#include "data/image_list.h"
#include "data/label_table.h"
#include "report/plain_page.h"
#include "verdict/label_list.h"

namespace nnfuzz {
namespace embedded {
std::string_view labels_js();
}  // namespace embedded

namespace {

std::string labelling_instructions(const RunSettings& settings, const std::string& name) {
  const std::string save =
      fmt::format(R"(<p><button data-name="{0}">Save {0}</button></p>)", html_text(name));
  const char* order =
      "Go from the top, and stop where you like. Skip an image only if you cannot label it.";
  if (!task_of(settings.model.spec).parts.label) {
    return fmt::format(
        "<p class=lead>Label these images in your usual tool, and save the labels with the data. "
        "Write <b>done</b> under each "
        "that you have labelled, and give the saved list to <code>nnfuzz check</code> as "
        "<code>--labels</code>. {}</p>{}",
        order, save);
  }
  std::string names;
  for (const std::string& one : settings.class_names)
    names += fmt::format(R"(<option value="{}">)", html_text(one));
  return fmt::format(
      "<p class=lead>Type each image's class, by its {}, and give the saved list to <code>nnfuzz "
      "check</code> as <code>--labels</code>. {} "
      "The models' answers are hidden, so that they cannot sway you.</p>{}<datalist "
      "id=classes>{}</datalist>",
      names.empty() ? "number" : "name or number", order, save, names);
}

}  // namespace

fs::path label_page(const fs::path& list) { return fs::path(list).replace_extension(".html"); }

void require_no_labels(const fs::path& list) {
  if (!fs::is_regular_file(list)) return;
  adopt_output(list);
  const std::string text = read_text(list);
  const std::optional<HeadedTable> table = HeadedTable::find(text, {{"label"}});
  if (!table || std::ranges::any_of(table->rows(list.string()),
                                    [](const CsvRow& row) { return !row[0].empty(); })) {
    throw InputError("{}: {}, which a new list would replace; name another file{}", list.string(),
                     table ? "has labels in it" : "holds something else",
                     table ? ", and give this one as --labels" : "");
  }
}

size_t write_label_list(const RunStore& store, const fs::path& list) {
  constexpr size_t kMostShown = 1000;
  constexpr size_t kMostPageBytes = 20'000'000;
  const RunSettings& settings = store.settings();
  std::unordered_map<uint32_t, std::string> names;
  store.each_seed([&](const Seed& image) { names[image.row] = image_name(image.name, image.row); },
                  false);
  const std::vector<uint32_t> rows = rows_to_label(store);
  std::string csv = "row,image,label\n";
  std::string cards;
  size_t shown = 0;
  for (const uint32_t row : rows) {
    const std::string line = fmt::format("{},{},", row, csv_cell(names[row]));
    csv += line + "\n";
    const std::optional<Seed> image =
        shown < kMostShown && cards.size() < kMostPageBytes ? store.seed(row) : std::nullopt;
    if (!image) continue;
    cards +=
        fmt::format(R"(<label>{}<small>{}. {}</small><input list=classes data-line="{}"></label>)",
                    image_element(settings.shape, image->pixels, names[row]), ++shown,
                    html_text(names[row]), html_text(line));
  }
  const std::string rest = shown < rows.size()
                               ? fmt::format("<p class=note>The list has {}.</p>",
                                             counted(rows.size() - shown, "more image"))
                               : "";
  write_file(list, csv);
  write_file(label_page(list),
             plain_page(counted(rows.size(), "image") + " to label",
                        fmt::format("{}<div class=plain-grid>{}</div>{}",
                                    labelling_instructions(settings, list.filename().string()),
                                    cards, rest),
                        embedded::labels_js()));
  return rows.size();
}

}  // namespace nnfuzz
