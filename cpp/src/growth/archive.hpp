// The best model of each length so far, and the subset search that improves on them.
#pragma once

#include <unordered_set>

#include "model/model.hpp"
#include "runtime/monitor.hpp"

namespace termwise {

constexpr int kUsualTerms = 20, kMostTerms = 100;  // the latter only where many plain columns matter
constexpr double kWorkingParsimony = 0.6;          // growth works from a model a little longer than pays

class Archive {
 public:
  Archive(const Regression& regression, Monitor& monitor);

  // Keeps the model if it obeys the masks and beats the best of its length. Its terms join the next search either way.
  // Where the masks alone stand in the way of a law, its clashing terms are joined; a needless bracket is opened.
  void offer(const Model& model);
  // Whether the model obeys the masks and holds the required terms.
  bool admits(const Model& model) const;
  void add_candidate(const TermPtr& term);

  // Searches the candidates and the kept models' terms for subsets of up to `most` terms, and offers each. Returns
  // those that were new.
  std::vector<Model> search(int most, bool allow_collinear = false);

  // The user's required terms, as the best model has their constants.
  Terms required() const;
  // Null if there is no model of that length.
  const Model* at(int length) const;
  // The model of least score, with its cost counted `parsimony` times, among those of up to `longest` terms or
  // `reach`, whichever is more.
  const Model& best(double parsimony = 1, int reach = 0) const;
  double best_score() const { return entries_[best().size()]->score; }

  // Every model kept, by ascending length.
  std::vector<const Model*> models() const;
  // When each row is left out.
  double error_at(int length) const { return entries_[length]->error; }

  // The most terms that the user's settings allow; and that are worth trying, unless many plain columns matter.
  const int limit;
  int longest;

 private:
  struct Entry {
    Model model;
    double error, score;
  };

  // The model without the terms whose weights go against a monotone column.
  MaybeModel with_right_signs(Model model) const;

  const Regression& regression_;
  Monitor& monitor_;
  int required_ = 0;  // how many
  std::vector<std::optional<Entry>> entries_;
  Terms candidates_;
  std::unordered_set<std::uint64_t> offered_;
};

std::uint64_t key_of(const Terms& terms);

}  // namespace termwise
