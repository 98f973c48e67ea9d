"""The solution to the bike-share project. Each `# %%` section is one answer cell."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

# The names that the handout's given cells define.
bikes = pd.read_csv(Path(__file__).parents[2] / "data" / "bikeshare.csv")

# %% q1
q1_leaking_columns = ["casual", "members"]
q1_bad_day = "2011-03-10"


# %% q2
def day_folds(dates, k):
    numbers = {}
    for date in dates:
        numbers.setdefault(date, len(numbers))
    return np.array([numbers[date] % k for date in dates])


# %% q3
def cross_validated_rmse(X, y, folds):
    design = np.column_stack([np.ones(len(X)), X])
    predictions = np.zeros(len(y))
    for fold in np.unique(folds):
        in_fold = folds == fold
        predictions[in_fold] = (
            design[in_fold] @ np.linalg.lstsq(design[~in_fold], y[~in_fold], rcond=None)[0]
        )
    return np.sqrt(np.mean((y - predictions) ** 2))


# %% q4
def make_features(table):
    working = ~table["weekday"].isin(["Sat", "Sun"]) & (table["holiday"] == 0)
    daytime = table["hour"].between(7, 20)
    month = pd.to_datetime(table["date"]).dt.month
    warmth = (table["temperature"] - 15) / 10
    features = {
        "warmth²": warmth**2,
        "warmth³": warmth**3,
        "humidity": table["humidity"].replace(0, 90),  # The day of bad readings was wet.
        "wind": table["wind"],
    }
    for hour in range(24):
        is_hour = table["hour"] == hour
        features |= {
            f"{hour}h": is_hour,
            f"{hour}h×working": is_hour & working,
            f"{hour}h×warmth": is_hour * warmth,
        }
    conditions = {f"month {number}": month == number for number in range(2, 13)}
    conditions["cloudy"] = table["weather"] == "cloudy/misty"
    conditions["wet"] = table["weather"].str.contains("rain")
    for name, condition in conditions.items():
        features |= {name: condition, f"{name}×daytime": condition & daytime}
    return pd.DataFrame(features).astype(float)


# %% q5
columns = make_features(bikes)
dense = columns.toarray() if hasattr(columns, "toarray") else np.array(columns, dtype=float)
design = np.column_stack([np.ones(len(bikes)), dense])
fitted = design @ np.linalg.lstsq(design, bikes["rentals"], rcond=None)[0]

q5_figure, ax = plt.subplots()
ax.plot(fitted, bikes["rentals"] - fitted, ".", markersize=2, alpha=0.4)
ax.axhline(0, color="grey")
ax.set_xlabel("Fitted value (rentals an hour)")
ax.set_ylabel("Residual (rentals an hour)")
ax.set_title("The busier the hour, the larger the misses")

# %% q6
q6_choices = r"""
The hour mattered most, and not as a line, so I gave each hour a dummy. With the weather, that
gave a cross-validated RMSE of 79. The residuals then showed two kinds of day: working days peak
when people commute, and days off peak after lunch. Hour × working day brought the RMSE to 62.

What was left followed one rule. Good weather multiplies rentals, so it adds many in a busy hour
and almost none at night. I let the temperature's slope depend on the hour, and let the month and
the rain count for more by day. With a cubic in temperature, since very hot hours are quieter, I
reached 47.

Humidity is 0 all through 10 March, which is impossible. It rained that day, so I used a wet day's
humidity and kept the rows. The model still misses by most in the busiest hours, and it predicts
negative rentals on some nights.
"""
