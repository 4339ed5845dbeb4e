nnfuzz_library(graph PUBLIC nnfuzz_base PRIVATE hwy::hwy ONNX::onnx protobuf::libprotobuf)
