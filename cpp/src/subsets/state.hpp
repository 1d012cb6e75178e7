// A subset together with what prices every move away from it.
#pragma once

#include "linalg/gram.hpp"

namespace termwise {

// Drops the member in `slot`, adds `term`, or both; -1 stands for neither.
struct Move {
  int slot = -1;
  int term = -1;
};

// With G the Gram matrix, b the moments and S the members, it keeps H = (G_SS + penalty I)^-1, the weights w, and for
// every term j of the pool: A_j = G_jS H, the residual moment c_j = b_j - G_jS w, and the pivot
// d_j = G_jj + penalty - A_j G_Sj. A move updates them by rank one in O(pool * members).
class State {
 public:
  // Has room for `capacity` members, and no content until it is cleared or assigned.
  State(const Gram& gram, int capacity);

  // Becomes the empty subset.
  void clear();

  // Becomes `from` after the move. `column` is the added term's. For a swap, `from` may be this state.
  void assign(const State& from, Move move, ColumnPtr column);

  int size() const { return count(members_); }
  const Indices& members() const { return members_; }
  Indices members_after(Move move) const;  // ascending
  // Equal for equal subsets and, but for a chance of 2^-64, different for others.
  std::uint64_t key_after(Move move) const;
  double objective() const { return objective_; }  // rss + penalty |w|^2
  double rss() const { return objective_ - gram_->penalty * weights_.head(size()).squaredNorm(); }

  // Whether the masks allow the move.
  bool allows(Move move) const { return allowed_from(move) & 1; }
  // The same as a bit for the move's term and for each after it, up to a multiple of 64.
  std::uint64_t allowed_from(Move move) const {
    const int word = move.term / 64;
    const std::uint64_t freed = move.slot < 0 ? 0 : ~masked_twice_.words[word] & columns_[move.slot]->mask.words[word];
    return (~masked_.words[word] | freed) >> move.term % 64;
  }
  // Whether the added term is independent of the members that stay, without the penalty's help.
  bool independent(Move move) const;
  // Infinite where the added term's pivot is negligible.
  double objective_after(Move move) const;
  double rss_after(Move move) const;

  // What dropping the member in `slot` does: c_j grows by A_j,slot * shift and d_j by A_j,slot^2 * gain. A slot of -1
  // does nothing.
  struct Removal {
    double shift = 0, gain = 0, objective = 0;
  };
  Removal removal(int slot) const;

  // A panel holds kPanel values of c, then of d, then of each column of A.
  int panels() const { return (gram_->size() - 1) / kPanel + 1; }
  const double* panel(int index) const { return table_.data() + index * stride(size()); }
  static int mix_offset(int slot) { return (2 + slot) * kPanel; }

 private:
  // The added term's c and d once the member in the move's slot is gone.
  struct Entry {
    double moment, pivot;
  };
  Entry entry(Move move, const Removal& removed) const;
  double at(int term, int offset) const { return panel(term / kPanel)[offset + term % kPanel]; }
  static Index stride(int members) { return mix_offset(members); }
  void update_table(const State& from, Move move, const GramColumn* column, const Removal& removed, Entry added);
  void update(const State& from, Move move, ColumnPtr column);
  bool has_drifted() const;

  const Gram* gram_;
  Indices members_;
  std::vector<ColumnPtr> columns_;
  Mat inverse_;  // this and the vectors have room for every slot, and hold zeros past the members
  Vec weights_;
  Vec lean_, mix_, overlap_;  // scratch space
  double inverse_norm_ = 0;
  std::uint64_t key_ = 0;
  double objective_ = 0;
  Buffer table_;
  Bitset masked_, masked_twice_;
  int updates_ = 0;
};

// Lends out states and takes them back, since allocating one costs more than updating it.
class StatePool {
 public:
  using Handle = std::shared_ptr<State>;
  StatePool(const Gram& gram, int capacity) : gram_(gram), capacity_(capacity) {}

  // A state of no particular content. The pool must outlive it.
  Handle take();
  // The state that holds these terms, less any that is constant or depends on those before it.
  Handle holding(const Indices& terms, Monitor& monitor);

 private:
  const Gram& gram_;
  int capacity_;
  std::vector<std::unique_ptr<State>> idle_;
};

}  // namespace termwise
