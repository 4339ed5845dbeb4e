// A diagnosis for a terminal, as JSON and as a page; see diagnosis.h.
#include <nlohmann/json.hpp>

#include "explain/diagnosis.h"
#include "report/plain_page.h"
#include "report/summary.h"

namespace nnfuzz {
namespace {

const char* cause_name(Explanation::Kind kind) {
  return std::array{"preprocess", "class_order", "decode", "layer", "non_finite", "unknown"}[kind];
}

const char* cause_title(Explanation::Kind kind) {
  return std::array{"Its preprocessing differs",
                    "Its classes are in another order",
                    "Its outputs need different decoding",
                    "Some layers differ",
                    "It overflows",
                    "The cause is unknown"}[kind];
}

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

std::string diagnosis_answer(const Diagnosis& diagnosis) {
  const std::string differ = fmt::format("{} and {} disagree on {}", diagnosis.copy,
                                         diagnosis.reference, rate_text(diagnosis.disagreement));
  return diagnosis.causes.empty() && diagnosis.depth == Depth::kCauses
             ? differ +
                   ". No cause is named, since on these clean images their scores differ no more "
                   "than a good int8 copy's do. A rare fault may need more images (--max-images), "
                   "or `nnfuzz fuzz --against`"
             : differ;
}

std::string share_words(const Explanation& cause) {
  return fmt::format("{} of the difference", percent(cause.explains, 0));
}

}  // namespace

Json diagnosis_json(const Diagnosis& diagnosis) {
  Json json{{"model", diagnosis.copy},    {"baseline", diagnosis.reference},
            {"images", diagnosis.images}, {"disagreement", rate_json(diagnosis.disagreement)},
            {"drift", diagnosis.drift},   {"causes", Json::array()}};
  for (const Explanation& cause : diagnosis.causes) {
    Json& entry = json["causes"].emplace_back(Json{{"kind", cause_name(cause.kind)},
                                                   {"text", cause.text},
                                                   {"fix", cause.fix},
                                                   {"explains", cause.explains}});
    if (cause.kind == Explanation::kPreprocess) entry["preprocess"] = cause.preprocess;
    if (cause.kind == Explanation::kClassOrder) entry["order"] = cause.order;
    if (cause.kind == Explanation::kLayer || cause.kind == Explanation::kNonFinite)
      entry["nodes"] = cause.nodes;
  }
  const Json blame = diagnosis.blame.value_or(Blame());
  json.update({{"blame", blame["blame"]},
               {"blame_note", blame["blame_note"]},
               {"cautions", diagnosis.cautions}});
  return json;
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::string text = one_line(diagnosis_answer(diagnosis)) + ".\n";
  for (int number = 1; const Explanation& cause : diagnosis.causes) {
    text += fmt::format("\n{}. {} ({})\n", number++, cause_title(cause.kind), share_words(cause));
    text += text_row(cause_name(cause.kind), as_sentence(cause.text)) +
            text_row("fix", as_sentence(cause.fix));
  }
  if (diagnosis.depth != Depth::kCauses)
    text += text_row("drift", fmt::format("{:.4f}", diagnosis.drift));
  if (diagnosis.causes.empty() && diagnosis.blame &&
      (diagnosis.depth == Depth::kLayers || !diagnosis.blame->layers.empty()))
    text += blame_rows(*diagnosis.blame, "");
  return text;
}

std::string diagnosis_page(const Diagnosis& diagnosis) {
  constexpr size_t kLayersShown = 10;
  std::string body = fmt::format("<p class=lead>{}.</p>", html_text(diagnosis_answer(diagnosis)));
  for (const Explanation& cause : diagnosis.causes) {
    body += fmt::format(
        "<div class=panel><h2>{}</h2><p class=note>{}</p><p>{}</p><p><b>Fix:</b> {}</p>",
        cause_title(cause.kind), share_words(cause), html_text(as_sentence(cause.text)),
        html_text(as_sentence(cause.fix)));
    if (cause.kind == Explanation::kPreprocess) {
      body +=
          "<p class=note>Each image as the reference gets it, and then as the copy seems "
          "to.</p><div class=plain-grid>";
      for (const auto& [right, wrong] : diagnosis.pictures)
        body += fmt::format("<div class=pair>{}{}</div>",
                            image_element(right.shape, right.pixels, "as the reference gets it"),
                            image_element(wrong.shape, wrong.pixels, "as the copy seems to"));
      body += "</div>";
    }
    if (cause.kind == Explanation::kLayer && diagnosis.blame) {
      body += "<table><tr><th>Layer<th>Share of the harm<th>Signal to noise";
      for (const LayerNoise& layer :
           std::span(diagnosis.blame->layers)
               .first(std::min(kLayersShown, diagnosis.blame->layers.size())))
        body += fmt::format("<tr><td>{}<td>{}<td>{:.1f} dB", html_text(layer.nodes.front()),
                            percent(layer.harm), layer.own_db);
      body += "</table>";
    }
    body += "</div>";
  }
  for (const std::string& caution : diagnosis.cautions)
    body += fmt::format("<p class=note>{}.</p>", html_text(caution));
  return plain_page(
      fmt::format("Why does {} differ?", fs::path(diagnosis.copy).filename().string()), body);
}

}  // namespace nnfuzz
