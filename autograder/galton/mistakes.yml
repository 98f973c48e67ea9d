- id: line-sds-inverted
  question: q1
  title: the ratio of the SDs upside down
  hint: A slope is in units of y per unit of x. What units does your ratio have?
  lesson: galton-line#with-numpy
  code: |
    def fit_line(x, y):
        slope = np.corrcoef(x, y)[0, 1] * np.std(x) / np.std(y)
        return np.mean(y) - slope * np.mean(x), slope

- id: line-swapped
  question: q1
  title: intercept and slope swapped
  hint: Both numbers are right. np.polyfit and linregress use another order than this question does.
  lesson: galton-line#with-scipy
  code: |
    def fit_line(x, y):
        return tuple(np.polyfit(x, y, 1))

- id: line-ddof
  question: q1
  title: a covariance and a variance with different divisors
  hint: By default np.cov divides by n − 1, and np.var by n. The two cancel only if they match.
  lesson: galton-line#with-numpy
  code: |
    def fit_line(x, y):
        slope = np.cov(x, y)[0, 1] / np.var(x)
        return np.mean(y) - slope * np.mean(x), slope

- id: line-no-intercept
  question: q1
  title: a line forced through the origin
  hint: Your line has no intercept to fit. Which point does the least squares line always pass through?
  lesson: galton-line#what-makes-a-line-the-best
  code: |
    def fit_line(x, y):
        return 0, np.sum(x * y) / np.sum(x**2)

- id: line-r-as-slope
  question: q1
  title: the correlation as the slope
  hint: r counts SDs of y per SD of x. What would turn that into the units of the data?
  lesson: galton-line#what-makes-a-line-the-best
  code: |
    def fit_line(x, y):
        slope = np.corrcoef(x, y)[0, 1]
        return np.mean(y) - slope * np.mean(x), slope

- id: line-no-r
  question: q1
  title: a slope without the correlation
  hint: Your slope would be the same for a shapeless cloud as for a perfect line. What tells those apart?
  lesson: galton-line#what-makes-a-line-the-best
  code: |
    def fit_line(x, y):
        slope = np.std(y) / np.std(x)
        return np.mean(y) - slope * np.mean(x), slope

- id: line-x-on-y
  question: q1
  title: predicting x from y
  hint: The feature and the target have changed places. Which one does your library take first?
  lesson: galton-line#with-scipy
  code: |
    def fit_line(x, y):
        slope, intercept = np.polyfit(y, x, 1)
        return intercept, slope

- id: line-intercept-sign
  question: q1
  title: a sign slip in the intercept
  hint: Your slope is right. Put the mean of x into your line. Does the mean of y come out?
  lesson: galton-line#by-hand
  code: |
    def fit_line(x, y):
        slope = np.polyfit(x, y, 1)[0]
        return np.mean(y) + slope * np.mean(x), slope

- id: line-slope-in-array
  question: q1
  title: the slope in an array of its own
  hint: Both numbers are right. scikit-learn's coef_ is an array even when there is one feature, so take its first entry.
  lesson: two-parents#instantiate-fit-predict
  code: |
    def fit_line(x, y):
        b = np.polyfit(x, y, 1)
        return b[1], b[:1]

- id: rmse-no-root
  question: q2
  title: MSE in place of RMSE
  hint: If y is in inches, your result is in square inches. One step is missing.
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def rmse(y, y_hat):
        return np.mean((y - y_hat) ** 2)

- id: rmse-halved
  question: q2
  title: half of the mean square in place of its root
  hint: Python takes a power before it divides, so x**1/2 is half of x. A power of one half needs brackets.
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def rmse(y, y_hat):
        return np.mean((y - y_hat) ** 2) ** 1 / 2

- id: rmse-root-first
  question: q2
  title: the mean absolute error in place of RMSE
  hint: You get this from absolute values, or from a root taken straight after the square, which only removes the sign. In RMSE, which step comes last?
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def rmse(y, y_hat):
        return np.mean(np.sqrt((y - y_hat) ** 2))

- id: rmse-sum
  question: q2
  title: a sum in place of the mean
  hint: Your error grows with the number of rows, even when the predictions are just as good.
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def rmse(y, y_hat):
        return np.sqrt(np.sum((y - y_hat) ** 2))

- id: rmse-square-of-mean
  question: q2
  title: squaring after averaging
  hint: Residuals of opposite signs cancel if you average them first. Look at where your brackets close.
  lesson: rmse#residuals
  code: |
    def rmse(y, y_hat):
        return np.sqrt(np.mean(y - y_hat) ** 2)

- id: rmse-divide-last
  question: q2
  title: dividing by n after the root
  hint: If every prediction misses by 2, the RMSE should be 2 for any number of rows. Is yours?
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def rmse(y, y_hat):
        return np.sqrt(np.sum((y - y_hat) ** 2)) / len(y)

- id: rmse-sd
  question: q2
  title: the SD of the residuals
  hint: An SD measures distance from the average residual, so it forgives a model that is always 5 too high. RMSE does not.
  lesson: rmse#residuals
  code: |
    def rmse(y, y_hat):
        return np.std(y - y_hat)

- id: linear-no-ones
  question: q3
  title: fitting with no intercept
  hint: lstsq gives one coefficient to each column, and adds none of its own. Which column would carry the intercept?
  lesson: two-parents#the-same-fit-in-numpy
  code: |
    def fit_linear(X, y):
        return np.linalg.lstsq(X, y, rcond=None)[0]

- id: linear-intercept-last
  question: q3
  title: the intercept at the end
  hint: The numbers are right. Coefficients come back in the order of their columns.
  lesson: two-parents#the-same-fit-in-numpy
  code: |
    def fit_linear(X, y):
        return np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y, rcond=None)[0]

- id: linear-intercept-left-out
  question: q3
  title: leaving out the intercept
  hint: Your slopes are right, and one coefficient is missing. scikit-learn keeps it apart from coef_.
  lesson: two-parents#instantiate-fit-predict
  code: |
    def fit_linear(X, y):
        return np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=None)[0]

- id: linear-intercept-twice
  question: q3
  title: two intercepts
  hint: Your slopes are right. scikit-learn fits an intercept of its own, which leaves your column of ones a coefficient of 0.
  lesson: two-parents#instantiate-fit-predict
  code: |
    def fit_linear(X, y):
        return [0, *np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=None)[0]]

- id: linear-whole-result
  question: q3
  title: returning all that lstsq gives
  hint: lstsq returns four things. Which of them holds the coefficients?
  lesson: two-parents#the-same-fit-in-numpy
  code: |
    def fit_linear(X, y):
        return np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)

- id: linear-nested
  question: q3
  title: the slopes in an array of their own
  hint: The numbers are right, but they form a pair of a number and an array. The question asks for one flat sequence.
  lesson: two-parents#instantiate-fit-predict
  code: |
    def fit_linear(X, y):
        b = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]
        return b[0], b[1:]

- id: linear-one-at-a-time
  question: q3
  title: a separate line for each feature
  hint: Related features take some of each other's credit when they are fitted alone. Each coefficient should hold the others fixed.
  lesson: two-parents#holding-the-other-feature-fixed
  code: |
    def fit_linear(X, y):
        slopes = np.array([fit_line(column, y)[1] for column in X.T])
        return [y.mean() - X.mean(axis=0) @ slopes, *slopes]

- id: dummy-male-is-one
  question: q4
  title: sons coded 1
  hint: The name of a dummy says what a 1 means. Which rows have a 1 in yours?
  lesson: gender-dummy#making-the-column
  code: |
    def add_female_dummy(families):
        return families.assign(**{"gender=female": (families["gender"] == "male").astype(int)})

- id: dummy-changes-argument
  question: q4
  title: adding the column to the caller's table
  hint: A second name for a DataFrame is still the same DataFrame. How can you get one of your own to change?
  lesson: gender-dummy#making-the-column
  code: |
    def add_female_dummy(families):
        result = families
        result["gender=female"] = (families["gender"] == "female").astype(int)
        return result

- id: dummy-column-alone
  question: q4
  title: returning the new column alone
  hint: The zeros and ones are right. The model needs the other columns beside them.
  lesson: gender-dummy#making-the-column
  code: |
    def add_female_dummy(families):
        return (families["gender"] == "female").astype(int)

- id: dummy-replaces-gender
  question: q4
  title: losing the gender column
  hint: The dummy is right, but it has replaced a column. Count the columns that go in and come out.
  lesson: gender-dummy#making-the-column
  code: |
    def add_female_dummy(families):
        result = families.copy()
        result["gender=female"] = (result.pop("gender") == "female").astype(int)
        return result

- id: dummy-fresh-index
  question: q4
  title: a new column with an index of its own
  hint: pandas matches a Series to a table by index, not by position. What if the table's index is not 0, 1, 2?
  lesson: gender-dummy#making-the-column
  code: |
    def add_female_dummy(families):
        result = families.copy()
        result["gender=female"] = pd.Series([int(g == "female") for g in families["gender"]])
        return result

- id: dummy-needs-a-daughter
  question: q4
  title: relying on the table to contain a daughter
  hint: get_dummies makes columns only for the values that it sees. What does it make for a family of sons?
  lesson: dummies#dummies-in-pandas
  code: |
    def add_female_dummy(families):
        result = families.copy()
        result["gender=female"] = pd.get_dummies(families["gender"])["female"].astype(int)
        return result

- id: reading-gap-as-intercept
  question: q5
  title: the dummy's coefficient as the daughters' intercept
  hint: That number is the difference between two intercepts. What is it a difference from?
  lesson: gender-dummy#fitting-the-third-model
  code: |
    q5_daughter_intercept = mine.female
    q5_daughter_height = mine.female + from_parents

- id: reading-dummy-ignored
  question: q5
  title: the sons' equation for a daughter
  hint: That holds for the reference group. What is the dummy's value for a daughter?
  lesson: gender-dummy#fitting-the-third-model
  code: |
    q5_daughter_intercept = mine.intercept
    q5_daughter_height = mine.intercept + from_parents

- id: reading-parents-ignored
  question: q5
  title: the dummy's coefficient as the gap between any boy and girl
  hint: That is the gap when the parents' heights are equal. Are they equal here?
  lesson: two-parents#holding-the-other-feature-fixed
  code: |
    q5_cousin_gap = -mine.female

- id: reading-gap-without-dummy
  question: q5
  title: a gap from the parents alone
  hint: That would be the gap between two boys, or two girls. Which other term differs between these cousins?
  lesson: gender-dummy#fitting-the-third-model
  code: |
    q5_cousin_gap = parents_gap

- id: reading-recoding-ignored
  question: q5
  title: keeping the coefficient when the coding changes
  hint: A dummy's coefficient says how far the group coded 1 lies above the group coded 0. Who is coded 1 now?
  lesson: gender-dummy#making-the-column
  code: |
    q5_recoded_dummy = mine.female

- id: families-rows-counted
  question: q6
  title: counting rows in place of families
  hint: Some siblings have landed on opposite sides. The choice must be made once for each family.
  lesson: galton-data#one-row-for-each-child
  code: |
    def mark_test_rows(labels, every):
        return [(row + 1) % every == 0 for row in range(len(labels))]

- id: families-from-zero
  question: q6
  title: numbering the families from 0
  hint: The very first family is in your test set. Where does Python start counting, and where does the question?
  lesson: galton-data#one-row-for-each-child
  code: |
    def mark_test_rows(labels, every):
        chosen = list(dict.fromkeys(labels))[::every]
        return [label in chosen for label in labels]

- id: families-sorted
  question: q6
  title: numbering the families in sorted order
  hint: np.unique and groupby sort the labels, and as text "10" comes before "9". Which order does the question ask for?
  lesson: galton-data#one-row-for-each-child
  code: |
    def mark_test_rows(labels, every):
        return np.isin(labels, np.unique(labels)[every - 1 :: every])

- id: families-runs
  question: q6
  title: a new number whenever the label changes
  hint: Siblings need not be in neighbouring rows. What number does a family get when it turns up again?
  lesson: galton-data#one-row-for-each-child
  code: |
    def mark_test_rows(labels, every):
        labels = pd.Series(labels)
        return (labels != labels.shift()).cumsum() % every == 0

- id: families-training-marked
  question: q6
  title: marking the training rows
  hint: The families are split rightly. Read again which side is True.
  lesson: galton-data#one-row-for-each-child
  code: |
    def mark_test_rows(labels, every):
        return (pd.factorize(pd.Series(labels))[0] + 1) % every != 0

- id: heights-training-rmse
  question: q7
  title: scoring the training children
  hint: Those children chose the coefficients. The question asks about the others.
  lesson: train-test#two-sets-of-rows
  code: |
    q7_no_mother_rmse = rmse(y4[~held_out], b4[0] + X4[~held_out] @ b4[1:])

- id: heights-refit
  question: q7
  title: fitting to the test children
  hint: The test children may score the fit, but they may not choose it.
  lesson: train-test#two-sets-of-rows
  code: |
    refit = np.array(fit_linear(X4[held_out], y4[held_out]))
    q7_no_mother_rmse = rmse(y4[held_out], refit[0] + X4[held_out] @ refit[1:])

- id: heights-fit-on-all
  question: q7
  title: fitting to all the children
  hint: The test children have helped to choose your coefficients. Which rows may the fit see?
  lesson: train-test#two-sets-of-rows
  code: |
    on_all = np.array(fit_linear(X4, y4))
    q7_no_mother_rmse = rmse(y4[held_out], on_all[0] + X4[held_out] @ on_all[1:])

- id: heights-residual-sign
  question: q8
  title: reading a residual backwards
  hint: A residual is the actual height minus the predicted one. When it is negative, which of the two is larger?
  lesson: rmse#residuals
  code: |
    q8_model_2_daughters = "too short"

- id: heights-siblings-independent
  question: q8
  title: treating siblings as unrelated rows
  hint: Siblings share their parents' heights, and much else. Is a child really new to a fit that has seen her sister?
  lesson: galton-data#one-row-for-each-child
  code: |
    q8_split_siblings = "fair"
