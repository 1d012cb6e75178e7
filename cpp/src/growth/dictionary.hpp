// The one-column factors by which terms are multiplied.
#pragma once

#include "growth/frame.hpp"

namespace termwise {

struct Atom {
  Factor factor;
  int column;
  double cost;
  Arr values;   // scaled to a root mean square of 1
  Arr squares;  // of the values
  double scale;
};

class Dictionary {
 public:
  explicit Dictionary(const Frame& frame) : frame_(frame), atoms_(frame.columns.size()), extent_(atoms_.size(), -1) {}

  // The column's factors within a vocabulary, the column itself first. A later call may move them.
  void append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out);

 private:
  std::vector<Factor> factors(int column, Vocabulary vocabulary) const;

  const Frame& frame_;
  std::vector<std::vector<std::pair<Vocabulary, Atom>>> atoms_;
  Indices extent_;  // the last vocabulary listed for each column
};

}  // namespace termwise
