nnfuzz_library(coverage PUBLIC nnfuzz_record PRIVATE hwy::hwy)
