// One search on one view: seeds, and then moves from the formulas whose turn it is.
#pragma once

#include "laws/population.hpp"
#include "laws/seeds.hpp"
#include "runtime/monitor.hpp"

namespace termwise::laws {

class Restart {
 public:
  // One that is not `rich` has a small vocabulary and tunes few trials.
  Restart(const View& view, double effective_rows, bool rich, Monitor& monitor);

  // Tunes formulas that were found elsewhere.
  void adopt(std::vector<Formula> formulas);
  // Seeds from the power law, from products of other factors, and from sums of shapes.
  void seed_products();
  // Seeds from pursuits of the target, and of its functions if the restart is rich.
  void seed_sums(const Depth& depth);
  // Makes moves until the restart's work reaches the limit, or it is done. False if no move is left.
  bool search(double limit);

  // Whether a formula is exact, and a shorter one has been sought for long enough.
  bool is_done() const;
  double work() const { return space_.work.spent(); }

  Population population;

 private:
  using Task = std::function<FittedFormulas(Workspace&)>;

  // The results do not depend on how many threads share the tasks.
  void run(const std::vector<Task>& tasks);
  FittedFormulas expand(Workspace& space, const Population::Turn& turn) const;
  // Tunes the trials a little, and so many of the best to the end.
  FittedFormulas successive_halving(Workspace& space, std::vector<Formula> trials, int finalists) const;

  Workspace space_;
  bool rich_;
  Monitor& monitor_;
  Vocabulary vocabulary_;
  PowerLaw power_law_;
  double work_when_exact_ = kInfinity;
};

}  // namespace termwise::laws
