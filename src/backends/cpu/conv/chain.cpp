// Each thread makes its share of the last convolution's rows, a band at a time. For every earlier
// one it holds only the rows that the band needs, and keeps those that the next band needs too. So
// nothing between the links leaves the core's own cache, and the threads meet only at the end.
#include "backends/cpu/conv/chain.h"

#include <cstring>
#include <deque>

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/conv.h"
#include "base/threads/cache_sizes.h"

namespace weft::cpu {
namespace {

using Links = std::span<const ir::ConvPlan>;

constexpr size_t kMostLinks = ir::ConvolutionChain::kMostLinks;

/// A band with fewer pixels leaves too many tiles partly empty.
constexpr int64_t kFewestBandPixels = 96;
constexpr int64_t kMostBandPixels = 384;

const ir::WindowAxis& rowsOf(const ir::ConvPlan& link) { return link.window.axes[1]; }
int64_t rowLength(const ir::ConvPlan& link) { return link.result.shape.elements(2, 4); }
int64_t termsOf(const ir::ConvPlan& link) { return weightsOf(link).rows; }

/// The most rows of its input that so many of a link's own read.
int64_t rowsRead(const ir::ConvPlan& link, int64_t rows) {
  const ir::WindowAxis& down = rowsOf(link);
  return std::min(down.input, (rows - 1) * down.stride + (down.size - 1) * down.dilation + 1);
}

/// What a thread works on, for a band of so many rows.
size_t workingBytes(Links links, int64_t rows) {
  int64_t elements = 0;
  for (size_t i = links.size(); i-- > 0;) {
    elements += rows * rowLength(links[i]) + termsOf(links[i]) * links[i].outChannels;
    rows = rowsRead(links[i], rows);
  }
  const ir::Window& first = links[0].window;
  return (elements + rows * first.axes[2].input * first.channels) * sizeof(float);
}

/// The rows of the last link in a band.
int64_t bandRows(Links links) {
  const int64_t width = links.back().window.axes[2].output;
  int64_t rows = std::min(ceilDiv(kMostBandPixels, width), rowsOf(links.back()).output);
  while (rows > ceilDiv(kFewestBandPixels, width) &&
         workingBytes(links, rows) > cacheSizes().second / 2) {
    --rows;
  }
  return rows;
}

/// Where element 0 would be, if `element` were at `memory`. Only what is there is ever reached.
float* originOf(float* memory, int64_t element) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  return reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(memory) - element * sizeof(float));
}

class ChainKernel {
 public:
  ChainKernel(const ir::ConvChainPlan& plan, Constants constants) : plan_(plan) {
    for (size_t i = 0; i < plan.links.size(); ++i) {
      const auto [begin, end] = plan.inputs[i];
      const ConvolutionKernel& kernel =
          kernels_.emplace_back(plan.links[i], Constants(&constants[begin], end - begin));
      isDepthFirst_ = isDepthFirst_ && kernel.runsByRows();
      linkScratch_ = std::max(linkScratch_, paddedBytes(kernel.scratchBytes()));
      if (i + 1 == plan.links.size()) break;
      wholeBytes_ =
          std::max(wholeBytes_, paddedBytes(plan.links[i].result.shape.elements() * sizeof(float)));
    }
    // The chain may have been chosen for other shapes.
    isDepthFirst_ = isDepthFirst_ && gainFromChaining(plan.links) > 0;
    if (isDepthFirst_) bandRows_ = bandRows(plan.links);
  }

  size_t scratchBytes() const { return isDepthFirst_ ? 0 : linkScratch_ + 2 * wholeBytes_; }

  bool reads(size_t input) const {
    const auto at = static_cast<int64_t>(input);
    for (size_t i = 0; i < kernels_.size(); ++i) {
      const auto [begin, end] = plan_.inputs[i];
      if (begin <= at && at < end) return kernels_[i].reads(at - begin);
    }
    return true;
  }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    Epilogues epilogues;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      epilogues[i].emplace(plan_.links[i].epilogue, inputsOf(i, inputs));
    }
    const Job job{inputs, epilogues, inputs[0].host().data<float>(), outputs[0]->data<float>()};
    isDepthFirst_ ? runInBands(job) : runInTurn(job, static_cast<std::byte*>(scratch));
  }

 private:
  using Epilogues = std::array<std::optional<BoundEpilogue>, kMostLinks>;

  struct Job {
    Inputs inputs;
    const Epilogues& epilogues;
    const float* x;
    float* y;
  };

  /// The rows that one thread holds of each link.
  class Bands {
   public:
    Bands(const ChainKernel& chain, const Job& job, int64_t rows)
        : chain_(chain), job_(job), links_(chain.plan_.links), memory_(layOut(rows)) {
      for (size_t i = 0; i < links_.size(); ++i) programs_[i].emplace(job.epilogues[i].value());
    }

    /// Makes some rows of one image of a link's result, and returns where its element 0 would be.
    float* make(size_t link, int64_t image, ir::IndexRange rows) {
      const ir::WindowAxis& down = rowsOf(links_[link]);
      const int64_t above = image * down.output;
      float* y = job_.y;
      if (link + 1 < links_.size()) {
        y = originOf(memory_.as<float>() + starts_[link],
                     (above + rows.begin) * rowLength(links_[link]));
        rows.begin += keep(link, {above + rows.begin, above + rows.end});
      }
      if (rows.size() <= 0) return y;

      const auto inside = [&](int64_t row) { return std::clamp<int64_t>(row, 0, down.input); };
      const float* x = link == 0 ? job_.x
                                 : make(link - 1, image,
                                        {inside(down.source(rows.begin, 0)),
                                         inside(down.source(rows.end - 1, down.size - 1) + 1)});
      chain_.kernels_[link].runRows(
          x, chain_.inputsOf(link, job_.inputs), job_.epilogues[link].value(), y,
          {above + rows.begin, above + rows.end}, programs_[link].value());
      return y;
    }

   private:
    size_t layOut(int64_t rows) {
      size_t bytes = 0;
      for (size_t i = links_.size() - 1; i > 0; --i) {
        rows = rowsRead(links_[i], rows);
        starts_[i - 1] = bytes / sizeof(float);
        bytes += paddedBytes(rows * rowLength(links_[i - 1]) * sizeof(float));
      }
      return bytes;
    }

    /// Moves to the top the leading rows that it has of those wanted, and counts them.
    int64_t keep(size_t link, ir::IndexRange wanted) {
      const ir::IndexRange had = std::exchange(held_[link], wanted);
      if (wanted.begin < had.begin || wanted.begin >= had.end) return 0;
      const int64_t rows = std::min(had.end, wanted.end) - wanted.begin;
      const int64_t length = rowLength(links_[link]);
      float* top = memory_.as<float>() + starts_[link];
      std::memmove(top, top + (wanted.begin - had.begin) * length, rows * length * sizeof(float));
      return rows;
    }

    const ChainKernel& chain_;
    const Job& job_;
    Links links_;
    std::array<size_t, kMostLinks> starts_{};
    std::array<ir::IndexRange, kMostLinks> held_{};
    ThreadScratch memory_;
    std::array<std::optional<ProgramRunner>, kMostLinks> programs_;
  };

  Inputs inputsOf(size_t link, Inputs all) const {
    return all.subspan(plan_.inputs[link].begin, plan_.inputs[link].size());
  }

  void runInBands(const Job& job) const {
    const int64_t height = rowsOf(plan_.links.back()).output;
    const int64_t batch = plan_.result.shape[0];
    int64_t count = ceilDiv(height, bandRows_);
    if (batch % threadCount() != 0) count = std::min(height, roundUp(count, threadCount()));
    runTasks(batch * count, [&](TaskQueue& queue) {
      Bands bands(*this, job, ceilDiv(height, count));
      while (const auto task = queue.next()) {
        const int64_t band = *task % count;
        bands.make(kernels_.size() - 1, *task / count,
                   {height * band / count, height * (band + 1) / count});
      }
    });
  }

  void runInTurn(const Job& job, std::byte* scratch) const {
    const float* x = job.x;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      float* y = i + 1 == kernels_.size()
                     ? job.y
                     : reinterpret_cast<float*>(scratch + linkScratch_ + i % 2 * wholeBytes_);
      kernels_[i].run(x, inputsOf(i, job.inputs), job.epilogues[i].value(), y, scratch);
      x = y;
    }
  }

  const ir::ConvChainPlan& plan_;
  std::deque<ConvolutionKernel> kernels_;
  bool isDepthFirst_ = true;
  int64_t bandRows_ = 0;
  size_t linkScratch_ = 0;
  size_t wholeBytes_ = 0;  ///< Of the largest result between two links.
};

}  // namespace

const KernelFactory& chainKernel() {
  using Prepared = detail::WritingKernel<ir::ConvolutionChain, ChainKernel>;
  static const KernelFactory factory =
      detail::factoryOf<ir::ConvolutionChain, Prepared>(kName, nullptr);
  return factory;
}

double gainFromChaining(Links links) {
  // In multiplications: writing an element and reading it back, from a core's own cache and from
  // beyond it; a meeting of the threads, for each of them; and a depthwise product.
  constexpr double kNearCost = 4;
  constexpr double kFarCost = 24;
  constexpr double kBarrierCost = 50000;
  constexpr double kDepthwiseCost = 2;
  if (!std::ranges::all_of(links, ConvolutionKernel::suitsRows) ||
      workingBytes(links, bandRows(links)) > cacheSizes().second) {
    return -1;
  }
  // It counts what the busiest thread does.
  const int64_t threads = threadCount();
  const int64_t batch = links[0].window.batch;
  const int64_t sharers = ceilDiv(threads, batch);
  int64_t rows = ceilDiv(rowsOf(links.back()).output, sharers);
  double gain = 0;
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    const double share = static_cast<double>(link->result.shape.elements()) / threads;
    const double made = batch > threads ? share : static_cast<double>(rows * rowLength(*link));
    gain -= (made - share) * termsOf(*link) * (link->isDepthwise ? kDepthwiseCost : 1);
    if (link != links.rbegin()) {
      const bool staysNear = share * sizeof(float) < cacheSizes().second / 4.0;
      gain += share * (staysNear ? kNearCost : kFarCost) + (threads > 1 ? kBarrierCost : 0);
    }
    // A share at the edge of the image has neighbours on one side only.
    const int64_t read = rowsRead(*link, rows);
    rows = sharers == 2 ? (read + rows * rowsOf(*link).stride + 1) / 2 : read;
  }
  return gain;
}

}  // namespace weft::cpu
