"""The example tables that are made from a rule or a seeded simulation."""

from itertools import product

import numpy as np
import pandas as pd

FRAUD_ROWS = 284_807
FRAUDS = 492


def balance() -> pd.DataFrame:
    """Every way to hang one to five weights at one to five notches on each arm of a scale."""
    names = ["left_weight", "left_distance", "right_weight", "right_distance"]
    frame = pd.DataFrame(list(product(range(1, 6), repeat=4)), columns=names)
    torque = frame.right_weight * frame.right_distance - frame.left_weight * frame.left_distance
    return frame.assign(tips=np.array(["left", "balanced", "right"])[np.sign(torque) + 1])


def quadratic() -> pd.DataFrame:
    random = np.random.RandomState(42)
    x = random.rand(200) - 0.5
    return pd.DataFrame({"x": x, "y": x**2 + 0.025 * random.randn(200)})


def drug() -> pd.DataFrame:
    """Simulated patients, each given one of five drugs by a fixed rule."""
    random, n = np.random.RandomState(7), 200
    age = random.randint(15, 75, n)
    pressure = random.choice(["low", "normal", "high"], n, p=[0.32, 0.3, 0.38])
    cholesterol = random.choice(["normal", "high"], n)
    ratio = (random.uniform(0.5, 0.9, n) / random.uniform(0.02, 0.08, n)).round(2)
    rule = {
        "drug Y": ratio > 15,
        "drug A": (pressure == "high") & (age <= 50),
        "drug B": pressure == "high",
        "drug C": (pressure == "low") & (cholesterol == "high"),
    }
    return pd.DataFrame(
        {
            "age": age,
            "sex": random.choice(["female", "male"], n),
            "blood_pressure": pressure,
            "cholesterol": cholesterol,
            "sodium_to_potassium": ratio,
            "drug": np.select(list(rule.values()), list(rule), "drug X"),
        }
    )


def homes() -> pd.DataFrame:
    """Simulated yearly energy use. Insulation drives the heating, and sunlight the cooling."""
    random, n = np.random.default_rng(0), 600
    area, glazing = random.integers(50, 200, n), random.integers(10, 41, n)
    insulated, south = random.random((2, n)) < 0.5
    heating = area * np.where(insulated, 45, 110) + random.normal(0, 500, n)
    cooling = 400 + glazing * np.where(south, 70, 20) + random.normal(0, 100, n)
    return pd.DataFrame(
        {
            "floor_area": area,
            "insulated": np.where(insulated, "yes", "no"),
            "faces": np.where(south, "south", "north"),
            "glazing_percent": glazing,
            "heating_kwh": heating.round(),
            "cooling_kwh": cooling.round(),
        }
    )


def claims() -> pd.DataFrame:
    """Simulated motor policies. Claims are Poisson, at a yearly rate times the years insured."""
    random, n = np.random.default_rng(0), 8_000
    driver_age, car_age = random.integers(18, 80, n), random.integers(0, 20, n)
    area = random.choice(["city", "town", "country"], n, p=[0.35, 0.4, 0.25])
    use = random.choice(["private", "business"], n, p=[0.75, 0.25])
    years = random.uniform(0.1, 3, n).round(2)
    rate = np.where(driver_age <= 25, 0.24, 0.08) * np.where(area == "city", 2, 1)
    rate *= np.where((use == "business") & (driver_age > 25), 1.8, 1)
    return pd.DataFrame(
        {
            "driver_age": driver_age,
            "car_age": car_age,
            "area": area,
            "use": use,
            "years_insured": years,
            "claims": random.poisson(rate * years),
        }
    )


def subscribers() -> pd.DataFrame:
    """Simulated subscriptions that began over three years. Cancellations slow down with time."""
    random, n = np.random.default_rng(0), 4_000
    plan = random.choice(["monthly", "yearly"], n, p=[0.6, 0.4])
    came_by = random.choice(["search", "friend", "discount"], n, p=[0.45, 0.2, 0.35])
    logins, is_monthly = random.poisson(random.gamma(3, 2, n)), plan == "monthly"
    hazard = np.where(is_monthly, 0.05, 0.015) * np.where(logins <= 3, 2.5, 1)
    hazard *= np.where(is_monthly & (came_by == "discount"), 2, 1)
    due = np.ceil((random.exponential(1, n) / hazard) ** 1.25)
    watched = random.integers(1, 37, n)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "plan": plan,
            "came_by": came_by,
            "first_week_logins": logins,
            "months": np.minimum(due, watched),
            "cancelled": np.where(due <= watched, "yes", "no"),
        }
    )


def offer() -> pd.DataFrame:
    """A simulated test of an email. It wins back lapsed customers, and annoys loyal app users."""
    random, n = np.random.default_rng(0), 12_000
    months, orders = random.integers(1, 25, n), 1 + random.poisson(3, n)
    channel = random.choice(["app", "web", "shop"], n, p=[0.4, 0.4, 0.2])
    is_mailed = random.random(n) < 0.5
    effect = np.select([months > 15, (channel == "app") & (orders >= 4)], [0.15, -0.15], 0.0)
    chance = 0.28 + 0.015 * orders - 0.006 * months + effect * is_mailed
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "months_since_order": months,
            "orders": orders,
            "channel": channel,
            "email": np.where(is_mailed, "offer", "control"),
            "bought": np.where(random.random(n) < chance, "yes", "no"),
        }
    )


def fraud() -> pd.DataFrame:
    """Simulated card payments: 28 heavy-tailed signals, an amount, and a few frauds."""
    random = np.random.default_rng(0)
    frauds = random.choice(FRAUD_ROWS, FRAUDS, replace=False)
    # One fraud in fourteen leaves no trace, so that no model can find them all.
    boldness = random.gamma(4, 0.25, FRAUDS) * (random.random(FRAUDS) > 1 / 14)
    shifts = {3: -3.0, 4: 3.5, 7: -2.5, 10: -4.0, 11: 3.0, 12: -5.0, 14: -7.0, 16: -3.0, 17: -5.0}
    columns: dict[str, object] = {}
    for number, spread in enumerate(np.geomspace(1.9, 0.35, 28), start=1):
        signal = random.standard_normal(FRAUD_ROWS)
        signal *= 0.8 + 0.08 * signal * signal  # Stretches the tails.
        signal[frauds] += shifts.get(number, 0) * boldness * random.gamma(6, 1 / 6, FRAUDS)
        columns[f"V{number}"] = (signal * spread).round(6)
    columns["amount"] = random.lognormal(3.1, 1.6, FRAUD_ROWS).round(2)
    is_fraud = np.zeros(FRAUD_ROWS, np.int8)
    is_fraud[frauds] = 1
    columns["payment"] = pd.Categorical.from_codes(is_fraud, pd.Index(["genuine", "fraud"]))
    return pd.DataFrame(columns, copy=False)
