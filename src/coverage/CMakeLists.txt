find_package(Eigen3 CONFIG REQUIRED)
nnfuzz_library(coverage PUBLIC nnfuzz_record PRIVATE hwy::hwy Eigen3::Eigen)
