/* Fits an equation to noisy measurements, prints it, predicts with it, and saves it as model.json. */
#include <stdio.h>
#include <stdlib.h>
#include <termwise/termwise.h>

enum { ROWS = 60, COLUMNS = 3 };

static void check(termwise_status status) {
  if (status == TERMWISE_OK) return;
  fprintf(stderr, "termwise: %s\n", termwise_last_error());
  exit(1);
}

static double uniform(double low, double high) { return low + (high - low) * rand() / RAND_MAX; }

/* Close to normal, with this standard deviation. */
static double noise(double spread) {
  double sum = 0;
  for (int i = 0; i < 12; ++i) sum += uniform(-0.5, 0.5);
  return spread * sum;
}

int main(void) {
  static double values[ROWS][COLUMNS], voltage[ROWS];
  const char* names[COLUMNS] = {"power", "current", "temperature"};
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j) values[i][j] = uniform(1, 5);
    voltage[i] = 2 + 3 * values[i][0] / values[i][1] + noise(0.05);
  }

  termwise_data* data;
  check(termwise_data_create(&values[0][0], ROWS, COLUMNS, TERMWISE_ROW_MAJOR, voltage, &data));
  check(termwise_data_set_names(data, names, COLUMNS, "voltage"));

  termwise_options* options;
  check(termwise_options_create(&options));
  check(termwise_options_set_number(options, "max_terms", 5));

  termwise_result* result;
  termwise_equation* equation;
  char* text;
  check(termwise_fit(data, options, &result));
  check(termwise_result_equation(result, &equation));
  check(termwise_equation_text(equation, 4, &text));
  puts(text);

  double r2;
  check(termwise_result_number(result, "cv_r2", &r2));
  printf("cross-validated R2: %.4f\n", r2);

  const double row[COLUMNS] = {4, 2, 1};
  double prediction;
  check(termwise_equation_predict(equation, row, 1, COLUMNS, TERMWISE_ROW_MAJOR, NULL, &prediction));
  printf("prediction at 4, 2, 1: %.15g\n", prediction);
  check(termwise_equation_save(equation, "model.json"));

  termwise_string_free(text);
  termwise_equation_free(equation);
  termwise_result_free(result);
  termwise_options_free(options);
  termwise_data_free(data);
  return 0;
}
