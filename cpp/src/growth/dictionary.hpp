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

// The factors of laws leave out the knots and shifts that could imitate the true form.
enum class Scope { laws, all };

class Dictionary {
 public:
  Dictionary(const Frame& frame, Scope scope)
      : frame_(frame), scope_(scope), atoms_(frame.columns.size()), extent_(atoms_.size(), -1) {}

  // The column's factors within a vocabulary, the column itself first. A later call may move them.
  void append(int column, Vocabulary vocabulary, std::vector<const Atom*>& out);

 private:
  std::vector<Factor> factors(int column, Vocabulary vocabulary) const;

  const Frame& frame_;
  const Scope scope_;
  std::vector<std::vector<std::pair<Vocabulary, Atom>>> atoms_;
  Indices extent_;  // the last vocabulary listed for each column
};

}  // namespace termwise
