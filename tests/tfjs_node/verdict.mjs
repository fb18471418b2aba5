// Judging weft-node's answer to a call by tfjs-node's.
import {agrees, answerTo, describe} from './answer.mjs';
import {CHOSEN, PLAINLY_WRONG} from './differences.mjs';

/**
 * `kind` is "same", "mended", "chosen", "failed", or "refused" if tfjs-node gave an error. The call
 * is made even then, since it mustn't crash or hang.
 */
export async function verdictOn(tf, call, theirs) {
  const ours = await answerTo(tf, call);
  if (theirs.error !== undefined) return {kind: 'refused'};
  if (agrees(ours, theirs)) return {kind: 'same'};
  for (const difference of [...PLAINLY_WRONG, ...CHOSEN].filter(({calls}) => calls.test(call))) {
    const {right, accepts} = difference;
    const isRight = right ? agrees(ours, await answerTo(tf, right(call))) : accepts(ours, theirs);
    if (isRight) return {kind: CHOSEN.includes(difference) ? 'chosen' : 'mended', difference};
  }
  return {kind: 'failed', report: `${call}\n  tfjs-node: ${describe(theirs)}\n  weft-node: ${describe(ours)}`};
}
