nnfuzz_library(graph PUBLIC nnfuzz_base PRIVATE ONNX::onnx protobuf::libprotobuf)
