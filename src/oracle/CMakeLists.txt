nnfuzz_library(oracle PUBLIC nnfuzz_model nnfuzz_store)
