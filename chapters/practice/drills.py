"""The drills. Each public function generates one random problem.

A function's name is the argument of the `drill` directive, and its docstring is the title that
students see. An exam selects problems that have the same wording and the same kinds of numbers, so
vary the numbers, keep the wording fixed, and let every answer vary.
"""

from fractions import Fraction
from math import isqrt, log, log10
from random import Random

from featurebook.release.practice import Blank, Problem, format_rounded


def dummy_prediction(rng: Random) -> Problem:
    """Predict with a dummy."""
    b0, b1, x = rng.randrange(20, 65, 5), rng.randint(2, 5), rng.randint(2, 8)
    b2 = rng.choice([-15, -12, -8, -5, 4, 6, 10, 15])
    reference, other = "van", "bicycle"
    reference_prediction = b0 + b1 * x
    intercept_hint = "The intercept is missing. It is part of every prediction, in both groups."
    distance_hint = "The distance is missing. Its term counts in both groups."
    return Problem(
        f"A delivery's time in minutes is predicted by {_format_model(b0, (b1, 'X'), (b2, 'D'))}"
        f"Here $X$ is the distance in km, and $D$ is 1 by {other} and 0 by {reference}."
        f" Predict the time for {x} km by each vehicle.",
        [
            Blank(
                f"Minutes by {reference}",
                reference_prediction,
                {
                    f"That uses $D = 1$. Which value does $D$ take by {reference}?": (
                        reference_prediction + b2
                    ),
                    intercept_hint: reference_prediction - b0,
                    distance_hint: b0,
                },
            ),
            Blank(
                f"Minutes by {other}",
                reference_prediction + b2,
                {
                    f"That uses $D = 0$. Which value does $D$ take by {other}?": (
                        reference_prediction
                    ),
                    "That is the dummy's coefficient: the gap between the groups, not a"
                    " prediction.": b2,
                    "The dummy's coefficient is added, with the sign that it has.": (
                        reference_prediction - b2
                    ),
                    intercept_hint: reference_prediction + b2 - b0,
                    distance_hint: b0 + b2,
                },
            ),
        ],
        _format_steps(
            f"By {reference}, $D = 0$ and the dummy's term drops out:"
            f" {b0} + {b1} × {x} = **{reference_prediction}** minutes.",
            f"By {other}, $D = 1$ and its coefficient is added:"
            f" {_format_sum(reference_prediction, b2)} = **{reference_prediction + b2}** minutes.",
        ),
    )


def category_difference(rng: Random) -> Problem:
    """Compare two categories."""
    reference, a, b = "North", "East", "West"
    b0 = rng.randrange(20, 65, 5)
    ba, bb = rng.sample([-9, -7, -6, -4, -3, -2, 2, 3, 5, 6, 8, 12], 2)
    return Problem(
        f"A chain has shops in three districts. With {reference} as the reference, a shop's daily"
        f" orders are predicted by these coefficients. Predict the orders in {a}, and find the"
        f" difference between {a} and {b}.\n\n"
        + _format_table(["Term", "Coefficient"], [("Intercept", b0), (a, ba), (b, bb)]),
        [
            Blank(
                f"Predicted orders in {a}",
                b0 + ba,
                {
                    "That is the coefficient alone: the gap from the reference.": ba,
                    "That is the prediction for the reference, where every dummy is 0.": b0,
                    "That sets both dummies to 1. A shop is in only one district.": b0 + ba + bb,
                },
            ),
            Blank(
                f"Prediction for {a} minus prediction for {b}",
                ba - bb,
                {
                    "That adds the coefficients. Subtract one, and watch its sign.": ba + bb,
                    f"That is {b} minus {a}, the other way round.": bb - ba,
                    f"That compares {a} with the reference, not with {b}.": ba,
                    "The intercept is in both predictions, so it cancels.": b0 + ba - bb,
                },
            ),
        ],
        _format_steps(
            f"{a} is the intercept plus its own coefficient:"
            f" {_format_sum(b0, ba)} = **{b0 + ba}**.",
            f"In the same way, {b} is {_format_sum(b0, bb)} = {b0 + bb}.",
            "The intercept cancels, so the difference is that of the coefficients:"
            f" {_format_decimal(ba)} − {_format_factor(bb)} = **{_format_decimal(ba - bb)}**.",
        ),
    )


def interaction_slope(rng: Random) -> Problem:
    """Find a slope in a model with a product."""
    b0, (b1, b2) = rng.randint(2, 12), rng.sample([-4, -3, -2, 2, 3, 4, 5, 6], 2)
    b3, fixed_value = Fraction(rng.choice([-25, -15, -5, 5, 15, 25]), 10), rng.randrange(4, 14, 2)
    varied_input, fixed_input, main_coefficient, other_coefficient = rng.choice(
        [("X_1", "X_2", b1, b2), ("X_2", "X_1", b2, b1)]
    )
    slope = main_coefficient + b3 * fixed_value
    return Problem(
        f"A fitted model is {_format_model(b0, (b1, 'X_1'), (b2, 'X_2'), (b3, 'X_1 X_2'))}"
        f"Hold ${fixed_input}$ at {fixed_value}."
        f" How much does the prediction change when ${varied_input}$ rises by 1?",
        [
            Blank(
                f"Slope of ${varied_input}$",
                slope,
                {
                    f"That is the main coefficient: the slope only where ${fixed_input} = 0$.": (
                        main_coefficient
                    ),
                    f"The product's coefficient must be multiplied by ${fixed_input}$.": (
                        main_coefficient + b3
                    ),
                    "That is the product's share alone. The main term moves too.": b3 * fixed_value,
                    f"That starts from the main coefficient of ${fixed_input}$, which is held"
                    " still.": other_coefficient + b3 * fixed_value,
                    f"The main term of ${fixed_input}$ does not change when ${varied_input}$ does,"
                    f" so it is no"
                    " part of the slope.": slope + other_coefficient * fixed_value,
                },
            )
        ],
        _format_steps(
            f"Two terms contain ${varied_input}$: its own and the product."
            f" Together they make its slope"
            f" ${_format_terms(main_coefficient, (b3, fixed_input))}$.",
            f"At ${fixed_input} = {fixed_value}$,"
            f" that is {_format_sum(main_coefficient, b3)} × {fixed_value} ="
            f" **{_format_decimal(slope)}**.",
        ),
    )


def t_decision(rng: Random) -> Problem:
    """Compute t and decide."""
    t = Fraction(rng.choice([1, 3, 3, 4, 4, 5, 7]), 2) * rng.choice([-1, 1])
    se, null_value = Fraction(rng.choice([4, 6, 8, 12, 14, 16, 18]), 10), rng.randint(0, 9)
    estimate = null_value + t * se
    mistakes = {
        "The ratio is upside down. The standard error goes underneath.": 1 / t,
        "That divides by the variance, the square of the standard error.": t / se,
        "The sign is wrong. Take the tested value from the estimate, in that order.": -t,
        "That is the distance from the tested value. Now measure it in standard errors.": t * se,
    }
    if null_value:
        mistakes["That tests against 0. Subtract the tested value first."] = estimate / se
    options = ["Reject", "Do not reject"]
    decision, wrong_decision = options if abs(t) > 2 else options[::-1]
    if abs(t) == 2:
        hint = "The rule is strict: being equal to the cut-off is not enough."
    elif t < -2:
        hint = "The rule uses the absolute value of $t$. Far below counts as much as far above."
    else:
        hint = "Compare $|t|$ with 2. A large $|t|$ is evidence against the tested value."
    return Problem(
        f"A coefficient is estimated as {_format_decimal(estimate)},"
        f" with a standard error of {_format_decimal(se)}."
        f" Test whether its true value is {null_value},"
        " by the working rule that compares $|t|$ with 2.",
        [
            Blank("The statistic $t$", t, mistakes),
            Blank("Your decision on the tested value", decision, {hint: wrong_decision}, options),
        ],
        _format_steps(
            "Take the tested value from the estimate, and divide by the standard error:"
            f" ({_format_decimal(estimate)} − {null_value}) / {_format_decimal(se)} ="
            f" **{_format_decimal(t)}**.",
            f"The rule rejects when $|t| > 2$. Here $|t|$ is {_format_decimal(abs(t))}, which is"
            f" {'' if abs(t) > 2 else 'not '}above 2: **{decision.lower()}**.",
        ),
    )


def degrees_of_freedom(rng: Random) -> Problem:
    """Count columns and degrees of freedom."""
    n, category_count = rng.randrange(40, 205, 5), rng.randint(3, 7)
    input_count, product_count = rng.randint(3, 7), rng.randint(2, 3)
    p = input_count + product_count + category_count - 1
    mistakes = {
        "That is one too many. The intercept is not counted in $p$, and the reference category"
        " has no dummy.": p + 1,
        "Each product is a column too, with its own coefficient.": p - product_count,
        "A variable with several categories needs more than one column.": p - category_count + 2,
    }
    return Problem(
        f"A model with an intercept is fitted to {n} rows. It uses {input_count} numeric inputs,"
        f" {product_count} products of those inputs, and dummies for a variable with"
        f" {category_count} categories. Find the number of predictor columns, $p$, and the degrees"
        " of freedom of its t tests.",
        [
            Blank("The number of predictors, $p$", p, mistakes),
            Blank(
                "Degrees of freedom of its t tests",
                n - p - 1,
                {
                    "That is $n - p$. The intercept uses up a degree of freedom too.": n - p,
                    "That is the number of rows. Each fitted coefficient uses up one.": n,
                    "That allows for the intercept only. Each column uses up one too.": n - 1,
                    "That takes off one too many. Check $p$, and count the intercept once.": (
                        n - p - 2
                    ),
                },
            ),
        ],
        _format_steps(
            f"The {category_count} categories take {category_count - 1} dummies, and the intercept"
            f" is not counted, so $p$ = {input_count} + {product_count} + {category_count - 1} ="
            f" **{p}**.",
            f"The degrees of freedom are $n - p - 1$ = {n} − {p} − 1 = **{n - p - 1}**.",
        ),
    )


def group_gap(rng: Random) -> Problem:
    """Find a group's line and the gap."""
    b0, b1, x = rng.randrange(10, 45, 5), rng.randint(2, 6), rng.randint(2, 8)
    b2, b3 = rng.choice([-8, -5, 4, 6, 10, 12]), rng.choice([-4, -3, -2, 2, 3, 4])
    gap, reference_prediction = b2 + b3 * x, b0 + b1 * x
    return Problem(
        f"A fitted model is {_format_model(b0, (b1, 'X'), (b2, 'D'), (b3, 'XD'))}"
        f"where $D$ is a dummy. Find the line for $D = 1$, and then the gap at $X = {x}$: the"
        " prediction for $D = 1$ minus the prediction for $D = 0$.",
        [
            Blank(
                "Intercept for $D = 1$",
                b0 + b2,
                {
                    "That is the change in the intercept. What is it added to?": b2,
                    "That is the intercept for $D = 0$.": b0,
                },
            ),
            Blank(
                "Slope for $D = 1$",
                b1 + b3,
                {
                    "That is the change in the slope. What is it added to?": b3,
                    "That is the slope for $D = 0$. With $D = 1$, the product has a slope too.": b1,
                },
            ),
            Blank(
                f"Gap at $X = {x}$",
                gap,
                {
                    "That is the gap at $X = 0$. These lines are not parallel.": b2,
                    "That is how much the gap has changed since $X = 0$. Where did it start?": (
                        b3 * x
                    ),
                    "The product's coefficient must be multiplied by $X$.": b2 + b3,
                    "That is the prediction for $D = 1$, not the gap.": reference_prediction + gap,
                    "That subtracts the predictions the other way round.": -gap,
                },
            ),
        ],
        _format_steps(
            f"With $D = 1$, the intercept is {_format_sum(b0, b2)} ="
            f" **{_format_decimal(b0 + b2)}** and the slope is"
            f" {_format_sum(b1, b3)} = **{_format_decimal(b1 + b3)}**.",
            f"The gap is the two terms that contain $D$:"
            f" {_format_sum(b2, b3)} × {x} = **{_format_decimal(gap)}**.",
            f"To check, the two predictions at $X = {x}$ are"
            f" {_format_decimal(reference_prediction + gap)} for $D = 1$ and"
            f" {reference_prediction} for $D = 0$.",
        ),
    )


def polynomial_row(rng: Random) -> Problem:
    """Build a polynomial's row and predict."""
    b0, b1, b2 = rng.randint(2, 9), rng.choice([-4, -3, 2, 3, 5]), rng.choice([-3, -2, 2, 3, 4])
    x = rng.choice([-1, 1]) * rng.randint(3, 7)
    prediction = b0 + b1 * x + b2 * x**2
    order_hint = "The powers rise from left to right, in the order of the coefficients."
    square_mistakes = {order_hint: 1, "That doubles $X$. Squaring multiplies it by itself.": 2 * x}
    prediction_mistakes = {
        "That squares the coefficient too. Only $X$ is squared.": b0 + b1 * x + (b2 * x) ** 2,
        "The intercept is missing.": prediction - b0,
        "That pairs the coefficients with the row in reverse order.": b0 * x**2 + b1 * x + b2,
        "That doubles $X$ where it should be squared.": b0 + b1 * x + b2 * 2 * x,
    }
    if x < 0:
        sign_hint = "The square of a negative number is positive."
        square_mistakes[sign_hint], prediction_mistakes[sign_hint] = (
            -(x**2),
            b0 + b1 * x - b2 * x**2,
        )
    coefficient_hint = "That is a coefficient. The row holds what the coefficients multiply."
    return Problem(
        f"A fitted model is {_format_model(b0, (b1, 'X'), (b2, 'X^2'))}"
        f"Write its row of features for $X = {x}$, starting with the intercept's column. Give"
        " the row's last entry, and then predict.",
        [
            Blank("Last entry of the row", x**2, {**square_mistakes, coefficient_hint: b2}),
            Blank("Prediction", prediction, prediction_mistakes),
        ],
        _format_steps(
            f"The row is $[1, X, X^2]$, which here is [1, {_format_decimal(x)}, **{x**2}**].",
            "Multiply each entry by its coefficient, and add:"
            f" {b0} × 1 + {_format_factor(b1)} × {_format_factor(x)} + {_format_factor(b2)} ×"
            f" {x**2} = **{_format_decimal(prediction)}**.",
        ),
    )


def rss(rng: Random) -> Problem:
    """Add up the squared residuals."""
    b0, b1, xs = rng.randint(3, 9), rng.randint(2, 4), sorted(rng.sample(range(1, 8), 4))
    residuals = _draw_residuals(rng, limit=4)
    predictions = [b0 + b1 * x for x in xs]
    ys = [y_hat + e for y_hat, e in zip(predictions, residuals, strict=True)]
    total = sum(e**2 for e in residuals)
    return Problem(
        f"Find the RSS of the line $\\hat y = {b0} + {b1}x$ on these rows.\n\n"
        + _format_table(["$x$", "$y$"], zip(xs, ys, strict=True)),
        [
            Blank(
                "RSS",
                total,
                {
                    "That is the mean of the squares, the MSE. RSS is their sum.": total / 4,
                    "That squares the sum. Square each residual first.": sum(residuals) ** 2,
                    "That adds the residuals without squaring them.": sum(residuals),
                    "That adds absolute values. RSS adds squares.": sum(map(abs, residuals)),
                    "RSS has no square root in it.": total**0.5,
                },
            )
        ],
        _format_steps(
            f"The predictions are {_format_list(predictions)}.",
            f"The residuals, $y - \\hat y$, are {_format_list(residuals)}.",
            f"Square each and add: {_format_sum(*(e**2 for e in residuals))} = **{total}**.",
        ),
    )


def transformed_fit(rng: Random) -> Problem:
    """Fit a transformed line by hand."""
    # Two points always share a value of z, so the shortcut through the group means always applies.
    paired_x, single_x = rng.choice([(1, 0), (2, 0), (2, 1), (3, 1)])
    xs = [-paired_x, single_x, paired_x]
    zs = [x**2 for x in xs]
    while True:
        # The two values at the shared z are close, so that the residuals are small.
        left_y = rng.randint(6, 15)
        ys = [left_y, rng.randint(1, 20), left_y + rng.choice([-1, 1]) * rng.randint(1, 5)]
        # This divisibility makes alpha and gamma multiples of 1/2.
        if (sum(ys) - 3 * ys[1]) % (paired_x**2 - single_x**2) == 0:
            alpha, gamma = _fit_line(zs, ys)
            if alpha:
                break
    residuals = [y - alpha * z - gamma for z, y in zip(zs, ys, strict=True)]
    x_bar, z_bar, y_bar = _compute_mean(xs), _compute_mean(zs), _compute_mean(ys)
    dz, dy = [z - z_bar for z in zs], [y - y_bar for y in ys]
    total, (x_alpha, x_gamma) = _dot_product(residuals, residuals), _fit_line(xs, ys)
    untransformed_hint = (
        "That comes from the line through $(x, y)$. Which column should the formulas see?"
    )
    swapped_hint = r"The two are swapped: $\alpha$ is the slope and $\gamma$ the intercept."
    squared_mean_hint = (
        r"That squares the mean of $x$. For $\bar z$, square first and then average."
    )
    miscentered_z = [z - x_bar**2 for z in zs]
    return Problem(
        r"Fit $\hat y = \alpha x^2 + \gamma$ to these points by least squares, and find its RSS."
        + "\n\n"
        + _format_table(["$x$", "$y$"], zip(xs, ys, strict=True)),
        [
            Blank(
                r"The slope $\alpha$",
                alpha,
                {
                    untransformed_hint: x_alpha,
                    swapped_hint: gamma,
                    squared_mean_hint: _dot_product(miscentered_z, dy)
                    / _dot_product(miscentered_z, miscentered_z),
                    "The ratio is upside down. Which sum goes underneath?": 1 / alpha,
                    "Those sums are not centred. Take the mean from each column first.": (
                        _dot_product(zs, ys) / _dot_product(zs, zs)
                    ),
                    "That squares $y$ too. Only the input is transformed.": (
                        _fit_line(zs, [y**2 for y in ys])[0]
                    ),
                },
            ),
            Blank(
                r"The intercept $\gamma$",
                gamma,
                {
                    untransformed_hint: x_gamma,
                    swapped_hint: alpha,
                    squared_mean_hint: y_bar - alpha * x_bar**2,
                    r"That adds $\alpha \bar z$ to $\bar y$. The line must pass through"
                    r" $(\bar z, \bar y)$.": y_bar + alpha * z_bar,
                },
            ),
            Blank(
                "RSS",
                total,
                {
                    "That is the mean of the squares, the MSE. RSS is their sum.": total / 3,
                    "That adds the residuals before squaring, and they cancel.": 0,
                    r"That measures from $\bar y$, not from the predictions.": _dot_product(dy, dy),
                },
            ),
        ],
        _format_steps(
            f"Make the column $z = x^2$: {_format_list(zs)}.",
            rf"The means are $\bar z$ = {z_bar} and $\bar y$ = {y_bar}.",
            f"Centred, $z$ is {_format_list(dz)} and $y$ is {_format_list(dy)}.",
            f"Multiply these in pairs and add:"
            f" $S_{{zy}}$ = {_format_fraction(_dot_product(dz, dy))}."
            f" Square the centred $z$ and add: $S_{{zz}}$ = {_dot_product(dz, dz)}.",
            rf"The slope is $\alpha = S_{{zy}} / S_{{zz}}$ = **{_format_fraction(alpha)}**.",
            rf"The intercept is $\gamma = \bar y - \alpha \bar z$ = {y_bar} −"
            rf" ({_format_fraction(alpha)}) ×"
            f" {z_bar} = **{_format_fraction(gamma)}**.",
            f"The predictions are {_format_list(alpha * z + gamma for z in zs)},"
            f" so the residuals are"
            f" {_format_list(residuals)}. Their squares add up to RSS = **{total}**.",
        ),
    )


def tfidf(rng: Random) -> Problem:
    """Score a word by tf-idf."""
    length, count = rng.choice([40, 50, 200]), rng.randint(3, 9)
    distinct_count = length * rng.choice([5, 6]) // 10
    document_frequency, ratio = rng.choice([2, 3, 4, 5, 10]), rng.choice([3, 4, 5, 6, 8, 12])
    document_count, corpus_count = (
        document_frequency * ratio,
        count + document_frequency * rng.randint(2, 4),
    )
    word = "tariff"
    tf, idf = Fraction(count, length), log(ratio)
    tf_mistakes = {
        "That uses the raw count. Term frequency is a share of the document.": count,
        "That divides by the distinct words. The length counts repeats too.": (
            count / distinct_count
        ),
        "That counts uses in every document. Term frequency is about this one.": (
            corpus_count / length
        ),
    }
    idf_mistakes = {
        "The log is missing.": ratio,
        "That uses the log to base 10. Use the natural log, ln.": log10(ratio),
        "The ratio inside the log is upside down.": -idf,
        "That divides by the word's uses. Count each document that has it once.": (
            log(document_count / corpus_count)
        ),
        "That is scikit-learn's smoothed version. Use the plain formula.": (
            log((1 + document_count) / (1 + document_frequency)) + 1
        ),
    }
    score_mistakes = {hint: value * idf for hint, value in tf_mistakes.items()}
    score_mistakes |= {hint: tf * value for hint, value in idf_mistakes.items()}
    return Problem(
        f"A document is {length} words long, with {distinct_count} distinct words. It uses “{word}”"
        f" {count} times. In the whole collection of {document_count} documents, “{word}” is used"
        f" {corpus_count} times, in {document_frequency} documents."
        " Find the word's tf-idf in this document. You will need a calculator for the log.",
        [
            Blank("Term frequency", tf, tf_mistakes),
            Blank("Inverse document frequency", idf, idf_mistakes),
            Blank("tf-idf", tf * idf, score_mistakes),
        ],
        _format_steps(
            f"Term frequency is the count over the length:"
            f" {count} / {length} = **{_format_decimal(tf)}**.",
            f"The word is in {document_frequency} of {document_count} documents,"
            f" so the inverse document"
            f" frequency is ln({document_count} / {document_frequency}) = ln {ratio}"
            f" ≈ **{format_rounded(idf, 3)}**.",
            f"Multiply them: {_format_decimal(tf)} × ln {ratio} ≈"
            f" **{format_rounded(tf * idf, 3)}**. The distinct words and"
            " the uses in other documents play no part.",
        ),
        places=3,
    )


def standardise(rng: Random) -> Problem:
    """Standardise within a group."""
    groups = {
        "Full-time": (rng.randrange(60, 95, 5), rng.choice([15, 20, 25])),
        "Part-time": (rng.randrange(25, 45, 5), rng.choice([4, 5, 8])),
    }
    group, other_group = rng.sample(list(groups), 2)
    (mean, sd), (other_mean, other_sd) = groups[group], groups[other_group]
    z = Fraction(rng.choice([-8, -6, -4, -3, -2, 2, 3, 4, 6, 8, 10]), 5 if sd % 5 == 0 else 4)
    pay = mean + z * sd
    return Problem(
        f"A {group.lower()} employee earns {_format_decimal(pay)} thousand dollars."
        f" Standardise that pay within"
        " the employee's own group. The table is in thousands of dollars.\n\n"
        + _format_table(["Group", "Mean", "SD"], [(name, *groups[name]) for name in groups]),
        [
            Blank(
                "Standardised pay",
                z,
                {
                    "That is the gap from the mean in money. Now measure it in SDs.": z * sd,
                    "The sign is wrong. Take the mean from the pay, in that order.": -z,
                    "Subtract the group's mean before you divide.": pay / sd,
                    "That uses the other group's mean and SD.": (pay - other_mean) / other_sd,
                    "That divides by the variance, the square of the SD.": z / sd,
                },
            )
        ],
        _format_steps(
            f"The gap from the {group.lower()} mean is {_format_decimal(pay)} − {mean} ="
            f" {_format_decimal(z * sd)}.",
            f"Divide by that group's SD: {_format_decimal(z * sd)} / {sd} ="
            f" **{_format_decimal(z)}**. The pay is"
            f" {'above' if z > 0 else 'below'} the group's mean.",
        ),
    )


def rmse(rng: Random) -> Problem:
    """Find the MSE and the RMSE."""
    while True:
        residuals = _draw_residuals(rng, limit=9)
        total = sum(e**2 for e in residuals)
        if (root := isqrt(total)) ** 2 == total:
            break
    predictions = [rng.randint(62, 72) for _ in residuals]
    ys = [y_hat + e for y_hat, e in zip(predictions, residuals, strict=True)]
    absolute = sum(map(abs, residuals)) / 4
    return Problem(
        "Find the MSE and the RMSE of these predictions of height, in inches.\n\n"
        + _format_table(["Actual", "Predicted"], zip(ys, predictions, strict=True)),
        [
            Blank(
                "MSE",
                total / 4,
                {
                    "That is the sum of the squares, the RSS. The MSE is their mean.": total,
                    "That averages absolute values. The MSE averages squares.": absolute,
                    "That is the RMSE. The MSE has no square root in it.": root / 2,
                },
            ),
            Blank(
                "RMSE",
                root / 2,
                {
                    "That is the MSE, in square inches. One step is left.": total / 4,
                    "That is the root of the sum. Take the mean first.": root,
                    "That takes the root and then divides. Take the mean first.": root / 4,
                    "That averages absolute values. Square, average, then take the root.": absolute,
                },
            ),
        ],
        _format_steps(
            f"The residuals, actual minus predicted, are {_format_list(residuals)}.",
            f"Their squares add up to {_format_sum(*(e**2 for e in residuals))} = {total}.",
            f"The MSE is the mean of the squares:"
            f" {total} / 4 = **{_format_decimal(total / 4)}** square inches.",
            f"The RMSE is its square root, **{_format_decimal(root / 2)}** inches.",
        ),
    )


def r_squared(rng: Random) -> Problem:
    """Find R squared."""
    mean = rng.randint(10, 20)
    deviations = [-rng.randint(4, 6), -rng.randint(1, 3), rng.randint(1, 2)]
    deviations.append(-sum(deviations))
    residuals = _draw_residuals(rng, limit=2)
    ys = [mean + deviation for deviation in deviations]
    predictions = [y - e for y, e in zip(ys, residuals, strict=True)]
    residual_sum, total = _dot_product(residuals, residuals), _dot_product(deviations, deviations)
    return Problem(
        "Find the total sum of squares (TSS) and $R^2$ for these predictions.\n\n"
        + _format_table(["Actual", "Predicted"], zip(ys, predictions, strict=True)),
        [
            Blank(
                "TSS",
                total,
                {
                    "That is the RSS. The TSS measures from the mean of the actual values.": (
                        residual_sum
                    ),
                    "Subtract the mean from each actual value before you square.": (
                        _dot_product(ys, ys)
                    ),
                    "That is the mean of the squares. The TSS is their sum.": total / 4,
                },
            ),
            Blank(
                "$R^2$",
                1 - residual_sum / total,
                {
                    "That is the share of the error that is left. How much was removed?": (
                        residual_sum / total
                    ),
                    "That is the amount removed. Give it as a share of the TSS.": (
                        total - residual_sum
                    ),
                    "That is a percentage. Give it as a share of 1.": (
                        100 * (1 - residual_sum / total)
                    ),
                },
            ),
        ],
        _format_steps(
            f"The actual values have a mean of {mean},"
            f" and differ from it by {_format_list(deviations)}."
            f" Square and add: TSS = **{total}**.",
            f"The residuals are {_format_list(residuals)}. Square and add: RSS = {residual_sum}.",
            f"$R^2$ is 1 − {residual_sum} / {total},"
            f" or **{format_rounded(1 - residual_sum / total)}** to two places.",
        ),
    )


def cross_validate(rng: Random) -> Problem:
    """Cross-validate by hand."""
    ys = rng.sample(range(1, 15), 6)
    while any((sum(ys) - ys[i] - ys[i + 1]) % 4 for i in (0, 2, 4)):
        ys = rng.sample(range(1, 15), 6)
    folds = [ys[:2], ys[2:4], ys[4:]]
    means = [Fraction(sum(ys) - sum(fold), 4) for fold in folds]
    residuals = [y - mean for fold, mean in zip(folds, means, strict=True) for y in fold]
    within_fold_residuals = [y - _compute_mean(fold) for fold in folds for y in fold]
    training_residuals = [y - _compute_mean(ys) for y in ys]
    total = _dot_product(residuals, residuals)
    return Problem(
        "A model predicts the mean of its training targets. Cross-validate it on these three"
        " folds of two rows each.\n\n"
        + _format_table(["Fold", "Targets"], zip("ABC", map(_format_list, folds), strict=True)),
        [
            Blank(
                "Prediction for the rows of fold A",
                means[0],
                {
                    "That is fold A's own mean. The model never sees those rows.": (
                        _compute_mean(folds[0])
                    ),
                    "That is the mean of all six rows. Hold fold A out.": _compute_mean(ys),
                },
            ),
            Blank(
                "Cross-validated MSE",
                total / 6,
                {
                    "That is the sum of the squares. Divide by the number of rows.": total,
                    "That divides by the number of folds. Divide by the number of rows.": total / 3,
                    "That is the training MSE, with no row held out.": (
                        _dot_product(training_residuals, training_residuals) / 6
                    ),
                    "That predicts each fold from itself. Use the other folds.": (
                        _dot_product(within_fold_residuals, within_fold_residuals) / 6
                    ),
                },
            ),
        ],
        _format_steps(
            f"Fold A is predicted by the mean of folds B and C: ({_format_sum(*ys[2:])}) / 4 ="
            f" **{means[0]}**.",
            f"In the same way, fold B is predicted by {means[1]} and fold C by {means[2]}.",
            f"The six residuals are {_format_list(residuals)},"
            f" and their squares add up to {total}.",
            f"The MSE is {total} / 6, or **{format_rounded(total / 6)}** to two places.",
        ),
    )


def transform_new_rows(rng: Random) -> Problem:
    """Put new rows through a pipeline."""
    mean, sd = rng.randrange(40, 60, 5), rng.choice([10, 20])
    median = mean + rng.choice([-6, -4, -2, 2, 4, 6])
    first, second = rng.sample(range(mean - 22, mean + 24, 2), 2)
    z, new_mean = Fraction(first - mean, sd), Fraction(first + second, 2)
    filled_z = Fraction(median - mean, sd)
    return Problem(
        "A pipeline fills in missing ages with the median, and then standardises. In training it"
        f" learned a median of {median}, a mean of {mean} and an SD of {sd}. It now transforms"
        f" three new rows, whose ages are {first}, {second} and missing. What comes out?",
        [
            Blank(
                "Value for the first row",
                z,
                {
                    "That uses the new rows' mean. A fitted pipeline keeps the training mean.": (
                        (first - new_mean) / sd
                    ),
                    "That subtracts the mean. Now divide by the SD.": first - mean,
                    "Subtract the mean before you divide.": first / sd,
                    "The sign is wrong. Take the mean from the age, in that order.": -z,
                },
            ),
            Blank(
                "Value for the row with no age",
                filled_z,
                {
                    "That is the age after the first step. The second step still runs.": median,
                    "That fills the gap with 0. This pipeline fills it with a median.": -mean / sd,
                    "That fills the gap with the mean. This pipeline uses the median.": 0,
                    "That fills the gap from the new rows. Use the training median.": (
                        (new_mean - mean) / sd
                    ),
                },
            ),
        ],
        _format_steps(
            "Both steps use what they learned in training. The other new rows play no part.",
            f"The first row becomes ({first} − {mean}) / {sd} = **{_format_decimal(z)}**.",
            f"The missing age is filled with {median}, and becomes ({median} − {mean}) / {sd} ="
            f" **{_format_decimal(filled_z)}**.",
        ),
    )


def hinge_prediction(rng: Random) -> Problem:
    """Predict with a hinge."""
    b0, b1, b2 = rng.randrange(20, 65, 5), rng.randint(2, 6), rng.choice([-8, -7, -5, -3, 2, 4])
    knot = rng.choice([5, 8, 10, 12])
    low, high = knot - rng.randint(2, 4), knot + rng.randint(2, 5)
    low_prediction, linear_part = b0 + b1 * low, b0 + b1 * high
    high_prediction = linear_part + b2 * (high - knot)
    hinge = rf"\max(0, x - {knot})"
    return Problem(
        f"A fitted model is {_format_model(b0, (b1, 'x'), (b2, hinge))}"
        f"Predict at $x = {low}$ and at $x = {high}$, and find the slope above the knot.",
        [
            Blank(
                f"Prediction at $x = {low}$",
                low_prediction,
                {
                    "A hinge is never negative. What is it below the knot?": (
                        low_prediction + b2 * (low - knot)
                    ),
                    "The intercept is missing.": low_prediction - b0,
                },
            ),
            Blank(
                f"Prediction at $x = {high}$",
                high_prediction,
                {
                    "That leaves out the hinge, which is not 0 above the knot.": linear_part,
                    "The hinge counts only the distance past the knot.": linear_part + b2 * high,
                    "That treats the hinge as a dummy. It grows with $x$.": linear_part + b2,
                },
            ),
            Blank(
                "Slope above the knot",
                b1 + b2,
                {
                    "That is the change in the slope. What is it added to?": b2,
                    "That is the slope below the knot.": b1,
                },
            ),
        ],
        _format_steps(
            f"At {low} the hinge is 0, so the prediction is {b0} + {b1} × {low} ="
            f" **{low_prediction}**.",
            f"At {high} the hinge is {high} − {knot} = {high - knot}, so the prediction is"
            f" {b0} + {b1} × {high} + {_format_factor(b2)} × {high - knot} ="
            f" **{_format_decimal(high_prediction)}**.",
            f"Above the knot both terms change with $x$: the slope is {_format_sum(b1, b2)} ="
            f" **{_format_decimal(b1 + b2)}**.",
        ),
    )


def ridge_penalty(rng: Random) -> Problem:
    """Add up a penalty."""
    b0, (b1, b2) = rng.randint(2, 9), rng.sample([-5, -4, -3, -2, 2, 3, 4, 5], 2)
    model_rss, alpha = rng.randrange(10, 65, 5), rng.randint(2, 5)
    l2_penalty, l1_penalty = b1**2 + b2**2, abs(b1) + abs(b2)
    ridge, lasso = model_rss + alpha * l2_penalty, model_rss + alpha * l1_penalty
    intercept_hint = "That penalises the intercept too. Only the weights are charged for."
    missing_rss_hint = "That is the penalty alone. Add the RSS."
    return Problem(
        f"A candidate model is {_format_model(b0, (b1, 'X_1'), (b2, 'X_2'))}"
        f"Its RSS is {model_rss}. With $\\alpha = {alpha}$, find its RSS plus penalty for ridge,"
        " and then for lasso.",
        [
            Blank(
                "Total for ridge",
                ridge,
                {
                    intercept_hint: ridge + alpha * b0**2,
                    missing_rss_hint: ridge - model_rss,
                    "That is lasso's total. Ridge squares the weights.": lasso,
                    "Square each weight before you add them.": model_rss + alpha * (b1 + b2) ** 2,
                    r"The sum of the squares must be multiplied by $\alpha$.": (
                        model_rss + l2_penalty
                    ),
                },
            ),
            Blank(
                "Total for lasso",
                lasso,
                {
                    intercept_hint: lasso + alpha * b0,
                    missing_rss_hint: lasso - model_rss,
                    "That is ridge's total. Lasso takes absolute values.": ridge,
                    "A negative weight costs as much as a positive one.": (
                        model_rss + alpha * (b1 + b2)
                    ),
                },
            ),
        ],
        _format_steps(
            f"The weights are {_format_list([b1, b2])}. The intercept is not penalised.",
            f"Ridge squares them: {model_rss} + {alpha} × ({b1**2} + {b2**2}) = **{ridge}**.",
            f"Lasso takes absolute values: {model_rss} + {alpha} × ({abs(b1)} + {abs(b2)}) ="
            f" **{lasso}**.",
        ),
    )


def grid_search(rng: Random) -> Problem:
    """Read a grid search."""
    # The best setting by mean has neither the best training score nor the best single fold.
    best_mean, best_index = rng.randint(20, 40), rng.choice([1, 2])
    offsets = [[3, 5, 7], [-6, 5, 7]]
    offsets.insert(best_index, [-3, 1, 2])
    fold_scores = [[best_mean + offset for offset in rng.sample(row, 3)] for row in offsets]
    means = [_compute_mean(row) for row in fold_scores]
    training_scores = sorted(rng.sample(range(best_mean - 15, best_mean - 7), 3))
    alphas = ["0.1", "1", "10"]
    degree_count, alpha_count = rng.randint(3, 5), rng.randint(6, 9)
    fold_count = rng.choice([4, 5, 10])
    setting_count = degree_count * alpha_count
    fit_count = setting_count * fold_count + 1
    rows = zip(alphas, training_scores, map(_format_list, fold_scores), strict=True)
    return Problem(
        "A search over ridge's penalty gives these RMSEs. Find the cross-validated RMSE (the mean"
        " over the folds) of the setting that it should choose.\n\n"
        + _format_table(["Penalty", "Training", "Held-out folds"], rows)
        + f"\n\nA second search tries {degree_count} degrees with {alpha_count} penalties, on"
        f" {fold_count} folds, and then refits its winner. How many fits does it make in all?",
        [
            Blank(
                "RMSE of the chosen setting",
                best_mean,
                {
                    "That is a training score. Choose by the held-out folds.": training_scores[0],
                    "That is the winner's training score. Average its held-out folds.": (
                        training_scores[best_index]
                    ),
                    "That is one lucky fold. Compare the settings' means.": best_mean - 6,
                    "That setting wins only in training. Another has a lower mean.": means[0],
                    "That setting has the best single fold, but not the best mean.": (
                        means[3 - best_index]
                    ),
                },
            ),
            Blank(
                "Fits in the second search",
                fit_count,
                {
                    "Count the last fit too, of the winner to all the rows.": fit_count - 1,
                    "That counts the settings. Each is fitted once for each fold.": setting_count,
                    "A grid tries every combination, so multiply the two counts.": (
                        (degree_count + alpha_count) * fold_count + 1
                    ),
                },
            ),
        ],
        _format_steps(
            f"Ignore the training scores. The means over the folds are {_format_list(means)}.",
            f"The lowest is **{best_mean}**, at a penalty of {alphas[best_index]}.",
            f"The second search has {degree_count} × {alpha_count} = {setting_count} settings. With"
            f" the refit, it makes {setting_count} × {fold_count} + 1 = **{fit_count}** fits.",
        ),
    )


def target_encode(rng: Random) -> Problem:
    """Encode a category by its target."""
    # These constraints make every mean, and both answers, an integer.
    clerk_pay = rng.sample(range(15, 65, 5), 3)
    while sum(clerk_pay) % 3 or sum(clerk_pay[1:]) % 2:
        clerk_pay = rng.sample(range(15, 65, 5), 3)
    overall_mean = rng.randrange(55, 80, 5)
    guard_mean = 2 * overall_mean - sum(clerk_pay) // 3
    guard_pay = [guard_mean + offset for offset in rng.sample([-10, 0, 10], 3)]
    total = sum(clerk_pay)
    smoothed = Fraction(total + 2 * overall_mean, 5)
    cross_fitted = _compute_mean(clerk_pay[1:])
    rows = [("Clerk", _format_list(clerk_pay)), ("Guard", _format_list(guard_pay))]
    return Problem(
        "Six training rows give a job and the target, pay.\n\n"
        + _format_table(["Job", "Pay"], rows)
        + "\n\nTarget-encode the job of a new clerk, with smoothing $m = 2$. Then encode the first"
        " training clerk by cross-fitting, with each row as its own fold and no smoothing.",
        [
            Blank(
                "Value for a new clerk",
                smoothed,
                {
                    "That is the clerks' own mean. Add the extra rows.": _compute_mean(clerk_pay),
                    "That is the overall mean, which is for an unseen job.": overall_mean,
                    "Each extra row holds the overall mean, not 0.": Fraction(total, 5),
                    "The extra rows count in the divisor too.": smoothed * 5 / 3,
                },
            ),
            Blank(
                "Value for the first training clerk",
                cross_fitted,
                {
                    "That mean includes the row's own pay. Leave it out.": _compute_mean(clerk_pay),
                    "That is the row's own pay, which its feature must not use.": clerk_pay[0],
                    "That includes the guards. Use only the other clerks.": (
                        _compute_mean(clerk_pay[1:] + guard_pay)
                    ),
                },
            ),
        ],
        _format_steps(
            f"The overall mean is {6 * overall_mean} / 6 = {overall_mean}, and the clerks' pay"
            f" adds up to {total}.",
            f"A new clerk gets ({total} + 2 × {overall_mean}) / (3 + 2) = **{smoothed}**.",
            "The first training clerk is encoded from the other clerks only:"
            f" ({_format_sum(*clerk_pay[1:])}) / 2 = **{_format_decimal(cross_fitted)}**.",
            "One row for each fold keeps the sums short. In practice, use about five folds: with"
            " one row each, a higher pay always gets a lower value, which is a leak of its own.",
        ),
    )


def _draw_residuals(rng, limit):
    """Return four nonzero integers of magnitude at most `limit`, two of them negative."""
    return [sign * rng.randint(1, limit) for sign in rng.sample([-1, -1, 1, 1], 4)]


def _compute_mean(values):
    return Fraction(sum(values), len(values))


def _dot_product(left, right):
    return Fraction(sum(a * b for a, b in zip(left, right, strict=True)))


def _fit_line(inputs, targets):
    """Return the least-squares slope and intercept, as exact fractions."""
    input_mean = _compute_mean(inputs)
    centred = [value - input_mean for value in inputs]
    slope = _dot_product(centred, targets) / _dot_product(centred, centred)
    return slope, _compute_mean(targets) - slope * input_mean


def _format_decimal(value):
    """Format a number as a decimal, with a Unicode minus sign."""
    return f"{float(value):g}".replace("-", "−")


def _format_fraction(value):
    """Format a number as an exact fraction. A string is returned unchanged."""
    return value if isinstance(value, str) else str(value).replace("-", "−")


def _format_factor(value):
    """Format a number as a decimal, in parentheses if it is negative."""
    return f"({_format_decimal(value)})" if value < 0 else _format_decimal(value)


def _format_list(values):
    return ", ".join(map(_format_fraction, values))


def _format_sum(*values):
    return " + ".join(map(_format_decimal, values)).replace("+ −", "− ")


def _format_terms(constant, *terms):
    """Format a constant plus (coefficient, symbol) pairs as a TeX sum."""
    parts = [
        _format_decimal(constant),
        *(f"{_format_decimal(coefficient)}{symbol}" for coefficient, symbol in terms),
    ]
    return " + ".join(parts).replace("+ −", "− ").replace("−", "-")


def _format_model(constant, *terms):
    return f"\n\n$$\\hat y = {_format_terms(constant, *terms)}$$\n\n"


def _format_table(headings, rows):
    lines = [headings, ["--:"] * len(headings), *(map(_format_fraction, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _format_steps(*steps):
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
