// giflib gives each frame's indices. Painting them over one another is left to us.
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/fail.h"
#include "formats/image/codecs.h"
#include "formats/image/rows.h"

namespace weft::image {
namespace {

using GifColour = std::array<uint8_t, 4>;

/// One pass through a file's frames.
class GifStream {
 public:
  explicit GifStream(const Encoded& file) : file_(file), unread_(file.bytes) {
    int error = 0;
    gif_.reset(DGifOpen(this, onRead, &error));
    if (gif_ == nullptr) failWith(error);
  }
  GifStream(const GifStream&) = delete;
  GifStream& operator=(const GifStream&) = delete;

  const GifFileType& screen() const { return *gif_; }
  const GifImageDesc& frame() const { return gif_->Image; }

  /// As in browsers, 4 is taken for 3: some encoders set the third bit when they mean the number.
  int disposal() const {
    return control_.DisposalMode == 4 ? DISPOSE_PREVIOUS : control_.DisposalMode;
  }

  /// Reads up to the next frame's pixels, which must then be read or skipped. False at the end.
  bool nextFrame() {
    control_ = {.TransparentColor = NO_TRANSPARENT_COLOR};
    hasControl_ = false;
    for (GifRecordType type{};;) {
      // Some encoders leave a zero between blocks.
      while (unread_.starts_with('\0')) unread_.remove_prefix(1);
      // Others leave out the end marker, so a file may end wherever no frame has been announced.
      if (unread_.empty() && hasFrame_ && !hasControl_) return false;
      check(DGifGetRecordType(gif_.get(), &type));
      if (type == TERMINATE_RECORD_TYPE) return false;
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      readExtension();
    }
    check(DGifGetImageHeader(gif_.get()));
    hasFrame_ = true;
    return true;
  }

  void skipPixels() {
    GifByteType* block = nullptr;
    do check(DGifGetCodeNext(gif_.get(), &block));
    while (block != nullptr);
  }

  /// The frame's rows in the file's order. They take room only as they arrive.
  void readPixels(std::vector<uint8_t>& indices) {
    const int width = frame().Width;
    indices.clear();
    if (width == 0 || frame().Height == 0) return skipPixels();
    for (int y = 0; y < frame().Height; ++y) {
      indices.resize(indices.size() + width);
      check(DGifGetLine(gif_.get(), &indices[indices.size() - width], width));
    }
  }

  /// An index past the file's palette is black.
  std::array<GifColour, 256> palette() const {
    const ColorMapObject* map = frame().ColorMap != nullptr ? frame().ColorMap : gif_->SColorMap;
    if (map == nullptr) file_.failDamaged("a frame has no palette");
    std::array<GifColour, 256> colours{};
    for (int i = 0; i < std::ssize(colours); ++i) {
      const GifColorType colour = i < map->ColorCount ? map->Colors[i] : GifColorType{};
      if (i != control_.TransparentColor) colours[i] = {colour.Red, colour.Green, colour.Blue, 255};
    }
    return colours;
  }

 private:
  void readExtension() {
    int code = 0;
    GifByteType* block = nullptr;
    check(DGifGetExtension(gif_.get(), &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE) {
      hasControl_ = true;
      if (block != nullptr) DGifExtensionToGCB(block[0], block + 1, &control_);
    }
    while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
  }

  void check(int status) const {
    if (status == GIF_ERROR) failWith(gif_->Error);
  }

  [[noreturn]] void failWith(int error) const {
    if (error == D_GIF_ERR_NOT_ENOUGH_MEM) throw std::bad_alloc();
    if (hasRunOut_) file_.failDamaged(kCutShort);
    const bool isInPixels = error == D_GIF_ERR_IMAGE_DEFECT || error == D_GIF_ERR_EOF_TOO_SOON;
    file_.failDamaged(isInPixels ? "a frame's pixels can't be decoded" : "a block can't be read");
  }

  static int onRead(GifFileType* gif, GifByteType* out, int count) {
    auto& stream = *static_cast<GifStream*>(gif->UserData);
    const auto copied = static_cast<int>(stream.unread_.copy(reinterpret_cast<char*>(out), count));
    stream.unread_.remove_prefix(copied);
    if (copied == count || std::exchange(stream.hasRunOut_, true) || count > 1) return copied;
    // The empty block that closes a frame may be missing too. Any lack of pixels is still an error.
    *out = 0;
    return 1;
  }

  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  const Encoded& file_;
  std::string_view unread_;
  bool hasRunOut_ = false;
  bool hasFrame_ = false;
  bool hasControl_ = false;
  std::unique_ptr<GifFileType, Close> gif_;
  GraphicsControlBlock control_{};
};

struct GifExtent {
  int64_t frames = 0;
  int64_t height = 0;
  int64_t width = 0;
};

/// Checks the frames that are wanted, and decodes none. As in browsers, the canvas grows to hold
/// the first frame, and later ones are clipped to it.
GifExtent measureGif(const Encoded& file) {
  GifStream stream(file);
  GifExtent extent;
  int64_t stored = 0;
  while ((extent.frames == 0 || file.options.expandAnimations) && stream.nextFrame()) {
    const GifImageDesc& frame = stream.frame();
    if (extent.frames++ == 0) {
      extent.height = std::max(stream.screen().SHeight, frame.Top + frame.Height);
      extent.width = std::max(stream.screen().SWidth, frame.Left + frame.Width);
      file.checkSize(extent.height, extent.width);
    }
    stored += int64_t{frame.Height} * frame.Width;
    stream.skipPixels();
  }
  file.checkSize(extent.height, extent.width, extent.frames);
  if (stored > file.options.maxPixels) {
    fail(file.source, "the frames' {} pixels are past the limit of {}", stored,
         file.options.maxPixels);
  }
  return extent;
}

/// The picture so far. It is transparent black wherever no frame shows.
class GifCanvas {
 public:
  explicit GifCanvas(const GifExtent& extent) : height_(extent.height), width_(extent.width) {}

  const uint8_t* bytes() const { return pixels_.front().data(); }

  void paint(const GifStream& stream, std::span<const uint8_t> indices) {
    struct Pass {
      int first, step;
    };
    static constexpr Pass kPlain[] = {{0, 1}};
    static constexpr Pass kInterlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};

    const GifImageDesc& frame = stream.frame();
    const auto palette = stream.palette();
    pixels_.resize(height_ * width_);
    if (stream.disposal() == DISPOSE_PREVIOUS) before_ = pixels_;
    if (indices.empty()) return;
    for (const Pass& pass : frame.Interlace ? std::span<const Pass>(kInterlaced) : kPlain) {
      for (int y = pass.first; y < frame.Height; y += pass.step) {
        const uint8_t* index = indices.data();
        for (GifColour& pixel : rowOf(frame, y)) {
          const GifColour& colour = palette[*index++];
          if (colour[3] != 0) pixel = colour;
        }
        indices = indices.subspan(frame.Width);
      }
    }
  }

  /// Undoes the frame that was just shown, if it asks for that.
  void dispose(const GifStream& stream) {
    if (stream.disposal() == DISPOSE_PREVIOUS) pixels_.swap(before_);
    if (stream.disposal() != DISPOSE_BACKGROUND) return;
    const GifImageDesc& frame = stream.frame();
    for (int y = 0; y < frame.Height && frame.Top + y < height_; ++y) {
      std::ranges::fill(rowOf(frame, y), GifColour{});
    }
  }

 private:
  /// The part of a frame's row that is on the canvas.
  std::span<GifColour> rowOf(const GifImageDesc& frame, int y) {
    if (frame.Top + y >= height_ || frame.Left >= width_) return {};
    return std::span(pixels_).subspan((frame.Top + y) * width_ + frame.Left,
                                      std::min<int64_t>(frame.Width, width_ - frame.Left));
  }

  int64_t height_;
  int64_t width_;
  std::vector<GifColour> pixels_;
  std::vector<GifColour> before_;
};

}  // namespace

Tensor decodeGif(const Encoded& file) {
  const GifExtent extent = measureGif(file);
  const auto [frames, height, width] = extent;
  const int channels = file.channelsOr(3);
  const Shape shape = file.shapeOfFrames(frames, height, width, channels);
  // The canvas, its copy for undoing a frame, and a frame's indices.
  file.checkMemory(shape, height * width * int64_t{2 * sizeof(GifColour) + 1});
  DecodedRows rows(shape, file.options.dtype);
  GifStream stream(file);
  GifCanvas canvas(extent);
  std::vector<uint8_t> indices;
  for (int64_t i = 0; i < frames && stream.nextFrame(); ++i) {
    stream.readPixels(indices);
    canvas.paint(stream, indices);
    rows.append(canvas.bytes(), 4, height);
    canvas.dispose(stream);
  }
  return std::move(rows).finish();
}

}  // namespace weft::image
