#include "state.hpp"

#include "ridge.hpp"

namespace termwise {
namespace {

constexpr int kPacks = kPanel / kLanes;
constexpr int kUpdatesBetweenRebuilds = 256;

}  // namespace

State::State(const Gram& gram, int capacity) : gram_(&gram), table_(stride(capacity), (gram.size() - 1) / kPanel + 1) {
  clear();
}

void State::clear() {
  const Design& design = gram_->design;
  members_.clear(), columns_.clear(), inverse_.resize(0, 0), weights_.resize(0);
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

bool State::independent(Move move) const {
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
  const double* inverse = inverse_.data() + std::max(move.slot, 0) * size();
  for (int m = 0; m < size(); ++m) {
    const double moved = weights_[m] - mixes[m * kPanel] * weight - inverse[m] * pull;
    squares += moved * moved;
  }
  return objective - gram_->penalty * (squares + weight * weight);
}

void State::update(const State& from, Move move, ColumnPtr column) {
  const int before = from.size(), slot = move.slot;
  const bool drops = slot >= 0, adds = move.term >= 0;
  const Removal removed = from.removal(slot);

  // Column m of A becomes A_m - A_slot * lean_m - fresh * mix_m, where fresh is the added term's own column of A.
  Vec lean = Vec::Zero(before), mix = Vec::Zero(before), overlap = Vec::Zero(before);
  Mat inverse = from.inverse_;
  Vec weights = from.weights_;
  if (drops) {
    lean = inverse.col(slot) * removed.gain;
    weights -= inverse.col(slot) * removed.shift;
    inverse.noalias() -= lean * from.inverse_.col(slot).transpose();
  }
  objective_ = removed.objective;
  Entry added{0, 1};
  if (adds) {
    added = from.entry(move, removed);
    for (int m = 0; m < before; ++m) {
      mix[m] = from.at(move.term, mix_offset(m));
      overlap[m] = m == slot ? 0 : column->values[from.members_[m]];
    }
    if (drops) mix -= lean * double{mix[slot]}, overlap[slot] = -overlap.dot(lean);
    objective_ -= added.moment * added.moment / added.pivot;
  }

  // The added term takes the dropped one's slot; after a plain drop, the last member does.
  const int after = before + adds - drops, home = drops ? slot : before;
  const double reciprocal = 1 / added.pivot;
  for (int index = 0; index < panels(); ++index) {
    const double* in = from.table_.data() + index * stride(before);
    double* out = table_.data() + index * stride(after);
    Pack moment[kPacks], pivot[kPacks], gone[kPacks], fresh[kPacks];
    for (int p = 0; p < kPacks; ++p) {
      gone[p] = drops ? load(in + mix_offset(slot) + p * kLanes) : Pack{};
      fresh[p] = adds ? load(column->values.data() + index * kPanel + p * kLanes) : Pack{};
      moment[p] = load(in + p * kLanes) + gone[p] * removed.shift;
      pivot[p] = load(in + kPanel + p * kLanes) + gone[p] * gone[p] * removed.gain;
    }
    for (int m = 0; adds && m < before; ++m) {
      for (int p = 0; p < kPacks; ++p) fresh[p] -= load(in + mix_offset(m) + p * kLanes) * overlap[m];
    }
    for (int p = 0; p < kPacks; ++p) {
      pivot[p] -= fresh[p] * fresh[p] * reciprocal;
      fresh[p] *= reciprocal;
      moment[p] -= fresh[p] * added.moment;
    }
    for (int m = 0; m < before; ++m) {
      if (m == slot) continue;
      const double leans = lean[m], mixes = mix[m];
      double* to = out + mix_offset(m < after ? m : slot);
      for (int p = 0; p < kPacks; ++p) {
        store(to + p * kLanes, load(in + mix_offset(m) + p * kLanes) - gone[p] * leans - fresh[p] * mixes);
      }
    }
    for (int p = 0; p < kPacks; ++p) {
      store(out + p * kLanes, moment[p]);
      store(out + kPanel + p * kLanes, pivot[p]);
      if (adds) store(out + mix_offset(home) + p * kLanes, fresh[p]);
    }
  }

  if (&from != this) members_ = from.members_, columns_ = from.columns_;
  updates_ = from.updates_ + 1;
  if (adds) {
    if (!drops) {
      inverse.conservativeResize(after, after), weights.conservativeResize(after), mix.conservativeResize(after);
      members_.emplace_back(), columns_.emplace_back();
    }
    inverse.row(home).setZero(), inverse.col(home).setZero();
    weights[home] = 0, mix[home] = -1;
    inverse_ = inverse + (mix * reciprocal).lazyProduct(mix.transpose());
    weights_ = weights - mix * (added.moment * reciprocal);
    members_[home] = move.term, columns_[home] = std::move(column);
  } else {
    Indices order = iota(after);
    if (slot < after) order[slot] = after;
    inverse_ = inverse(order, order), weights_ = weights(order);
    members_ = pick(members_, order), columns_ = pick(columns_, order);
  }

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
  State spare(*gram_, size());
  clear();
  State *source = this, *next = &spare;
  if (members.size() % 2 == 1) std::swap(source, next);  // the last update must land here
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
  Handle state = std::make_shared<State>(gram_, capacity_);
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
