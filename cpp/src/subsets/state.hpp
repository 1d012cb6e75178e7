// A subset together with what prices every move away from it.
#pragma once

#include "linalg/gram_columns.hpp"

namespace termwise {

// Drops the member in `slot`, adds `term`, or both; -1 stands for neither.
struct Move {
  int slot = -1;
  int term = -1;
};

// What dropping a member does: c_j grows by A_j,slot * shift and d_j by A_j,slot^2 * gain.
struct Removal {
  double shift = 0, gain = 0, objective = 0;
};

// With G the Gram matrix, b the moments and S the members, it keeps H = (G_SS + penalty I)^-1, the weights w, and a
// table with, for every term j of the pool: A_j = G_jS H, the residual moment c_j = b_j - G_jS w, and the pivot
// d_j = G_jj + penalty - A_j G_Sj. A move updates them by rank one in O(pool * members).
//
// G and the table hold numbers of type Real; all else is in double precision. A table of floats only screens: the
// functions here work a term's row out again from H.
template <class Real>
class State {
 public:
  static constexpr int kWidth = kPanel<Real>;

  // Has room for `capacity` members, and no content until it is cleared or assigned.
  State(const GramColumns<Real>& gram, int capacity);

  // Becomes the empty subset.
  void clear();

  // Becomes `from` after the move. `column` is the added term's. For a swap, `from` may be this state.
  void assign(const State& from, Move move, ColumnPtr<Real> column);

  int size() const { return count(members_); }
  const Indices& members() const { return members_; }
  Indices members_after(Move move) const;  // ascending
  // Equal for equal subsets and, but for a chance of 2^-64, different for others.
  std::uint64_t key_after(Move move) const {
    return key_ ^ (move.slot < 0 ? 0 : scramble(members_[move.slot])) ^ (move.term < 0 ? 0 : scramble(move.term));
  }
  auto weights() const { return weights_.head(size()); }
  auto inverse_column(int slot) const { return inverse_.col(slot).head(size()); }
  double objective() const { return objective_; }  // rss + penalty |w|^2
  double rss() const { return objective_ - gram_->penalty * weights().squaredNorm(); }

  // Whether the masks allow the move: a bit for its term and for each after it, up to a multiple of 64.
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
  // The same for adding each term of the pack that starts with this one. The table must hold doubles.
  Pack rss_after_adding(int first) const;
  // How many weights would lack their sign. `signs` is empty, or has -1, 0 (either) or 1 for each term of the pool.
  int wrong_signs_after(Move move, const Indices& signs) const;

  // A slot of -1 does nothing.
  Removal removal(int slot) const {
    if (slot < 0) return {0, 0, objective_};
    const double gain = 1 / inverse_(slot, slot), shift = weights_[slot] * gain;
    return {shift, gain, objective_ + weights_[slot] * shift};
  }

  // A panel holds kWidth values of c, then of d, then of each column of A.
  int panels() const { return (gram_->size() - 1) / kWidth + 1; }
  const Real* panel(int index) const { return table_.as<Real>() + index * stride(size()); }
  static int mix_offset(int slot) { return (2 + slot) * kWidth; }

 private:
  // A move worked out. Without an added term, its row is all zeros and its pivot 1.
  struct Outcome {
    double mix(int slot) const { return mixes[slot * mix_stride]; }
    double weight() const { return moment / pivot; }  // of the added term

    Removal removed;
    double moment = 0, pivot = 1;   // the added term's c and d once the member is gone
    const double* mixes = nullptr;  // its row of A before that
    Index mix_stride = 1;
    Vec worked_out;  // holds that row if the table does not
  };
  Outcome outcome(Move move) const;
  double objective_of(Move move, const Outcome& after) const;
  template <class Visit>
  void visit_weights(Move move, const Outcome& after, const Visit& visit) const;
  const Real* cell(int term) const { return panel(term / kWidth) + term % kWidth; }
  static Index stride(int members) { return mix_offset(members); }
  void update_table(const State& from, Move move, const Real* column, const Outcome& after);
  void update_inverse(const State& from, Move move, double pivot);
  void update_masks();
  void add_mask(const Bitset& mask);
  void update(const State& from, Move move, ColumnPtr<Real> column);
  bool has_drifted() const;

  const GramColumns<Real>* gram_;
  int capacity_;
  Indices members_;
  std::vector<ColumnPtr<Real>> columns_;
  Mat inverse_;               // with zeros for one more member, and up to whole packs
  Vec weights_;               // this and the next three have room for every slot, and hold zeros past the members
  Vec lean_, mix_, overlap_;  // scratch space
  double inverse_norm_ = 0;
  std::uint64_t key_ = 0;
  double objective_ = 0;
  Buffer table_;
  Bitset masked_, masked_twice_;
  int updates_ = 0;
};

template <>
Pack State<double>::rss_after_adding(int first) const;

// Lends out states and takes them back, since allocating one costs more than updating it.
template <class Real>
class StatePool {
 public:
  using Handle = std::shared_ptr<State<Real>>;
  StatePool(const GramColumns<Real>& gram, int capacity) : gram_(gram), capacity_(capacity) {}

  // A state of no particular content. The pool must outlive it.
  Handle take();
  // The state that holds these terms, less any that is constant or depends on those before it.
  Handle holding(const Indices& terms, Monitor& monitor);

 private:
  const GramColumns<Real>& gram_;
  int capacity_;
  std::vector<std::unique_ptr<State<Real>>> idle_;
};

}  // namespace termwise
