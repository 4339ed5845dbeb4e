# nnfuzz with the task of docs/adding-a-task.md, for tests/test_new_task.py. Only the page's source
# file and its row differ from the real program.
set(page "${PROJECT_SOURCE_DIR}/docs/adding-a-task.md")
set(table "${PROJECT_SOURCE_DIR}/src/task/table.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}" "${table}")
file(READ "${page}" text)
file(READ "${table}" rows)

string(REGEX MATCH "```cpp\n([^`]*)```" found "${text}")
file(CONFIGURE OUTPUT task.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
string(REGEX MATCH "\n[+] +(ROW[(][a-z]+[)])" found "${text}")
string(REPLACE "ROW(classify)" "${CMAKE_MATCH_1} ROW(classify)" rows "${rows}")
file(CONFIGURE OUTPUT table.cpp CONTENT "@rows@" @ONLY)

add_executable(nnfuzz-new-task "${PROJECT_SOURCE_DIR}/src/cli/main.cpp"
  "${CMAKE_CURRENT_BINARY_DIR}/task.cpp" "${CMAKE_CURRENT_BINARY_DIR}/table.cpp")
target_link_libraries(nnfuzz-new-task PRIVATE nnfuzz_cli)
set_target_properties(nnfuzz-new-task PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unit")
