nnfuzz_library(cli PUBLIC nnfuzz_report PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
