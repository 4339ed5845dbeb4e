nnfuzz_library(runtime PUBLIC nnfuzz_data nnfuzz_graph nnfuzz_record
  PRIVATE external::onnxruntime hwy::hwy)
nnfuzz_embed(nnfuzz_runtime worker_py worker/worker.py worker/module_file.py
  worker/module_outputs.py worker/module_backend.py worker/openvino_backend.py
  worker/litert_file.py worker/litert_backend.py)
