"""Runs the training example, whose path is the argument, on both backends."""

import re
import subprocess
import sys
import unittest

TRAIN = sys.argv.pop(1)


def train(backend):
    """The losses that it printed, and how many passes of a step ran on each backend."""
    printed = subprocess.run([TRAIN, backend], stdout=subprocess.PIPE, text=True, check=True).stdout
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]
    return losses, {name: int(count) for count, name in re.findall(r"(\d+) passes on (\w+)", printed)}


class TrainExample(unittest.TestCase):
    def test_the_backends_reach_the_same_loss(self):
        expected, _ = train("cpu")
        losses, passes = train("webgl")
        self.assertEqual(list(passes), ["webgl"])
        self.assertLess(expected[-1], expected[0] / 4)
        for loss, wanted in zip(losses, expected, strict=True):
            self.assertAlmostEqual(loss, wanted, delta=2e-4)


if __name__ == "__main__":
    unittest.main()
