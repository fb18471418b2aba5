// The specs of tfjs's that Weft must fail, because they pin a wrong value, or an error for what
// works here. An entry has `specs`, their full names without the backend's; a `reason`; and
// `check`, a test of the right value. upstream.mjs runs the checks on the backend that it tests.
import gradients from './gradients.mjs';
import values from './values.mjs';

export default [...gradients, ...values];
