"""Tables with the traits of real ones, each made from its seed alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

Cells = dict[str, object]

TEST_ROWS = 2_000


def poisson(rng: Random, rate: float) -> int:
    """The arrivals in one unit of time."""
    count, time = 0, rng.expovariate(rate)
    while time < 1:
        count, time = count + 1, time + rng.expovariate(rate)
    return count


def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


# Each turns a row's signal, which has a spread of 1 to 2, into its target.
NOISES: dict[str, Callable[[Random, float], float]] = {
    "normal": lambda rng, s: 50 + 10 * (s + rng.gauss(0, 0.7)),
    "varying": lambda rng, s: s + rng.gauss(0, 0.2 + logistic(s)),
    "heavy": lambda rng, s: s + rng.gauss(0, 0.5) / math.sqrt(rng.gammavariate(1.5, 1 / 1.5)),
    "skewed": lambda rng, s: 1000 * math.exp(0.4 * s + rng.gauss(0, 0.9)),
    "humps": lambda rng, s: s + rng.choice((-1.5, 1.5, 1.5)) + rng.gauss(0, 0.4),
    "bounded": lambda rng, s: logistic(0.6 * s + rng.gauss(0.5, 0.8)),
    "zeros": lambda rng, s: (rng.random() < logistic(s - 1)) * rng.gammavariate(1.5, 800),
    "counts": lambda rng, s: poisson(rng, rng.gammavariate(3, math.exp(1.2 + 0.35 * s) / 3)),
}
DISCRETE = ("zeros", "counts")

TRAITS = {
    "noise": tuple(NOISES),
    "repeats": ("none", "none", "all", "some"),
    "groups": ("none", "none", "named", "hidden"),
    "time": ("none", "none", "cycles", "wandering"),
    "gaps": ("none", "none", "always", "later"),
    "levels": ("none", "few", "many"),
}


@dataclass
class Design:
    """What the rows of one table share."""

    seed: int
    rows: int = field(init=False)
    traits: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        rng = Random(f"design {self.seed}")
        self.rows = round(100 * 200 ** rng.random())
        self.traits = {trait: rng.choice(kinds) for trait, kinds in TRAITS.items()}
        self.traits["noise"] = TRAITS["noise"][self.seed % len(NOISES)]
        self.unit_size = rng.randint(3, min(20, self.rows // 20))
        self.numbers = rng.randint(3, 8)
        levels = {"none": 0, "few": 8, "many": max(40, self.rows // 8)}[self.traits["levels"]]
        self.effects = [rng.gauss(0, 0.7) for _ in range(levels)]
        self.days = rng.choice((60, 400, 1200))
        self.step = 1.2 / math.sqrt(self.days)
        self.walk = [0.0]
        for _ in range(self.days):
            self.walk.append(self.walk[-1] + rng.gauss(0, self.step))

    def time_effect(self, rng: Random, day: float) -> float:
        """Each future row has a future of its own, so coverage is an average over the futures."""
        if self.traits["time"] == "cycles":
            return 0.7 * math.sin(2 * math.pi * day) - 0.8 * (day % 7 >= 5) + day / self.days
        if day <= self.days:
            return self.walk[int(day)]
        return self.walk[-1] + rng.gauss(0, self.step * math.sqrt(day - self.days))

    def unit(self, rng: Random, name: str) -> tuple[Cells, float]:
        """The cells and the signal that the rows of one unit share."""
        if self.traits["groups"] == "none":
            return {}, 0
        age, weight, height = (rng.gauss(0, 1) for _ in range(3))
        cells: Cells = {
            "age": round(50 + 12 * age),
            "weight": round(75 + 12 * weight, 1),
            "height": round(170 + 9 * height, 1),
        }
        if self.traits["groups"] == "named":
            cells["patient"] = name
        return cells, 0.5 * age + rng.gauss(0, 0.8)

    def row(self, rng: Random, shared: tuple[Cells, float], is_test: bool) -> Cells:
        x = [rng.gauss(0, 1) for _ in range(self.numbers)]
        cells = shared[0] | {f"x{k}": round(value, 4) for k, value in enumerate(x)}
        signal = shared[1] + 0.8 * x[0] + 0.6 * math.sin(2 * x[1]) + 0.3 * x[0] * x[2]
        if self.effects:
            # Some levels are far commoner than others, and a few of those in the future are new.
            level = int(len(self.effects) * rng.random() ** 2)
            is_new = is_test and rng.random() < 0.1
            cells["shop"] = "new shop" if is_new else f"shop {level}"
            signal += rng.gauss(0, 0.7) if is_new else self.effects[level]
        if self.traits["time"] != "none":
            day = self.days * (1 + 0.15 * rng.random() if is_test else rng.random())
            cells["when"] = f"{datetime(2021, 1, 4) + timedelta(day):%Y-%m-%d %H:%M}"
            signal += self.time_effect(rng, day)
        has_gaps = self.traits["gaps"] == "always" or (self.traits["gaps"] == "later" and is_test)
        for name in ("x0", "x1") if has_gaps else ():
            cells[name] = "" if rng.random() < 0.15 else cells[name]
        return cells | {"y": float(f"{NOISES[self.traits['noise']](rng, signal):.6g}")}

    def training_rows(self) -> Iterator[Cells]:
        rng = Random(f"training {self.seed}")
        for number in range(self.rows):
            if number % self.unit_size == 0:
                shared = self.unit(rng, f"P{number}")
            row = self.row(rng, shared, is_test=False)
            copies = {"none": 1, "all": 5, "some": rng.choice((1, 1, 2, 12))}
            yield from [row] * copies[self.traits["repeats"]]

    def test_rows(self) -> Iterator[Cells]:
        """Each is of a new unit."""
        rng = Random(f"test {self.seed}")
        for number in range(TEST_ROWS):
            yield self.row(rng, self.unit(rng, f"Q{number}"), is_test=True)
