# It links no runtime, so it can run no model.
nnfuzz_library(report PUBLIC nnfuzz_coverage nnfuzz_stats nnfuzz_store)
# These only fill in JSON, which is slow to optimise and quick enough without.
set_source_files_properties(html.cpp html_figures.cpp html_gallery.cpp summary_json.cpp
  PROPERTIES COMPILE_OPTIONS -Og)
foreach(asset page.html page.css dom.js charts.js overview.js gallery.js sections.js)
  string(MAKE_C_IDENTIFIER "report_${asset}" symbol)
  nnfuzz_embed(nnfuzz_report ${symbol} html/${asset})
endforeach()
