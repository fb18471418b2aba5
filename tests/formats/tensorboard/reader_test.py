"""TensorBoard's own reader finds what Weft logs, and its histograms are those of NumPy."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

ROOT = Path(__file__).resolve().parents[3]
VALUES = np.random.default_rng(0).normal(size=1000).astype(np.float32)

PROGRAM = """
const tf = require('weft-node');
const writer = tf.node.summaryFileWriter(process.argv[1]);
[0.5, NaN, -Infinity].forEach((value, step) => writer.scalar('größe', value, step, 'In metres'));
writer.histogram('normal', tf.tensor([...JSON.parse(process.argv[2]), NaN]), 2 ** 40, 17, 'A bell');
writer.histogram('empty', tf.zeros([0, 2]), 1);
process.exit();
"""


class Reader(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            # The second run goes on in the folder of the first.
            for _ in range(2):
                subprocess.run(["node", "-e", PROGRAM, folder, json.dumps(VALUES.tolist())], cwd=ROOT, check=True)
            cls.logs = EventAccumulator(folder).Reload()

    def read(self, tag, plugin, description):
        metadata = self.logs.SummaryMetadata(tag)
        self.assertEqual((metadata.plugin_data.plugin_name, metadata.summary_description), (plugin, description))
        events = self.logs.Tensors(tag)
        return [event.step for event in events], [make_ndarray(event.tensor_proto) for event in events]

    def test_scalars(self):
        steps, values = self.read("größe", "scalars", "In metres")
        self.assertEqual(steps, [0, 1, 2] * 2)
        np.testing.assert_array_equal(values, [0.5, np.nan, -np.inf] * 2)

    def test_histogram(self):
        steps, (buckets, _) = self.read("normal", "histograms", "A bell")
        self.assertEqual(steps, [2**40] * 2)
        counts, edges = np.histogram(np.float64(VALUES), 17)
        np.testing.assert_allclose(buckets, np.stack([edges[:-1], edges[1:], counts], 1), rtol=1e-12)

    def test_empty_histogram(self):
        _, (buckets, _) = self.read("empty", "histograms", "")
        self.assertEqual(buckets.shape, (0, 3))


if __name__ == "__main__":
    unittest.main()
