nnfuzz_library(task PUBLIC nnfuzz_runtime nnfuzz_stats PRIVATE hwy::hwy)
# So that a program can link a table of its own, as the test of "Adding a task" does.
set_source_files_properties(table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
