#include "subsets/state.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr int kUpdatesBetweenRebuilds = 256;
constexpr int kRoomStep = 4;  // a table grows by this many members at a time
// The error in a residual moment, as a share of the largest possible, at which the table is built anew.
template <class Real>
constexpr double kDrift = std::is_same_v<Real, float> ? 1e-5 : 1e-11;
constexpr double kClearEigenvalue = 1e-7;    // as a share of the diagonal: far above any negligible pivot
constexpr double kErrorsInPivot = 4;         // how many times an entry's worst rounding error may add up in a pivot
constexpr double kLeastSignedWeight = 1e-9;  // in the target's spreads; the sign of a smaller weight is rounding

}  // namespace

template <class Real>
State<Real>::State(const GramColumns<Real>& gram, int capacity)
    : gram_(&gram),
      capacity_(capacity),
      weights_(Vec::Zero(round_up(capacity + 2, kLanes))),
      lean_(weights_),
      mix_(weights_),
      overlap_(weights_),
      masked_(panels() * kWidth),
      masked_twice_(masked_) {}

template <class Real>
void State<Real>::clear() {
  members_.clear();
  columns_.clear();
  inverse_.setZero(kLanes, 1);
  weights_.setZero();
  inverse_norm_ = 0;
  key_ = 0;
  objective_ = gram_->target_squares;
  update_masks();
  table_.reserve<Real>(stride(0) * panels());
  for (int j = 0; j < panels() * kWidth; ++j) {
    // Padding and constant columns get a pivot that no move passes.
    const bool usable = j < gram_->size() && gram_->design.scales[gram_->pool[j]].spread > 0;
    Real* to = table_.as<Real>() + j / kWidth * stride(0) + j % kWidth;
    to[0] = static_cast<Real>(usable ? gram_->moments[j] : 0);
    to[kWidth] = static_cast<Real>(usable ? gram_->total + gram_->penalty : 0);
  }
}

template <class Real>
Indices State<Real>::members_after(Move move) const {
  Indices result;
  result.reserve(size() + 1);
  for (int slot = 0; slot < size(); ++slot) {
    if (slot != move.slot) result.push_back(members_[slot]);
  }
  if (move.term >= 0) result.push_back(move.term);
  return sorted(std::move(result));
}

template <class Real>
inline typename State<Real>::Outcome State<Real>::outcome(Move move) const {
  Outcome after;
  after.removed = removal(move.slot);
  if (move.term < 0) {
    static constexpr double kZero = 0;
    after.mixes = &kZero;
    after.mix_stride = 0;
    return after;
  }
  if constexpr (std::is_same_v<Real, double>) {
    after.moment = cell(move.term)[0];
    after.pivot = cell(move.term)[kWidth];
    after.mixes = cell(move.term) + mix_offset(0);
    after.mix_stride = kWidth;
  } else {
    const Index rows = inverse_.rows();
    Vec& both = after.worked_out = Vec::Zero(2 * rows);
    double* overlaps = both.data() + rows;
    for (int m = 0; m < size(); ++m) overlaps[m] = columns_[m]->values()[move.term];
    Pack explained{}, predicted{};
    for (int i = 0; i < size(); i += kLanes) {
      Pack mix{};
      for (int m = 0; m < size(); ++m) mix += load(&inverse_(i, m)) * overlaps[m];
      store(&both[i], mix);
      explained += mix * load(overlaps + i);
      predicted += load(&weights_[i]) * load(overlaps + i);
    }
    const bool usable = gram_->design.scales[gram_->pool[move.term]].spread > 0;
    after.moment = gram_->moments[move.term] - sum(predicted);
    after.pivot = usable ? gram_->total + gram_->penalty - sum(explained) : 0;
    after.mixes = both.data();
  }
  if (move.slot >= 0) {
    const double mix = after.mix(move.slot);
    after.moment += mix * after.removed.shift;
    after.pivot += mix * mix * after.removed.gain;
  }
  return after;
}

template <class Real>
bool State<Real>::independent(Move move) const {
  // The least eigenvalue of the new Gram matrix is at least 1 / |new H| - penalty, which settles most cases.
  const Outcome after = outcome(move);
  const double pull = move.slot < 0 ? 0 : after.mix(move.slot) * after.removed.gain;
  double squares = 1;
  for (int m = 0; m < size(); ++m) {
    const double mix = after.mix(m) - inverse_(m, std::max(move.slot, 0)) * pull;
    squares += mix * mix;
  }
  const double doubt = kErrorsInPivot * gram_->error;
  const double clear = gram_->penalty + (kClearEigenvalue + doubt) * gram_->total;
  if (after.pivot > 0 && (inverse_norm_ + squares / after.pivot) * clear < 0.999) return true;

  Indices terms = members_;
  std::vector<ColumnPtr<Real>> columns = columns_;
  if (move.slot >= 0) {
    terms.erase(terms.begin() + move.slot);
    columns.erase(columns.begin() + move.slot);
  }
  terms.push_back(move.term);
  if (last_is_independent(gram_->block(terms, columns), kNegligiblePivot + doubt)) return true;
  const Design& design = gram_->design;
  return doubt > 0 &&
         last_is_independent(gram_of(design.columns(pick(gram_->pool, terms)), design.length()), kNegligiblePivot);
}

template <class Real>
double State<Real>::objective_of(Move move, const Outcome& after) const {
  if (move.term >= 0 && !(after.pivot > kNegligiblePivot * gram_->total)) return kInfinity;
  return after.removed.objective - after.moment * after.weight();
}

template <class Real>
double State<Real>::objective_after(Move move) const {
  return objective_of(move, outcome(move));
}

// Calls visit(slot, its weight after the move) for every member; that of a dropped one is zero but for rounding.
template <class Real>
template <class Visit>
void State<Real>::visit_weights(Move move, const Outcome& after, const Visit& visit) const {
  const double weight = after.weight();
  const double pull = move.slot < 0 ? 0 : after.removed.shift - after.mix(move.slot) * after.removed.gain * weight;
  const double* inverse = &inverse_(0, std::max(move.slot, 0));
  for (int m = 0; m < size(); ++m) visit(m, weights_[m] - after.mix(m) * weight - inverse[m] * pull);
}

template <class Real>
double State<Real>::rss_after(Move move) const {
  const Outcome after = outcome(move);
  const double objective = objective_of(move, after);
  if (gram_->penalty == 0 || objective == kInfinity) return objective;
  double squares = after.weight() * after.weight();
  visit_weights(move, after, [&](int, double weight) { squares += weight * weight; });
  return objective - gram_->penalty * squares;
}

template <>
Pack State<double>::rss_after_adding(int first) const {
  const double* row = cell(first);
  const Pack moment = load(row), pivot = load(row + kWidth), weight = moment / pivot;
  Pack squares = weight * weight;
  for (int m = 0; gram_->penalty > 0 && m < size(); ++m) {
    const Pack changed = weights_[m] - load(row + mix_offset(m)) * weight;
    squares += changed * changed;
  }
  const Pack rss = objective_ - moment * weight - gram_->penalty * squares;
  return select(pivot > kNegligiblePivot * gram_->total, rss, kInfinity);
}

template <class Real>
int State<Real>::wrong_signs_after(Move move, const Indices& signs) const {
  if (signs.empty()) return 0;
  const double least = kLeastSignedWeight * std::sqrt(gram_->target_squares / (gram_->total + gram_->penalty)) *
                       std::sqrt(gram_->total / (gram_->total + gram_->penalty));
  const auto is_wrong = [&](int term, double weight) { return signs[term] != 0 && !(signs[term] * weight > least); };
  const Outcome after = outcome(move);
  int wrong = move.term >= 0 && is_wrong(move.term, after.weight());
  visit_weights(move, after, [&](int slot, double weight) {
    if (slot != move.slot) wrong += is_wrong(members_[slot], weight);
  });
  return wrong;
}

// Column m of A becomes A_m - A_slot * lean_m - fresh * mix_m, where fresh is the added term's own column of A. The
// added term takes the dropped one's slot; after a plain drop, the last member does.
template <class Real>
void State<Real>::update_table(const State& from, Move move, const Real* column, const Outcome& added) {
  using Values = Lanes<Real>;
  constexpr int kStep = Values::kCount;
  const auto spread = [](double value) { return Values(static_cast<Real>(value)); };
  const bool drops = move.slot >= 0, adds = move.term >= 0;
  const int before = from.size(), after = before + adds - drops, slot = move.slot, home = drops ? slot : before;
  const Values reciprocal = spread(1 / added.pivot), moment = spread(added.moment);
  const Values shift = spread(added.removed.shift), gain = spread(added.removed.gain);
  Buffer factors = Buffer::of<Real>(3 * before + 1);
  Real *lean = factors.as<Real>(), *mix = lean + before, *overlap = mix + before;
  for (int m = 0; m < before; ++m) {
    lean[m] = static_cast<Real>(lean_[m]);
    mix[m] = static_cast<Real>(mix_[m]);
    overlap[m] = static_cast<Real>(overlap_[m]);
  }
  if (&from != this) table_.reserve<Real>(stride(static_cast<int>(round_up(after, kRoomStep))) * panels());
  const Real* in = from.table_.template as<Real>();
  Real* out = table_.as<Real>();
  for (int index = 0, end = panels(); index < end; ++index, in += stride(before), out += stride(after)) {
    Values gone[kPacks], fresh[kPacks];
    for (int p = 0; p < kPacks; ++p) {
      gone[p] = drops ? load(in + mix_offset(slot) + p * kStep) : Values{};
      fresh[p] = adds ? load(column + index * kWidth + p * kStep) : Values{};
    }
    for (int m = 0; adds && m < before; ++m) {
      for (int p = 0; p < kPacks; ++p) fresh[p] -= load(in + mix_offset(m) + p * kStep) * overlap[m];
    }
    for (int p = 0; p < kPacks; ++p) {
      const Values pivot = load(in + kWidth + p * kStep) + gone[p] * gone[p] * gain;
      store(out + kWidth + p * kStep, pivot - fresh[p] * fresh[p] * reciprocal);
      fresh[p] *= reciprocal;
      store(out + p * kStep, load(in + p * kStep) + gone[p] * shift - fresh[p] * moment);
    }
    for (int m = 0; m < before; ++m) {
      if (m == slot) continue;
      const Values leans = lean[m], mixes = mix[m];
      Real* to = out + mix_offset(m < after ? m : slot);
      for (int p = 0; p < kPacks; ++p) {
        store(to + p * kStep, load(in + mix_offset(m) + p * kStep) - gone[p] * leans - fresh[p] * mixes);
      }
    }
    for (int p = 0; adds && p < kPacks; ++p) store(out + mix_offset(home) + p * kStep, fresh[p]);
  }
}

// `pivot` is the added term's. The norm still counts a dropped member, whose entries are now zero but for rounding.
template <class Real>
void State<Real>::update_inverse(const State& from, Move move, double pivot) {
  const int touched = from.size() + (move.slot < 0);
  const Index written = round_up(touched, kLanes);
  const double dropped = move.slot < 0 ? 0 : from.inverse_(move.slot, move.slot), reciprocal = 1 / pivot;
  if (&from != this) {
    inverse_.resize(round_up(touched + 1, kLanes), touched + 1);
    inverse_.col(touched).setZero();
    if (written < inverse_.rows()) inverse_.template bottomRows<kLanes>().setZero();
  }
  const double *lean = lean_.data(), *mix = mix_.data();
  Pack squares{};
  for (int m = 0; m < touched; ++m) {
    const double leans = lean[m] * dropped, mixes = mix[m] * reciprocal, *in = &from.inverse_(0, m);
    double* out = &inverse_(0, m);
    Pack column_squares{};
    for (Index i = 0; i < written; i += kLanes) {
      const Pack entry = load(in + i) - load(lean + i) * leans + load(mix + i) * mixes;
      store(out + i, entry);
      column_squares += entry * entry;
    }
    squares += column_squares;
  }
  inverse_norm_ = std::sqrt(sum(squares));
}

template <class Real>
void State<Real>::update_masks() {
  std::fill(masked_.words.begin(), masked_.words.end(), 0);
  masked_twice_ = masked_;
  for (const ColumnPtr<Real>& member : columns_) add_mask(member->mask);
}

template <class Real>
inline void State<Real>::add_mask(const Bitset& mask) {
  std::uint64_t *once = masked_.words.data(), *twice = masked_twice_.words.data();
  const std::uint64_t* added = mask.words.data();
  for (std::size_t i = 0, words = masked_.words.size(); i < words; ++i) {
    twice[i] |= once[i] & added[i];
    once[i] |= added[i];
  }
}

template <class Real>
void State<Real>::update(const State& from, Move move, ColumnPtr<Real> column) {
  const bool drops = move.slot >= 0, adds = move.term >= 0;
  const int before = from.size(), after = before + adds - drops, slot = move.slot, home = drops ? slot : before;
  const Outcome added = from.outcome(move);
  lean_.setZero();
  mix_.setZero();
  overlap_.setZero();
  if (drops) lean_.head(before) = from.inverse_column(slot) * added.removed.gain;
  for (int m = 0; adds && m < before; ++m) {
    mix_[m] = added.mix(m);
    if (m != slot) overlap_[m] = column->values()[from.members_[m]];
  }
  if (adds && drops) {
    mix_ -= lean_ * double{mix_[slot]};
    overlap_[slot] = -overlap_.dot(lean_);
  }
  update_table(from, move, adds ? column->values() : nullptr, added);

  if (adds) mix_[home] = -1;
  weights_ = from.weights_ - lean_ * double{from.weights_[std::max(slot, 0)]} - mix_ * added.weight();
  update_inverse(from, move, added.pivot);
  objective_ = added.removed.objective - added.moment * added.weight();
  key_ = from.key_after(move);
  updates_ = from.updates_ + 1;
  if (&from != this) {
    members_ = from.members_;
    columns_ = from.columns_;
  }
  if (adds) {
    members_.resize(after);
    columns_.resize(after);
    members_[home] = move.term;
    columns_[home] = std::move(column);
  } else {
    members_[slot] = members_[after];
    columns_[slot] = columns_[after];
    members_.pop_back();
    columns_.pop_back();
    inverse_.col(slot) = inverse_.col(after);
    inverse_.row(slot) = inverse_.row(after);
    inverse_.col(after).setZero();
    inverse_.row(after).setZero();
    weights_[slot] = weights_[after];
    weights_[after] = 0;
  }
  if (drops) return update_masks();
  masked_ = from.masked_, masked_twice_ = from.masked_twice_;
  add_mask(columns_[home]->mask);
}

// A member's residual moment equals penalty * weight, so any difference is accumulated error.
template <class Real>
bool State<Real>::has_drifted() const {
  const double limit = kDrift<Real> * std::sqrt(gram_->target_squares) * std::sqrt(gram_->total);
  for (int slot = 0; slot < size(); ++slot) {
    if (std::abs(*cell(members_[slot]) - gram_->penalty * weights_[slot]) > limit) return true;
  }
  return updates_ >= kUpdatesBetweenRebuilds;
}

template <class Real>
void State<Real>::assign(const State& from, Move move, ColumnPtr<Real> column) {
  update(from, move, std::move(column));
  if (!has_drifted()) return;
  const Indices members = members_;
  const std::vector<ColumnPtr<Real>> columns = columns_;
  State spare(*gram_, capacity_);
  State *source = this, *next = &spare;
  if (members.size() % 2 == 1) std::swap(source, next);  // the last update must land here
  source->clear();
  for (int m = 0; m < count(members); ++m, std::swap(source, next)) next->update(*source, {-1, members[m]}, columns[m]);
  updates_ = 0;
}

template <class Real>
typename StatePool<Real>::Handle StatePool<Real>::take() {
  if (idle_.empty()) idle_.push_back(std::make_unique<State<Real>>(gram_, capacity_));
  State<Real>* state = idle_.back().release();
  idle_.pop_back();
  return {state, [this](State<Real>* done) { idle_.emplace_back(done); }};
}

template <class Real>
typename StatePool<Real>::Handle StatePool<Real>::holding(const Indices& terms, Monitor& monitor) {
  Handle state = take();
  state->clear();
  const std::vector<ColumnPtr<Real>> columns = gram_.fetch(terms, monitor);
  for (int t = 0; t < count(terms); ++t) {
    const Move move{-1, terms[t]};
    if (state->objective_after(move) == kInfinity || !state->independent(move)) continue;
    Handle next = take();
    next->assign(*state, move, columns[t]);
    state = next;
  }
  return state;
}

template class State<double>;
template class State<float>;
template class StatePool<double>;
template class StatePool<float>;

}  // namespace termwise
