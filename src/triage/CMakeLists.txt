nnfuzz_library(triage PUBLIC nnfuzz_oracle)
