"""Exam questions: interpret a coefficient."""

from random import Random

from featurebook.exams.judgement import Criterion, JudgementQuestion


def dummy_with_product(rng: Random) -> JudgementQuestion:
    """Interpret a dummy's coefficient beside a product."""
    intercept, slope = rng.randrange(200, 450, 50), rng.randint(7, 12)
    dummy_magnitude, product = rng.randrange(40, 100, 10), rng.randint(3, 6)
    min_area, max_area = rng.choice([35, 40, 45]), rng.choice([110, 120, 130])
    gap = product * min_area - dummy_magnitude
    return JudgementQuestion(
        lesson="group-lines.md",
        question="Monthly rent in dollars is predicted by\n\n"
        rf"$$\hat y = {intercept} + {slope}X - {dummy_magnitude}D + {product}XD$$"
        "\n\nwhere $X$ is the area in square metres, and $D$ is 1 for a flat with a balcony and 0"
        f" otherwise. The flats range from {min_area} to {max_area} square metres. An agent says,"
        f" “Flats with a balcony rent for {dummy_magnitude} dollars less.” What does"
        f" −{dummy_magnitude} really describe? What does {product} describe, in units? Is the"
        " agent right for any flat in that range? Support your answer with a number.",
        answers=[f"The gap is at least +{gap} dollars"],
        rubric=[
            Criterion(
                f"−{dummy_magnitude} is the predicted gap, balcony minus none, at an area of 0,"
                " which no flat has."
            ),
            Criterion(
                f"Each extra square metre adds {product} dollars more with a balcony than without:"
                f" {slope + product} against {slope}."
            ),
            Criterion(
                f"No. The gap is −{dummy_magnitude} + {product}$X$, which is +{gap} dollars at"
                f" {min_area} square metres and grows from there. Also accept that the lines cross"
                f" at $X$ = {dummy_magnitude}/{product}, below the range. A number is needed."
            ),
        ],
    )


def coefficient_scales(rng: Random) -> JudgementQuestion:
    """Compare coefficients that have different units."""
    names = ["Floor area", "Advertising", "Parking"]
    # The input with the largest coefficient has the smallest effect per SD.
    coefficients_and_sds = [
        (rng.randint(7, 9), rng.randint(3, 5)),
        (rng.randint(2, 3), rng.randrange(40, 65, 5)),
        (rng.randint(4, 6), rng.choice([11, 12])),
    ]
    order = rng.sample(range(3), 3)
    (area, area_sd), (advertising, advertising_sd), (parking, parking_sd) = rows = [
        coefficients_and_sds[index] for index in order
    ]
    effects = [coefficient * sd for coefficient, sd in rows]
    largest_coefficient_name, strongest_name = names[order.index(0)], names[order.index(1)]
    return JudgementQuestion(
        lesson="ridge-words.md",
        question="A least squares model predicts a shop's weekly orders from three inputs, which"
        " were not standardised. The data are a chain's records of its shops.\n\n"
        "| Input | Unit | Coefficient | SD of the input |\n|---|---|--:|--:|\n"
        f"| Floor area | square metres | {area} | {area_sd} |\n"
        f"| Advertising | dollars a week | {advertising} | {advertising_sd} |\n"
        f"| Parking | spaces | {parking} | {parking_sd} |\n\n"
        "Say in one sentence what the coefficient of parking means. A manager ranks the inputs by"
        " their coefficients. Make a fairer comparison: which input moves the predictions most?"
        f" Would building one more space bring a shop {parking} more orders? Give a reason.",
        answers=[strongest_name],
        rubric=[
            Criterion(
                f"A shop with one more parking space is predicted {parking} more orders a week, at"
                " the same floor area and advertising. The last part is needed."
            ),
            Criterion(
                f"{strongest_name}, not {largest_coefficient_name.lower()}. Coefficient × SD gives"
                f" {effects[0]}, {effects[1]} and {effects[2]} orders, in the table's order."
            ),
            Criterion(
                "The model cannot say. It shows association, not cause: shops with more parking"
                " may differ in other ways, such as location. The reason is needed."
            ),
        ],
    )
