// Every call that is compared with tfjs-node. One that it refuses costs little and proves nothing,
// so the lists err on the side of trying. The names that they use are in answer.mjs.
import arrangement from './calls/arrangement.mjs';
import elementwise from './calls/elementwise.mjs';
import images from './calls/images.mjs';
import networks from './calls/networks.mjs';
import reductions from './calls/reductions.mjs';

export const CALLS = [...new Set([elementwise, reductions, arrangement, networks, images].flat(2))];
