# Other right answers. Tests give each full marks, and the demo class mixes them.
q1:
  - |
    def cycle_columns(t, period, pairs):
        turns = np.exp(2j * np.pi * np.outer(t, np.arange(1, pairs + 1)) / period)
        return np.dstack([turns.imag, turns.real]).reshape(len(t), -1)
  - |
    def cycle_columns(t, period, pairs):
        columns = {}
        for k in range(1, pairs + 1):
            columns[f"sin {k}"] = np.sin(np.radians(360 * k * t / period))
            columns[f"cos {k}"] = np.cos(np.radians(360 * k * t / period))
        return pd.DataFrame(columns)
  - |
    def cycle_columns(t, period, pairs):
        import math

        return [
            [f(math.tau * (k + 1) * (time % period) / period) for k in range(pairs) for f in (math.sin, math.cos)]
            for time in t
        ]
q2:
  - |
    def predict_spline(x, y, knots, x_new):
        def make_columns(values):
            z = (np.clip(values, knots[0], knots[-1]) - knots[0]) / np.ptp(knots)
            hinges = [np.maximum(0, z - (knot - knots[0]) / np.ptp(knots)) ** 3 for knot in knots[1:-1]]
            return np.column_stack([z**0, z, z**2, z**3, *hinges])

        return make_columns(x_new) @ np.linalg.lstsq(make_columns(x), y, rcond=None)[0]
  - |
    def predict_spline(x, y, knots, x_new):
        from sklearn.linear_model import LinearRegression
        from sklearn.preprocessing import SplineTransformer

        spline = SplineTransformer(knots=[[knot] for knot in knots])
        model = LinearRegression().fit(spline.fit_transform(x[:, None]), y)
        return list(model.predict(spline.transform(x_new[:, None])))
  - |
    def predict_spline(x, y, knots, x_new):
        from scipy.interpolate import BSpline

        padded = np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3]
        weights = np.linalg.pinv(BSpline.design_matrix(x, padded, 3).toarray()) @ y
        return BSpline(padded, weights, 3)(np.clip(x_new, knots[0], knots[-1]))
q3:
  - |
    q3_standardised_pay = 8 / 7
  - |
    q3_standardised_pay = 1.14
q4:
  - |
    q4_intercept = 40 - 15
    q4_clerk = 15.0
    q4_diver = 65 - 25
q5:
  - |
    def predict_overtime(train, new):
        from sklearn.compose import ColumnTransformer
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        numbers = Pipeline([("fill", SimpleImputer(strategy="mean")), ("scale", StandardScaler())])
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist")
        steps = [("pay", numbers, ["Base Pay"]), ("dummies", encoder, ["Status", "Job Title"])]
        columns = ColumnTransformer(steps, sparse_threshold=1)
        y = train.pop("Overtime Pay")
        return Ridge().fit(columns.fit_transform(train), y).predict(columns.transform(new))
  - |
    def predict_overtime(train, new):
        from sklearn.linear_model import Ridge

        mean = train["Base Pay"].mean()
        X, X_new = (
            pd.get_dummies(table[["Job Title", "Status", "Base Pay"]].fillna({"Base Pay": mean}), dtype=float)
            for table in (train, new)
        )
        X_new = X_new.reindex(columns=X.columns, fill_value=0)
        sd = X["Base Pay"].std(ddof=0)
        for table in (X, X_new):
            table["Base Pay"] = (table["Base Pay"] - mean) / sd
        return pd.Series(Ridge(1.0).fit(X, train["Overtime Pay"]).predict(X_new), new.index)
  - |
    def predict_overtime(train, new):
        both = pd.concat([train, new])
        pay = both["Base Pay"].fillna(train["Base Pay"].mean()).to_numpy()
        columns = [np.ones(len(both)), pay / pay[: len(train)].std()]
        columns += [both[name] == value for name in ("Job Title", "Status") for value in set(train[name])]
        A, A_new = np.split(np.column_stack(columns), [len(train)])
        penalty = np.diag([0] + [1] * (len(columns) - 1))
        return A_new @ np.linalg.solve(A.T @ A + penalty, A.T @ train["Overtime Pay"].to_numpy())
q6a:
  - |
    q6a_leaking_step = " Selection"
q6b:
  - |
    def honest_predictions(X, y, k):
        from sklearn.feature_selection import SelectKBest, f_regression
        from sklearn.linear_model import LinearRegression
        from sklearn.model_selection import cross_val_predict
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        model = make_pipeline(StandardScaler(), SelectKBest(f_regression, k=k), LinearRegression())
        return cross_val_predict(model, X, y, cv=4)
  - |
    def honest_predictions(X, y, k):
        from sklearn.feature_selection import SelectKBest, f_regression
        from sklearn.linear_model import LinearRegression
        from sklearn.model_selection import KFold

        predictions = []
        for train, test in KFold(4).split(X):
            keep = SelectKBest(f_regression, k=k).fit(X[train], y[train]).get_support()
            predictions.extend(LinearRegression().fit(X[train][:, keep], y[train]).predict(X[test][:, keep]))
        return predictions
  - |
    def honest_predictions(X, y, k):
        Z, predictions = (X - X.mean(axis=0)) / X.std(axis=0), pd.Series(0.0, range(len(y)))
        for rows in np.array_split(np.arange(len(y)), 4):
            Z_train, y_train = np.delete(Z, rows, axis=0), np.delete(y, rows)
            strength = abs((y_train - y_train.mean()) @ Z_train) / Z_train.std(axis=0)
            keep = np.argsort(strength)[-k:]
            weights = np.linalg.pinv(np.insert(Z_train[:, keep], 0, 1, axis=1)) @ y_train
            predictions[rows] = weights[0] + Z[rows][:, keep] @ weights[1:]
        return predictions
q7:
  - |
    q7_ridge_total = 50 + 2 * (9 + 16)
    q7_kilometres = "More"
q8:
  - |
    def score_penalties(X, y, groups, alphas):
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GroupKFold, cross_val_score
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        folds, scores = GroupKFold(len(set(groups))), []
        for alpha in alphas:
            model = make_pipeline(StandardScaler(), Ridge(alpha))
            mse = -cross_val_score(model, X, y, groups=groups, cv=folds, scoring="neg_mean_squared_error")
            scores.append(np.sqrt(mse).mean())
        return scores
  - |
    def score_penalties(X, y, groups, alphas):
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import StandardScaler

        scores = pd.DataFrame()
        for group in set(groups):
            test = np.array(groups) == group
            Z = StandardScaler().fit(X[~test]).transform(X)
            errors = [y[test] - Ridge(alpha).fit(Z[~test], y[~test]).predict(Z[test]) for alpha in alphas]
            scores[group] = np.sqrt(np.mean(np.square(errors), axis=1))
        return scores.mean(axis=1).set_axis(alphas)
  - |
    def score_penalties(X, y, groups, alphas):
        def score_fold(test, alpha):
            Z = (X - X[~test].mean(axis=0)) / X[~test].std(axis=0)
            U, s, Vt = np.linalg.svd(Z[~test], full_matrices=False)
            weights = Vt.T @ (s / (s**2 + alpha) * (U.T @ (y[~test] - y[~test].mean())))
            return np.linalg.norm(y[test] - y[~test].mean() - Z[test] @ weights) / test.sum() ** 0.5

        folds = [np.array(groups) == group for group in set(groups)]
        return tuple(np.mean([score_fold(test, alpha) for test in folds]) for alpha in alphas)
q9:
  - |
    def encode_targets(categories, y, folds, smooth):
        from sklearn.preprocessing import TargetEncoder

        X, encoded = np.array(categories, dtype=object).reshape(-1, 1), np.zeros(len(y))
        for fold in np.unique(folds):
            encoder = TargetEncoder(smooth=smooth, target_type="continuous")
            encoder.fit(X[folds != fold], y[folds != fold])
            encoded[folds == fold] = encoder.transform(X[folds == fold])[:, 0]
        return encoded
  - |
    def encode_targets(categories, y, folds, smooth):
        encoded = []
        for category, fold in zip(categories, folds):
            targets = [t for c, t, f in zip(categories, y, folds) if c == category and f != fold]
            encoded.append((sum(targets) + smooth * y[folds != fold].mean()) / (len(targets) + smooth))
        return encoded
  - |
    def encode_targets(categories, y, folds, smooth):
        rows = pd.DataFrame({"category": categories, "fold": folds, "y": y, "n": 1})

        def add_up(*keys):
            return rows.groupby(list(keys))[["y", "n"]].transform("sum")

        same = add_up("category") - add_up("category", "fold")
        everyone = rows[["y", "n"]].sum() - add_up("fold")
        return (same["y"] + smooth * everyone["y"] / everyone["n"]) / (same["n"] + smooth)
q10:
  - |
    q10_spline_rentals = 340.6
    q10_best_alpha = 1e1
q11:
  - |
    q11_encoding_rmse = 11716
q12:
  - |
    q12_small_alpha = "Variance"
    q12_best_score = "too  low"
    q12_unseen_title = "nothing"
