# It links no runtime, so it can run no model.
nnfuzz_library(report PUBLIC nnfuzz_coverage nnfuzz_stats nnfuzz_store nnfuzz_task
  PRIVATE absl::strings pugixml::pugixml)
foreach(asset page.html page.css dom.js charts.js overview.js gallery.js sections.js sweep.js
    page.js)
  string(MAKE_C_IDENTIFIER "report_${asset}" symbol)
  nnfuzz_embed(nnfuzz_report ${symbol} html/${asset})
endforeach()
