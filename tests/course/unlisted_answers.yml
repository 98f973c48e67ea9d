# Plausible wrong answers that no mistakes.yml lists. Each must lose marks all the same.
galton:
  q1:
    - |
      def fit_line(x, y):
          slope = abs(np.corrcoef(x, y)[0, 1]) * y.std() / x.std()
          return y.mean() - slope * x.mean(), slope
    - |
      def fit_line(x, y):
          slope = np.corrcoef(x, y)[0, 1] * pd.Series(y).std() / np.std(x)
          return y.mean() - slope * x.mean(), slope
    - |
      def fit_line(x, y):
          slope = np.polyfit(x, y, 1)[0]
          return np.median(y) - slope * np.median(x), slope
    - |
      def fit_line(x, y):
          slope = (y[-1] - y[0]) / (x[-1] - x[0])
          return y[0] - slope * x[0], slope
    - |
      def fit_line(x, y):
          return np.polyfit(np.sort(x), np.sort(y), 1)[::-1]
    - |
      def fit_line(x, y):
          means = pd.Series(y).groupby(x).mean()
          return np.polyfit(means.index, means, 1)[::-1]
    - |
      def fit_line(x, y):
          return np.polyfit(x, y, 1)[::-1].round(3)
  q2:
    - |
      def rmse(y, y_hat):
          return np.sqrt(np.sum((y - y_hat) ** 2) / (len(y) - 1))
    - |
      def rmse(y, y_hat):
          return np.sqrt(np.mean(y**2 - y_hat**2))
    - |
      def rmse(y, y_hat):
          return np.sqrt(np.mean((abs(y) - abs(y_hat)) ** 2))
    - |
      def rmse(y, y_hat):
          return np.mean((y - y_hat) ** 2) ** 1 / 2
    - |
      def rmse(y, y_hat):
          return np.sqrt(np.mean((y[:, None] - y_hat) ** 2))
  q3:
    - |
      def fit_linear(X, y):
          return np.linalg.lstsq(np.c_[np.ones(len(X)), X[:, :3]], y, rcond=None)[0]
    - |
      def fit_linear(X, y):
          return [y.mean(), *np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0]]
    - |
      def fit_linear(X, y):
          b = np.linalg.lstsq(X, y, rcond=None)[0]
          return [np.mean(y - X @ b), *b]
    - |
      def fit_linear(X, y):
          A = np.c_[np.ones(len(X)), X]
          return np.linalg.solve(A.T @ A + 0.01 * np.eye(A.shape[1]), A.T @ y)
  q4:
    - |
      def add_female_dummy(families):
          return families.assign(female=families["gender"] == "female")
    - |
      def add_female_dummy(families):
          return families.assign(**{"gender=female": ~families["gender"].str.contains("male")})
    - |
      def add_female_dummy(families):
          return families.assign(**{"gender=female": pd.factorize(families["gender"])[0]})
    - |
      def add_female_dummy(families):
          return families.assign(**{"gender=female": families["gender"] == "female"}).sort_index()
    - |
      def add_female_dummy(families):
          return families.assign(**{"gender=female": families["gender"].map({"female": 1})})
    - |
      def add_female_dummy(families):
          families["gender=female"] = families["gender"] == "female"
          return families.copy()
    - |
      def add_female_dummy(families):
          dummy = [families["gender"][i] == "female" for i in range(len(families))]
          return families.assign(**{"gender=female": dummy})
  q6:
    - |
      def mark_test_rows(labels, every):
          return (pd.factorize(pd.Series(labels))[0] + 1) % 5 == 0
    - |
      def mark_test_rows(labels, every):
          return pd.factorize(pd.Series(labels))[0] + 1 == every
    - |
      def mark_test_rows(labels, every):
          return [(labels.index(label) + 1) % every == 0 for label in labels]
    - |
      def mark_test_rows(labels, every):
          return [(i + 1) % every == 0 for i in range(len(set(labels)))]
    - |
      def mark_test_rows(labels, every):
          seen, marks = set(), []
          for label in labels:
              seen.add(label)
              marks.append(len(seen) % every == 0)
          return marks
    - |
      def mark_test_rows(labels, every):
          chosen = " ".join(list(dict.fromkeys(labels))[every - 1 :: every])
          return [label in chosen for label in labels]
interactions:
  q1:
    - |
      def dummy_columns(values, categories, reference):
          return pd.DataFrame({c: [c in v for v in values] for c in categories if c != reference})
    - |
      def dummy_columns(values, categories, reference):
          return pd.DataFrame({c: [c == v for v in values] for c in categories if c not in reference})
    - |
      def dummy_columns(values, categories, reference):
          return pd.get_dummies(values).reindex(columns=categories).drop(columns=reference)
    - |
      def dummy_columns(values, categories, reference):
          return pd.DataFrame({c: [c == v for v in values] for c in categories[:-1]})
    - |
      def dummy_columns(values, categories, reference):
          return pd.get_dummies(values)[[c for c in categories if c != reference]]
    - |
      def dummy_columns(values, categories, reference):
          return pd.DataFrame({c: [c == v for v in sorted(values)] for c in categories if c != reference})
  q2:
    - |
      def interaction_slope(b_main, b_product, other):
          return b_main * other + b_product
    - |
      def interaction_slope(b_main, b_product, other):
          return b_main + abs(b_product) * other
    - |
      def interaction_slope(b_main, b_product, other):
          return b_main + b_product * (other or 1)
    - |
      def interaction_slope(b_main, b_product, other):
          return round(b_main + b_product * other, 3)
  q3:
    - |
      def group_lines(b0, b1, b2, b3):
          return sorted([(b0, b1), (b0 + b2, b1 + b3)])
    - |
      def group_lines(b0, b1, b2, b3):
          return (b0, b1), (b0 + b2, b1 * b3)
    - |
      def group_lines(b0, b1, b2, b3):
          return (b0, b1), (b0, b1 + b3)
    - |
      def group_lines(b0, b1, b2, b3):
          return (b0, b0 + b2), (b1, b1 + b3)
  q4:
    - |
      def t_statistics(X, y):
          A = np.c_[np.ones(len(X)), X]
          b, rss = np.linalg.lstsq(A, y, rcond=None)[:2]
          return b / np.sqrt(rss / (len(y) - 4) * np.diag(np.linalg.inv(A.T @ A)))
    - |
      def t_statistics(X, y):
          A = np.c_[np.ones(len(X)), X]
          b, rss = np.linalg.lstsq(A, y, rcond=None)[:2]
          return b / np.sqrt(rss / (len(y) - 1) * np.diag(np.linalg.inv(A.T @ A)))
    - |
      def t_statistics(X, y):
          A = np.c_[np.ones(len(X)), X]
          b, rss = np.linalg.lstsq(A, y, rcond=None)[:2]
          return b / np.sqrt(y.var(ddof=len(b)) * np.diag(np.linalg.inv(A.T @ A)))
    - |
      def t_statistics(X, y):
          A = np.c_[np.ones(len(X)), X]
          b, rss = np.linalg.lstsq(A, y, rcond=None)[:2]
          return b / np.sqrt(rss / (len(y) - len(b)) / len(y))
    - |
      def t_statistics(X, y):
          A = np.c_[np.ones(len(X)), X]
          b, rss = np.linalg.lstsq(A, y, rcond=None)[:2]
          return b / np.sqrt(rss / (len(y) - len(b)) * np.diag(np.linalg.inv(A.T @ A))).round(3)
  q5:
    - |
      def rejects_zero(t):
          return abs(round(t)) > 2
    - |
      def rejects_zero(t):
          return abs(round(t, 2)) > 2
    - |
      def rejects_zero(t):
          return t > 2 or t <= -2
    - |
      def rejects_zero(t):
          return t > 2 and t < -2
    - |
      def rejects_zero(t):
          return abs(t) >= 3
    - |
      def rejects_zero(t):
          return "True" if abs(t) > 2 else "no"
least-squares:
  q1:
    - |
      def rss(y, y_hat):
          return np.sum(y**2 - y_hat**2)
    - |
      def rss(y, y_hat):
          return np.sum((y - y.mean()) ** 2)
    - |
      def rss(y, y_hat):
          return len(y) * np.var(y - y_hat)
    - |
      def rss(y, y_hat):
          return np.sum((y - y_hat) ** 2) / 2
    - |
      def rss(y, y_hat):
          return int(np.sum((y - y_hat) ** 2))
    - |
      def rss(y, y_hat):
          return sum((y[i] - y_hat[i]) ** 2 for i in range(1, len(y)))
  q2:
    - |
      def polynomial_features(x, degree):
          return np.c_[x**0, x, x**2, x**3][:, : degree + 1]
    - |
      def polynomial_features(x, degree):
          return np.vander(x, degree + 1, increasing=True).squeeze()
    - |
      def polynomial_features(x, degree):
          return np.vander(np.sort(x), degree + 1, increasing=True)
    - |
      def polynomial_features(x, degree):
          return np.vander(np.unique(x)[np.argsort(np.unique(x, return_index=True)[1])], degree + 1, True)
    - |
      def polynomial_features(x, degree):
          return np.vander(x, degree + 1, increasing=True).astype(int)
    - |
      def polynomial_features(x, degree):
          return np.column_stack([x**0, x, *(x**k for k in range(2, degree + 1))])
  q3:
    - |
      def fit_polynomial(x, y, degree):
          return np.polynomial.Polynomial.fit(x, y, degree).coef
    - |
      def fit_polynomial(x, y, degree):
          return np.linalg.solve(polynomial_features(x, degree), y)
    - |
      def fit_polynomial(x, y, degree):
          return np.roll(np.polyfit(x, y, degree), 1)
    - |
      def fit_polynomial(x, y, degree):
          means = pd.Series(y).groupby(x).mean()
          return np.polyfit(means.index, means, degree)[::-1]
  q4:
    - |
      def train_test_rss(x_train, y_train, x_test, y_test, degree):
          curve = np.poly1d(np.polyfit(x_train, y_train, degree))
          return np.mean((y_train - curve(x_train)) ** 2), np.mean((y_test - curve(x_test)) ** 2)
    - |
      def train_test_rss(x_train, y_train, x_test, y_test, degree):
          curve = np.poly1d(np.polyfit(x_train, y_train, degree))
          return rss(y_train, curve(x_train)), rss(y_test, curve(x_train))
    - |
      def train_test_rss(x_train, y_train, x_test, y_test, degree):
          curve = np.poly1d(np.polyfit(x_train, y_train, degree))
          return sorted([rss(y_train, curve(x_train)), rss(y_test, curve(x_test))])
    - |
      def train_test_rss(x_train, y_train, x_test, y_test, degree):
          curve = np.poly1d(np.polyfit(x_train, y_train, degree))
          return rss(y_train, curve(x_train)), rss(y_test[: len(y_train)], curve(x_test)[: len(y_train)])
  q6b:
    - |
      def fit_transformed(x, y, g):
          if np.ptp(x) == 0:
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if g(x[0]) == g(x[1]):
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if g(x[0]) == g(x[-1]):
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if len(set(g(x))) < len(x):
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if np.var(g(x)) < 0.001:
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if np.ptp(g(x)) == 0 or len(x) < 3:
              raise ValueError
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          if np.ptp(g(x)) == 0:
              return ValueError("no slope")
          return np.polyfit(g(x), y, 1)
    - |
      def fit_transformed(x, y, g):
          assert np.ptp(g(x)) > 0
          return np.polyfit(g(x), y, 1)
tfidf:
  q1:
    - |
      def term_frequency(word, tokens):
          return (word in tokens) / len(tokens)
    - |
      def term_frequency(word, tokens):
          return tokens.count(word) / len(" ".join(tokens))
    - |
      def term_frequency(word, tokens):
          return tokens.count(word) / max(map(tokens.count, tokens))
    - |
      def term_frequency(word, tokens):
          return sum(token.startswith(word) for token in tokens) / len(tokens)
    - |
      def term_frequency(word, tokens):
          return " ".join(tokens).count(f" {word} ") / len(tokens)
    - |
      def term_frequency(word, tokens):
          return round(tokens.count(word) / len(tokens), 3)
  q2:
    - |
      def inverse_document_frequency(word, documents):
          return np.log(len(documents) / (1 + sum(word in d for d in documents)))
    - |
      def inverse_document_frequency(word, documents):
          return np.log2(len(documents) / sum(word in d for d in documents))
    - |
      def inverse_document_frequency(word, documents):
          return np.log(len(documents)) / sum(word in d for d in documents)
    - |
      def inverse_document_frequency(word, documents):
          return np.log(len(documents) // sum(word in d for d in documents))
    - |
      def inverse_document_frequency(word, documents):
          return np.log(len(documents) / len({tuple(d) for d in documents if word in d}))
  q3:
    - |
      def tfidf_table(documents):
          def score(w, d):
              return term_frequency(w, d) * inverse_document_frequency(w, documents)

          return pd.DataFrame({w: [score(w, d) for d in documents] for w in documents[0]})
    - |
      def tfidf_table(documents):
          def score(w, d):
              return term_frequency(w, d) * inverse_document_frequency(w, documents)

          table = pd.DataFrame({w: [score(w, d) for d in documents] for w in sum(documents, [])})
          return table.loc[:, table.any()]
    - |
      def tfidf_table(documents):
          def score(w, d):
              return term_frequency(w, d) * inverse_document_frequency(w, documents)

          table = pd.DataFrame({w: [score(w, d) for d in documents] for w in sum(documents, [])})
          return table.drop_duplicates()
    - |
      def tfidf_table(documents):
          def score(w, d):
              return term_frequency(w, d) * inverse_document_frequency(w, documents)

          words = sum(documents, [])
          return pd.DataFrame([[score(w, d) for w in words] for d in documents], columns=words)
    - |
      def tfidf_table(documents):
          def score(w, d):
              return term_frequency(w, d) * inverse_document_frequency(w, documents)

          table = pd.DataFrame({w: [score(w, d) for d in documents] for w in sum(documents, [])})
          return table.round(3)
  q4:
    - |
      def top_words(scores, k):
          return sorted(scores.sort_index().nlargest(k).index)
    - |
      def top_words(scores, k):
          return scores.sort_index().nlargest(k, keep="all").index
    - |
      def top_words(scores, k):
          return sorted(scores.index, key=lambda w: (-scores[w], w))[:5]
    - |
      def top_words(scores, k):
          return sorted(scores.index[scores > 0], key=lambda w: (-scores[w], w))[:k]
    - |
      def top_words(scores, k):
          return sorted(scores.index, key=lambda w: (-round(scores[w], 3), w))[:k]
    - |
      def top_words(scores, k):
          return sorted(scores.index, key=lambda w: (-scores[w], w[0]))[:k]
    - |
      def top_words(scores, k):
          return [min(scores.index[scores == s]) for s in scores.nlargest(k)]
pipelines:
  q1:
    - |
      def cycle_columns(t, period, pairs):
          angle = 2 * np.pi * t / period
          return np.column_stack([f(2**k * angle) for k in range(pairs) for f in (np.sin, np.cos)])
    - |
      def cycle_columns(t, period, pairs):
          angle = 2 * 3.14 * t / period
          return np.column_stack([f(angle * (k + 1)) for k in range(pairs) for f in (np.sin, np.cos)])
    - |
      def cycle_columns(t, period, pairs):
          angle = 2 * np.pi * (t - t.min()) / period
          return np.column_stack([f(angle * (k + 1)) for k in range(pairs) for f in (np.sin, np.cos)])
  q2:
    - |
      def predict_spline(x, y, knots, x_new):
          return np.polyval(np.polyfit(x, y, 3), np.clip(x_new, knots[0], knots[-1]))
    - |
      def predict_spline(x, y, knots, x_new):
          def make_columns(z):
              return np.column_stack([np.vander(z, 4), *(np.maximum(0, z - k) ** 3 for k in knots[1:-1])])
          return make_columns(x_new) @ np.linalg.lstsq(make_columns(x), y, rcond=None)[0]
  q5:
    - |
      def predict_overtime(train, new):
          from sklearn.linear_model import Ridge
          both = pd.concat([train, new])[["Job Title", "Status", "Base Pay"]]
          pay = both["Base Pay"].fillna(both["Base Pay"].mean())
          both["Base Pay"] = (pay - pay.mean()) / pay.std(ddof=0)
          X = pd.get_dummies(both).to_numpy(float)
          return Ridge().fit(X[: len(train)], train["Overtime Pay"]).predict(X[len(train) :])
    - |
      def predict_overtime(train, new):
          from sklearn.linear_model import Ridge
          both = pd.concat([train, new])[["Job Title", "Status", "Base Pay"]]
          pay = both["Base Pay"].fillna(train["Base Pay"].median())
          both["Base Pay"] = pay / pay.iloc[: len(train)].std(ddof=0)
          X = pd.get_dummies(both).to_numpy(float)
          return Ridge().fit(X[: len(train)], train["Overtime Pay"]).predict(X[len(train) :])
  q6b:
    - |
      def honest_predictions(X, y, k):
          from sklearn.linear_model import LinearRegression
          from sklearn.model_selection import cross_val_predict
          return cross_val_predict(LinearRegression(), X[:, :k], y, cv=4)
    - |
      def honest_predictions(X, y, k):
          from sklearn.feature_selection import SelectKBest, f_regression
          from sklearn.linear_model import LinearRegression
          from sklearn.model_selection import cross_val_predict
          half = len(y) // 2
          chosen = SelectKBest(f_regression, k=k).fit(X[:half], y[:half]).transform(X)
          return cross_val_predict(LinearRegression(), chosen, y, cv=4)
  q8:
    - |
      def score_penalties(X, y, groups, alphas):
          from sklearn.linear_model import Ridge
          Z = (X - X.mean(axis=0)) / X.std(axis=0)
          return [np.sqrt(np.mean((y - Ridge(alpha).fit(Z, y).predict(Z)) ** 2)) for alpha in alphas]
    - |
      def score_penalties(X, y, groups, alphas):
          from sklearn.linear_model import Ridge
          def score(test, alpha):
              Z = X / X[~test].std(axis=0)
              return np.sqrt(np.mean((y[test] - Ridge(alpha).fit(Z[~test], y[~test]).predict(Z[test])) ** 2))
          return [np.mean([score(np.array(groups) == g, alpha) for g in set(groups)]) for alpha in sorted(alphas)]
  q9:
    - |
      def encode_targets(categories, y, folds, smooth):
          encoded = []
          for category, fold in zip(categories, folds):
              others = pd.Series(y, categories)[folds != fold]
              targets, mean = others[others.index == category], others.groupby(level=0).mean().mean()
              encoded.append((targets.sum() + smooth * mean) / (len(targets) + smooth))
          return encoded
    - |
      def encode_targets(categories, y, folds, smooth):
          encoded = []
          for fold in sorted(set(folds)):
              for category in np.array(categories)[folds == fold]:
                  targets = y[(folds != fold) & (np.array(categories) == category)]
                  encoded.append((targets.sum() + smooth * y[folds != fold].mean()) / (len(targets) + smooth))
          return encoded
