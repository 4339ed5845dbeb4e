// The labels that the model contradicts, for a person to look at.
#pragma once

#include "errors/census.h"

namespace nnfuzz {

struct Suspect {
  const ReviewedImage* image;
  const Doubt* doubt;
  // The model is as sure of what it suggests as it is, on average, when it is right about that
  // class.
  bool confident = false;

  // That of its mark. It stays the same while the image, the label and the suggestion do.
  std::string id() const;
};

// The least believed first.
std::vector<Suspect> find_suspects(const Census& census);

}  // namespace nnfuzz
