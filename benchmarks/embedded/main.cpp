// Prints the least seconds of a "search" or a "fit" through C++, and then through C. The file holds a column-major
// matrix and then the target, as raw doubles.
#include <termwise/termwise.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <numeric>
#include <termwise/termwise.hpp>

template <class Work>
void print_least_seconds(int repeats, const Work& work) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  std::cout << least.count() << '\n';
}

void check(termwise_status status) {
  if (status != TERMWISE_OK) throw std::runtime_error(termwise_last_error());
}

int main(int, char** arguments) {
  const int rows = std::stoi(arguments[2]), columns = std::stoi(arguments[3]);
  std::vector<double> values(rows * (columns + 1));
  std::ifstream(arguments[1], std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  const termwise::Data data{
      termwise::Matrix::column_major(values.data(), rows, columns), {values.end() - rows, values.end()}, {}, {}};
  std::vector<int> pool(columns);
  std::iota(pool.begin(), pool.end(), 0);
  const bool fits = arguments[4] == std::string("fit");
  print_least_seconds(fits ? 2 : 20, [&] {
    if (fits) {
      termwise::engine().fit({data.values, data.target});
    } else {
      termwise::engine().selector(data)->search(pool, {});
    }
  });
  print_least_seconds(fits ? 2 : 20, [&] {
    termwise_data* copy;
    termwise_result* result = nullptr;
    termwise_subsets* subsets = nullptr;
    check(termwise_data_create(values.data(), rows, columns, TERMWISE_COLUMN_MAJOR, data.target.data(), &copy));
    check(fits ? termwise_fit(copy, nullptr, &result) : termwise_search(copy, nullptr, &subsets));
    termwise_subsets_free(subsets);
    termwise_result_free(result);
    termwise_data_free(copy);
  });
}
