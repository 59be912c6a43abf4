"""Small, made-up data with something to learn in it."""

from itertools import product

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw


def customers(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "CustomerID": [f"C-{seed}{number:05}" for number in range(rows)],
            "Months": rng.integers(1, 72, rows),
            "Total Spend": rng.uniform(20, 4000, rows).round(2),
            "Plan": rng.choice(["Basic", "Élite", "None"], rows),
            "Paperless": rng.choice(["Yes", "No"], rows),
            "Joined": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")).astype(str),
            "Country": "FR",
        }
    )
    risk = -table["Months"] / 10 + 2.5 * (table["Plan"] == "Basic") + rng.normal(1, 0.7, rows)
    return table.assign(Churn=np.where(risk > 0, "Yes", "No"))


def shape(name, rng):
    picture = Image.new("RGB", (40, 40), "white")
    left, top = rng.integers(2, 12, 2).tolist()
    box, ink = (left, top, left + 24, top + 24), tuple(rng.integers(0, 140, 3).tolist())
    draw = ImageDraw.Draw(picture)
    if name == "line":
        draw.line(box, ink, 3)
    else:
        (draw.ellipse if name == "disc" else draw.rectangle)(box, ink if name == "disc" else None, ink, 2)
    return picture


def save_shapes(folder, each=40):
    rng = np.random.default_rng(0)
    for name, number in product(("disc", "frame", "line"), range(each)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        shape(name, rng).save(folder / name / f"{number}.png")


def pairs():
    subjects = {"The cat": "Le chat", "My brother": "Mon frère", "A pupil": "Un élève", "She": "Elle", "He": "Il"}
    verbs = {"sees": "voit", "wants": "veut", "finds": "trouve", "draws": "dessine"}
    things = {"a house": "une maison", "the sea": "la mer", "a cake": "un gâteau", "the key": "la clé"}
    endings = {".": ".", " today.": " aujourd'hui.", ", at last!": ", enfin !"}
    parts = product(*(words.items() for words in (subjects, verbs, things, endings)))
    return pd.DataFrame(
        [["{} {} {}{}".format(*side) for side in zip(*one)] for one in parts], columns=["source", "target"]
    )
