nnfuzz_library(task PUBLIC nnfuzz_record)
