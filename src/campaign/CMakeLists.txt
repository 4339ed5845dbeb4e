nnfuzz_library(campaign PUBLIC nnfuzz_data nnfuzz_search absl::flat_hash_set)
