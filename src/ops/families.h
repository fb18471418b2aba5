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
void registerCreate();
void registerRandom();
void registerStack();
void registerRearrange();
void registerScatter();
void registerSort();
void registerScan();
void registerCount();
void registerMatMul();
void registerEinsum();
void registerConv();
void registerFused();
void registerPool();
void registerDilation();
void registerNormalize();
void registerResize();
void registerWarp();
void registerSamplingGradients();
void registerSuppression();
void registerSpectral();
void registerSparse();
void registerRagged();

}  // namespace weft::ops
