nnfuzz_library(store PUBLIC nnfuzz_record PRIVATE external::sqlite)
