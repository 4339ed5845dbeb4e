# fuzz_test replays the inputs in every build with tests; the fuzzer itself needs Clang.
nnfuzz_library(fuzz PUBLIC nnfuzz_data nnfuzz_graph nnfuzz_record)
# These two need none of the rest of their folders, which would bring in ONNX Runtime.
target_sources(nnfuzz_fuzz PRIVATE ../../src/cli/values.cpp ../../src/source/renderer.cpp)
if(NNFUZZ_FUZZER)
  add_executable(parser-fuzzer main.cpp)
  target_link_libraries(parser-fuzzer PRIVATE nnfuzz_fuzz)
  target_link_options(parser-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
