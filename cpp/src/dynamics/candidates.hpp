// The models that have been fitted to the trajectories in windows of one length, and their description lengths.
#pragma once

#include <set>

#include "dynamics/library.hpp"
#include "dynamics/shooting.hpp"

namespace termwise::dynamics {

// Observed values. A small record affords many fits, and needs them, since its weak form is a poor guide.
constexpr double kSmallRecord = 6000;

struct Candidate {
  Model model;
  Solution solution;
  double deviance;  // allowing for serial correlation
  double price;     // of the form, the constants, and any windows beyond the usual number
  bool is_explored = false;
};

class Candidates {
 public:
  Candidates(const Record& record, const Library& library, double span, Monitor& monitor);

  // Fits a model unless it has been tried: from a like one's solution if that is a fair start, or else from the
  // smoothed curves in short windows. References to candidates do not survive this.
  void add(Model model, const Solution* like = nullptr);

  bool empty() const { return fitted_.empty(); }
  int tried() const { return count(tried_); }
  Candidate& operator[](int position) { return fitted_[position]; }
  const Candidate& operator[](int position) const { return fitted_[position]; }

  // In nats.
  double description_length(const Candidate& candidate) const {
    return 0.5 * independence_ * candidate.deviance + candidate.price;
  }
  // The positions of so many, best first.
  Indices ranking(int size) const;
  const Candidate& best() const { return fitted_[ranking(1)[0]]; }
  // The position of the best if residuals were independent. Far from the truth it is the better guide, since serial
  // correlation can excuse any misfit.
  int closest() const;

  void forget_explored();

 private:
  Solution fresh_fit(const Form& rates) const;

  const Record* record_;
  const Library* library_;
  Monitor* monitor_;
  double span_;
  int usual_windows_;
  std::set<std::vector<std::pair<int, int>>> tried_;
  std::vector<Candidate> fitted_;
  // What an innovation is worth. Correlated ones are weak evidence, until some model shows that they can be explained.
  double independence_ = 0;
};

// Lengthens the windows if the starts that this saves outweigh what the fit loses.
bool lengthen_if_better(const Record& record, Solution& solution, Monitor& monitor);

}  // namespace termwise::dynamics
