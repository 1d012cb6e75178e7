// The best model of each length so far, and the subset search that improves on them.
#pragma once

#include <unordered_set>

#include "growth/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

// The equations of a vocabulary, by length from 0.
struct Ladder {
  std::vector<Terms> forms;
  bool exact = false;
};

class Archive {
 public:
  Archive(const Frame& frame, Monitor& monitor);

  // Keeps the model if it obeys the masks and beats the best of its length. Its terms join the next search either way.
  // Where the masks alone stand in the way of a law, its clashing terms are joined; a needless bracket is opened.
  void offer(const Model& model);
  bool obeys_masks(const Model& model) const;
  void add_candidate(const TermPtr& term);

  // Searches the candidates and the kept models' terms for subsets of up to `most` terms, and offers each. Returns
  // those that were new.
  std::vector<Model> search(int most, double max_correlation = 0.95);

  const Terms& required() const { return required_; }
  // Null if there is no model of that length.
  const Model* at(int length) const;
  // The model of least score, with its cost counted `thrift` times, among those of up to `longest` terms or
  // `reach`, whichever is more.
  const Model& best(double thrift = 1, int reach = 0) const;
  double best_score() const { return entries_[best().size()]->score; }

  // Up to `most` terms, a length without a model being filled by the one before it.
  Ladder ladder(int most) const;

  int longest;

 private:
  struct Entry {
    Model model;
    double score;
  };

  bool is_required(const TermPtr& term) const;
  // Two terms that the masks keep apart, if there are any.
  std::optional<std::pair<int, int>> clash(const Model& model) const;

  const Frame& frame_;
  Monitor& monitor_;
  Terms required_;
  std::vector<std::optional<Entry>> entries_;
  Terms candidates_;
  std::unordered_set<std::uint64_t> offered_;
};

std::uint64_t key_of(const Terms& terms);

}  // namespace termwise
