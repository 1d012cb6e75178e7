// The beam search of the ml-meta-perf study: shortlists by residual correlation, and swaps that refine the leader.
#include "subsets/search.hpp"

namespace termwise {
namespace {

class ClassicSearch {
 public:
  ClassicSearch(const Gram& gram, const SearchOptions& options, Monitor& monitor)
      : gram_(gram), options_(options), monitor_(monitor), states_(gram, options.max_terms) {}

  Rankings run() {
    std::vector<StatePool::Handle> beam{states_.holding(options_.required, monitor_)};
    fixed_ = beam[0]->size();
    Rankings result;
    if (fixed_ > 0) result.push_back({beam[0]->members()});
    monitor_.expect(options_.max_terms - fixed_);
    for (int size = fixed_ + 1; size <= options_.max_terms; ++size) {
      if (!result.empty() && monitor_.out_of_time()) break;
      const std::vector<Child> children = expand(beam);
      if (children.empty()) break;
      Indices added;
      for (const Child& child : children) added.push_back(child.term);
      const int width = std::min(options_.beam_width, count(children));
      const auto columns = gram_.fetch({added.begin(), added.begin() + width}, monitor_);
      std::vector<StatePool::Handle> next;
      for (int c = 0; c < width; ++c) {
        next.push_back(states_.take());
        next[c]->assign(*beam[children[c].parent], {-1, added[c]}, columns[c]);
      }
      refine(*next[0]);
      std::vector<Indices>& ranking = result.emplace_back(1, next[0]->members_after({}));
      for (int c = 0; c < count(children) && count(ranking) <= options_.runners_up; ++c) {
        Indices members = beam[children[c].parent]->members_after({-1, added[c]});
        if (members != ranking[0]) ranking.push_back(std::move(members));
      }
      beam = std::move(next);
      monitor_.advance();
    }
    return result;
  }

 private:
  struct Child {
    int parent, term;
    double rss;
  };

  // Sets `strength_` to each term's absolute residual moment once the member in `slot` is gone.
  void measure(const State& state, int slot) {
    const double shift = state.removal(slot).shift;
    const int offset = slot < 0 ? 0 : State::mix_offset(slot);
    strength_.resize(state.panels() * kPanel);
    for (int index = 0; index < state.panels(); ++index) {
      const double* panel = state.panel(index);
      for (int j = 0; j < kPanel; j += kLanes) {
        const Pack moment = load(panel + j) + load(panel + offset + j) * shift;
        store(&strength_[index * kPanel + j], magnitude(moment));
      }
    }
    std::fill(strength_.begin() + gram_.size(), strength_.end(), -1.0);
  }

  bool stronger(int a, int b) const { return strength_[a] > strength_[b] || (strength_[a] == strength_[b] && a < b); }

  // The `keep` strongest terms in no order, leaving out those of negative strength.
  const Indices& shortlist(int keep) {
    // Bisect for a bar that exactly `keep` terms pass: counting is branch-free, where selection is not.
    const int size = count(strength_);
    double low = -0.5, high = as_vector(strength_).maxCoeff();
    for (int step = 0; step < 12; ++step) {
      const double bar = (std::max(low, 0.0) + high) / 2;
      Pack passed{};
      for (int j = 0; j < size; j += kLanes) passed += select(load(&strength_[j]) > bar, 1, 0);
      (sum(passed) >= keep ? low : high) = bar;
      if (sum(passed) == keep) break;
    }
    shortlist_.resize(size + 1);
    int found = 0;
    for (int first = 0; first < size; first += kLanes) {
      for (unsigned lanes = lane_bits(load(&strength_[first]) > low); lanes != 0; lanes &= lanes - 1) {
        shortlist_[found++] = first + lowest_bit(lanes);
      }
    }
    if (found > keep) {
      std::nth_element(shortlist_.begin(), shortlist_.begin() + keep, shortlist_.begin() + found,
                       [&](int a, int b) { return stronger(a, b); });
    }
    shortlist_.resize(std::min(found, keep));
    return shortlist_;
  }

  // The children of the whole beam, by rising rss.
  std::vector<Child> expand(const std::vector<StatePool::Handle>& beam) {
    std::vector<Child> children;
    std::vector<Indices> members;
    for (const auto& state : beam) members.push_back(state->members_after({}));
    for (int parent = 0; parent < count(beam); ++parent) {
      monitor_.check();
      const State& state = *beam[parent];
      measure(state, -1);
      for (int j = 0; j < gram_.size(); ++j) strength_[j] = state.allows({-1, j}) ? strength_[j] : -1;
      // An earlier parent's child is also this one's if it holds all of this one's members.
      std::vector<Indices> only_here(parent), only_there(parent);
      for (int other = 0; other < parent; ++other) {
        const Indices &here = members[parent], &there = members[other];
        std::set_difference(here.begin(), here.end(), there.begin(), there.end(), std::back_inserter(only_here[other]));
        std::set_difference(there.begin(), there.end(), here.begin(), here.end(),
                            std::back_inserter(only_there[other]));
      }
      for (const Child& child : children) {
        const Indices& lacking = only_here[child.parent];
        if (lacking.empty()) strength_[child.term] = -1;
        if (count(lacking) == 1 && lacking[0] == child.term) strength_[only_there[child.parent][0]] = -1;
      }
      for (int wanted = options_.candidates; wanted > 0;) {
        Indices terms = shortlist(wanted);
        if (terms.empty()) break;
        std::sort(terms.begin(), terms.end(), [&](int a, int b) { return stronger(a, b); });
        for (int term : terms) {
          strength_[term] = -1;
          const double rss = state.rss_after({-1, term});
          if (rss < kInfinity) children.push_back({parent, term, rss}), --wanted;
        }
      }
    }
    std::stable_sort(children.begin(), children.end(), [](const Child& a, const Child& b) { return a.rss < b.rss; });
    return children;
  }

  // After the trials that would also have done, the rest of the shortlist.
  Indices likely(Indices better) const {
    better.insert(better.end(), shortlist_.begin(), shortlist_.end());
    return better;
  }

  void refine(State& state) {
    const double margin = kLeastImprovement * gram_.design.target_squares;
    const auto slots_by_index = [&] {
      Indices slots = iota(state.size());
      const auto index = [&](int slot) { return gram_.pool[state.members()[slot]]; };
      std::sort(slots.begin(), slots.end(), [&](int a, int b) { return index(a) < index(b); });
      return slots;
    };
    Indices slots = slots_by_index();
    std::vector<bool> settled(state.size());  // slots that were tried in vain since the last change
    for (int round = 0; round < options_.refine_rounds && contains(settled, false); ++round) {
      monitor_.check();
      for (int position = 0; position < state.size(); ++position) {
        const int slot = slots[position];
        if (settled[slot]) continue;
        settled[slot] = true;
        if (slot < fixed_) continue;
        measure(state, slot);
        const double bar = state.rss() - margin;
        Indices better;
        for (int term : shortlist(options_.candidates)) {
          if (state.allows({slot, term}) && state.rss_after({slot, term}) < bar) better.push_back(term);
        }
        if (better.empty()) continue;
        std::sort(better.begin(), better.end(), [&](int a, int b) { return stronger(a, b); });
        state.assign(state, {slot, better[0]}, gram_.fetch({better[0]}, monitor_)[0]);
        slots = slots_by_index();
        settled.assign(state.size(), false);
      }
    }
  }

  const Gram& gram_;
  const SearchOptions& options_;
  Monitor& monitor_;
  StatePool states_;
  int fixed_ = 0;  // the required terms fill the first slots
  std::vector<double> strength_;
  Indices shortlist_;
};

}  // namespace

Rankings classic_search(const Gram& gram, const SearchOptions& options, Monitor& monitor) {
  return ClassicSearch(gram, options, monitor).run();
}

}  // namespace termwise
