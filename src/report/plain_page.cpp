#include "report/plain_page.h"

#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "data/large_photos.h"
#include "image/codec.h"

namespace nnfuzz {
namespace embedded {
std::string_view plain_html();
std::string_view report_css();
}  // namespace embedded

// It is made valid by a round trip through JSON.
std::string html_text(const std::string& text) {
  return replace_all(Json::parse(json_text(text)).get<std::string>(),
                     {{"<", "&lt;"}, {"&", "&amp;"}, {"\"", "&quot;"}});
}

std::string image_element(Shape shape, ConstPixels pixels, const std::string& description) {
  constexpr int kShownSide = 320;
  constexpr int kCoarseSide = 100;
  const Shape shown = within(shape, kShownSide);
  std::vector<uint8_t> shrunk(shown.size());
  fit_image(shape, pixels, shown, {}, shrunk);
  const bool coarse = shown.width <= kCoarseSide;
  return fmt::format(
      R"(<img{} alt="{}" src="data:image/{};base64,{}">)", coarse ? " class=pixels" : "",
      html_text(description), coarse ? "png" : "jpeg",
      absl::Base64Escape(coarse ? encode_png(shown, shrunk) : encode_jpeg(shown, shrunk, 80)));
}

std::string plain_page(const std::string& title, const std::string& body, std::string_view script) {
  return replace_all(embedded::plain_html(), {{"{{title}}", html_text(title)},
                                              {"{{style}}", embedded::report_css()},
                                              {"{{body}}", body},
                                              {"{{script}}", script}});
}

}  // namespace nnfuzz
