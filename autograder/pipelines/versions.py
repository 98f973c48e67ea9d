"""The per-student parameters of the pipelines assignment."""

BOOK = {
    "full_time": [65, 80, 95],
    "part_time": [25, 27, 38],
    "intercept": 40,
    "diver": 25,
    "guard": -15,
    "rss": 50,
    "ridge_intercept": 7,
    "weights": [3, -4],
    "alpha": 2,
    "temperature": 15,
    "smooth": 5,
}
# Deviations from a group's mean that sum to 0, and whose sample SD is an integer.
DEVIATIONS = [(-5, -3, 8), (-8, 3, 5), (-8, -7, 15), (-15, 7, 8), (-16, -5, 21), (-21, 5, 16)]


def draw(rng):
    """Draw the parameters of Q3, Q4, Q7, Q10 and Q11."""
    part_time_mean, full_time_mean = rng.randint(30, 41), rng.randint(80, 101)
    deviations = DEVIATIONS[rng.randint(len(DEVIATIONS))]
    return {
        "full_time": [full_time_mean - 15, full_time_mean, full_time_mean + 15],
        "part_time": [part_time_mean + deviation for deviation in deviations],
        "intercept": rng.randint(45, 90),
        "diver": rng.randint(21, 40),
        "guard": -rng.randint(11, 20),
        "rss": rng.randint(30, 90),
        "ridge_intercept": rng.randint(6, 10),
        "weights": [rng.randint(2, 5), -rng.randint(5, 8)],
        "alpha": rng.randint(2, 6),
        "temperature": rng.choice([degrees for degrees in range(2, 24) if degrees != 15]),
        "smooth": rng.choice([smooth for smooth in range(2, 21) if smooth != 5]),
    }
