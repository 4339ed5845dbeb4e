nnfuzz_library(flags PUBLIC nnfuzz_diagnose PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
