add_executable(nnfuzz-bare bare.cpp)
target_link_libraries(nnfuzz-bare PRIVATE nnfuzz_options external::onnxruntime Threads::Threads)
add_executable(nnfuzz-conditions conditions.cpp)
target_link_libraries(nnfuzz-conditions PRIVATE nnfuzz_data nnfuzz_transform)
