// The core's tree in the term syntax of docs/equations.md.
#pragma once

#include <set>

#include "termwise/text.hpp"

namespace termwise {

// `names` must outlive it.
class TermWriter {
 public:
  TermWriter(const Names& names, int digits);

  std::string term(const Product& product) { return scaled(1, product, 0); }
  std::string formula(const Equation& equation);

  std::string name_of(int column) const;
  // Those columns with labels that the text so far reads.
  const std::set<int>& labelled_columns() const { return labelled_; }
  // The length of the entries of its lookups.
  std::size_t listed() const { return listed_; }

 private:
  std::string number(double value) const;
  std::string sum(double offset, const std::vector<Addend>& addends, int depth);
  std::string scaled(double coefficient, const Product& product, int depth);
  std::string base(const Factor& factor, int depth);
  std::string equality(const Factor& factor, double value, int depth);
  std::string lookup(const Factor& factor, int depth);
  std::string cells(int column);
  std::string level(int column, double code) const;
  bool has_labels(int column) const;

  const Names& names_;
  int digits_;
  std::vector<FunctionInfo> functions_;
  std::set<int> labelled_;
  std::size_t listed_ = 0;
};

// Throws unless its fields fit together.
void require_writable(const Equation& equation);

}  // namespace termwise
