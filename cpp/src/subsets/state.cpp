#include "subsets/state.hpp"

#include "linalg/ridge.hpp"

namespace termwise {
namespace {

constexpr int kUpdatesBetweenRebuilds = 256;

}  // namespace

State::State(const Gram& gram, int capacity)
    : gram_(&gram),
      inverse_(Mat::Zero(round_up(capacity + 1, kLanes), capacity + 1)),
      weights_(inverse_.col(0)),
      lean_(weights_),
      mix_(weights_),
      overlap_(weights_),
      table_(stride(capacity) * panels()),
      masked_(panels() * kPanel),
      masked_twice_(masked_) {}

void State::clear() {
  const Design& design = gram_->design;
  members_.clear(), columns_.clear(), inverse_.setZero(), weights_.setZero();
  inverse_norm_ = 0, key_ = 0;
  objective_ = design.target_squares;
  masked_ = masked_twice_ = Bitset(panels() * kPanel);
  for (int j = 0; j < panels() * kPanel; ++j) {
    // Padding and constant columns get a pivot that no move passes.
    const bool usable = j < gram_->size() && design.scales[gram_->pool[j]].spread > 0;
    double* cell = table_.data() + j / kPanel * stride(0) + j % kPanel;
    cell[0] = usable ? design.moments[gram_->pool[j]] : 0;
    cell[kPanel] = usable ? design.sample.total + gram_->penalty : 0;
  }
}

Indices State::members_after(Move move) const {
  Indices result;
  result.reserve(size() + 1);
  for (int slot = 0; slot < size(); ++slot) {
    if (slot != move.slot) result.push_back(members_[slot]);
  }
  if (move.term >= 0) result.push_back(move.term);
  return sorted(std::move(result));
}

std::uint64_t State::key_after(Move move) const {
  return key_ ^ (move.slot < 0 ? 0 : scramble(members_[move.slot])) ^ (move.term < 0 ? 0 : scramble(move.term));
}

bool State::independent(Move move) const {
  // The least eigenvalue of the new Gram matrix is at least 1 / |new H| - penalty, which settles most cases.
  const Removal removed = removal(move.slot);
  const double pull = move.slot < 0 ? 0 : at(move.term, mix_offset(move.slot)) * removed.gain;
  double squares = 1;
  for (int m = 0; m < size(); ++m) {
    const double mix = at(move.term, mix_offset(m)) - inverse_(m, std::max(move.slot, 0)) * pull;
    squares += mix * mix;
  }
  const double pivot = entry(move, removed).pivot, clear = gram_->penalty + 1e-7 * gram_->design.sample.total;
  if (pivot > 0 && (inverse_norm_ + squares / pivot) * clear < 0.999) return true;

  Indices terms = members_;
  std::vector<ColumnPtr> columns = columns_;
  if (move.slot >= 0) terms.erase(terms.begin() + move.slot), columns.erase(columns.begin() + move.slot);
  terms.push_back(move.term);
  return last_is_independent(gram_block(terms, columns, gram_->design.sample.total));
}

State::Removal State::removal(int slot) const {
  if (slot < 0) return {0, 0, objective_};
  const double gain = 1 / inverse_(slot, slot), shift = weights_[slot] * gain;
  return {shift, gain, objective_ + weights_[slot] * shift};
}

State::Entry State::entry(Move move, const Removal& removed) const {
  const double mix = move.slot < 0 ? 0 : at(move.term, mix_offset(move.slot));
  return {at(move.term, 0) + mix * removed.shift, at(move.term, kPanel) + mix * mix * removed.gain};
}

double State::objective_after(Move move) const {
  const Removal removed = removal(move.slot);
  if (move.term < 0) return removed.objective;
  const Entry added = entry(move, removed);
  if (!(added.pivot > kNegligiblePivot * gram_->design.sample.total)) return kInfinity;
  return removed.objective - added.moment * added.moment / added.pivot;
}

double State::rss_after(Move move) const {
  const double objective = objective_after(move);
  if (gram_->penalty == 0 || objective == kInfinity) return objective;
  const Removal removed = removal(move.slot);
  double weight = 0, pull = removed.shift, squares = 0;
  const double* mixes = panel(std::max(move.term, 0) / kPanel) + mix_offset(0) + std::max(move.term, 0) % kPanel;
  if (move.term >= 0) {
    const Entry added = entry(move, removed);
    weight = added.moment / added.pivot;
    if (move.slot >= 0) pull -= mixes[move.slot * kPanel] * removed.gain * weight;
  }
  const double* inverse = inverse_.data() + std::max(move.slot, 0) * inverse_.rows();
  for (int m = 0; m < size(); ++m) {
    const double moved = weights_[m] - mixes[m * kPanel] * weight - inverse[m] * pull;
    squares += moved * moved;
  }
  return objective - gram_->penalty * (squares + weight * weight);
}

// Column m of A becomes A_m - A_slot * lean_m - fresh * mix_m, where fresh is the added term's own column of A. The
// added term takes the dropped one's slot; after a plain drop, the last member does.
void State::update_table(const State& from, Move move, const GramColumn* column, const Removal& removed, Entry added) {
  const bool drops = move.slot >= 0, adds = move.term >= 0;
  const int before = from.size(), after = before + adds - drops, slot = move.slot, home = drops ? slot : before;
  const double reciprocal = 1 / added.pivot, shift = removed.shift, gain = removed.gain;
  const double *lean = lean_.data(), *mix = mix_.data(), *overlap = overlap_.data();
  for (int index = 0; index < panels(); ++index) {
    const double* in = from.table_.data() + index * stride(before);
    double* out = table_.data() + index * stride(after);
    Pack gone[kPacks], fresh[kPacks];
    for (int p = 0; p < kPacks; ++p) {
      gone[p] = drops ? load(in + mix_offset(slot) + p * kLanes) : Pack{};
      fresh[p] = adds ? load(column->values.data() + index * kPanel + p * kLanes) : Pack{};
    }
    for (int m = 0; adds && m < before; ++m) {
      for (int p = 0; p < kPacks; ++p) fresh[p] -= load(in + mix_offset(m) + p * kLanes) * overlap[m];
    }
    for (int p = 0; p < kPacks; ++p) {
      const Pack pivot = load(in + kPanel + p * kLanes) + gone[p] * gone[p] * gain;
      store(out + kPanel + p * kLanes, pivot - fresh[p] * fresh[p] * reciprocal);
      fresh[p] *= reciprocal;
      store(out + p * kLanes, load(in + p * kLanes) + gone[p] * shift - fresh[p] * added.moment);
    }
    for (int m = 0; m < before; ++m) {
      if (m == slot) continue;
      const double leans = lean[m], mixes = mix[m];
      double* to = out + mix_offset(m < after ? m : slot);
      for (int p = 0; p < kPacks; ++p) {
        store(to + p * kLanes, load(in + mix_offset(m) + p * kLanes) - gone[p] * leans - fresh[p] * mixes);
      }
    }
    for (int p = 0; adds && p < kPacks; ++p) store(out + mix_offset(home) + p * kLanes, fresh[p]);
  }
}

void State::update(const State& from, Move move, ColumnPtr column) {
  const bool drops = move.slot >= 0, adds = move.term >= 0;
  const int before = from.size(), after = before + adds - drops, slot = move.slot, home = drops ? slot : before;
  const Removal removed = from.removal(slot);
  const Entry added = adds ? from.entry(move, removed) : Entry{0, 1};
  lean_ = from.inverse_.col(std::max(slot, 0)) * removed.gain;
  mix_.setZero(), overlap_.setZero();
  for (int m = 0; adds && m < before; ++m) {
    mix_[m] = from.at(move.term, mix_offset(m));
    if (m != slot) overlap_[m] = column->values[from.members_[m]];
  }
  if (adds && drops) mix_ -= lean_ * double{mix_[slot]}, overlap_[slot] = -overlap_.dot(lean_);
  update_table(from, move, column.get(), removed, added);

  if (adds) mix_[home] = -1;
  const double pivot = drops ? from.inverse_(slot, slot) : 0;
  weights_ = from.weights_ - lean_ * double{from.weights_[std::max(slot, 0)]} - mix_ * (added.moment / added.pivot);
  const int touched = std::max({before, after, size()});
  for (int m = 0; m < touched; ++m) {
    const double leans = lean_[m] * pivot, mixes = mix_[m] / added.pivot;
    for (int i = 0; i < touched; i += kLanes) {
      store(&inverse_(i, m), load(&from.inverse_(i, m)) - load(&lean_[i]) * leans + load(&mix_[i]) * mixes);
    }
  }
  objective_ = removed.objective - added.moment * added.moment / added.pivot;
  key_ = from.key_after(move);
  updates_ = from.updates_ + 1;
  if (&from != this) members_ = from.members_, columns_ = from.columns_;
  if (adds) {
    members_.resize(after), columns_.resize(after);
    members_[home] = move.term, columns_[home] = std::move(column);
  } else {
    members_[slot] = members_[after], columns_[slot] = columns_[after];
    members_.pop_back(), columns_.pop_back();
    inverse_.col(slot) = inverse_.col(after), inverse_.row(slot) = inverse_.row(after);
    inverse_.col(after).setZero(), inverse_.row(after).setZero();
    weights_[slot] = weights_[after], weights_[after] = 0;
  }
  inverse_norm_ = inverse_.leftCols(after).norm();

  std::fill(masked_.words.begin(), masked_.words.end(), 0);
  masked_twice_ = masked_;
  for (const ColumnPtr& member : columns_) {
    for (std::size_t i = 0; i < member->mask.words.size(); ++i) {
      masked_twice_.words[i] |= masked_.words[i] & member->mask.words[i];
      masked_.words[i] |= member->mask.words[i];
    }
  }
}

// A member's residual moment equals penalty * weight, so any difference is accumulated error.
bool State::has_drifted() const {
  const double scale = std::sqrt(gram_->design.target_squares) * std::sqrt(gram_->design.sample.total);
  for (int slot = 0; slot < size(); ++slot) {
    if (std::abs(at(members_[slot], 0) - gram_->penalty * weights_[slot]) > 1e-11 * scale) return true;
  }
  return updates_ >= kUpdatesBetweenRebuilds;
}

void State::assign(const State& from, Move move, ColumnPtr column) {
  update(from, move, std::move(column));
  if (!has_drifted()) return;
  const Indices members = members_;
  const std::vector<ColumnPtr> columns = columns_;
  State spare(*gram_, static_cast<int>(inverse_.cols()) - 1);
  State *source = this, *next = &spare;
  if (members.size() % 2 == 1) std::swap(source, next);  // the last update must land here
  source->clear();
  for (int m = 0; m < count(members); ++m, std::swap(source, next)) next->update(*source, {-1, members[m]}, columns[m]);
  updates_ = 0;
}

StatePool::Handle StatePool::take() {
  std::unique_ptr<State> state;
  if (idle_.empty()) {
    state = std::make_unique<State>(gram_, capacity_);
  } else {
    state = std::move(idle_.back()), idle_.pop_back();
  }
  return {state.release(), [this](State* done) { idle_.emplace_back(done); }};
}

StatePool::Handle StatePool::holding(const Indices& terms, Monitor& monitor) {
  Handle state = take();
  state->clear();
  const std::vector<ColumnPtr> columns = gram_.fetch(terms, monitor);
  for (int t = 0; t < count(terms); ++t) {
    const Move move{-1, terms[t]};
    if (state->objective_after(move) == kInfinity || !state->independent(move)) continue;
    Handle next = take();
    next->assign(*state, move, columns[t]);
    state = next;
  }
  return state;
}

}  // namespace termwise
