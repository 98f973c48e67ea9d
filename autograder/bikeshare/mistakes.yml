- id: leak-one-part
  question: q1
  title: only one of the target's parts
  hint: That column does leak. Take it away from rentals, and see what is left.
  lesson: pipelines#leakage
  code: |
    q1_leaking_columns = ["members"]

- id: leak-with-target
  question: q1
  title: listing the target itself
  hint: Your other columns are right. The question asks only about the columns besides the target.
  lesson: pipelines#leakage
  code: |
    q1_leaking_columns = ["casual", "members", "rentals"]

- id: folds-by-row
  question: q2
  title: dealing out rows in place of days
  hint: Two hours of one day have landed in different folds. What should be counted?
  lesson: cross-validation#folds-that-keep-groups-whole
  code: |
    def day_folds(dates, k):
        return np.arange(len(dates)) % k

- id: folds-from-one
  question: q2
  title: numbering the days from 1
  hint: Your days stay whole, but each is one fold further on than the question asks. What is the first day's number?
  lesson: cross-validation#folds-that-keep-groups-whole
  code: |
    def day_folds(dates, k):
        return (pd.factorize(np.array(dates))[0] + 1) % k

- id: folds-sorted
  question: q2
  title: numbering the days in calendar order
  hint: np.unique and groupby sort the dates. The question numbers them as they first appear.
  lesson: cross-validation#folds-that-keep-groups-whole
  code: |
    def day_folds(dates, k):
        return np.unique(dates, return_inverse=True)[1] % k

- id: folds-one-each
  question: q2
  title: a fold for each day
  hint: Those are the days' numbers. How do they become only k different values?
  lesson: cross-validation#folds-that-keep-groups-whole
  code: |
    def day_folds(dates, k):
        return pd.factorize(np.array(dates))[0]

- id: cv-fit-on-all
  question: q3
  title: fitting to every row
  hint: That is the training RMSE. Which rows may the fit see when it predicts a fold?
  lesson: cross-validation#k-folds
  code: |
    def cross_validated_rmse(X, y, folds):
        A = np.column_stack([np.ones(len(X)), X])
        return np.sqrt(np.mean((y - A @ np.linalg.lstsq(A, y, rcond=None)[0]) ** 2))

- id: cv-mean-of-rmses
  question: q3
  title: averaging each fold's RMSE
  hint: That is a common variant, and it gives a slightly different number. Here, collect every row's residual first, and take one RMSE.
  lesson: cross-validation#k-folds
  code: |
    def cross_validated_rmse(X, y, folds):
        A, errors = np.column_stack([np.ones(len(X)), X]), []
        for out in (folds == fold for fold in set(folds)):
            b = np.linalg.lstsq(A[~out], y[~out], rcond=None)[0]
            errors.append(np.sqrt(np.mean((y[out] - A[out] @ b) ** 2)))
        return np.mean(errors)

- id: cv-mean-of-mses
  question: q3
  title: giving each fold the same weight
  hint: The folds differ in size, so the mean of their MSEs is not the mean over the rows. Collect every row's residual first.
  lesson: cross-validation#k-folds
  code: |
    def cross_validated_rmse(X, y, folds):
        A, errors = np.column_stack([np.ones(len(X)), X]), []
        for out in (folds == fold for fold in set(folds)):
            b = np.linalg.lstsq(A[~out], y[~out], rcond=None)[0]
            errors.append(np.mean((y[out] - A[out] @ b) ** 2))
        return np.sqrt(np.mean(errors))

- id: cv-no-intercept
  question: q3
  title: no intercept
  hint: X has no column of ones, and lstsq does not add one.
  lesson: two-parents#the-same-fit-in-numpy
  code: |
    def cross_validated_rmse(X, y, folds):
        residuals = y.copy()
        for out in (folds == fold for fold in set(folds)):
            residuals[out] -= X[out] @ np.linalg.lstsq(X[~out], y[~out], rcond=None)[0]
        return np.sqrt(np.mean(residuals**2))

- id: cv-no-root
  question: q3
  title: MSE in place of RMSE
  hint: Your result is in squared rentals. One step is missing.
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def cross_validated_rmse(X, y, folds):
        A, residuals = np.column_stack([np.ones(len(X)), X]), y.copy()
        for out in (folds == fold for fold in set(folds)):
            residuals[out] -= A[out] @ np.linalg.lstsq(A[~out], y[~out], rcond=None)[0]
        return np.mean(residuals**2)

- id: features-depend-on-rows
  question: q4
  title: columns that depend on which rows are passed
  hint: The held-back days come in a call of their own. Inside your function, get_dummies then sees only their categories, and mean or fit sees only their values. Write the categories and constants into your code.
  lesson: pipelines#columns-from-fixed-rules
  code: |
    def make_features(table):
        return pd.get_dummies(table[["hour", "weather", "temperature"]], columns=["hour", "weather"])

- id: features-leak
  question: q4
  title: a column that leaks the target
  hint: A feature must be known before the hour is over. A column that looks up rentals in bikes, or comes from a model fitted to them, leaks too. Build your columns from the inputs.
  lesson: pipelines#leakage
  code: |
    def make_features(table):
        return table[["hour", "temperature", "members"]]

- id: features-nan
  question: q4
  title: NaN among the features
  hint: Least squares needs a number in every place. Look for a value that you marked as missing, a category that a mapping lacks, a value outside your bins, or the log of a negative number. fillna with a constant mends the first.
  lesson: pipelines#columns-from-fixed-rules
  code: |
    def make_features(table):
        return table[["hour", "temperature"]].assign(humidity=table["humidity"].replace(0, np.nan))

- id: features-too-many
  question: q4
  title: more than 150 columns
  hint: A product of two sets of dummies grows quickly. Merge categories that behave alike before you multiply them.
  lesson: bins-splines-cycles#steps
  code: |
    def make_features(table):
        days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
        return np.column_stack(
            [(table["hour"] == hour) & (table["weekday"] == day) for hour in range(24) for day in days]
        )

- id: features-reordered
  question: q4
  title: rows in another order
  hint: Each row of features is matched to its rentals by position. Sorting, grouping and merging can all move rows.
  lesson: pipelines#columns-from-fixed-rules
  code: |
    def make_features(table):
        return table.sort_values("temperature")[["hour", "temperature", "humidity"]]

- id: features-argument-ignored
  question: q4
  title: reading the notebook's table in place of the argument
  hint: The held-back days arrive in the argument, so every column must be made from that.
  lesson: pipelines#columns-from-fixed-rules
  code: |
    def make_features(table):
        return bikes[["hour", "temperature", "humidity"]]
