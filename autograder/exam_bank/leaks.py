"""Exam questions: find the leak."""

from random import Random

from featurebook.exams.judgement import Criterion, JudgementQuestion


def leak_in_time(rng: Random) -> JudgementQuestion:
    """Find the feature that is not known in time."""
    horizon = rng.randint(5, 9)
    leak_index = rng.randrange(3)
    lags = rng.sample(range(horizon + 1, horizon + 7), 3)
    lags[leak_index] = rng.randint(2, horizon - 2)
    leak = f"Feature {'ABC'[leak_index]}"
    return JudgementQuestion(
        lesson="pipelines.md",
        question=f"A bakery must order flour {horizon} days before it is used, so that is when it"
        " predicts a day's sales. An analyst builds these features from last year's records, and"
        " gets a very good score on held-out days.\n\n"
        "| Feature | Value |\n|---|---|\n"
        f"| A | Loaves sold {lags[0]} days before the predicted day |\n"
        f"| B | Customers counted {lags[1]} days before the predicted day |\n"
        f"| C | Loaves left unsold {lags[2]} days before the predicted day |\n\n"
        "Which feature leaks, and why? Why did holding out days not protect the score?"
        " How would you repair the feature?",
        answers=[leak],
        rubric=[
            Criterion(
                f"{leak}: it is recorded {horizon - lags[leak_index]} days after the prediction"
                " must be made. The reason is needed."
            ),
            Criterion(
                "The held-out rows have that column too, so their score uses information that"
                " the bakery will not have. It is too optimistic."
            ),
            Criterion(
                f"Take the value from more than {horizon} days before (accept {horizon}), or drop"
                " the feature."
            ),
        ],
    )


def leak_in_steps(rng: Random) -> JudgementQuestion:
    """Return a question that asks which step leaks test rows into training."""
    training_count = rng.randrange(600, 950, 50)
    row_count = training_count + rng.choice([200, 250, 300])
    leak_index = rng.randrange(3)
    last_rows = rng.sample(range(training_count - 200, training_count + 1, 50), 3)
    last_rows[leak_index] = training_count + rng.choice([100, 150])
    leak = f"Step {'ABC'[leak_index]}"
    return JudgementQuestion(
        lesson="pipelines.md",
        question=f"An analyst predicts rent from {row_count} shuffled adverts. She builds"
        " features in three steps.\n\n"
        "| Step | What it does | Rows used |\n|---|---|---|\n"
        f"| A | Keeps the words most correlated with rent | 1 to {last_rows[0]} |\n"
        f"| B | Replaces each street with its mean rent | 1 to {last_rows[1]} |\n"
        f"| C | Keeps the products of inputs that best predict rent | 1 to {last_rows[2]} |\n\n"
        f"She fits the model to rows 1 to {training_count}, and reports its RMSE on the other"
        " rows as the error to expect on new adverts. Which step makes that report unreliable,"
        " and why? Explain what it does to the reported RMSE. How would you repair the"
        " procedure?",
        answers=[leak],
        rubric=[
            Criterion(
                f"{leak}: it uses the rents of test rows {training_count + 1} to"
                f" {last_rows[leak_index]}. The reason is needed."
            ),
            Criterion(
                "The RMSE is too low, because the features were partly fitted to the rows that"
                " score them. The reason is needed."
            ),
            Criterion(
                f"Fit that step to the training rows only (1 to {training_count}), for example"
                " inside a pipeline, and only apply it to the test rows."
            ),
        ],
    )
