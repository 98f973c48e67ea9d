"""The per-student parameters of the interactions assignment."""

BOOK = {
    "flats": 60,
    "districts": 4,
    "estimate": 0.7,
    "se": 0.2,
    "tested": 1,
    "tv": 150,
    "markets": 200,
    "rating": 500,
}


def draw(rng):
    """Draw the parameters of Q6, Q7 and Q8."""
    se, tested = rng.choice([0.2, 0.4, 0.6]), rng.randint(1, 5)
    t = rng.choice([-1, 1]) * rng.choice([0.5, 1, 2, 2.5, 3, 3.5, 4, 4.5])
    return {
        "flats": rng.randint(70, 150),
        "districts": rng.choice([3, 5, 6, 7, 8, 9]),
        "estimate": round(tested + t * se, 1),
        "se": se,
        "tested": tested,
        "tv": rng.randint(160, 295),
        "markets": rng.randint(140, 200),
        "rating": rng.choice([rating for rating in range(150, 850, 10) if rating != 500]),
    }
