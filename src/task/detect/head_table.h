// The table of detectors' heads.
#pragma once

#include "task/detect/anchors.h"
#include "task/detect/wiring.h"

namespace nnfuzz {

// One way to read a model's outputs by a row of the table.
struct Candidate {
  const BoxLayout& layout;
  const Wiring& wiring;
  const HeadClues& clues;
  std::span<const ImageValues> trial;  // its tensors for the made-up image
};

// How models with some head are mostly fed.
struct Custom {
  const char* spec = "";  // empty if there is no custom
  bool firm = false;      // families that are fed otherwise seldom have that head
};

struct HeadRow {
  enum Boxes { kOverlapping, kFinal };  // whether its pipeline suppresses them

  const char* name;      // as --decode has it
  const char* patterns;  // see wiring.h; "|" parts alternatives
  // What its numbers mean, in the words of layout_words.cpp. Where exports differ, "|" parts the
  // choices, the commonest first.
  const char* words;
  Boxes boxes;
  Custom feed;
  bool (*is_typical)(const Candidate& candidate);
  std::vector<Grid> grids;  // if its boxes may be relative to anchors
  float centre = 0;         // where in its cell an anchor lies
};

// Of two that fit alike, the earlier is taken.
const std::vector<HeadRow>& head_table();

}  // namespace nnfuzz
