#include "fit/whole_table.hpp"

#include "expression/blocks.hpp"
#include "fit/leaves.hpp"
#include "fit/outliers.hpp"

namespace termwise {
namespace {

constexpr Index kBlockRows = 2 * kPilotRows;

}  // namespace

Blocks table_blocks(const Observations& data, const Form& terms, int sign, const Indices& left_out, Monitor& monitor) {
  return [&, sign](const auto& visit) {
    BlockReader reader(data.table, terms);
    auto next_out = left_out.begin();
    for (Index first = 0; first < data.table.rows; first += kBlockRows) {
      monitor.check();
      const Index size = std::min(kBlockRows, data.table.rows - first);
      Block block{{},
                  {sign * read_block(data.target, first, size), read_block(data.weights, first, size),
                   read_block(data.exposure, first, size)}};
      Targets& targets = block.targets;
      const Columns columns = reader.read(first, size);
      for (const Product& term : terms) block.terms.push_back(columns.evaluate(term));
      for (; next_out != left_out.end() && *next_out < first + size; ++next_out) targets.weights[*next_out - first] = 0;
      if (Index heaviest; targets.weights.minCoeff() == 0) {
        const bool is_empty = targets.weights.maxCoeff(&heaviest) == 0;
        const auto replace = [&](Arr& values) {
          values = (targets.weights > 0).select(values, is_empty ? 1.0 : double(values[heaviest]));
        };
        for (Arr& values : block.terms) replace(values);
        replace(targets.values);
        replace(targets.exposure);
      }
      visit(block);
    }
  };
}

Inspection::Inspection(const Observations& data, const Problem& problem, const Draft& draft, const Interval& ordinary,
                       double least_share, Monitor& monitor) {
  Form terms;
  for (const Product& term : draft.terms) terms.push_back(over_table(problem, term));
  std::vector<double> losses;
  double total = 0;
  int first = 0;
  table_blocks(data, terms, problem.sign, {}, monitor)([&](const Block& block) {
    const Arr& weights = block.targets.weights;
    const Arr errors = scaled_errors(draft.objective, block.targets, (weights / problem.usual_weight).min(1),
                                     predict_draft(draft, draft.start, block));
    for (int i = 0; i < count(errors); ++i) {
      const double loss = weights[i] * errors[i] * errors[i];
      if (std::isfinite(loss)) total += loss;
      if (weights[i] == 0 || (std::isfinite(loss) && ordinary.holds(errors[i]))) continue;
      gross.push_back(first + i);
      if (!std::isfinite(loss)) undefined.push_back(first + i);
      losses.push_back(std::isfinite(loss) ? loss : kInfinity);
    }
    first += count(errors);
  });
  constexpr int kMostJoined = 256;  // enough of any rare level to fit and to score it
  const Indices largest = top(losses, kMostJoined);
  if (as_vector(losses)(largest).sum() > least_share * total) worst = sorted(pick(gross, largest));
}

}  // namespace termwise
