nnfuzz_library(stats PUBLIC nnfuzz_record HOT grades.cpp interval.cpp resampled.cpp)
