// Each family of ops registers its composed kernels and its gradients.
#pragma once

namespace weft::ops {

void registerElementwise();
void registerCast();
void registerComplex();
void registerReduce();
void registerReshape();
void registerArrange();
void registerIndexing();

}  // namespace weft::ops
