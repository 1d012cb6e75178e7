// Prints the least seconds of a "search" or a "fit". The file holds a column-major matrix and then the target, as raw
// doubles.
#include <chrono>
#include <fstream>
#include <iostream>
#include <numeric>
#include <termwise/termwise.hpp>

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
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int repeat = 0; repeat < (fits ? 2 : 20); ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    if (fits) {
      termwise::engine().fit({data.values, data.target});
    } else {
      termwise::engine().selector(data)->search(pool, {});
    }
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  std::cout << least.count() << '\n';
}
