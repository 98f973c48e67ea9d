- id: columns-codes
  question: q1
  title: codes 0, 1, 2 in place of dummies
  hint: One column of codes forces the categories into equal steps. Each needs a column that only says yes or no.
  lesson: reference-category#codes-are-not-quantities
  code: |
    def dummy_columns(values, categories, reference):
        return pd.DataFrame({"code": [categories.index(value) for value in values]})

- id: columns-codes-bare
  question: q1
  title: a list of codes in place of a table of dummies
  hint: A category's place in the list is not an amount of anything. Ask a yes or no question for each category.
  lesson: reference-category#codes-are-not-quantities
  code: |
    def dummy_columns(values, categories, reference):
        return [categories.index(value) for value in values]

- id: columns-all-k
  question: q1
  title: a column for every category
  hint: Your columns add up to the intercept's column of ones, so the coefficients could not be told apart.
  lesson: reference-category#why-not-keep-all-the-dummies
  code: |
    def dummy_columns(values, categories, reference):
        return pd.DataFrame({c: [int(value == c) for value in values] for c in categories})

- id: columns-first-dropped
  question: q1
  title: dropping the first category, not the reference
  hint: The caller chooses which category has no column. Where do you use the argument reference?
  lesson: reference-category#changing-the-reference
  code: |
    def dummy_columns(values, categories, reference):
        return pd.DataFrame({c: [int(value == c) for value in values] for c in categories[1:]})

- id: columns-drop-first
  question: q1
  title: leaving the choice of reference to drop_first
  hint: drop_first drops whichever value comes first in sorted order. It knows nothing of your other two arguments.
  lesson: dummies#dummies-in-pandas
  code: |
    def dummy_columns(values, categories, reference):
        return pd.get_dummies(values, drop_first=True, dtype=int)

- id: columns-from-values
  question: q1
  title: columns taken from the values present
  hint: get_dummies sees only the values, and sorts them. Which argument says what columns a fitted model expects?
  lesson: dummies#dummies-in-pandas
  code: |
    def dummy_columns(values, categories, reference):
        return pd.get_dummies(values, dtype=int).drop(columns=reference)

- id: columns-sorted
  question: q1
  title: columns in sorted order
  hint: The columns are right, but a model matches them to its coefficients by position. Which order was asked for?
  lesson: dummies#dummies-in-pandas
  code: |
    def dummy_columns(values, categories, reference):
        names = sorted(set(categories) - {reference})
        return pd.DataFrame({c: [int(value == c) for value in values] for c in names})

- id: columns-absent-skipped
  question: q1
  title: no column for a category that does not occur
  hint: A fitted model has a coefficient for that category, whether or not this batch of rows contains it.
  lesson: dummies#dummies-in-pandas
  code: |
    def dummy_columns(values, categories, reference):
        names = [c for c in categories if c in values and c != reference]
        return pd.DataFrame({c: [int(value == c) for value in values] for c in names})

- id: slope-main-only
  question: q2
  title: the main coefficient as the slope
  hint: That is the slope only where the other input is 0. Which other term contains this input?
  lesson: interactions#the-slope-depends-on-the-other-input
  code: |
    def interaction_slope(b_main, b_product, other):
        return b_main

- id: slope-product-only
  question: q2
  title: dropping the main term
  hint: Your slope is 0 whenever the other input is 0. Is that true of the model?
  lesson: interactions#keep-the-main-terms
  code: |
    def interaction_slope(b_main, b_product, other):
        return b_product * other

- id: slope-other-ignored
  question: q2
  title: adding the two coefficients as they are
  hint: Your slope is the same at every value of the other input. An interaction means that it is not.
  lesson: interactions#a-product-is-a-new-column
  code: |
    def interaction_slope(b_main, b_product, other):
        return b_main + b_product

- id: slope-both-scaled
  question: q2
  title: multiplying both coefficients by the other input
  hint: Look at the model's two terms that contain this input. Do both contain the other input too?
  lesson: interactions#the-slope-depends-on-the-other-input
  code: |
    def interaction_slope(b_main, b_product, other):
        return (b_main + b_product) * other

- id: lines-differences-as-line
  question: q3
  title: β̂₂ and β̂₃ as the second line
  hint: Those two are differences between the lines. When D is 1, do the first two terms go away?
  lesson: group-lines#a-dummy-times-a-number
  code: |
    def group_lines(b0, b1, b2, b3):
        return (b0, b1), (b2, b3)

- id: lines-parallel
  question: q3
  title: one slope for both groups
  hint: Your lines are always parallel. What does the product XD become when D is 1?
  lesson: group-lines#the-gap-between-the-lines
  code: |
    def group_lines(b0, b1, b2, b3):
        return (b0, b1), (b0 + b2, b1)

- id: lines-crossed-terms
  question: q3
  title: β̂₂ and β̂₃ in each other's places
  hint: Only a term that contains X can change a slope. Which of the two does?
  lesson: group-lines#a-dummy-times-a-number
  code: |
    def group_lines(b0, b1, b2, b3):
        return (b0, b1), (b0 + b3, b1 + b2)

- id: lines-slope-first
  question: q3
  title: each slope before its intercept
  hint: All four numbers are right. Read the order that the question asks for within a pair.
  lesson: group-lines#a-dummy-times-a-number
  code: |
    def group_lines(b0, b1, b2, b3):
        return (b1, b0), (b1 + b3, b0 + b2)

- id: lines-flat
  question: q3
  title: four numbers in a row
  hint: All four numbers are right. The question asks for two lines, each a pair of its own.
  lesson: group-lines#a-dummy-times-a-number
  code: |
    def group_lines(b0, b1, b2, b3):
        return b0, b1, b0 + b2, b1 + b3

- id: t-df-n-minus-p
  question: q4
  title: n − p degrees of freedom
  hint: Every fitted coefficient uses up a degree of freedom. X has p columns, but how many coefficients did you fit?
  lesson: t-statistics#the-exact-test
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / np.sqrt(rss / (n - p) * np.diag(np.linalg.inv(A.T @ A)))

- id: t-df-n
  question: q4
  title: n degrees of freedom
  hint: RSS / n is the MSE. It understates the variance of the errors, because the fit has already adapted to these rows.
  lesson: t-statistics#the-exact-test
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / np.sqrt(rss / n * np.diag(np.linalg.inv(A.T @ A)))

- id: t-df-intercept-twice
  question: q4
  title: counting the intercept twice
  hint: p counts the columns of X as it was given. Did you count them after adding the ones?
  lesson: t-statistics#the-exact-test
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / np.sqrt(rss / (n - A.shape[1] - 1) * np.diag(np.linalg.inv(A.T @ A)))

- id: t-variance-for-se
  question: q4
  title: a variance in place of the SE
  hint: An SE is in the units of its coefficient, so that t has none. You divided by something in squared units.
  lesson: t-statistics#estimates-vary
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / (rss / (n - p - 1) * np.diag(np.linalg.inv(A.T @ A)))

- id: t-no-error-variance
  question: q4
  title: an SE that ignores the residuals
  hint: Noisier data should give larger SEs. Where does the RSS enter yours?
  lesson: t-statistics#estimates-vary
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / np.sqrt(np.diag(np.linalg.inv(A.T @ A)))

- id: t-elementwise-inverse
  question: q4
  title: inverting entry by entry
  hint: On an array, 1 / M and M ** -1 work on each entry alone. That is not the inverse of a matrix.
  lesson: t-statistics#the-t-statistic
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return b / np.sqrt(rss / (n - p - 1) * np.diag(1 / (A.T @ A)))

- id: t-sign-lost
  question: q4
  title: dropping the sign of t
  hint: The working rule ignores the sign, but t itself keeps it, to say on which side of 0 the estimate lies.
  lesson: t-statistics#the-t-statistic
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return abs(b) / np.sqrt(rss / (n - p - 1) * np.diag(np.linalg.inv(A.T @ A)))

- id: t-se-returned
  question: q4
  title: stopping at the standard errors
  hint: Your SEs are right. A t statistic compares each of them with something.
  lesson: t-statistics#the-t-statistic
  code: |
    def t_statistics(X, y):
        A = np.column_stack([np.ones(len(X)), X])
        b = np.linalg.lstsq(A, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - A @ b) ** 2), X.shape
        return np.sqrt(rss / (n - p - 1) * np.diag(np.linalg.inv(A.T @ A)))

- id: t-no-ones
  question: q4
  title: fitting with no intercept
  hint: You have one t too few. X is not yet the design matrix.
  lesson: two-parents#the-same-fit-in-numpy
  code: |
    def t_statistics(X, y):
        b = np.linalg.lstsq(X, y, rcond=None)[0]
        rss, (n, p) = np.sum((y - X @ b) ** 2), X.shape
        return b / np.sqrt(rss / (n - p - 1) * np.diag(np.linalg.inv(X.T @ X)))

- id: rule-boundary
  question: q5
  title: rejecting on the boundary
  hint: Read the rule again. What does it say when t is exactly at the cut-off?
  lesson: t-statistics#the-working-rule
  code: |
    def rejects_zero(t):
        return abs(t) >= 2

- id: rule-one-sided
  question: q5
  title: no absolute value of t
  hint: An estimate far below 0 is as much evidence against 0 as one far above it. If you did write abs, look at where its bracket closes.
  lesson: t-statistics#the-working-rule
  code: |
    def rejects_zero(t):
        return t > 2

- id: rule-reversed
  question: q5
  title: rejecting when t is small
  hint: A t near 0 is just what a true coefficient of 0 tends to give. Is that a reason to reject 0?
  lesson: t-statistics#the-working-rule
  code: |
    def rejects_zero(t):
        return abs(t) <= 2

- id: rule-normal-cut-off
  question: q5
  title: the normal curve's cut-off
  hint: 1.96 is the exact cut-off for a very large sample. The question asks for the lesson's working rule.
  lesson: t-statistics#the-working-rule
  code: |
    def rejects_zero(t):
        return abs(t) > 1.96

- id: count-inputs
  question: q6
  title: counting inputs in place of columns
  hint: p counts what is in the design matrix. How many columns does a category turn into, and how many do its products?
  lesson: t-statistics#the-exact-test
  code: |
    q6_columns = 2
    q6_degrees_of_freedom = mine.flats - 3

- id: count-all-dummies
  question: q6
  title: a dummy for every district
  hint: One district is the reference. Does it have a dummy, or a product?
  lesson: dummies#more-than-two-categories
  code: |
    q6_columns = 1 + 2 * mine.districts
    q6_degrees_of_freedom = mine.flats - q6_columns - 1

- id: count-n-minus-p
  question: q6
  title: n − p degrees of freedom
  hint: One fitted coefficient is not among the p columns, and it uses up a degree of freedom too.
  lesson: t-statistics#the-exact-test
  code: |
    q6_degrees_of_freedom = mine.flats - q6_columns

- id: count-n
  question: q6
  title: n degrees of freedom
  hint: That is the number of rows. Fitting the coefficients uses some of them up.
  lesson: t-statistics#the-exact-test
  code: |
    q6_degrees_of_freedom = mine.flats

- id: decide-against-zero
  question: q6
  title: testing against 0
  hint: The tested value is usually 0, but not here. From where should the distance be measured?
  lesson: t-statistics#the-t-statistic
  code: |
    q6_t_against_one = mine.estimate / mine.se

- id: decide-drop-main-term
  question: q6
  title: dropping a main term that is not significant
  hint: With a product in the model, a main coefficient is a slope at one arbitrary point. What would forcing it to 0 claim?
  lesson: interactions#keep-the-main-terms
  code: |
    q6_terms_to_keep = "product and price"

- id: decide-drop-main-terms
  question: q6
  title: dropping both main terms
  hint: A product alone gives different predictions when you move the zero of either scale. What protects a model from that?
  lesson: interactions#keep-the-main-terms
  code: |
    q6_terms_to_keep = "product only"

- id: ads-main-as-slope
  question: q7
  title: radio's main coefficient as its slope
  hint: That is radio's slope in a market with no TV at all.
  lesson: interactions#the-slope-depends-on-the-other-input
  code: |
    q7_radio_slope = b_ads[2]

- id: ads-wrong-main
  question: q7
  title: starting from TV's coefficient
  hint: The slope is radio's, and TV is the other input. Whose main coefficient does that call for?
  lesson: interactions#the-slope-depends-on-the-other-input
  code: |
    q7_radio_slope = interaction_slope(b_ads[1], b_ads[3], mine.tv)

- id: ads-rounded-early
  question: q7
  title: rounding before multiplying
  hint: A tiny rounding error in the product's coefficient grows when you multiply it by the budget. Round at the end.
  lesson: interactions#tv-and-radio
  code: |
    q7_radio_slope = interaction_slope(0.0289, 0.0011, mine.tv)

- id: ads-wrong-position
  question: q7
  title: newspaper's t in place of the product's
  hint: The intercept's t comes first, so every column's t is one place further on.
  lesson: t-statistics#reading-a-regression-table
  code: |
    q7_newspaper_t = t_paper[2]

- id: credit-constant-gap
  question: q8
  title: β̂₂ as the gap at every rating
  hint: The lines are not parallel, so the gap changes along them. Where does it equal the dummy's coefficient?
  lesson: group-lines#the-gap-between-the-lines
  code: |
    q8_student_gap = b_credit[2]

- id: credit-gap-product-only
  question: q8
  title: a gap from the slopes alone
  hint: That is how much the gap has grown since a rating of 0. Did the lines start from the same point?
  lesson: group-lines#the-gap-between-the-lines
  code: |
    q8_student_gap = b_credit[3] * mine.rating

- id: credit-fitted-as-true
  question: q9
  title: taking the fitted slopes for the true ones
  hint: Two fitted lines are almost never exactly parallel. Is the difference large beside its standard error?
  lesson: group-lines#students-and-credit-card-debt
  code: |
    q9_student_slope = "steeper"

- id: credit-null-accepted
  question: q9
  title: taking a failure to reject as proof
  hint: A small t says that 0 is among the values that the data allow. Is it the only one?
  lesson: t-statistics#the-working-rule
  code: |
    q9_student_slope = "equal"

- id: credit-gap-everywhere
  question: q9
  title: reading the dummy as if there were no product
  hint: One number can be the gap everywhere only between parallel lines. Does this model force them to be?
  lesson: group-lines#the-gap-between-the-lines
  code: |
    q9_dummy_meaning = "every rating"

- id: ads-significant-as-cause
  question: q9
  title: taking significance for cause
  hint: A large t rules out luck. Does it rule out that the company spent most where it already expected to sell most?
  lesson: t-statistics#what-significance-does-not-show
  code: |
    q9_radio_causes = "shown"
