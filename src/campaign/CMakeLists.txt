nnfuzz_library(campaign PUBLIC nnfuzz_oracle nnfuzz_search nnfuzz_verdict absl::flat_hash_set)
