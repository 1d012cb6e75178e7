// The thresholds that shape what a fit returns, each with its reason. Those of the search for laws are in
// laws/policy.hpp; a number that only guards arithmetic stands beside its use.
//
// Errors are shares of the target's variance. Costs are in chi-square: a term pays for itself when it lowers
// evidence * log(error) by its cost, where the evidence is about the number of rows. The costs and the amounts of work
// were set on real tables, where the scores are flat around them; benchmarks/ablation.py shows what each step earns.
#pragma once

namespace termwise {

struct Policy {
  double exact_error = 1e-15;    // rounding in the data alone leaves this much
  double law_error = 0.01;       // below this a law shows: measured laws are rarely noisier than 10%
  double lawlike_error = 0.03;   // below this one may be near
  double most_noise = 0.5;       // a fit that leaves more may have missed the law altogether
  double most_law_weight = 100;  // standardised; terms that cancel more than this are a derivative in disguise

  double most_evidence = 3000;     // past this, more rows would let ever longer terms pay for ever smaller gains
  double most_law_evidence = 400;  // what a law leaves matters little, and it should be stated plainly,
  double few_law_rows = 40;        // so rows beyond these count for half

  double constant_cost = 4;    // a free constant takes 1 from noise on average, and rarely over 4
  double free_power_cost = 9;  // an odd exponent is harder to read than any other constant

  struct Rows {
    int growth = 5000;  // show every term that is worth reading
    // How many folds. Few rows can spare few; many are scored well by three.
    int leave_one_out = 12, ten_folds = 60, five_folds = 2000;
    int most_searches = 20;            // further folds share searches,
    int shared_searches = 12;          // so many, the fewest that each see over nine tenths of the rows,
    double shared_training = 0.9;      // if a shared one still sees this share of a fold's training rows
    int most_draws = 3;                // of a large table's sample, each with the rows that the last one missed
    int most_joined = 256;             // such rows in one draw: enough of any rare level to fit and to score it
    double least_joined_loss = 0.02;   // as a share of all; less moves no score that is printed
    double least_rejoined_loss = 0.1;  // after a second draw, since each new equation has its own worst rows
    int discrete_outcomes = 12;        // a target with no more values than this, each recurring, is discrete
    double spared_gaps = 0.3;          // of the rows; so many with gaps may be left out of the search for a law
    double chance_repeats = 3;         // times what chance gives, since like rows do have like targets
    // Of how much better an equation does on its own rows than held out: what the luck of the search adds to the
    // score's standard error. With it, two standard errors cover the score on fresh rows about 95 times in 100.
    double search_luck = 0.75;
  } rows;

  // Where new rows may lie.
  struct Box {
    double margin = 0.2;              // beyond each end by this share of the way from there to the mean,
    int tail_rows = 4;                // or by the span of so many outermost rows, which is wide where a tail is long
    double skewness_of_a_size = 0.6;  // a positive column that leans this much is a size, and stays positive,
    double skewness_of_its_logarithm = 1.2;  // unless its logarithm leans this far back, as when it piles up at zero
  } box;

  // What a term may be, and what it costs to state.
  struct Terms {
    double thrift = 1.3;         // a search tries so many terms that some gain more than their share by chance
    double naming = 1.5;         // times the logarithm of the choices: about what the best of so many tries gains
    double further_bend = 0.1;   // each further function or bracket in one term is this much harder to read,
    int most_bends = 3;          // and more than these cannot be read
    double highest_power = 16;   // above that of any law in use
    double wrong_dimension = 8;  // as for the two constants that would make up the target's unit
    double log_transform = 16, power_transform = 7;  // as much to read as a function with a constant, or a power
    double fewest_hinge_rows = 8;                    // a hinge that holds fewer can fit a gross error
    double least_bent_share = 0.02;                  // of the rows; a hinge that bends fewer is a line in disguise,
    double straightest_bend = 0.97;  // as is a function of a sum that it follows with this squared correlation
    double cancelling_weights = 20;  // the squares of standardised weights beyond which new rows undo the cancelling
  } terms;

  // What a term costs beyond that, for what the data cannot vouch for.
  struct Risk {
    double by_columns[3] = {0.7, 1.1, 1.3};  // times the cost: a curve in one column is likelier than a mix of more
    double wave = 0.08, nesting = 0.01;      // of the evidence: outside a law, these must cut the error by so much
    double most_doubt = 1500;                // rows, beyond which a smaller share will do
    double bent_trend = 0.25;                // of the evidence, for each bend in a trend in time,
    double cycle_turns = 4;                  // as is a wave that turns fewer times than this
    double noise_power = 0.35;  // of how much noisier a term's rows are than the rest, where chance gains more
    double leverage = 0.18;     // of the evidence, for each unit of the odds that one row holds the term's variance,
    double least_leverage_evidence = 100;  // but with no less evidence than this, since few rows risk the most
    double lone_row = 0.9;                 // the share above which a flag marks one row, among more than ten
    double law_leverage = 30;
    // A term with a factor whose variance lies this much between groups describes them. It costs so many times more
    // where they are few, and half of that with so many. Likewise any curve costs up to twice as much.
    double between_groups = 0.95, group_factor = 3, few_groups = 20;
    double ample_cells = 40, least_curve_price = 0.25;  // in a smaller table a curve costs less, down to this share
    double overshoot = 4, law_overshoot = 0.5;  // for each e-fold by which the wide box stretches the term's range
    double law_edge = 8;                        // for a law that is undefined in the wide box,
    double law_gap = 30, law_gap_share = 0.5;   // and in the box itself: this, and this share of the evidence
  } risk;

  // The working problem of a logistic or Poisson loss.
  struct Chance {
    double longest_step = 8;         // in log odds or log rate; a row further off has more weight and a nearer response
    double least_weight = 0.03;      // of the mean, so that a model cannot ignore the rows that the last was sure of
    double least_dispersion = 0.6;   // of outcomes; where they scatter less, a gain is not the surer for it
    double count_dispersion = 0.85;  // of Pearson's, which a few large counts push too high
    double logistic_penalty = 0.1;   // keeps the weights finite where a term separates the classes
    double least_count = 5;          // counts start this near zero,
    double least_variance = 0.5;     // and have this much variance for each unit of mean, which ratings lack
  } chance;

  struct Growth {
    int usual_terms = 20, most_terms = 100;            // the latter only where many plain columns matter,
    int room_for_curves = 10;                          // and then with so many others beside them
    int pilot_terms = 12;                              // of a first linear model, which shows the noise
    int usual_linear_terms = 30;                       // a longer one is sought only if
    double crowded_share = 0.8;                        // this share of those pay
    double linear_thrift = 0.5, working_thrift = 0.6;  // growth works from a model a little longer than pays

    double work_per_row = 2500, overhead_rows = 400;  // of one stage; more finds no better terms
    double lesser_work = 0.5;                         // the share for shapes, a second pass, and beside a law
    int curve_rounds = 2, product_rounds = 8, shape_rounds = 5, wave_rounds = 3;
    int free_rounds = 6, long_form = 6;        // further rounds for a form longer than this,
    double steep_round = 0.9;                  // while each leaves less than this share of the error
    double idle_gain = 2, idle_share = 0.005;  // a round that gains less, or less than this of the evidence, is idle
    double second_pass = 0.05;                 // of the evidence: a larger gain leaves the view from which it was found
    double least_curvature = 20;               // gained by curves and products; with less, nothing richer will show,
    double close_error = 0.1;                  // unless the error is under this
    double close_lead = 0.2;                   // a logarithm may leave this little only by standing in for a product
    double promising_trial = 0.1;              // of the evidence: a trial this near the best is worth tuning in full

    int rich_columns = 12, leading_columns = 128;  // get every factor, twice as many the plain ones; get themselves
    int proposals = 100, short_proposals = 25;     // kept from the working model; from the shortest ones
    int subset_beam = 2, further_lengths = 4;      // of each subset search, and how far past the working model it goes
    int trial_steps = 10, settling_steps = 6, final_steps = 25;  // of tuning
    double precise_error = 1e-3;                                 // below this, every tuning is a final one
  } growth;

  // The factors of one column with which growth starts. Tuning moves their constants.
  struct Factors {
    double knots[5] = {0.1, 0.3, 0.5, 0.7, 0.9}, centres[3] = {0.2, 0.5, 0.8};  // quantiles of hinges; steps and peaks
    double rates[2] = {-1, 0.5};  // of exponentials, for each standard deviation: a decay is safer than a growth
    double step_rate = 2, peak_rate = 1.5;
    double largest_exponent = 50;           // at the mean; beyond it a weight is too large or small to read
    double long_tail = 3, log_shift = 0.3;  // a column that reaches so much further up than down gets a shifted log
    int quantile_rows = 1024;
    int most_codes = 32, rows_per_code = 4;  // whole values that are this few and recur this often may be codes,
    double code_spacing = 1.5;               // if they lie this close together
    int indicators = 12, multiplied_indicators = 3;  // of a column's commonest labels
    int overtones = 5;                               // give a season any shape that is worth reading
    double least_seasons = 0.7;                      // of a period that the dates must span
    int ratio_partners = 4;                          // like columns, for the logarithm of a ratio
  } factors;

  struct Lookups {
    double cost = 0.7;  // of their degrees of freedom: levels that are named apart usually do differ
    double number_cost = 3.5, number_fee = 12;       // times that, and besides: numbers more often follow a curve
    int columns = 6, slopes = 6, slope_parents = 3;  // tried in one round
    int highest_code = 10000;                        // of a whole number that serves as a label
    double code_spacing = 5;    // numbers that lie further apart are measurements, whose order matters
    double most_discount = 20;  // with many levels, one in proportion would let noise pay for a lookup
    double lone_level = 2;      // standard deviations of the other levels, beyond which one row's is taken for an error
    double merge = 1;           // levels closer than this share a value, at almost no loss,
    double cluster = 8, cluster_gap = 40;  // as do those closer than the first, if the rest are beyond the second
  } lookups;

  struct Waves {
    int columns = 12, paired = 6, trials = 4;
    double least_peak = 12, least_share = 0.05;  // in chi-square, and of the error: noise gives peaks up to these
    double paired_error = 0.2;                   // below it, pairs are also tried beside their columns' terms
    double large_gain = 0.3;                     // of the evidence: a wave so strong may have hidden another
  } waves;

  // Choosing the model to return.
  struct Choice {
    double curved_thrift = 0.7;  // of a curved term's cost: prediction needs less proof than a law does
    double first_curve = 4;      // so that a line is not bent by chance
    double first_term = 1.2, first_term_choices = 4;  // times log(columns * choices): noise seldom gets any term
    double naming = 0.9, crowding = 1.4;  // of the logarithm of the ways to pick the columns; more where rows are few
    double clutter = 2, clutter_gain = 100;  // for each term, reached as the model's gain does this many times that
    double least_share = 2e-4;               // of the target's variance: a term that explains less is not worth reading
    int free_parameters = 2;                 // beyond these, each uses up a row of evidence
    double rough_rounding = 0.25;            // of the distance by which a law's constants may move to round values
    int further_lengths = 2;                 // shown beyond the chosen one

    // All the columns with a ridge penalty, against a choice among them.
    int dense_terms = 16;               // more cannot be read
    double dense_share = 0.75;          // of the columns, which the masks leave
    double dense_gain = 3;              // over the mean, or it is noise
    double luck = 1.3, luck_reach = 8;  // of its cost that a chosen term owes to the search, fading over so many costs
    double idle_strength = 0.4;         // in chi-square: even then, a weight this near zero predicts nothing
    double dense_clutter = 1.5, dense_clutter_gain = 200;

    double ridge = 1.5;          // times the Bayes estimate of the penalty, since chosen weights are too large
    double least_ridge = 0.005;  // less changes no prediction, and is not worth explaining
    int short_form = 2;          // the weights of so few terms are taken at their word,
    double weak_error = 0.6;     // unless they leave more than this

    double intercept_errors = 3, intercept_loss = 1e-3;  // an intercept within so many standard errors of zero goes,
                                                         // if the error rises by less than this
  } choice;

  // Bounds on an approximation, in widths of the target's range.
  struct Ceilings {
    double runaway = 2, room = 0.02;       // a form that can pass the range by the first is held within the second
    double far_reach = 8;                  // a long tail brings a row so many margins of the wide box out now and then,
    double far_runaway = 4, far_room = 1;  // where the same holds with these
    double straight = 1.2;  // a term that goes no more than so many times as far as a line would is taken for one
    double law_margin = 8;  // times its cost, which a noisy law must gain to go without them
  } ceilings;

  // Choosing the loss.
  struct Objectives {
    double skewness = 0.5;    // of a target for which a logarithm is worth growing
    double size_ratio = 100;  // of its large to its small values, for the relative loss where it has both signs
    double transform = 3;     // the cost of a logarithm outside a law: one choice among few
    // For each row, so much more likelihood shows errors that span decades, where squared error heeds only the largest.
    double decisive = 1.5;
    double decisive_deviance = 0.25, decisive_log_deviance = 1;  // but only if the relative errors are this small
    // Otherwise squared error decides, with this much of the likelihood counted beside it.
    double relative_trust = 0.05, count_trust = 1;
    // A fit under squared error owes this share of its cost to luck, for each unit by which its errors are uneven. But
    // luck does not cut an error to under a third.
    double uneven_luck = 0.35, most_luck = 1.2;
  } objectives;

  struct Outliers {
    int fewest_rows = 10;                // fewer cannot tell an error from the signal
    double false_alarms = 0.05;          // expected in a whole table, before the margin
    double margin = 1.5, few_rows = 10;  // on the reach of ordinary errors; twice that with so few rows
    double shape_rows = 30;              // below these, the shape of a tail is mostly chance
    double least_error = 0.3;            // of the target's spread; a smaller error bends no equation
    double most_share = 0.15;            // of the rows; more are not accidents
    int neighbours = 3;
    double shared_error = 0.2;     // neighbours with this share of a row's error show a pattern that the model lacks,
    double chance_deviations = 5;  // if such rows are so many deviations commoner than chance would have them
    double rare_share = 0.02;      // of the rows; a flag or a label so rare may explain a wild target
    double stray_gap = 30;         // a cell so many times as far out as any other may be a code for a gap
    double code_gap = 5;           // as may a target that recurs so many times as far out
    double suspect_reach = 0.5, suspect_loss = 0.4;  // errors this far out that hold this much of the loss are tried
    double bending_loss = 0.1;  // errors that hold less have not bent the form, and need no new search
    int most_searches = 4;      // each sets aside the gross errors that the one before showed
  } outliers;
};

inline constexpr Policy kPolicy{};

}  // namespace termwise
