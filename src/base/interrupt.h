// Ctrl-C and SIGTERM set a flag, which long loops poll. A second Ctrl-C ends the process at once.
#pragma once

namespace nnfuzz {

void catch_interrupts();
bool interrupted();
void throw_if_interrupted();

}  // namespace nnfuzz
