// The entry point of one instruction-set variant.
#include "dynamics/dynamics.hpp"
#include "expression/operators.hpp"
#include "expression/values.hpp"
#include "fit/arguments.hpp"
#include "fit/fit.hpp"
#include "forms/folds.hpp"
#include "forms/forms.hpp"
#include "guided/mixed.hpp"
#include "linalg/qr.hpp"
#include "model/cost.hpp"
#include "runtime/checks.hpp"
#include "scoring/fixed_folds.hpp"
#include "scoring/searched_folds.hpp"
#include "subsets/screening.hpp"
#include "subsets/selector.hpp"
#include "termwise/termwise.hpp"

#define TERMWISE_QUOTE_(name) #name
#define TERMWISE_QUOTE(name) TERMWISE_QUOTE_(name)
#define TERMWISE_ENTRY_(name) termwise_entry_##name
#define TERMWISE_ENTRY(name) TERMWISE_ENTRY_(name)

namespace termwise {
namespace {

class VariantEngine final : public Engine {
 public:
  const char* instruction_set() const override { return TERMWISE_QUOTE(TERMWISE_VARIANT); }

  Fit fit(const Observations& data, const FitOptions& options, const Folds& folds,
          const Control& control) const override {
    Monitor monitor(control);
    return termwise::fit(data, options, folds, monitor);
  }

  std::vector<double> predict(const Equation& equation, const Table& table, ColumnView exposure) const override {
    return termwise::predict(equation, table, exposure);
  }

  Equation refit(const Observations& data, const Equation& equation, Loss loss, double penalty, bool intercept,
                 const Control& control) const override {
    Monitor monitor(control);
    return termwise::refit(data, equation, loss, penalty, intercept, monitor);
  }

  FormFit fit_form(const Product& form, const Observations& data, const FormOptions& options,
                   const Control& control) const override {
    require_valid(data);
    Monitor monitor(control);
    return fit_given_form(form, data, options, monitor);
  }

  FormScore validate_form(const Product& form, const Observations& data, const FormOptions& options, const Folds& folds,
                          const Control& control) const override {
    require_valid(data);
    require_valid(folds, data);
    Monitor monitor(control);
    return validate_given_form(form, data, options, folds, monitor);
  }

  std::vector<FormInterval> profile_form(const Product& form, const Observations& data, const FormOptions& options,
                                         const std::vector<FormQuantity>& quantities,
                                         const Control& control) const override {
    require_valid(data);
    Monitor monitor(control);
    return profile_given_form(form, data, options, quantities, monitor);
  }

  std::vector<double> form_jacobian(const Product& form, const std::vector<double>& constants,
                                    const Table& table) const override {
    return termwise::form_jacobian(form, constants, table);
  }

  std::vector<double> form_spread(const Product& form, const FormFit& fit, const Table& table) const override {
    return termwise::form_spread(form, fit, table);
  }

  MixedFit fit_mixed(const Product& form, const Observations& data, const MixedOptions& options,
                     const Control& control) const override {
    require_valid(data);
    Monitor monitor(control);
    return fit_mixed_form(form, data, options, monitor);
  }

  DynamicsFit fit_dynamics(const Trajectories& data, const DynamicsOptions& options,
                           const Control& control) const override {
    Monitor monitor(control);
    return dynamics::fit_system(data, options, monitor);
  }

  Simulation simulate(const std::vector<Product>& rates, const Trajectories& data,
                      const Control& control) const override {
    Monitor monitor(control);
    return dynamics::simulate(rates, data, monitor);
  }

  double form_prior(const Product& form, int columns) const override {
    require_valid(form, columns);
    return form_cost(form, Prices::among(columns)) / 2;
  }

  Correlations correlations(const Data& data, const Control& control) const override {
    require_valid(data);
    Monitor monitor(control);
    return termwise::correlations(data.values, Design(data.values, Sample(data), monitor), monitor);
  }

  Indices screen(const Data& data, const ScreenOptions& options, const Control& control) const override {
    require_valid(data);
    Monitor monitor(control);
    return termwise::screen(data.values, Design(data.values, Sample(data), monitor), options, monitor);
  }

  Indices distinct_columns(const Matrix& values, const Control& control) const override {
    Monitor monitor(control);
    return termwise::distinct_columns(values, monitor);
  }

  std::unique_ptr<Selector> selector(const Data& data, const SelectorOptions& options) const override {
    return make_selector(data, options);
  }

  std::unique_ptr<Selector> restore_selector(const SelectorSnapshot& snapshot) const override {
    return termwise::restore_selector(snapshot);
  }

  SearchResult search(const Data& data, const SearchPlan& plan, const Control& control, int* pool_size) const override {
    Monitor monitor(control);
    return screen_and_search(data, plan, monitor, pool_size);
  }

  std::vector<double> triangle(const Matrix& values) const override {
    const Mat result = qr_triangle(values);
    return {result.data(), result.data() + result.size()};
  }

  std::vector<Subset> fit_forms(const Matrix& values, const std::vector<Indices>& forms,
                                double penalty) const override {
    return termwise::fit_forms(values, forms, penalty);
  }

  std::vector<std::vector<double>> validate_forms(const Data& data, const std::vector<Indices>& forms,
                                                  const Folds& folds, double penalty,
                                                  const Control& control) const override {
    Monitor monitor(control);
    return termwise::validate_forms(data, forms, folds, penalty, monitor);
  }

  SearchedFolds validate_search(const Data& data, const SearchPlan& plan, const Folds& folds,
                                const Control& control) const override {
    Monitor monitor(control);
    return termwise::validate_search(data, plan, folds, monitor);
  }

  EvaluationCounts evaluate(const std::vector<Product>& terms, const Table& table, double* out,
                            const UsualRanges& usual) const override {
    return evaluate_terms(terms, table, out, usual);
  }

  std::vector<FunctionInfo> functions() const override {
    std::vector<FunctionInfo> table;
    for (const Operator& row : operators()) table.push_back({row.function, row.name, row.arguments()});
    return table;
  }
};

}  // namespace
}  // namespace termwise

extern "C" TERMWISE_API const termwise::Engine* TERMWISE_ENTRY(TERMWISE_VARIANT)() {
  static const termwise::VariantEngine engine;
  return &engine;
}
