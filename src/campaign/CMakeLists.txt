nnfuzz_library(campaign PUBLIC nnfuzz_search absl::flat_hash_set)
