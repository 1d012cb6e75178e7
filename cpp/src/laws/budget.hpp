// How much work the data deserve, judged by what the best formula so far leaves of them.
#pragma once

#include "laws/jury.hpp"

namespace termwise::laws {

class Budget {
 public:
  explicit Budget(const Subject& subject);

  // Notes the error of a formula on an episode's rows. One that the jury could not take may still show that the data
  // are cleaner than its verdict suggests.
  void note(double error) { least_error_ = std::min(least_error_, error); }

  bool leaves_noise(const Verdict& verdict) const;
  // In all, beyond the quick look.
  double allowance(const std::optional<Verdict>& verdict) const { return scale_ * usual_allowance(verdict); }

 private:
  // Whether the search has come much closer on its own rows than this formula does.
  bool is_outdone(const Verdict& verdict) const;
  // Errors of another shape than the bell are most likely noise too, if a plain formula leaves no trace in them.
  bool is_plain_with_noise(const Verdict& verdict) const;
  double usual_allowance(const std::optional<Verdict>& verdict) const;
  // For a remainder that is large and rough, as noise is, and as an intricate formula's is too.
  double blind_allowance(bool is_like_noise, double cost) const;

  const Subject& subject_;
  double effort_, scale_;
  double least_error_ = 1;
};

}  // namespace termwise::laws
