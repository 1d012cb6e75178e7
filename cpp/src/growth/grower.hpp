// Growth on one frame: rounds of proposing terms, searching subsets and tuning, one vocabulary after another.
#pragma once

#include "growth/archive.hpp"
#include "growth/moves.hpp"

namespace termwise {

class Grower {
 public:
  Grower(const Data& data, const Indices& rows, const GrowthOptions& options, Transform transform, Scope scope,
         bool lawful, Monitor& monitor);

  // Vocabularies must come in order. `seeds` are forms to try as well; `share` is of the usual effort.
  Ladder grow(Vocabulary vocabulary, const std::vector<Form>& seeds, double share);
  // Looks for a short law in any vocabulary, and says whether it found any term at all.
  bool look_for_law();
  // The terms with their constants tuned and rounded.
  Terms polished(const Terms& terms) const;

  const Frame& frame() const { return frame_; }
  const Model& best() const { return archive_.best(); }
  // Up to the length past which terms stop paying.
  Ladder ladder() const;
  // Whether the target follows the columns so closely that a law may be behind it.
  bool is_lawlike() const;

 private:
  static constexpr int kLawTerms = 6;

  void allow(double effort) { limit_ = frame_.effort + effort; }
  bool is_spent() const { return frame_.effort > limit_ || monitor_.out_of_time(); }
  void grow_linear(int longest);
  Ladder shortened();
  void try_power_laws();
  std::vector<Model> bent_laws() const;
  void try_pairs(int longest);
  void try_shapes();
  void try_exponentials();
  void try_polynomials();
  void run_rounds(Vocabulary vocabulary, int rounds, int most = std::numeric_limits<int>::max());
  void make_room(const Model& model);
  void expand(const Model& model, Vocabulary vocabulary, bool first, int keep);
  void run_trials(const std::vector<Trial>& trials);
  void settle(const Model& model);
  void try_form(const Form& form);
  void seek_laws();
  void seek_waves(const Model& model, bool afresh, int paired = 6);

  Indices law_columns() const;
  // Columns by how much they may matter: those of the model, then by their relation to its residual.
  Indices leading_columns(const Model& model, int most, const std::function<bool(int)>& eligible) const;

  const GrowthOptions& options_;
  Monitor& monitor_;
  Frame frame_;
  Dictionary dictionary_;
  Archive archive_;
  Terms columns_;  // each as a term, or null
  MaybeModel linear_;
  double limit_ = 0;  // on the frame's effort
  std::unordered_set<std::uint64_t> expanded_, settled_;
};

}  // namespace termwise
