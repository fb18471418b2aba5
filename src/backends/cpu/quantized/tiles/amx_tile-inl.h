// 32 rows by two panels on AMX's eight tile registers: 0 to 3 hold sums, 4 and 5 rows of x, and 6
// and 7 panels. Each is 16 rows of 64 bytes. Like dot_tile-inl.h, it is included in a namespace,
// where a test puts its own functions in the place of the intrinsics.

struct alignas(64) TileConfiguration {
  uint8_t palette = 1;
  uint8_t startRow = 0;
  uint8_t reserved[14] = {};
  uint16_t rowBytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};
static_assert(sizeof(TileConfiguration) == 64);

inline void sumAmxBlock(const IntegerBlock& block) {
  static constexpr TileConfiguration kConfiguration;
  constexpr int64_t kSide = 16;
  constexpr int64_t kRowBytes = 64;
  constexpr int64_t kSumBytes = kSumColumns * sizeof(int32_t);
  const int64_t pitch = block.xPitch;
  const int64_t steps = block.steps;
  _tile_loadconfig(&kConfiguration);
  for (int64_t panel = 0; panel < block.panels; panel += 2) {
    const int8_t* const left = block.weights + panel * steps * kRowBytes;
    // An odd panel is summed twice, and nothing reads its second sums.
    const int8_t* const right = panel + 1 < block.panels ? left + steps * kRowBytes : left;
    for (int64_t top = 0; top < block.rows; top += 2 * kSide) {
      const uint8_t* const upper = block.x + top * pitch;
      const uint8_t* const lower = upper + kSide * pitch;
      _tile_zero(0);
      _tile_zero(1);
      _tile_zero(2);
      _tile_zero(3);
      for (int64_t step = 0; step < steps; step += kSide) {
        _tile_loadd(4, upper + step * kStepBytes, pitch);
        _tile_loadd(6, left + step * kRowBytes, kRowBytes);
        _tile_dpbusd(0, 4, 6);
        _tile_loadd(7, right + step * kRowBytes, kRowBytes);
        _tile_dpbusd(1, 4, 7);
        _tile_loadd(5, lower + step * kStepBytes, pitch);
        _tile_dpbusd(2, 5, 6);
        _tile_dpbusd(3, 5, 7);
      }
      int32_t* const sums = block.sums + top * kSumColumns + panel * kSide;
      _tile_stored(0, sums, kSumBytes);
      _tile_stored(1, sums + kSide, kSumBytes);
      _tile_stored(2, sums + kSide * kSumColumns, kSumBytes);
      _tile_stored(3, sums + kSide * kSumColumns + kSide, kSumBytes);
    }
  }
  // Otherwise each switch of threads would save 8 KiB.
  _tile_release();
}

constexpr IntegerTile kAmxTile{"AMX", TermForm::unsignedBytes, 32, 16, sumAmxBlock, 16};
