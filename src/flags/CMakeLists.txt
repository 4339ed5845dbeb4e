nnfuzz_library(flags PUBLIC nnfuzz_advice PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
