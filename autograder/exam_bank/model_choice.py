"""Exam questions: choose between two models."""

from random import Random

from featurebook.exams.judgement import Criterion, JudgementQuestion


def training_or_validation(rng: Random) -> JudgementQuestion:
    """Choose between a small model and a large one."""
    small, large = rng.sample(["Model A", "Model B"], 2)
    flat_count = rng.randrange(140, 200, 10)
    small_training = rng.randint(40, 60)
    small_validation = small_training + rng.randint(2, 4)
    large_training = small_training - rng.randint(15, 22)
    large_validation = small_validation + rng.randint(12, 20)
    rows = {
        small: (rng.randint(4, 8), small_training, small_validation),
        large: (rng.randint(50, 70), large_training, large_validation),
    }
    return JudgementQuestion(
        lesson="cross-validation.md",
        question=f"Two least squares models predict rent from the same {flat_count}"
        " flats. One has all the other's columns, and more. Errors are in dollars.\n\n"
        + _format_table(["Columns", "Training RMSE", "Cross-validated RMSE"], rows)
        + "Which model would you use for new flats, and why? Explain why the two kinds of RMSE"
        " rank the models differently. Could the training RMSE ever have favoured the model with"
        " fewer columns? Give a reason.",
        answers=[small],
        rubric=[
            Criterion(
                f"{small}: its cross-validated RMSE is lower, {small_validation} against"
                f" {large_validation}. The reason is needed."
            ),
            Criterion(
                f"{large} overfits. Its extra columns follow noise in the training rows, which"
                " does not repeat in held-out rows."
            ),
            Criterion(
                "No. The larger model can copy the smaller by giving its extra columns weights"
                " of 0, so its training RMSE is never higher. The reason is needed."
            ),
        ],
    )


def shuffled_or_grouped(rng: Random) -> JudgementQuestion:
    """Choose the folds that match a model's use."""
    general, specific = rng.sample(["Model A", "Model B"], 2)
    general_shuffled = rng.randint(20, 30)
    general_grouped = general_shuffled + rng.randint(2, 4)
    specific_shuffled = general_shuffled - rng.randint(6, 9)
    specific_grouped = general_grouped + rng.randint(6, 9)
    rows = {
        general: (general_shuffled, general_grouped),
        specific: (specific_shuffled, specific_grouped),
    }
    return JudgementQuestion(
        lesson="cross-validation.md",
        question=f"A chain has {rng.randrange(200, 400, 50)} days of orders from each of"
        f" {rng.randrange(20, 45, 5)} shops, one row for each shop and day. It cross-validates"
        " two models in two ways.\n\n"
        + _format_table(["RMSE, rows shuffled into folds", "RMSE, each shop in one fold"], rows)
        + "The chain wants predictions for shops that it has not opened yet. Which model should it"
        " use, and what RMSE should it expect? Why is that the right column to read? Suggest why"
        " the model that you rejected scores so differently in the two columns.",
        answers=[general, f"RMSE about {general_grouped}"],
        rubric=[
            Criterion(f"{general}, with an RMSE of about {general_grouped}. Both are needed."),
            Criterion(
                "With each shop in one fold, a model is scored on shops that it never saw, as it"
                " will be in use."
            ),
            Criterion(
                f"{specific} learns the individual shops. Shuffled folds put each shop's other days"
                " in training, which helps there and not for a new shop."
            ),
        ],
    )


def _format_table(headings, rows_by_model):
    lines = [["", *headings], ["---", *["--:"] * len(headings)]]
    lines += [[model, *map(str, row)] for model, row in sorted(rows_by_model.items())]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"
