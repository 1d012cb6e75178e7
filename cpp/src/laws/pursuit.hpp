// Sparse regression on products of parents and atoms, by forward selection and then backward elimination.
//
// On exact data a wrong choice does no harm: it only brings the residual closer to what the right terms leave, and is
// eliminated once they are in. So a long pursuit finds sums that no step-by-step improvement leads to.
#pragma once

#include "laws/atoms.hpp"
#include "linalg/basis.hpp"

namespace termwise::laws {

struct SparseSum {
  Form terms;
  Vec weights;
  double error;        // as a share of what the required terms leave
  Factor denominator;  // has addends if the target is this sum over that one
};

class Pursuit {
 public:
  // Explains `target` on the view's rows; the errors are multiplied by `sqrt_weights`. A candidate's gain counts less
  // by the share `parsimony` for each unit of its cost.
  Pursuit(Workspace& space, const Arr& target, const Arr& sqrt_weights, double parsimony = kLeastParsimony);

  // Puts a term in every sum. Returns false if it adds nothing.
  bool require(Product term, const Arr& values);
  // Makes a candidate of each atom times each parent.
  void offer(const AtomTable& atoms, const Form& parents, bool may_divide = false);
  // Lets what is offered as one that `may_divide`, and all relatives, also stand in a denominator. The target times
  // that is then linear in the weights; and the denominator keeps a mean of 1, or it could shrink to nothing with the
  // numerator. One that changes sign may have no mean to speak of, and is held instead by an `anchor`: a term of
  // weight 1.
  void allow_denominators(const Product& anchor);
  // Selects until the fit is exact, or for so many steps. If there are `relatives`, each selected term becomes a parent
  // for them. The first step passes over so many of the best candidates.
  void select(int steps, const AtomTable* relatives = nullptr, int passed_over = 0);

  int required() const { return required_; }
  // The best sums of up to so many selected terms, longest first. The required terms lead each.
  std::vector<SparseSum> sums(int longest) const;

 private:
  struct Block {
    const AtomTable* atoms;
    Form parents;
    std::vector<Arr> carriers;  // the parents' values times the square roots of the weights
    Eigen::ArrayXXd overlap;    // of each candidate with the residual
    Eigen::ArrayXXd novel;      // its square outside the basis
    Eigen::ArrayXXd least;      // below which that is rounding
    Arr preference;             // for cheap atoms
    std::vector<double> parent_preference;
    Eigen::ArrayXXd means;  // of the candidates, if they are for the denominator
    int seen = 0;           // vectors of the basis
  };

  bool add(Product term, const Arr& values, std::optional<double> mean = {});
  void add_block(const AtomTable& atoms, const Form& parents, bool below);
  SparseSum sum_of_terms(const Indices& kept, const Vec& weights, double error) const;
  void catch_up(Block& block);

  Workspace& space_;
  double parsimony_;
  Arr target_, sqrt_weights_, residual_;
  Arr shares_;  // of the rows in a mean
  bool divides_ = false;
  Product anchor_;
  Basis basis_;
  Form terms_;
  std::vector<std::optional<double>> means_;  // of those that are in the denominator
  std::vector<double> coordinates_;           // of the target
  int required_ = 0;
  double start_error_, rounding_;
  std::vector<Block> blocks_;
};

}  // namespace termwise::laws
