// Specs that pin a wrong gradient, or an error for a gradient that Weft has.
export default [];
