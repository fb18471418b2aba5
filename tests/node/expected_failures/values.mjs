// Specs that pin a wrong result of an op, or an error for a call that works.
export default [];
