// The kernels against plain loops, at every length and offset around a register's width.
#include "linalg/dots.hpp"
#include "linalg/qr.hpp"
#include "support.hpp"

using namespace termwise;

namespace {

Mat whole_numbers(Index rows, Index columns) {  // whose sums are exact in any order
  static std::mt19937 random(3);
  Mat result(rows, columns);
  for (Index i = 0; i < result.size(); ++i) result.data()[i] = static_cast<double>(random() % 19) - 9;
  return result;
}

void loops_keep_within_their_arrays() {
  for (Index size = 1; size < 40; ++size) {
    for (Index offset = 0; offset < 3; ++offset) {
      const Arr before = whole_numbers(size + 12, 1).col(0).array() - 10;  // negative, unlike a masked lane's zero
      Arr after = before;
      after.segment(offset, size) = 2 * before.segment(offset, size) + 1;
      double total = 0, most = -kInfinity;
      for (Index i = 0; i < before.size(); ++i) {
        const bool inside = i >= offset && i < offset + size;
        CHECK(after[i] == (inside ? 2 * before[i] + 1 : before[i]));
        if (inside) total += before[i] + 1, most = std::max(most, before[i]);
      }
      CHECK((before.segment(offset, size) + 1).sum() == total);
      CHECK(before.segment(offset, size).maxCoeff() == most && (-before.segment(offset, size)).minCoeff() == -most);
    }
  }
}

void a_dot_product_depends_on_its_two_columns_alone() {
  for (Index length : {8, 392, 2400}) {
    const Mat values = whole_numbers(length, 29) / 7;
    Pointers columns;
    for (Index j = 0; j < values.cols(); ++j) columns.push_back(&values(0, j));
    const Mat gram = gram_of(columns, length);
    for (int i = 0; i < count(columns); ++i) {
      for (int j = 0; j < count(columns); ++j) {
        CHECK(gram(i, j) == dots({columns[i]}, {columns[j]}, length)(0, 0));
        CHECK(std::abs(gram(i, j) - std::inner_product(columns[i], columns[i] + length, columns[j], 0.0)) < 1e-9);
      }
    }
  }
}

void the_triangle_keeps_every_dot_product() {
  for (Index rows : {1, 32, 33, 64, 65, 128, 161, 300}) {
    const Mat values = whole_numbers(rows, 5), triangle = qr_triangle(view(values));
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j < 5; ++j) {
        CHECK(std::abs(triangle.col(i).dot(triangle.col(j)) - values.col(i).dot(values.col(j))) < 1e-9);
      }
    }
  }
}

// The solution of least norm leaves a residual at right angles to every column, and has no part in the null space.
void a_singular_system_gets_its_shortest_solution() {
  Mat system = whole_numbers(6, 6);
  system.col(0) = system.col(2) - 3 * system.col(5);
  system.col(3).setZero();
  Vec residual = whole_numbers(6, 1).col(0);
  const Vec x = solve_least_norm(system, residual, 1e-12);
  for (int j = 0; j < 6; ++j) residual -= x[j] * system.col(j);
  for (int j = 0; j < 6; ++j) CHECK(std::abs(residual.dot(system.col(j))) < 1e-9);
  CHECK(std::abs(x[3]) < 1e-12 && std::abs(x[0] - x[2] + 3 * x[5]) < 1e-9);
  CHECK(solve_least_norm(Mat::Zero(6, 6), residual, 1e-12).isZero(0));
}

}  // namespace

int main() {
  loops_keep_within_their_arrays();
  a_dot_product_depends_on_its_two_columns_alone();
  the_triangle_keeps_every_dot_product();
  a_singular_system_gets_its_shortest_solution();
}
