// Many small expressions with their values, laid out so that all can be priced against a few vectors in one pass.
#pragma once

#include <unordered_set>

#include "laws/formula.hpp"
#include "linalg/interleaved.hpp"

namespace termwise::laws {

class AtomTable {
 public:
  struct Atom {
    Product shape;    // over the view's columns or, if there is an inner part, over that as column 0
    int inner = -1;   // among the table's inner parts
    int family = -1;  // shared by atoms that differ only in where their free constants start
    double cost = 0;
  };

  explicit AtomTable(const View& view) : view_(view) {}

  // An atom is left out if it is undefined on a row, repeats another, or breaks the user's settings.
  void add(Workspace& space, Product product);
  // Each list holds one shape of `inner`, with its constants at several starts.
  void add(Workspace& space, const Product& inner, const Arr& values, std::vector<Form> shapes);

  int size() const { return count(atoms_); }
  const Atom& operator[](int index) const { return atoms_[index]; }
  Product product(int index) const;
  // These, and the sums below, are for the atom scaled to a greatest size of 1.
  Arr values(int index) const { return values_[index]; }
  // A column for each probe, holding its dot product with every atom, and then some padding. The last so many probes
  // meet the atoms' squares instead.
  Eigen::ArrayXXd dots(Workspace& space, const std::vector<Arr>& probes, int squared = 0) const;

 private:
  bool keep(Arr values);

  const View& view_;
  std::vector<Atom> atoms_;
  Form inners_;
  InterleavedColumns values_;
  std::unordered_set<std::uint64_t> fingerprints_;
};

// Whether the user's operators and units admit the product.
bool is_admitted(const View& view, const Product& product);

}  // namespace termwise::laws
