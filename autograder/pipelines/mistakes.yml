# Where it can, a mistake imitates scikit-learn with NumPy, which is much faster on small inputs.
- id: cycle-no-full-turn
  question: q1
  title: an angle with no 2π
  hint: NumPy measures angles in radians. How far round the circle should one whole period take you?
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = t / period
        return np.column_stack([f(k * angle) for k in range(1, pairs + 1) for f in (np.sin, np.cos)])

- id: cycle-fixed-period
  question: q1
  title: a period of 24 for every cycle
  hint: That suits the hours of a day, but a week or a year repeats after another time. Where do you use the argument period?
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = 2 * np.pi * t / 24
        return np.column_stack([f(k * angle) for k in range(1, pairs + 1) for f in (np.sin, np.cos)])

- id: cycle-same-pair
  question: q1
  title: the same wave in every pair
  hint: Your first pair is right, and the others are copies of it. A copy adds nothing to a model. What makes a wave faster?
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = 2 * np.pi * t / period
        return np.column_stack([f(angle) for k in range(1, pairs + 1) for f in (np.sin, np.cos)])

- id: cycle-from-zero
  question: q1
  title: counting the pairs from 0
  hint: Your first two columns are the same in every row, because their angle is always 0. Where does your range start?
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = 2 * np.pi * t / period
        return np.column_stack([f(k * angle) for k in range(pairs) for f in (np.sin, np.cos)])

- id: cycle-sines-first
  question: q1
  title: all the sines before all the cosines
  hint: The columns are right. Read the order that the question asks for.
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = 2 * np.pi * t / period
        return np.column_stack([f(k * angle) for f in (np.sin, np.cos) for k in range(1, pairs + 1)])

- id: cycle-transposed
  question: q1
  title: a row for each wave
  hint: The numbers are right, but a model needs a row for each time. np.column_stack puts arrays side by side.
  lesson: bins-splines-cycles#cycles
  code: |
    def cycle_columns(t, period, pairs):
        angle = 2 * np.pi * t / period
        return np.array([f(k * angle) for k in range(1, pairs + 1) for f in (np.sin, np.cos)])

- id: spline-default-knots
  question: q2
  title: the library's default knots
  hint: Unless it is told otherwise, SplineTransformer spreads five knots over the training inputs. Where do you use the argument knots?
  lesson: bins-splines-cycles#splines
  code: |
    def predict_spline(x, y, knots, x_new):
        from sklearn.preprocessing import SplineTransformer

        spline = SplineTransformer().fit(x[:, None])
        weights = np.linalg.lstsq(spline.transform(x[:, None]), y, rcond=None)[0]
        return spline.transform(x_new[:, None]) @ weights

- id: spline-knots-counted
  question: q2
  title: using only the number of knots
  hint: n_knots spreads the knots evenly over the training inputs. The question says where each one goes.
  lesson: bins-splines-cycles#splines
  code: |
    def predict_spline(x, y, knots, x_new):
        from sklearn.preprocessing import SplineTransformer

        spline = SplineTransformer(n_knots=len(knots)).fit(x[:, None])
        weights = np.linalg.lstsq(spline.transform(x[:, None]), y, rcond=None)[0]
        return spline.transform(x_new[:, None]) @ weights

- id: spline-training-predictions
  question: q2
  title: predicting the training rows
  hint: These are the fitted values at x. Which inputs does the question ask about?
  lesson: bins-splines-cycles#splines
  code: |
    def predict_spline(x, y, knots, x_new):
        from sklearn.preprocessing import SplineTransformer

        spline = SplineTransformer(knots=knots[:, None]).fit(x[:, None])
        weights = np.linalg.lstsq(spline.transform(x[:, None]), y, rcond=None)[0]
        return spline.transform(x[:, None]) @ weights

- id: spline-straight-pieces
  question: q2
  title: straight pieces in place of cubic ones
  hint: Hinges, or a spline of degree 1, turn sharply at each knot. The question asks for the smooth kind.
  lesson: bins-splines-cycles#splines
  code: |
    def predict_spline(x, y, knots, x_new):
        from sklearn.preprocessing import SplineTransformer

        spline = SplineTransformer(knots=knots[:, None], degree=1).fit(x[:, None])
        weights = np.linalg.lstsq(spline.transform(x[:, None]), y, rcond=None)[0]
        return spline.transform(x_new[:, None]) @ weights

- id: pay-whole-table
  question: q3
  title: the mean and SD of all six employees
  hint: That compares a part-time employee with the full-time staff too. Whose mean and SD does "within status" call for?
  lesson: features#standardising-within-a-group
  code: |
    everyone = mine.full_time + mine.part_time
    q3_standardised_pay = (max(mine.part_time) - np.mean(everyone)) / np.std(everyone, ddof=1)

- id: pay-divides-by-n
  question: q3
  title: dividing by the size of the group
  hint: That is what np.std and StandardScaler do. Read what this question divides the squared gaps by.
  lesson: features#standardising-within-a-group
  code: |
    q3_standardised_pay = (max(mine.part_time) - np.mean(mine.part_time)) / np.std(mine.part_time)

- id: reference-intercept-kept
  question: q4
  title: keeping the old intercept
  hint: The intercept is the prediction for the reference, and the reference is now another job.
  lesson: reference-category#changing-the-reference
  code: |
    q4_intercept = mine.intercept

- id: reference-diver-kept
  question: q4
  title: keeping the diver's old coefficient
  hint: That number compares a diver with a clerk. With whom should it compare a diver now?
  lesson: reference-category#changing-the-reference
  code: |
    q4_diver = mine.diver

- id: reference-predictions
  question: q4
  title: predictions in place of coefficients
  hint: Those are the predictions for a clerk and a diver. A coefficient is a gap between two predictions.
  lesson: reference-category#changing-the-reference
  code: |
    q4_clerk = mine.intercept
    q4_diver = mine.intercept + mine.diver

- id: reference-gaps-reversed
  question: q4
  title: subtracting the wrong way round
  hint: Add each of your coefficients to your intercept. Do you get the old prediction for that job?
  lesson: reference-category#changing-the-reference
  code: |
    q4_clerk = mine.guard
    q4_diver = mine.guard - mine.diver

- id: pipeline-unseen-error
  question: q5
  title: no plan for an unseen category
  hint: By default, OneHotEncoder stops at a category that it did not meet in training. One of its options says what to do instead.
  lesson: pipelines#unseen-categories
  code: |
    def predict_overtime(train, new):
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        columns = make_column_transformer(
            (OneHotEncoder(), ["Job Title", "Status"]),
            (make_pipeline(SimpleImputer(), StandardScaler()), ["Base Pay"]),
        )
        return make_pipeline(columns, Ridge()).fit(train, train["Overtime Pay"]).predict(new)

- id: pipeline-no-imputer
  question: q5
  title: no step that fills in missing pay
  hint: A scaler passes NaN along, and Ridge cannot use it. Which transformer should come before the scaler?
  lesson: pipelines#steps-that-remember
  code: |
    def predict_overtime(train, new):
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        columns = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["Job Title", "Status"]),
            (StandardScaler(), ["Base Pay"]),
        )
        return make_pipeline(columns, Ridge()).fit(train, train["Overtime Pay"]).predict(new)

- id: pipeline-no-scaler
  question: q5
  title: pay left in dollars
  hint: In dollars, pay needs only a tiny weight, which the penalty hardly touches. Ridge needs its columns on one scale.
  lesson: ridge-words#a-penalty-on-large-weights
  code: |
    def predict_overtime(train, new):
        mean = train["Base Pay"].mean()

        def make_columns(table):
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c]) for c in ("Job Title", "Status")]
            return np.column_stack([*dummies, table["Base Pay"].fillna(mean)])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.solve(A.T @ A + np.eye(A.shape[1]), A.T @ y)
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: pipeline-refitted-on-new
  question: q5
  title: preparing the new rows' pay with their own mean and SD
  hint: A row's features must not depend on which other rows come with it. Fit each step once, to train, and only transform new.
  lesson: pipelines#steps-that-remember
  code: |
    def predict_overtime(train, new):
        def make_columns(table):
            mean = table["Base Pay"].mean()
            sd = table["Base Pay"].fillna(mean).std(ddof=0) or 1
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c]) for c in ("Job Title", "Status")]
            return np.column_stack([*dummies, (table["Base Pay"].fillna(mean) - mean) / sd])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.solve(A.T @ A + np.eye(A.shape[1]), A.T @ y)
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: pipeline-scaled-first
  question: q5
  title: an SD taken before the missing pay is filled in
  hint: Filling in values changes the SD. In which order does the question put the two steps?
  lesson: pipelines#steps-that-remember
  code: |
    def predict_overtime(train, new):
        mean = train["Base Pay"].mean()
        sd = train["Base Pay"].std(ddof=0)

        def make_columns(table):
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c]) for c in ("Job Title", "Status")]
            return np.column_stack([*dummies, (table["Base Pay"].fillna(mean) - mean) / sd])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.solve(A.T @ A + np.eye(A.shape[1]), A.T @ y)
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: pipeline-first-dropped
  question: q5
  title: dropping a reference category
  hint: An unseen title is then treated as the reference title. With a penalty, you can keep every dummy.
  lesson: pipelines#unseen-categories
  code: |
    def predict_overtime(train, new):
        mean = train["Base Pay"].mean()
        sd = train["Base Pay"].fillna(mean).std(ddof=0)

        def make_columns(table):
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c])[1:] for c in ("Job Title", "Status")]
            return np.column_stack([*dummies, (table["Base Pay"].fillna(mean) - mean) / sd])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.solve(A.T @ A + np.eye(A.shape[1]), A.T @ y)
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: pipeline-least-squares
  question: q5
  title: least squares in place of ridge
  hint: Your columns are right. The lesson's pipeline ends in LinearRegression, but read which last step this question asks for.
  lesson: ridge-words#a-penalty-on-large-weights
  code: |
    def predict_overtime(train, new):
        mean = train["Base Pay"].mean()
        sd = train["Base Pay"].fillna(mean).std(ddof=0)

        def make_columns(table):
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c]) for c in ("Job Title", "Status")]
            return np.column_stack([*dummies, (table["Base Pay"].fillna(mean) - mean) / sd])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.lstsq(A, y - y.mean(), rcond=1e-8)[0]
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: pipeline-no-status
  question: q5
  title: leaving out Status
  hint: A ColumnTransformer drops every column that you do not name. Two columns need dummies.
  lesson: pipelines#one-pipeline-for-the-whole-table
  code: |
    def predict_overtime(train, new):
        mean = train["Base Pay"].mean()
        sd = train["Base Pay"].fillna(mean).std(ddof=0)

        def make_columns(table):
            dummies = [table[c].to_numpy()[:, None] == np.unique(train[c]) for c in ["Job Title"]]
            return np.column_stack([*dummies, (table["Base Pay"].fillna(mean) - mean) / sd])

        X, y = make_columns(train), train["Overtime Pay"].to_numpy()
        A = X - X.mean(axis=0)
        weights = np.linalg.solve(A.T @ A + np.eye(A.shape[1]), A.T @ y)
        return y.mean() + (make_columns(new) - X.mean(axis=0)) @ weights

- id: leak-blames-scaling
  question: q6a
  title: blaming the scaler
  hint: It does see every row, which is a bad habit. But it never sees a target, and scaling does not change what least squares predicts.
  lesson: pipelines#leakage
  code: |
    q6a_leaking_step = "scaling"

- id: leak-still-there
  question: q6b
  title: the leak is still there
  hint: Your predictions are the same as your colleague's. A step that learns from the targets must be fitted again in each fold, to its training rows alone.
  lesson: pipelines#leakage
  code: |
    def honest_predictions(X, y, k):
        predictions = np.zeros(len(y))
        for held_out in np.array_split(np.arange(len(y)), 4):
            train = np.delete(np.arange(len(y)), held_out)
            strength = abs(np.corrcoef(y, X.T)[0, 1:])
            A = np.column_stack([np.ones(len(y)), X[:, np.argsort(-strength)[:k]]])
            predictions[held_out] = A[held_out] @ np.linalg.lstsq(A[train], y[train], rcond=None)[0]
        return predictions

- id: leak-no-folds
  question: q6b
  title: predicting the rows that the model was fitted to
  hint: A pipeline prevents a leak only if it is cross-validated. Which rows did yours hold out?
  lesson: cross-validation#k-folds
  code: |
    def honest_predictions(X, y, k):
        strength = abs(np.corrcoef(y, X.T)[0, 1:])
        A = np.column_stack([np.ones(len(y)), X[:, np.argsort(-strength)[:k]]])
        return A @ np.linalg.lstsq(A, y, rcond=None)[0]

- id: leak-shuffled-folds
  question: q6b
  title: shuffled folds
  hint: The leak is gone. The lessons shuffle their folds, but the question keeps your colleague's, which are in order.
  lesson: cross-validation#k-folds
  code: |
    def honest_predictions(X, y, k):
        predictions = np.zeros(len(y))
        for held_out in np.array_split(np.random.RandomState(0).permutation(len(y)), 4):
            train = np.delete(np.arange(len(y)), held_out)
            strength = abs(np.corrcoef(y[train], X[train].T)[0, 1:])
            A = np.column_stack([np.ones(len(y)), X[:, np.argsort(-strength)[:k]]])
            predictions[held_out] = A[held_out] @ np.linalg.lstsq(A[train], y[train], rcond=None)[0]
        return predictions

- id: leak-five-folds
  question: q6b
  title: five folds in place of four
  hint: The leak is gone. Five folds are scikit-learn's default, but the question keeps your colleague's folds.
  lesson: cross-validation#k-folds
  code: |
    def honest_predictions(X, y, k):
        predictions = np.zeros(len(y))
        for held_out in np.array_split(np.arange(len(y)), 5):
            train = np.delete(np.arange(len(y)), held_out)
            strength = abs(np.corrcoef(y[train], X[train].T)[0, 1:])
            A = np.column_stack([np.ones(len(y)), X[:, np.argsort(-strength)[:k]]])
            predictions[held_out] = A[held_out] @ np.linalg.lstsq(A[train], y[train], rcond=None)[0]
        return predictions

- id: ridge-intercept-penalised
  question: q7
  title: a penalty on the intercept
  hint: The intercept only sets the level of the predictions. Which coefficients does ridge charge for?
  lesson: ridge-words#a-penalty-on-large-weights
  code: |
    q7_ridge_total = mine.rss + mine.alpha * sum(b**2 for b in [mine.ridge_intercept, *mine.weights])

- id: ridge-absolute-values
  question: q7
  title: lasso's penalty
  hint: Absolute values are what lasso charges for. What does ridge do to each weight?
  lesson: ridge-words#what-lasso-does-differently
  code: |
    q7_ridge_total = mine.rss + mine.alpha * sum(abs(b) for b in mine.weights)

- id: ridge-units-ignored
  question: q7
  title: expecting units not to matter
  hint: That is true of least squares. Ridge charges for the size of a weight, and that size depends on the units.
  lesson: ridge-words#a-penalty-on-large-weights
  code: |
    q7_kilometres = "the same"

- id: tuning-negative
  question: q8
  title: scikit-learn's negative scores
  hint: scikit-learn takes a higher score to be better, so it reports an error with a minus sign. An RMSE is never negative.
  lesson: tuning#scoring-one-setting
  code: |
    def score_penalties(X, y, groups, alphas):
        folds = [np.array(groups) == group for group in sorted(set(groups))]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(-np.mean([np.sqrt(np.mean(e**2)) for e in errors]))
        return scores

- id: tuning-pooled
  question: q8
  title: one RMSE over all the held-out rows
  hint: That is a fair score too, but it is not the one asked for. Take each fold's own RMSE, and then their mean.
  lesson: tuning#scoring-one-setting
  code: |
    def score_penalties(X, y, groups, alphas):
        folds = [np.array(groups) == group for group in sorted(set(groups))]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
        return scores

- id: tuning-mse
  question: q8
  title: MSE in place of RMSE
  hint: Your scores are in squared units. Take the root of each fold's MSE before you average.
  lesson: rmse#three-summaries-of-the-residuals
  code: |
    def score_penalties(X, y, groups, alphas):
        folds = [np.array(groups) == group for group in sorted(set(groups))]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(np.mean([np.mean(e**2) for e in errors]))
        return scores

- id: tuning-no-scaler
  question: q8
  title: ridge on unscaled columns
  hint: The penalty then falls hardest on the columns with the smallest numbers. Which step should come before Ridge?
  lesson: ridge-words#a-penalty-on-large-weights
  code: |
    def score_penalties(X, y, groups, alphas):
        folds = [np.array(groups) == group for group in sorted(set(groups))]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = X - X[train].mean(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(np.mean([np.sqrt(np.mean(e**2)) for e in errors]))
        return scores

- id: tuning-scaled-before-folds
  question: q8
  title: scaling before the folds
  hint: Your scaler has seen the held-out rows. Put it in a pipeline with Ridge, and cross-validate the two together.
  lesson: pipelines#leakage
  code: |
    def score_penalties(X, y, groups, alphas):
        folds = [np.array(groups) == group for group in sorted(set(groups))]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = (X - X[train].mean(axis=0)) / X.std(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(np.mean([np.sqrt(np.mean(e**2)) for e in errors]))
        return scores

- id: tuning-groups-ignored
  question: q8
  title: five folds that ignore the groups
  hint: Passing groups is not enough. Unless cv is a splitter that uses them, scikit-learn cuts the rows into five runs.
  lesson: cross-validation#folds-that-keep-groups-whole
  code: |
    def score_penalties(X, y, groups, alphas):
        rows = np.arange(len(y))
        folds = [np.isin(rows, run) for run in np.array_split(rows, 5)]
        scores = []
        for alpha in alphas:
            errors = []
            for held_out in folds:
                train = ~held_out
                Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
                weights = np.linalg.solve(Z[train].T @ Z[train] + alpha * np.eye(X.shape[1]), Z[train].T @ y[train])
                errors.append(y[held_out] - y[train].mean() - Z[held_out] @ weights)
            scores.append(np.mean([np.sqrt(np.mean(e**2)) for e in errors]))
        return scores

- id: encoder-all-rows
  question: q9
  title: an encoding from all the rows
  hint: Each row's own target is then part of its feature, which is the leak. Where do you use the argument folds?
  lesson: encoding#cross-fitting
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = np.full(len(y), True)
            targets = y[others & (categories == category)]
            encoded.append((targets.sum() + smooth * y[others].mean()) / (len(targets) + smooth))
        return encoded

- id: encoder-no-category
  question: q9
  title: an encoding that finds no row of the category
  hint: Every row gets the overall mean, as if the count were always 0. A list compared with == gives one False, not an answer for each row. Is categories still a list?
  lesson: encoding#cross-fitting
  code: |
    def encode_targets(categories, y, folds, smooth):
        return [y[folds != fold].mean() for fold in folds]

- id: encoder-mean-leaks
  question: q9
  title: an overall mean from all the rows
  hint: Your totals and counts are right, but a little of each row's target still reaches its encoding. Which rows should the overall mean use?
  lesson: encoding#cross-fitting
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = folds != folds[row]
            targets = y[others & (categories == category)]
            encoded.append((targets.sum() + smooth * y.mean()) / (len(targets) + smooth))
        return encoded

- id: encoder-own-fold
  question: q9
  title: learning from the row's own fold
  hint: Those are the very rows that must be left out. Check which way round your comparison of folds is.
  lesson: encoding#cross-fitting
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = folds == folds[row]
            targets = y[others & (categories == category)]
            encoded.append((targets.sum() + smooth * y[others].mean()) / (len(targets) + smooth))
        return encoded

- id: encoder-leave-one-out
  question: q9
  title: leaving out only the row itself
  hint: The other rows of its fold are held out with it, so their targets must not be used either.
  lesson: encoding#cross-fitting
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = np.arange(len(y)) != row
            targets = y[others & (categories == category)]
            encoded.append((targets.sum() + smooth * y[others].mean()) / (len(targets) + smooth))
        return encoded

- id: encoder-no-smoothing
  question: q9
  title: a plain mean for each category
  hint: A category with one row then gets that one target. Where do you use the argument smooth?
  lesson: encoding#smoothing-rare-categories
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = folds != folds[row]
            targets = y[others & (categories == category)]
            encoded.append(targets.mean() if len(targets) else y[others].mean())
        return encoded

- id: encoder-unseen-nan
  question: q9
  title: NaN for a category that the other folds lack
  hint: Looking up such a category finds nothing. What are its total and its count, and what does the formula give then?
  lesson: encoding#smoothing-rare-categories
  code: |
    def encode_targets(categories, y, folds, smooth):
        categories, encoded = np.array(categories), []
        for row, category in enumerate(categories):
            others = folds != folds[row]
            targets = y[others & (categories == category)]
            total = targets.sum() if len(targets) else np.nan
            encoded.append((total + smooth * y[others].mean()) / (len(targets) + smooth))
        return encoded

- id: meaning-best-score-trusted
  question: q12
  title: trusting the best of many scores
  hint: Each score is fair until you choose by it. The winner was picked partly for its luck on these folds.
  lesson: tuning#nested-cross-validation
  code: |
    q12_best_score = "fair"

- id: meaning-leak-trusted
  question: q12
  title: trusting the straight line
  hint: Each of those encodings was made from that employee's own overtime. For a new employee, you do not have it.
  lesson: encoding#how-target-encoding-leaks
  code: |
    q12_unseen_title = "everything"
