// The norms, attention, rotary embedding and recurrent cells, against plain loops in double.
#include <cmath>
#include <numeric>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

Index withLast(Index index, int64_t last) {
  index.back() = last;
  return index;
}

/// The inputs are x, and then a scale and an offset as far as they go.
Call rowNormCall(const Tensors& inputs, bool centers, double epsilon, bool isSmooth = true) {
  const auto run = [=](Tensors x) {
    x.resize(3);
    return centers ? layerNorm(x[0], {x[1], x[2], epsilon}) : rmsNorm(x[0], {x[1], epsilon});
  };
  const auto oracle = [=](const Refs& x) {
    Ref y{x[0].shape, x[0].dtype == DType::float64 ? DType::float64 : DType::float32, x[0].values};
    const int64_t width = y.shape[-1];
    for (auto row = y.values.begin(); row != y.values.end(); row += width) {
      const double mean = centers ? std::accumulate(row, row + width, 0.0) / width : 0;
      double variance = 0;
      for (int64_t i = 0; i < width; ++i) variance += (row[i] - mean) * (row[i] - mean) / width;
      for (int64_t i = 0; i < width; ++i) {
        row[i] = (row[i] - mean) / std::sqrt(variance + epsilon);
        if (x.size() > 1) row[i] *= x[1].values[i];
        if (x.size() > 2) row[i] += x[2].values[i];
      }
    }
    return y;
  };
  return {inputs, run, oracle, isSmooth};
}

Calls rowNormCalls(bool centers) {
  Calls calls{
      rowNormCall({floats({7})}, centers, 1e-5),
      rowNormCall({floats({2, 3, 5}), floats({5})}, centers, 0.5),
      rowNormCall({integers({2, 6}, 0, 9)}, centers, 0),
      rowNormCall({floats({3, 1100}) + 1e6}, centers, 1e-5, false),
      rowNormCall({tensor({{1, kNaN, 2}, {kInf, 1, 2}, {4, 4, 4}, {1, 2, 4}})}, centers, 0, false),
      rowNormCall({zeros({0, 3})}, centers, 1e-5, false),
      rowNormCall({zeros({3, 0}), zeros({0})}, centers, 1e-5, false),
  };
  for (const Shape& shape :
       {Shape{3, 1}, Shape{70, 15}, Shape{2, 32}, Shape{2, 2, 49}, Shape{90, 1041}}) {
    Tensors inputs{floats(shape), floats({shape[-1]})};
    if (centers) inputs.push_back(floats({shape[-1]}));
    calls.push_back(rowNormCall(inputs, centers, 0.01, shape.elements() < 2000));
  }
  return calls;
}

/// One query's result.
std::vector<double> attendByLoops(const Refs& x, const AttentionOptions& options, int64_t batch,
                                  int64_t head, int64_t query) {
  const auto lengthOf = [&](size_t i) { return x[i].shape[options.lengthFirst ? -3 : -2]; };
  const auto headsOf = [&](size_t i) { return x[i].shape[options.lengthFirst ? -2 : -3]; };
  const auto rowOf = [&](size_t i, int64_t place) {
    const int64_t own = head * headsOf(i) / std::max(headsOf(0), headsOf(1));
    const int64_t first =
        x[i].shape.rank() == 4 ? batch % x[i].shape[0] * headsOf(i) * lengthOf(i) : 0;
    const int64_t row = options.lengthFirst ? place * headsOf(i) + own : own * lengthOf(i) + place;
    return x[i].values.data() + (first + row) * x[i].shape[-1];
  };
  const int64_t size = x[0].shape[-1];
  const double* asked = rowOf(0, query);
  std::vector<double> scores(lengthOf(1));
  double largest = -kInf;
  for (int64_t key = 0; key < std::ssize(scores); ++key) {
    double& score = scores[key];
    score = std::inner_product(asked, asked + size, rowOf(1, key), 0.0) *
            options.scale.value_or(1 / std::sqrt(size));
    if (x.size() > 3) {
      const double mask = x[3].at({batch, head, query, key});
      score = x[3].dtype != DType::boolean ? score + mask : mask != 0 ? score : -kInf;
    }
    if (options.causal && key > query + lengthOf(1) - lengthOf(0)) score = -kInf;
    largest = std::max(largest, score);
  }
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - largest);
  std::vector<double> result(x[2].shape[-1]);
  for (int64_t key = 0; key < std::ssize(scores); ++key) {
    const double* value = rowOf(2, key);
    for (size_t i = 0; i < result.size(); ++i) result[i] += scores[key] / total * value[i];
  }
  return result;
}

/// A fourth input is the mask.
Call attentionCall(const Tensors& inputs, const AttentionOptions& options = {},
                   bool isSmooth = true) {
  const auto run = [=](const Tensors& x) {
    AttentionOptions all = options;
    if (x.size() > 3) all.mask = x[3];
    return attention(x[0], x[1], x[2], all);
  };
  const auto oracle = [=](const Refs& x) {
    Ref y{x[0].shape, x[0].dtype, {}};
    const int heads = options.lengthFirst ? -2 : -3;
    y.shape[heads] = std::max(y.shape[heads], x[1].shape[heads]);
    y.shape[-1] = x[2].shape[-1];
    if (y.shape.rank() == 4) y.shape[0] = std::max(y.shape[0], x[1].shape[0]);
    for (int64_t row = 0; row < y.shape.elements(0, y.shape.rank() - 1); ++row) {
      int64_t head = row / y.shape[-2] % y.shape[-3];
      int64_t query = row % y.shape[-2];
      if (options.lengthFirst) std::swap(head, query);
      const auto own = attendByLoops(x, options, row / y.shape[-2] / y.shape[-3], head, query);
      y.values.insert(y.values.end(), own.begin(), own.end());
    }
    return y;
  };
  return {inputs, run, oracle, isSmooth};
}

Tensor spoiled(const Tensor& x, int64_t place, double value) {
  Ref ref = refsOf({x})[0];
  ref.values[place] = value;
  return ref.toTensor();
}

Calls attentionCalls() {
  const auto heads = [](const Shape& shape) { return floats(shape, {-1.5, 1.5}); };
  const auto with = [](Tensors inputs, const Tensor& mask) {
    return inputs.push_back(mask), inputs;
  };
  Calls calls{
      attentionCall({heads({2, 3, 4}), heads({2, 5, 4}), heads({2, 5, 3})}, {.scale = 0.7}),
      attentionCall({heads({9, 4, 3}), heads({5, 2, 3}), heads({5, 2, 2})}, {.lengthFirst = true}),
      attentionCall({heads({1, 1, 2, 3}), heads({2, 3, 4, 3}), heads({2, 3, 4, 2})}),
      attentionCall({heads({2, 2, 10, 3}), heads({1, 2, 4, 3}), heads({1, 1, 4, 2})}),
      attentionCall({heads({1, 2, 3}), heads({1, 0, 3}), heads({1, 0, 2})}, {}, false),
      attentionCall({heads({1, 0, 3}), heads({1, 2, 3}), heads({1, 2, 2})}, {.causal = true},
                    false),
      attentionCall({heads({1, 150, 2, 64}), heads({1, 300, 1, 64}), heads({1, 300, 1, 64})},
                    {.causal = true, .lengthFirst = true}, false),
      attentionCall({heads({2, 1, 70}), heads({2, 600, 70}), heads({2, 600, 133})}, {}, false),
      attentionCall({heads({2, 2, 4, 9}), heads({2, 300, 2, 9}), heads({2, 300, 2, 9})},
                    {.causal = true, .lengthFirst = true}, false),
  };
  // Few queries and many, over one block of keys and several.
  for (const auto& [queries, keys] : {std::pair{1, 6}, {3, 261}, {13, 13}, {27, 135}}) {
    const Tensors qkv{heads({2, 4, queries, 5}), heads({2, 2, keys, 5}), heads({2, 2, keys, 3})};
    const Tensor isLast = range(0, keys) == keys - 1;
    calls.insert(calls.end(),
                 {attentionCall(qkv, {.causal = true}),
                  attentionCall(with(qkv, bools({4, queries, keys}) || isLast)),
                  attentionCall(with(qkv, floats({2, 1, 1, keys})), {.causal = true}, keys < 20),
                  attentionCall(with(qkv, floats({queries, keys})), {}, keys < 20)});
    // Rows that see nothing, a whole block that is hidden, and the finite stand-in for hiding.
    const Tensor rows = bools({4, queries, 1});
    for (const Tensor& mask : {rows, where(rows, 0, -3e38), where(isLast, 0, -kInf)}) {
      calls.push_back(attentionCall(with(qkv, mask), {}, false));
    }
  }
  for (const int64_t queries : {2, 60}) {
    const Tensors qkv{heads({2, queries, 3}), heads({2, 50, 3}), heads({2, 50, 2})};
    for (const size_t input : {0, 1, 2}) {
      for (const double value : {kNaN, kInf}) {
        Tensors odd = qkv;
        odd[input] = spoiled(odd[input], odd[input].size() / 2 - 1, value);
        calls.push_back(attentionCall(odd, {.causal = true}, false));
      }
    }
  }
  return calls;
}

Call rotaryCall(const Shape& shape, const Shape& angles, bool interleaved, bool perElement) {
  const auto oracle = [=](const Refs& x) {
    const int64_t pairs = angles[-1] / (perElement ? 2 : 1);
    return tabulate(shape, x[0].dtype, [&](const Index& index) {
      const int64_t i = index.back();
      if (i >= 2 * pairs) return x[0].at(index);
      const bool isSecond = interleaved ? i % 2 == 1 : i >= pairs;
      const int64_t gap = interleaved ? 1 : pairs;
      const Index angle = withLast(index, perElement ? i : interleaved ? i / 2 : i % pairs);
      const double other =
          isSecond ? x[0].at(withLast(index, i - gap)) : -x[0].at(withLast(index, i + gap));
      return x[0].at(index) * x[1].at(angle) + other * x[2].at(angle);
    });
  };
  return {
      {floats(shape), floats(angles), floats(angles)},
      WEFT_CALL(runKernel("Rotary", x, {{"interleaved", interleaved}, {"perElement", perElement}})),
      oracle};
}

Calls rotaryCalls() {
  Calls calls;
  for (const bool interleaved : {false, true}) {
    calls.push_back(rotaryCall({2, 3, 2, 18}, {2, 1, 2, 9}, interleaved, false));
    calls.push_back(rotaryCall({2, 3, 2, 7}, {3, 1, 4}, interleaved, true));
  }
  return calls;
}

/// One step of one sequence.
void stepByLoops(const std::string& cell, const Refs& x, int64_t time, int64_t row, Ref& h,
                 Ref& c) {
  const int64_t units = h.shape[1];
  const auto logistic = [](double z) { return 1 / (1 + std::exp(-z)); };
  const Ref before = h;
  for (int64_t i = 0; i < units; ++i) {
    const auto given = [&](int64_t gate) { return x[0].at({time, row, gate * units + i}); };
    const auto heard = [&](int64_t gate) {
      double total = 0;
      for (int64_t j = 0; j < units; ++j) {
        total += before.values[row * units + j] * x[1].values[j * x[1].shape[1] + gate * units + i];
      }
      return total;
    };
    const auto both = [&](int64_t gate) { return given(gate) + heard(gate); };
    double& state = h.values[row * units + i];
    if (cell == "simple") {
      state = std::tanh(both(0));
    } else if (cell == "gru") {
      const double fresh = std::tanh(given(2) + logistic(both(1)) * (heard(2) + x[3].values[i]));
      state = fresh + logistic(both(0)) * (state - fresh);
    } else {
      const std::string order = cell == "lstm" ? "ifco" : "iofc";
      const auto part = [&](char name) { return both(static_cast<int64_t>(order.find(name))); };
      double& memory = c.values[row * units + i];
      memory = logistic(part('f')) * memory + logistic(part('i')) * std::tanh(part('c'));
      state = logistic(part('o')) * std::tanh(memory);
    }
  }
}

/// The inputs are x, weights, h, an LSTM's c or a GRU's bias, and a mask.
Call recurrentCall(const std::string& cell, int64_t steps, int64_t batch, int64_t units,
                   bool reverse) {
  const bool isLstm = cell.starts_with("lstm");
  const int64_t width = units * (isLstm ? 4 : cell == "gru" ? 3 : 1);
  const Tensors inputs{floats({steps, batch, width}, {-2, 2}), floats({units, width}, {-0.3, 0.3}),
                       floats({batch, units}, {-1, 1}),
                       floats(isLstm ? Shape{batch, units} : Shape{units}), bools({steps, batch})};
  const auto run = [=](const Tensors& x) {
    const Tensor none = zeros({0});
    return runKernel("Recurrent",
                     {x[0], x[1], x[2], isLstm ? x[3] : none, cell == "gru" ? x[3] : none,
                      reverse ? x[4] : none},
                     {{"cell", cell}, {"reverse", reverse}});
  };
  const auto oracle = [=](const Refs& x) {
    Refs results{{{steps, batch, units}, x[0].dtype, std::vector<double>(steps * batch * units)},
                 x[2],
                 x[3]};
    for (int64_t i = 0; i < steps; ++i) {
      const int64_t time = reverse ? steps - 1 - i : i;
      for (int64_t row = 0; row < batch; ++row) {
        if (!reverse || x[4].at({time, row}) != 0)
          stepByLoops(cell, x, time, row, results[1], results[2]);
      }
      std::ranges::copy(results[1].values, results[0].values.begin() + time * batch * units);
    }
    if (!isLstm) results.pop_back();
    return results;
  };
  return {inputs, run, oracle, units < 9 && steps > 0};
}

Calls recurrentCalls() {
  Calls calls;
  for (const char* cell : {"simple", "gru", "lstm", "lstmIofc"}) {
    calls.insert(calls.end(),
                 {recurrentCall(cell, 3, 1, 2, false), recurrentCall(cell, 4, 3, 3, true),
                  recurrentCall(cell, 5, 7, 37, true), recurrentCall(cell, 0, 2, 3, false)});
  }
  return calls;
}

std::vector<OpRow> transformerRows() {
  return {
      {.name = "layerNorm",
       .calls = [] { return rowNormCalls(true); },
       .refusals =
           {WEFT_REFUSAL(layerNorm(1), "layerNorm", "rank 1"),
            WEFT_REFUSAL(layerNorm({1, 2}, {.offset = ones({3})}), "layerNorm", "offset", "[3]"),
            WEFT_REFUSAL(layerNorm({1, 2}, {.scale = ones({0})}), "layerNorm", "scale", "[0]"),
            WEFT_REFUSAL(layerNorm({1, 2}, {.epsilon = -1}), "layerNorm", "epsilon", "-1")}},
      {.name = "rmsNorm",
       .calls = [] { return rowNormCalls(false); },
       .refusals = {WEFT_REFUSAL(rmsNorm(tensor({"a"})), "rmsNorm", "string"),
                    WEFT_REFUSAL(rmsNorm({1, 2}, {.scale = ones({1, 2})}), "rmsNorm", "scale",
                                 "[1,2]")}},
      {.name = "attention",
       .calls = attentionCalls,
       .tolerance = 3e-6,
       .refusals = {WEFT_REFUSAL(attention(ones({2, 2}), ones({2, 2}), ones({2, 2})), "attention",
                                 "rank 3 or 4"),
                    WEFT_REFUSAL(attention(ones({1, 2, 3}), ones({1, 2, 4}), ones({1, 2, 4})),
                                 "attention", "[1,2,3]", "size"),
                    WEFT_REFUSAL(attention(ones({1, 2, 3}), ones({1, 2, 3}), ones({1, 4, 3})),
                                 "attention", "length"),
                    WEFT_REFUSAL(attention(ones({3, 2, 3}), ones({2, 2, 3}), ones({2, 2, 3})),
                                 "attention", "multiple"),
                    WEFT_REFUSAL(attention(ones({1, 2, 3}), ones({1, 2, 3}), ones({1, 2, 3}),
                                           {.mask = ones({3})}),
                                 "attention", "mask", "[3]"),
                    WEFT_REFUSAL(attention(ones({1, 2, 3}), ones({1, 2, 3}), ones({1, 2, 3}),
                                           {.mask = ints({1, 0})}),
                                 "attention", "mask", "int32")}},
      {.name = "Rotary",
       .calls = rotaryCalls,
       .refusals = {WEFT_REFUSAL(runKernel("Rotary", {ones({3}), ones({2}), ones({2})}), "rotary",
                                 "[2]", "[3]")}},
      {.name = "Recurrent",
       .calls = recurrentCalls,
       .refusals = {WEFT_REFUSAL(
           runKernel("Recurrent", {ones({1, 1, 3}), ones({1, 4}), ones({1, 1}), ones({1, 1}),
                                   ones({0}), ones({0})}),
           "recurrent", "[1,1,4]")}},
  };
}

const OpRows kTransformerRows([] { return alsoInFloat64(transformerRows()); });

}  // namespace
}  // namespace weft::test
