nnfuzz_library(store PUBLIC nnfuzz_coverage nnfuzz_graph PRIVATE external::sqlite)
