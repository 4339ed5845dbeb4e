nnfuzz_library(cli PUBLIC nnfuzz_flags nnfuzz_report nnfuzz_setup nnfuzz_triage)
# Nothing here is hot, and optimising the JSON in each file is most of a build.
target_compile_options(nnfuzz_cli PRIVATE -Og)
nnfuzz_embed(nnfuzz_cli demo_model ../../assets/demo/lenet.onnx)
nnfuzz_embed(nnfuzz_cli demo_seeds ../../assets/demo/seeds.npz)
nnfuzz_embed(nnfuzz_cli demo_train ../../assets/demo/train.npz)
nnfuzz_program(nnfuzz nnfuzz_cli)
