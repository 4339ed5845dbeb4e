nnfuzz_library(oracle PUBLIC nnfuzz_runtime nnfuzz_store)
