nnfuzz_library(stats PUBLIC nnfuzz_record)
