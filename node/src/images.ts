// The image functions of `tf.node`.
export {};
