#!/usr/bin/env python3
"""Prints prompt pairs for indirect object identification, as JSON Lines: name_pairs.py 200 > names.jsonl

In the corrupted prompt the other person gives, which makes the wrong answer the right one.
"""

import argparse
import json
import random

# Each is one token of GPT-2's after a space.
NAMES = "Mary John Tom James Dan Sid Martin Amy Paul Anna Mark Laura Sarah David Kate Peter Alice Robert Emma Sam"
PLACES = "shops park school office station garden market beach"
THINGS = "bag ball drink book ring letter key ticket"
TEMPLATES = [
    "When {} and {} went to the {}, {} gave the {} to",
    "After {} and {} went to the {}, {} gave a {} to",
    "While {} and {} were waiting at the {}, {} handed a {} to",
    "Then, {} and {} had a long day at the {}. {} passed the {} to",
]


def pair(draw: random.Random) -> dict[str, str]:
    receiver, giver = draw.sample(NAMES.split(), 2)
    first, second = draw.sample([receiver, giver], 2)
    template, place, thing = draw.choice(TEMPLATES), draw.choice(PLACES.split()), draw.choice(THINGS.split())
    return {
        "clean": template.format(first, second, place, giver, thing),
        "corrupted": template.format(first, second, place, receiver, thing),
        "answer": " " + receiver,
        "wrong": " " + giver,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="?", default=200)
    stream = random.Random(0)
    for _ in range(parser.parse_args().pairs):
        print(json.dumps(pair(stream)))
