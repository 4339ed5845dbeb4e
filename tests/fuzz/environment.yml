# Clang and libFuzzer, beside the main environment. tests/fuzz/run creates it on first use.
name: nnfuzz-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - compiler-rt=22
  - llvm-tools=22
