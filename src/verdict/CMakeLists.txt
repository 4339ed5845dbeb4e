nnfuzz_library(verdict PUBLIC nnfuzz_store nnfuzz_task)
