nnfuzz_library(coverage PUBLIC nnfuzz_base PRIVATE hwy::hwy)
