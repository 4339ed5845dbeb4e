nnfuzz_library(runtime PUBLIC nnfuzz_graph nnfuzz_image nnfuzz_record
  PRIVATE external::onnxruntime hwy::hwy
  HOT feeder.cpp heads/decode.cpp ort/byte_sums.cpp ort/operators.cpp runner.cpp)
nnfuzz_embed(nnfuzz_runtime worker_py worker/worker.py)
