nnfuzz_library(store PUBLIC nnfuzz_graph nnfuzz_record PRIVATE external::sqlite)
