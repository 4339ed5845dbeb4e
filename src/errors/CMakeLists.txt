nnfuzz_library(errors PUBLIC nnfuzz_advice nnfuzz_report PRIVATE absl::strings)
nnfuzz_embed(nnfuzz_errors errors_css html/errors.css)
nnfuzz_embed(nnfuzz_errors errors_js html/pictures.js html/mistakes.js html/classes.js
  html/suspects.js html/answer.js html/page.js)
