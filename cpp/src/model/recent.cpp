#include "model/recent.hpp"

#include "linalg/ridge.hpp"
#include "model/model.hpp"

namespace termwise {
namespace {

constexpr int kLeastLongModel = 24;  // a shorter one is as quick to work out afresh
constexpr int kTermsPerChange = 16;  // for an update of the leverages to be quicker than that

// Where each term is among the others; -1 if it is not.
Indices places_among(const Terms& terms, const Terms& others) {
  Indices places;
  for (const TermPtr& term : terms) {
    const auto found = std::find(others.begin(), others.end(), term);
    places.push_back(found == others.end() ? -1 : static_cast<int>(found - others.begin()));
  }
  return places;
}

Indices without_place(const Indices& places) {
  Indices result;
  for (int t = 0; t < count(places); ++t) {
    if (places[t] < 0) result.push_back(t);
  }
  return result;
}

// What the terms at `some` add to the leverages of the rest. Their columns of the inverse Gram matrix mix the terms
// into a basis of just that part of the span, whose own Gram matrix is their block of the inverse.
Arr added_leverages(const Terms& terms, const Mat& factor, const Indices& some, Index length) {
  Mat inverse = Mat::Zero(count(terms), count(some)), mixed = Mat::Zero(length, count(some));
  for (int s = 0; s < count(some); ++s) {
    inverse(some[s], s) = 1;
    solve_ldlt(factor.data(), count(terms), count(terms), &inverse(0, s));
  }
  for (int t = 0; t < count(terms); ++t) {
    for (int s = 0; s < count(some); ++s) mixed.col(s).array() += inverse(t, s) * terms[t]->unit;
  }
  Mat block = inverse(some, Eigen::placeholders::all);
  Vec scratch(count(some));
  factor_ldlt(block.data(), count(some), scratch.data());
  return leverages_of(pointers_to(mixed), block, length);
}

}  // namespace

Arr leverages_of(const Pointers& columns, const Mat& factor, Index length) {
  const Mat basis = orthonormal_basis(columns, length, factor.data());
  Arr result = Arr::Zero(length);
  for (Index t = 0; t < basis.cols(); ++t) result += basis.col(t).array().square();
  return result;
}

Mat RecentModels::gram(const Terms& terms, Index length) {
  const Pointers units = units_of(terms);
  if (count(terms) < kLeastLongModel) return gram_of(units, length);
  Indices places = places_among(terms, gram_terms_);
  const Indices fresh = without_place(places);
  if (2 * count(fresh) > count(terms)) {
    gram_ = gram_of(units, length);
  } else {
    for (int t : fresh) places[t] = 0;
    gram_ = Mat(gram_(places, places));
    const Mat products = dots(units, pick(units, fresh), length);
    gram_(Eigen::placeholders::all, fresh) = products;
    gram_(fresh, Eigen::placeholders::all) = products.transpose();
  }
  gram_terms_ = terms;
  return gram_;
}

Arr RecentModels::leverages(const Terms& terms, const Mat& factor, Index length) {
  if (count(terms) < kLeastLongModel) return leverages_of(units_of(terms), factor, length);
  const Indices added = without_place(places_among(terms, leverage_terms_));
  const Indices dropped = without_place(places_among(leverage_terms_, terms));
  if (kTermsPerChange * (count(added) + count(dropped)) > count(terms)) {
    leverages_ = leverages_of(units_of(terms), factor, length);
  } else {
    leverages_ +=
        added_leverages(terms, factor, added, length) - added_leverages(leverage_terms_, factor_, dropped, length);
  }
  leverage_terms_ = terms;
  factor_ = factor;
  return leverages_;
}

}  // namespace termwise
