#include <algorithm>
#include <cmath>
#include <cstring>

#include "c_api/handles.hpp"

using namespace termwise::c_api;

struct termwise_result {
  termwise::Fit fit;
  termwise::Names names;
  std::size_t columns;
};

struct termwise_equation {
  termwise::Equation equation;
  termwise::Names names;
  std::size_t columns;
  termwise::Loss loss;
};

namespace {

termwise::ColumnView optional_view(const std::vector<double>& values) {
  return values.empty() ? nullptr : values.data();
}

double if_validated(const termwise::Fit& fit, double score) { return fit.held_out.rows.empty() ? NAN : score; }

double number_of(const termwise::Fit& fit, const std::string& name) {
  if (name == "cv_r2") return if_validated(fit, fit.score.r2);
  if (name == "cv_explained") return if_validated(fit, fit.score.explained);
  if (name == "linear_r2") return if_validated(fit, fit.linear.r2);
  if (name == "penalty") return fit.penalty;
  if (name == "is_law") return fit.is_law;
  if (name == "is_exact") return fit.is_exact;
  if (name == "stopped_early") return fit.stopped_early;
  if (name == "lengths") return static_cast<double>(fit.equations.size());
  throw std::invalid_argument("a result has no number named '" + name + "'");
}

termwise_equation* new_equation(const termwise_result& result, const termwise::Equation& equation) {
  return new termwise_equation{equation, result.names, result.columns, result.fit.loss};
}

char* new_string(const std::string& text) {
  return static_cast<char*>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

}  // namespace

void termwise_string_free(char* text) { delete[] text; }

termwise_status termwise_fit(const termwise_data* data, const termwise_options* options, termwise_result** result) {
  return create(result, [&] {
    const termwise::Data& own = given(data, "data")->data;
    const termwise_options& chosen = or_defaults(options);
    termwise::FitOptions settings = chosen.fit;
    settings.columns = data->columns;
    settings.row_groups = data->row_groups;
    const termwise::Observations rows{own.values, own.target, optional_view(own.weights),
                                      optional_view(data->exposure)};

    return new termwise_result{termwise::engine().fit(rows, settings, data->folds, control_of(chosen)), data->names,
                               data->columns.size()};
  });
}

void termwise_result_free(termwise_result* result) { delete result; }

termwise_status termwise_result_number(const termwise_result* result, const char* name, double* value) {
  return guarded([&] { *given(value, "value") = number_of(given(result, "result")->fit, given(name, "name")); });
}

termwise_status termwise_result_outliers(const termwise_result* result, const int** rows, size_t* count) {
  return guarded([&] {
    *given(rows, "rows") = given(result, "result")->fit.outliers.data();
    *given(count, "count") = result->fit.outliers.size();
  });
}

termwise_status termwise_result_equation(const termwise_result* result, termwise_equation** equation) {
  return create(equation, [&] {
    const termwise_result& own = *given(result, "result");
    return new_equation(own, own.fit.equation);
  });
}

termwise_status termwise_result_equation_at(const termwise_result* result, size_t index, termwise_equation** equation,
                                            double* cv_r2) {
  return create(equation, [&] {
    const termwise::Fit& fit = given(result, "result")->fit;
    require_below(index, fit.equations.size(), "index");
    set_optional(cv_r2, index < fit.curve.size() ? if_validated(fit, fit.curve[index].r2) : NAN);
    return new_equation(*result, fit.equations[index]);
  });
}

void termwise_equation_free(termwise_equation* equation) { delete equation; }

termwise_status termwise_equation_predict(const termwise_equation* equation, const double* values, size_t rows,
                                          size_t columns, termwise_layout layout, const double* exposure,
                                          double* predictions) {
  return guarded([&] {
    const termwise_equation& own = *given(equation, "equation");
    const termwise::Matrix matrix = matrix_view(values, rows, columns, layout);
    if (columns != own.columns) {
      throw std::invalid_argument("there are " + std::to_string(columns) + " columns, but the fit had " +
                                  std::to_string(own.columns));
    }
    if (rows == 0) return;
    if (own.names.exposure.empty() != (exposure == nullptr)) {
      throw std::invalid_argument(exposure ? "the fit had no exposure" : "the fit had an exposure, so one is needed");
    }
    given(predictions, "predictions");
    const std::vector<double> predicted = termwise::engine().predict(own.equation, matrix, exposure);
    std::copy(predicted.begin(), predicted.end(), predictions);
  });
}

termwise_status termwise_equation_weights(const termwise_equation* equation, double* intercept, const double** weights,
                                          size_t* count) {
  return guarded([&] {
    const termwise::Equation& own = given(equation, "equation")->equation;
    set_optional(intercept, own.intercept);
    set_optional(weights, own.weights.data());
    set_optional(count, own.weights.size());
  });
}

termwise_status termwise_equation_text(const termwise_equation* equation, int digits, char** text) {
  return create(text, [&] {
    const termwise_equation& own = *given(equation, "equation");
    return new_string(termwise::to_text(own.equation, own.names, digits));
  });
}

termwise_status termwise_equation_term(const termwise_equation* equation, size_t index, int digits, char** text) {
  return create(text, [&] {
    const termwise_equation& own = *given(equation, "equation");
    require_below(index, own.equation.terms.size(), "index");
    return new_string(termwise::to_text(own.equation.terms[index], own.names, digits));
  });
}

termwise_status termwise_equation_json(const termwise_equation* equation, char** text) {
  return create(text, [&] {
    const termwise_equation& own = *given(equation, "equation");
    return new_string(termwise::to_json(own.equation, own.names, own.loss));
  });
}

termwise_status termwise_equation_save(const termwise_equation* equation, const char* path) {
  return guarded([&] {
    const termwise_equation& own = *given(equation, "equation");
    termwise::save(given(path, "path"), own.equation, own.names, own.loss);
  });
}
