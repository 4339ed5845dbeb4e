find_package(Eigen3 CONFIG REQUIRED)
nnfuzz_library(assess PUBLIC nnfuzz_source nnfuzz_coverage nnfuzz_data PRIVATE Eigen3::Eigen)
