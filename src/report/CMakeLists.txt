# It links no runtime, so it can run no model.
nnfuzz_library(report PUBLIC nnfuzz_coverage nnfuzz_stats nnfuzz_store)
# These only fill in JSON, which is slow to optimise and quick enough without.
set_source_files_properties(html_figures.cpp summary_json.cpp
  sweep_text.cpp check_text.cpp
  PROPERTIES COMPILE_OPTIONS -Og)
foreach(asset page.html page.css dom.js charts.js overview.js gallery.js sections.js sweep.js
    page.js)
  string(MAKE_C_IDENTIFIER "report_${asset}" symbol)
  nnfuzz_embed(nnfuzz_report ${symbol} html/${asset})
endforeach()
