"""Seeded choices."""

import random


def lines(text):
    """The items of a table, which are parted by " ; " or by lines."""
    return [
        item.strip() for line in text.splitlines() for item in line.split(" ; ") if item.strip()
    ]


class Dice(random.Random):
    def chance(self, share):
        return self.random() < share

    def weighted(self, weights):
        """A key of `weights`."""
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items, least, most):
        """Distinct items, as many as there are if that is too few."""
        return self.sample(items, min(self.randint(least, most), len(items)))
