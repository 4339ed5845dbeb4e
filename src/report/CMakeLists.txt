# It does not link nnfuzz_model, so it can run no model.
nnfuzz_library(report PUBLIC nnfuzz_coverage nnfuzz_data nnfuzz_verdict
  PRIVATE absl::strings pugixml::pugixml TEST pugixml::pugixml)
nnfuzz_embed(nnfuzz_report report_html html/page.html)
nnfuzz_embed(nnfuzz_report plain_html html/plain.html)
nnfuzz_embed(nnfuzz_report labels_js html/labels.js)
nnfuzz_embed(nnfuzz_report report_css html/page.css)
nnfuzz_embed(nnfuzz_report common_js html/dom.js html/charts.js html/marks.js)
nnfuzz_embed(nnfuzz_report report_js html/overview.js html/gallery.js
  html/sections.js html/sweep.js html/page.js)
