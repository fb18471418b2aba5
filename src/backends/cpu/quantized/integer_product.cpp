// The one driver of integer products and convolutions. A task is a block of rows by a block of
// columns: its patches of x are gathered, a tile sums them, and the sums are finished at once.
#include "ir/quantized/integer_product.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/quantized/integer_loops.h"
#include "backends/cpu/quantized/packed_weights.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

using ir::IntegerInput;

/// A block's sums stay in the L1 cache, and its patches in the L2.
constexpr int64_t kMostIntegerRows = 96;
constexpr int64_t kMostPatchBytes = int64_t{200} << 10;

/// The multiplications below which another thread costs more than it saves.
constexpr int64_t kLeastSharedTerms = int64_t{1} << 18;

/// Products of one size: a convolution's groups, or the matrices of a batch.
struct IntegerProducts {
  /// Where one of them lies.
  struct Place {
    int64_t x;
    int64_t matrix;  ///< Of the weights.
    int64_t out;
    int64_t channel;
  };

  explicit IntegerProducts(const ir::IntegerMatMulPlan& plan)
      : batch(plan.hasOneB ? nullptr : &plan),
        count(plan.hasOneB ? 1 : plan.matrices),
        rows(plan.rows * (plan.hasOneB ? plan.matrices : 1)),
        outPitch(plan.columns),
        images{nullptr, {{{}, {}, {rows, rows}}}, plan.depth, plan.depth},
        weights{1,
                plan.depth,
                plan.columns,
                plan.depth * plan.columns,
                plan.transposeB ? 1 : plan.columns,
                plan.transposeB ? plan.depth : 1} {
    if (batch != nullptr) weights.count = plan.operandsOf(plan.matrices - 1)[1] + 1;
  }

  explicit IntegerProducts(const ir::IntegerConvPlan& plan)
      : isDepthwise(plan.isDepthwise && !plan.hasEmptyInput),
        count(plan.groups),
        rows(plan.result.shape.elements() / plan.outChannels),
        outPitch(plan.outChannels),
        images{nullptr, plan.window.axes, plan.window.channels, plan.window.channels / count} {
    const int64_t depth = plan.hasEmptyInput ? 0 : images.taps() * images.channels;
    weights = {count, depth, outPitch / count, outPitch / count, outPitch, 1};
  }

  Place operator[](int64_t product) const {
    const int64_t columns = weights.columns;
    if (batch == nullptr) {
      return {product * images.channels, product, product * columns, product * columns};
    }
    const auto [inX, inWeights] = batch->operandsOf(product);
    return {inX * rows * weights.depth, inWeights, product * rows * columns, 0};
  }

  const ir::MatMulPlan* batch = nullptr;
  bool isDepthwise = false;
  int64_t count;
  int64_t rows;
  int64_t outPitch;
  ByteImages images;
  ByteMatrices weights{};
};

/// Reads an input that has one number for each channel, one for all, or none.
template <class Stored, class T>
void readChannels(const Array& input, int64_t first, std::span<T> to, T absent) {
  const HostBuffer& buffer = input.host();
  const auto* const from = static_cast<const Stored*>(buffer.bytes());
  if (buffer.size() > 1) {
    std::copy_n(from + first, to.size(), to.begin());
  } else {
    std::ranges::fill(to, buffer.size() == 1 ? T{*from} : absent);
  }
}

/// One run of a kernel.
class IntegerRun {
 public:
  /// There are no panels if it is depthwise.
  IntegerRun(const IntegerProducts& products, const IntegerPanels* panels,
             const ir::Rescaling& rescaling, Inputs inputs, HostBuffer& out)
      : products_(products),
        panels_(panels),
        inputs_(inputs),
        xIsSigned_(inputs[IntegerInput::x].host().dtype() == DType::int8),
        weightsAreSigned_(products.weights.areSigned),
        images_(products.images),
        finishing_{.dtype = rescaling.dtype,
                   .low = rescaling.limits()[0],
                   .high = rescaling.limits()[1],
                   .yZero = static_cast<int32_t>(rescaling.yZero),
                   .out = out.bytes(),
                   .outPitch = products.outPitch} {
    images_.x = static_cast<const uint8_t*>(inputs[IntegerInput::x].host().bytes());
    readChannels<uint8_t, uint8_t>(inputs[IntegerInput::xZero], 0, {&images_.zero, 1}, 0);
    if (panels != nullptr) {
      const int unsignedZero = images_.zero ^ (xIsSigned_ ? 0x80 : 0);
      const bool isCentered = panels->tile->centered != nullptr && unsignedZero > 96;
      tile_ = isCentered ? panels->tile->centered : panels->tile;
      hasZeros_ = needsRowSums();
    }
    const bool termsAreSigned =
        tile_ != nullptr ? tile_->form == TermForm::signedBytes : xIsSigned_;
    flip_ = termsAreSigned != xIsSigned_ ? 0x80 : 0;
    const uint8_t zero = images_.zero ^ flip_;
    xZero_ = termsAreSigned ? int{static_cast<int8_t>(zero)} : int{zero};
    cutIntoBlocks();
  }

  void operator()() const {
    const int64_t tasks = products_.count * rowBlocks_ * columnBlocks_;
    // Each element costs as much to finish as some terms do to sum.
    const double terms = static_cast<double>(products_.count * products_.rows) *
                         static_cast<double>(products_.weights.columns) *
                         static_cast<double>(panels_ != nullptr ? products_.weights.depth + 16
                                                                : 4 * images_.taps() + 16);
    const auto shares = static_cast<int64_t>(
        std::clamp(terms / kLeastSharedTerms, 1.0, static_cast<double>(tasks)));
    const int64_t grain = ceilDiv(tasks, shares);
    runTasks(ceilDiv(tasks, grain), [&](TaskQueue& queue) {
      const ScratchArray<int32_t> sums(roomRows_ * (kSumColumns + 1));
      const ScratchArray<uint8_t> patches(roomRows_ * pitch_ + kGatherSlack);
      const ScratchArray<uint8_t> padding(panels_ != nullptr ? 0 : images_.channels + kGatherSlack);
      std::ranges::fill(padding, images_.zero);
      const bool spills = tile_ != nullptr && tile_->takeOutSpills != nullptr;
      const ScratchArray<Spill> room(spills ? roomRows_ * panels_->steps : 0);
      Worker worker{sums.data(), &sums[roomRows_ * kSumColumns], patches.data(), padding.data(),
                    room.first(0)};
      while (const auto share = queue.next()) {
        const int64_t end = std::min(tasks, (*share + 1) * grain);
        for (int64_t task = *share * grain; task < end; ++task) runTask(task, worker);
      }
    });
  }

 private:
  /// A thread's memory. Its next task is most often on the same rows.
  struct Worker {
    int32_t* sums;
    int32_t* rowSums;
    uint8_t* patches;  ///< Or the pointers to their taps.
    const uint8_t* padding;
    std::span<Spill> spills;
    int64_t gathered = -1;
    int64_t termsAreFor = -1;
    ColumnTerms terms = {};
  };

  void cutIntoBlocks() {
    const int64_t tileRows = panels_ != nullptr ? panels_->tile->rows : 1;
    pitch_ = panels_ != nullptr ? panels_->steps * kStepBytes
                                : roundUp(images_.taps(), 2) * int64_t{sizeof(void*)};
    // Rows that lie a power of two apart would compete for the same sets of the cache.
    if (pitch_ % 512 == 0) pitch_ += panels_ != nullptr ? 64 : 0;
    const int64_t fitting = std::min(kMostIntegerRows, kMostPatchBytes / (pitch_ + 1));
    const int64_t most = std::max<int64_t>(fitting / tileRows, 1) * tileRows;
    columnBlocks_ = ceilDiv(products_.weights.columns, kSumColumns);
    // Threads that have whole blocks of rows gather none twice.
    const int64_t fewest = ceilDiv(products_.rows, most);
    const int64_t blocks = fewest > 1 ? roundUp(fewest, std::min<int64_t>(threadCount(), 2)) : 1;
    roomRows_ = roundUp(ceilDiv(products_.rows, blocks), tileRows);
    rowBlocks_ = ceilDiv(products_.rows, roomRows_);
  }

  void runTask(int64_t task, Worker& worker) const {
    const int64_t rowBlock = task / columnBlocks_;
    const IntegerProducts::Place place = products_[rowBlock / rowBlocks_];
    const int64_t top = rowBlock % rowBlocks_ * roomRows_;
    const int64_t left = task % columnBlocks_ * kSumColumns;
    FinishedBlock block = finishing_;
    block.rows = std::min(roomRows_, products_.rows - top);
    block.columns = std::min(kSumColumns, products_.weights.columns - left);
    if (std::exchange(worker.gathered, rowBlock) != rowBlock) {
      gather(place.x, {top, top + block.rows}, worker);
    }
    const int64_t column = place.matrix * products_.weights.columns + left;
    if (std::exchange(worker.termsAreFor, column) != column) {
      findColumnTerms(place, left, block.columns, worker);
    }
    if (panels_ == nullptr) {
      sumDepthwise(left, block, worker);
    } else {
      sumPanels(place.matrix, left, block, worker);
      if (hasZeros_) block.rowSums = worker.rowSums;
    }
    block.sums = worker.sums;
    block.terms = &worker.terms;
    block.out = static_cast<std::byte*>(block.out) +
                (place.out + top * block.outPitch + left) * elementSize(block.dtype);
    loops_.finish(block);
  }

  void gather(int64_t offset, ir::IndexRange rows, Worker& worker) const {
    const int64_t depth = products_.weights.depth;
    ByteImages images = images_;
    images.x += offset;
    if (tile_ == nullptr) {
      auto** const taps = reinterpret_cast<const uint8_t**>(worker.patches);
      return loops_.findTaps(images, rows, worker.padding, taps);
    }
    if (depth > 0) loops_.gather(images, rows, tile_->form, flip_, worker.patches, pitch_);
    if (hasZeros_) {
      loops_.sumRows(worker.patches, pitch_, rows.size(), depth, tile_->form, worker.rowSums);
    }
    if (tile_->takeOutSpills == nullptr) return;
    Spill* const first = worker.spills.data();
    worker.spills = {
        first, first + tile_->takeOutSpills(worker.patches, pitch_, rows.size(), depth, first)};
  }

  /// Whether a weight's zero point, as the tile sees it, is not 0.
  bool needsRowSums() const {
    const HostBuffer& given = inputs_[IntegerInput::weightsZero].host();
    const std::span zeros(static_cast<const uint8_t*>(given.bytes()), given.size());
    const uint8_t none = weightsAreSigned_ ? 0 : 0x80;
    return tile_->weightsShift != 0 || (zeros.empty() && !weightsAreSigned_) ||
           std::ranges::count(zeros, none) < std::ssize(zeros);
  }

  /// (x - xZero) * (w - zero) sums to that of x * w, less zero * x's sum and xZero * that of the
  /// weights less their zero.
  void findColumnTerms(const IntegerProducts::Place& place, int64_t left, int64_t count,
                       Worker& worker) const {
    ColumnTerms& terms = worker.terms;
    const int64_t first = place.channel + left;
    const auto some = [&]<class T>(std::array<T, kSumColumns>& all) {
      return std::span<T>(all.data(), count);
    };
    readChannels<int32_t>(inputs_[IntegerInput::offset], first, some(terms.offsets), 0);
    readChannels<float>(inputs_[IntegerInput::scale], first, some(terms.scales), 1.0F);
    readChannels<float>(inputs_[IntegerInput::bias], first, some(terms.biases), -0.0F);
    if (weightsAreSigned_) {
      readChannels<int8_t>(inputs_[IntegerInput::weightsZero], first, some(terms.zeros), 0);
    } else {
      readChannels<uint8_t>(inputs_[IntegerInput::weightsZero], first, some(terms.zeros), 0);
      for (int32_t& zero : some(terms.zeros)) zero -= 128;
    }
    if (panels_ == nullptr) return;
    const int32_t* const columnSums =
        panels_->columnSums + place.matrix * panels_->panelsPerMatrix * panels_->tile->panelWidth;
    const auto depth = static_cast<uint32_t>(products_.weights.depth);
    const int32_t xZero = xZero_;
    const int32_t shift = tile_->weightsShift;
    for (int64_t i = 0; i < count; ++i) {
      const uint32_t centered = columnSums[left + i] - depth * terms.zeros[i];
      terms.offsets[i] = static_cast<int32_t>(terms.offsets[i] - centered * xZero);
      terms.zeros[i] += shift;
    }
  }

  void sumPanels(int64_t matrix, int64_t left, const FinishedBlock& block,
                 const Worker& worker) const {
    const IntegerTile& tile = *tile_;
    const int64_t panel = matrix * panels_->panelsPerMatrix + left / tile.panelWidth;
    tile.sum({worker.patches, pitch_, block.rows, panels_->weights + panel * panels_->panelBytes(),
              ceilDiv(block.columns, tile.panelWidth), panels_->steps, worker.sums, worker.spills});
  }

  void sumDepthwise(int64_t left, const FinishedBlock& block, const Worker& worker) const {
    const auto* weights =
        static_cast<const uint8_t*>(inputs_[IntegerInput::weights].host().bytes());
    loops_.sumDepthwise({reinterpret_cast<const uint8_t**>(worker.patches), images_.taps(),
                         block.rows, left, block.columns, xIsSigned_, xZero_, weights + left,
                         images_.channels, static_cast<uint8_t>(weightsAreSigned_ ? 0 : 0x80),
                         worker.terms.zeros.data(), worker.sums});
  }

  const IntegerLoops& loops_ = integerLoops();
  const IntegerProducts& products_;
  const IntegerPanels* panels_;
  const IntegerTile* tile_ = nullptr;
  bool hasZeros_ = false;
  Inputs inputs_;
  bool xIsSigned_;
  bool weightsAreSigned_;
  ByteImages images_;
  FinishedBlock finishing_;
  uint8_t flip_;   ///< Turns x's bytes into the tile's terms.
  int32_t xZero_;  ///< As such a term.
  int64_t pitch_ = 0;
  int64_t roomRows_ = 0;
  int64_t rowBlocks_ = 0;
  int64_t columnBlocks_ = 0;
};

class IntegerKernel {
 public:
  template <class Plan>
  IntegerKernel(const Plan& plan, Constants constants) : rescaling_(plan.rescaling) {
    if (plan.result.shape.elements() == 0) return;
    products_.emplace(plan).weights.areSigned = plan.weightsDType == DType::int8;
    if (products_->isDepthwise) return;
    if (const Constant& weights = constants[IntegerInput::weights]) {
      kept_ = keptIntegerPanels(products_->weights, weights);
    } else {
      unpacked_.emplace(products_->weights);
    }
  }

  size_t scratchBytes() const { return unpacked_ ? unpacked_->bytes() : 0; }

  bool reads(size_t input) const { return input != IntegerInput::weights || !kept_; }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    if (!products_) return;
    std::optional<IntegerPanels> packed = unpacked_;
    if (packed) packed->pack(inputs[IntegerInput::weights].host(), scratch);
    IntegerRun(*products_, packed ? &*packed : kept_.get(), rescaling_, inputs, *outputs[0])();
  }

 private:
  const ir::Rescaling& rescaling_;
  std::optional<IntegerProducts> products_;
  std::shared_ptr<const IntegerPanels> kept_;
  std::optional<IntegerPanels> unpacked_;
};

}  // namespace

void registerIntegerProductKernels() {
  addKernel<ir::IntegerMatMul, IntegerKernel>(kName);
  addKernel<ir::IntegerConv, IntegerKernel>(kName);
}

}  // namespace weft::cpu
