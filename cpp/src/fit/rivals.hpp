// How far the chosen form can be believed: the other forms that fit about as well, and whether it is a law.
#pragma once

#include "model/criterion.hpp"
#include "model/draft.hpp"

namespace termwise {

struct Belief {
  struct Member {
    Draft draft;
    double probability = 0;
    int rival = 0;  // the first member that agrees with this one beyond the data, which may be itself
  };

  std::vector<Member> ensemble;  // distinct forms, the chosen one first and then by falling probability
  bool is_law = false;
};

// `chosen` is the draft of the best candidate.
Belief weigh_rivals(const Candidate& best, Candidates candidates, const Draft& chosen);

}  // namespace termwise
