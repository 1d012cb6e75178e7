/* The C interface, for C99 and for any language that can call C. docs/embedding.md has examples.
 *
 * A function that can fail returns a status, and termwise_last_error() then names the cause. No exception leaves it.
 * A handle owns copies of all that it was given, and is released by its own `free` function, which accepts NULL.
 * Any number of threads may use a handle at once, unless one of them changes it. Strings are UTF-8.
 * An output that is marked "optional" may be NULL. After a failure, an output handle or string is NULL.
 */
#ifndef TERMWISE_H
#define TERMWISE_H

#include <stddef.h>

#if !defined(_WIN32)
#define TERMWISE_C_API __attribute__((visibility("default")))
#elif defined(TERMWISE_EXPORTS)
#define TERMWISE_C_API __declspec(dllexport)
#else
#define TERMWISE_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int termwise_status;
enum {
  TERMWISE_OK = 0,
  TERMWISE_INVALID_ARGUMENT = 1,
  TERMWISE_OUT_OF_RANGE = 2, /* an index */
  TERMWISE_OUT_OF_MEMORY = 3,
  TERMWISE_SYSTEM_ERROR = 4, /* such as a file that cannot be written */
  TERMWISE_INTERRUPTED = 5,  /* by the callback */
  TERMWISE_FAILURE = 6       /* any other */
};

/* The order of a matrix's values: row after row, as in C, or column after column, as in Fortran, R and Julia. */
typedef int termwise_layout;
enum { TERMWISE_ROW_MAJOR = 0, TERMWISE_COLUMN_MAJOR = 1 };

typedef struct termwise_data termwise_data;
typedef struct termwise_options termwise_options;
typedef struct termwise_result termwise_result;
typedef struct termwise_equation termwise_equation;
typedef struct termwise_selector termwise_selector;
typedef struct termwise_subsets termwise_subsets;

TERMWISE_C_API const char* termwise_version(void);
/* The message of this thread's last failure. It is valid until the next. */
TERMWISE_C_API const char* termwise_last_error(void);
TERMWISE_C_API void termwise_string_free(char* text);

/* Data */

/* `target` has a value for each row. For termwise_fit, NaN in `values` is a missing cell. */
TERMWISE_C_API termwise_status termwise_data_create(const double* values, size_t rows, size_t columns,
                                                    termwise_layout layout, const double* target, termwise_data** data);
TERMWISE_C_API void termwise_data_free(termwise_data* data);

/* One name for each column. By default they are x0, x1 and so on, and the target is y. */
TERMWISE_C_API termwise_status termwise_data_set_names(termwise_data* data, const char* const* columns, size_t count,
                                                       const char* target);
/* Makes a column categorical. Its cells are codes from 0 to count - 1, and `labels` has the text of each. */
TERMWISE_C_API termwise_status termwise_data_set_levels(termwise_data* data, size_t column, const char* const* labels,
                                                        size_t count);
/* 1: the prediction never falls as the column rises; -1: it never rises; 0: either. */
TERMWISE_C_API termwise_status termwise_data_set_monotone(termwise_data* data, size_t column, int direction);

/* Each of these takes one value for each row. */
/* A weight of 2 acts as a repeated row, and 0 as no row. */
TERMWISE_C_API termwise_status termwise_data_set_weights(termwise_data* data, const double* weights, size_t count);
/* The expected target is proportional to the exposure, which has this name in the equation. */
TERMWISE_C_API termwise_status termwise_data_set_exposure(termwise_data* data, const double* exposure, size_t count,
                                                          const char* name);
/* Ids from 0. Rows that share one may share errors, and termwise_fit keeps them together in its own folds. */
TERMWISE_C_API termwise_status termwise_data_set_groups(termwise_data* data, const int* groups, size_t count);
/* The fold, from 0, in which each row is tested; or -1 for a row that is only trained on. */
TERMWISE_C_API termwise_status termwise_data_set_folds(termwise_data* data, const int* folds, size_t count);

/* One id for each column. In a subset, columns that share an id of 0 or more exclude each other. */
TERMWISE_C_API termwise_status termwise_data_set_exclusions(termwise_data* data, const int* ids, size_t count);

/* Options. Wherever they are taken, NULL stands for the defaults. docs/embedding.md lists their names. */

TERMWISE_C_API termwise_status termwise_options_create(termwise_options** options);
TERMWISE_C_API void termwise_options_free(termwise_options* options);
TERMWISE_C_API termwise_status termwise_options_set_number(termwise_options* options, const char* name, double value);
TERMWISE_C_API termwise_status termwise_options_set_text(termwise_options* options, const char* name,
                                                         const char* value);
/* The columns that every subset holds. */
TERMWISE_C_API termwise_status termwise_options_set_required(termwise_options* options, const int* columns,
                                                             size_t count);
/* Called on the calling thread as work is done, and about 20 times a second. Any result but 0 interrupts the call. */
typedef int (*termwise_callback)(void* context, int done, int total);
TERMWISE_C_API termwise_status termwise_options_set_callback(termwise_options* options, termwise_callback callback,
                                                             void* context);

/* Fits */

/* Finds a short equation for the target, and scores the search by repeating it in every fold. */
TERMWISE_C_API termwise_status termwise_fit(const termwise_data* data, const termwise_options* options,
                                            termwise_result** result);
TERMWISE_C_API void termwise_result_free(termwise_result* result);

/* One of "cv_r2", "cv_explained", "linear_r2", "penalty", "is_law", "is_exact", "stopped_early" and "lengths", which
 * counts the equations of termwise_result_equation_at. A score is NaN if nothing was validated. */
TERMWISE_C_API termwise_status termwise_result_number(const termwise_result* result, const char* name, double* value);
/* The rows that the fit discounted, ascending. The result owns them. */
TERMWISE_C_API termwise_status termwise_result_outliers(const termwise_result* result, const int** rows, size_t* count);
/* The chosen equation. It outlives the result. */
TERMWISE_C_API termwise_status termwise_result_equation(const termwise_result* result, termwise_equation** equation);
/* The best equation of each length, from the shortest, with its score (optional). */
TERMWISE_C_API termwise_status termwise_result_equation_at(const termwise_result* result, size_t index,
                                                           termwise_equation** equation, double* cv_r2);

/* Equations */

TERMWISE_C_API void termwise_equation_free(termwise_equation* equation);
/* Writes a prediction for each row; NaN where the equation is undefined. The columns are those of the fit. `exposure`
 * has a value for each row if the fit had one, and is otherwise NULL. */
TERMWISE_C_API termwise_status termwise_equation_predict(const termwise_equation* equation, const double* values,
                                                         size_t rows, size_t columns, termwise_layout layout,
                                                         const double* exposure, double* predictions);
/* The equation owns the weights, one for each term. Every output is optional. */
TERMWISE_C_API termwise_status termwise_equation_weights(const termwise_equation* equation, double* intercept,
                                                         const double** weights, size_t* count);
/* The equation, or one term, with constants of so many significant digits; 0 for exact ones. Release each text with
 * termwise_string_free. */
TERMWISE_C_API termwise_status termwise_equation_text(const termwise_equation* equation, int digits, char** text);
TERMWISE_C_API termwise_status termwise_equation_term(const termwise_equation* equation, size_t index, int digits,
                                                      char** text);
/* The model file, which Python opens with termwise.Equation.load. A failed save leaves any earlier file intact. */
TERMWISE_C_API termwise_status termwise_equation_json(const termwise_equation* equation, char** text);
TERMWISE_C_API termwise_status termwise_equation_save(const termwise_equation* equation, const char* path);

/* Subsets of the columns as they are, by ridge regression. The data have no missing cells, levels or exposure. */

TERMWISE_C_API termwise_status termwise_selector_create(const termwise_data* data, const termwise_options* options,
                                                        termwise_selector** selector);
TERMWISE_C_API void termwise_selector_free(termwise_selector* selector);
/* The residual sum of squares of these columns, and the weight of each when standardised. Both are optional. */
TERMWISE_C_API termwise_status termwise_selector_evaluate(const termwise_selector* selector, const int* columns,
                                                          size_t count, double* weights, double* rss);
/* The best subset of each size among the columns of `pool`, or among all if that is NULL. */
TERMWISE_C_API termwise_status termwise_selector_search(const termwise_selector* selector, const int* pool,
                                                        size_t count, const termwise_options* options,
                                                        termwise_subsets** subsets);
/* Screens the columns down to the option "pool_size", if it is set, and searches those. */
TERMWISE_C_API termwise_status termwise_search(const termwise_data* data, const termwise_options* options,
                                               termwise_subsets** subsets);

TERMWISE_C_API void termwise_subsets_free(termwise_subsets* subsets);
/* How many there are, and whether the time limit ended the search (optional). */
TERMWISE_C_API termwise_status termwise_subsets_count(const termwise_subsets* subsets, size_t* count,
                                                      int* stopped_early);
/* They ascend by size, and their columns ascend. `subsets` owns both arrays. Every output is optional. */
TERMWISE_C_API termwise_status termwise_subsets_get(const termwise_subsets* subsets, size_t index, size_t* size,
                                                    const int** columns, const double** weights, double* rss);

/* Cross-validation over the data's folds. Predictions are in the order of the rows; NaN for a row in no fold. */

/* Refits the weights of these columns in every fold. `predictions` has room for each row. */
TERMWISE_C_API termwise_status termwise_validate_form(const termwise_data* data, const int* columns, size_t count,
                                                      const termwise_options* options, double* predictions);
/* Repeats termwise_search in every fold, up to `max_terms` columns. `predictions` has room for max_terms * rows values:
 * those of one column, then those of two, and so on. */
TERMWISE_C_API termwise_status termwise_validate_search(const termwise_data* data, size_t max_terms,
                                                        const termwise_options* options, double* predictions);

#ifdef __cplusplus
}
#endif

#endif
