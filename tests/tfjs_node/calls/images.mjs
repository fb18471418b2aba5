import {each, FLAGS, KINDS, words} from './combinations.mjs';

const RESIZES = words`resizeBilinear resizeNearestNeighbor`;
const PLACINGS = ['', ', true', ', false, true'];
const METHODS = ["'bilinear'", "'nearest'"];
const LENGTHS = [[480, 416], [720, 416], [1080, 224], [26, 22], [14, 46], [2, 82], [375, 300], [6, 74]];
const CROPS = [
  '[[0, 0, 1, 1]]', '[[0.1, 0.2, 0.7, 0.9]]', '[[0.9, 0.8, 0.1, 0]]', '[[-0.3, -0.2, 1.4, 1.1]]', '[[0.5, 0.5, 0.5, 0.5]]',
];

// The first four overlap by a third, a half or wholly. Then one is apart, one touches, one is flat.
const BOXES = `[[0, 0, 1, 2], [0, 1, 1, 3], [0, 0, 1, 1], [1, 2, 0, 0], [5, 5, 6, 6], [1, 0, 2, 2], [0, 0, 0, 1]]`;
const DETECTIONS = [
  `${BOXES}, [0.9, 0.8, 0.7, 0.6, 0.6, 0.3, 0.1]`, `${BOXES}, [1, 1, 1, 1, 1, 1, 1]`,
  `${BOXES}, [NaN, 0.8, -0.7, Infinity, 0, -Infinity, 0.1]`, 'floats(30, 4), positives(30)', 'floats(0, 4), floats(0)',
];

export default [
  each`tf.image.${RESIZES}(${KINDS}(2, 3, 5, 2), ${['[4, 7]', '[1, 1]', '[3, 5]', '[1.5, 2.5]', "['2', '4']"]}${PLACINGS})`,
  each`tf.image.${RESIZES}(${['floats(3, 5, 1)', 'floats(0, 3, 5, 1)', '[[[1], [Infinity], [2]]]']}, [2, 3])`,
  LENGTHS.flatMap(([from, to]) => [
    ...each`tf.image.${RESIZES}(counting(${from}, 1, 1), [${to}, 1]${PLACINGS})`,
    ...each`tf.image.resizeNearestNeighbor(counting(1, ${from}, 1), [1, ${to}]${PLACINGS})`,
    ...each`tf.image.cropAndResize(counting(1, ${from + 1}, 1, 1), ${CROPS}, [0], [${to + 1}, 1], ${METHODS}, -1)`,
  ]),
  each`tf.image.cropAndResize(${['floats', 'integers']}(2, 5, 6, 2), ${CROPS}, [1], ${['[3, 4]', '[1, 1]', '[2.5, 3.5]', "['2', '2']"]}, ${METHODS}, 9)`,
  'tf.image.cropAndResize(floats(1, 3, 3, 1), floats(0, 4), ints([]), [2, 2])',
  each`tf.image.resizeNearestNeighbor(counting(${[7, 30, 100, 333, 1000]}, 1, 1), [${[3, 12, 42, 70, 110, 299, 608]}, 1]${PLACINGS})`,
  each`tf.image.${RESIZES}(floats(3, 5, 1), ${['Float32Array.of(2.5, 4)', "['2.5', 4]", '[true, 2]']})`,
  each`tf.image.cropAndResize(floats(1, 5, 6, 1), [[-1, 0, 1, 1]], [0], [3, 3], 'bilinear', ${["'2'", 'null', NaN]})`,
  each`tf.image.nonMaxSuppressionWithScore${['', 'Async']}(floats(200, 4), positives(200), ${[10, 200]}, ${[0.2, 0.6]}, ${[0, 0.2]}, ${[0, 0.3, 1]})`,
  each`tf.image.nonMaxSuppression${['', 'Async', 'Padded', 'PaddedAsync']}(integers(60, 4).abs().toFloat(), integers(60).div(10), 60, ${[0, 0.25, 0.5, 0.2]}, ${[0.3, 0.6, -0.1]})`,
  each`tf.image.flipLeftRight(${KINDS}(1, 2, 3, 2))`,
  each`tf.image.${['grayscaleToRGB', 'rgbToGrayscale']}(${['floats', 'integers']}(2, 2, ${[1, 3]}))`,
  each`tf.image.threshold(positives(4, 4, ${[1, 3]}).mul(255), ${["'binary'", "'otsu'"]}, ${FLAGS})`,
  each`tf.image.nonMaxSuppression(${DETECTIONS}, ${[20, 0, 2.5, "'3'", Infinity]})`,
  each`tf.image.nonMaxSuppression${['', 'Async']}(${DETECTIONS}, 20, ${[0, '1 / 3', 0.5, 1]}${['', ', 0.6', ', 0.3', ', 0']})`,
  each`tf.image.nonMaxSuppressionPadded(${DETECTIONS}, ${[20, 5.5]}, ${[0, 0.5, "'0.5'"]}, ${[0.6, "'0.3'"]}, ${FLAGS})`,
  each`tf.image.nonMaxSuppressionWithScore(${DETECTIONS}, 20, ${[0, 0.5, 1]}, ${[-Infinity, 0.3]}, ${[0, 0.1, 0.5]})`,
];
