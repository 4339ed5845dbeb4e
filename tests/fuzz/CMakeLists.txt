# fuzz_test replays the inputs in every build with tests; the fuzzer itself needs Clang.
nnfuzz_library(fuzz PUBLIC nnfuzz_coverage nnfuzz_flags nnfuzz_store)
if(NNFUZZ_FUZZER)
  add_executable(parser-fuzzer main.cpp)
  target_link_libraries(parser-fuzzer PRIVATE nnfuzz_fuzz)
  target_link_options(parser-fuzzer PRIVATE -fsanitize=fuzzer)
  # As in a release: toml++ asserts things of bad input that it then refuses properly.
  target_compile_options(nnfuzz_flags PRIVATE "-DTOML_ASSERT(x)=")
endif()
