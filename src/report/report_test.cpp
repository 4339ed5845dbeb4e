#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/testing.h"
#include "image/codec.h"
#include "report/overlay.h"
#include "report/pages.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

constexpr const char* kHostile = "<b>&\"|\x01 @all";

TEST(Report, EveryKindOfStoredRunGivesItsPageAndItsSheet) {
  const StoredSamples samples;
  WorkerPool pool(2);
  Console silent = Console::silent();
  for (const char* name : {"format-1/against", "format-2/real", "format-2/sweep", "format-2/check",
                           "format-3/detect", "format-3/segment"}) {
    const RunStore store = RunStore::open(samples / name);
    const Summary summary = summarize(store);
    EXPECT_EQ(summary_json(summary)["findings"], store.finding_count()) << name;
    write_html_report(store, summary, pool, silent);
    EXPECT_NE(read_file(store.folder().report()).find(R"("cards":[{"id")"), std::string::npos)
        << name;
    write_contact_sheet(store, summary);
    EXPECT_GT(decode_image(read_file(store.folder().contact_sheet()), name).shape.width, 100)
        << name;
  }
}

TEST(Report, AnotherToleranceGivesAnotherVerdictFromTheSameRows) {
  const StoredSamples samples;
  const RunStore store = RunStore::open(samples / "format-2/check");
  const Verdict strict = summarize(store).sweep.verdict.value();
  const Verdict lax = summarize(store, {.tolerance = 1}).sweep.verdict.value();
  EXPECT_EQ(strict.main().overall.change.value, lax.main().overall.change.value);
  EXPECT_FALSE(passes(strict.main().overall.outcome));
  EXPECT_TRUE(passes(lax.main().overall.outcome));
}

TEST(Report, AModelsNameStaysTextInXmlAndMarkdown) {
  const StoredSamples samples;
  Summary summary = summarize(RunStore::open(samples / "format-2/check"));
  summary.settings.model.file.given = kHostile;
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(summary_junit(summary).c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.child("testcase").attribute("classname").value(), printable(kHostile));
  EXPECT_EQ(suite.attribute("failures").as_ullong(), document.select_nodes("//failure").size());
  EXPECT_TRUE(suite.child("testcase").child("failure"));
  const std::string markdown = check_markdown(summary);
  EXPECT_EQ(markdown.find("<b>"), markdown.npos);
  EXPECT_EQ(markdown.find("@all"), markdown.npos);
}

TEST(Overlay, DrawsOnlyThePartsThatTheTaskHas) {
  const Shape shape{200, 200, 3};
  const std::vector<uint8_t> black(shape.size());
  const Seed seed{.truth = {{.mask = std::vector<uint8_t>(200 * 200)}}};
  Finding finding;
  finding.box = {50, 50, 100, 100};
  finding.outputs.resize(1);
  const auto red_at = [&](const char* task, int x, int y) {
    return drawn_finding({.model = {.spec = {.task = task}}, .shape = shape}, &seed, finding, black)
        .pixels[(y * 200 + x) * 3];
  };
  EXPECT_EQ(red_at("detect", 49, 70), 255);
  EXPECT_EQ(red_at("detect", 70, 70), 0);
  EXPECT_EQ(red_at("segment", 49, 70), 0);
  EXPECT_EQ(red_at("classify", 49, 70), 0);
}

}  // namespace
}  // namespace nnfuzz
