// The integer tiles that a test machine may lack, with each instruction as a scalar loop. The loops
// around those, the packing and the edges are the library's own.
#pragma once

#include <array>
#include <cstring>
#include <stdexcept>

#include "backends/cpu/quantized/tiles/tile.h"

#undef _tile_loadd
#undef _tile_stored
#undef _tile_zero
#undef _tile_dpbusd

namespace weft::cpu::modelled {

template <class Term>
int32_t dotOfFour(int32_t x, int32_t weights) {
  int32_t sum = 0;
  for (int bit = 0; bit < 32; bit += 8) {
    sum += static_cast<Term>(x >> bit) * static_cast<int8_t>(weights >> bit);
  }
  return sum;
}

#include "backends/cpu/quantized/tiles/dot_tile-inl.h"

template <class Term, int kLanes, int kWide>
struct Isa {
  static constexpr TermForm kForm =
      std::is_signed_v<Term> ? TermForm::signedBytes : TermForm::unsignedBytes;
  static constexpr int kRows = 6;
  static constexpr int kPanels = kWide;
  struct Vector {
    int32_t lanes[kLanes];
  };

  static Vector splat(int32_t word) {
    Vector all;
    for (int32_t& lane : all.lanes) lane = word;
    return all;
  }
  static Vector load(const int8_t* weights) {
    Vector all;
    std::memcpy(&all, weights, sizeof(all));
    return all;
  }
  static Vector dot(Vector sums, const Vector& x, const Vector& weights) {
    for (int i = 0; i < kLanes; ++i) sums.lanes[i] += dotOfFour<Term>(x.lanes[i], weights.lanes[i]);
    return sums;
  }
};

/// AMX's registers, which fault until they are configured.
struct TileRegisters {
  using Rows = int32_t[16][16];

  Rows& operator[](int tile) {
    if (!isConfigured) throw std::logic_error("the tiles are not configured");
    return tiles[tile];
  }

  bool isConfigured = false;
  Rows tiles[8] = {};
};
inline thread_local TileRegisters registers;

/// The palette is byte 0. Each tile's bytes in a row are at 16, and its rows at 48.
inline void _tile_loadconfig(const void* given) {
  std::array<uint8_t, 64> wanted{1};
  for (size_t tile = 0; tile < 8; ++tile) {
    wanted[16 + 2 * tile] = 64;
    wanted[48 + tile] = 16;
  }
  registers.isConfigured = std::memcmp(given, wanted.data(), wanted.size()) == 0;
}
inline void _tile_release() { registers.isConfigured = false; }
inline void _tile_zero(int tile) { std::memset(registers[tile], 0, sizeof(TileRegisters::Rows)); }
inline void _tile_loadd(int tile, const void* from, int64_t pitch) {
  for (int row = 0; row < 16; ++row) {
    std::memcpy(registers[tile][row], static_cast<const char*>(from) + row * pitch, 64);
  }
}
inline void _tile_stored(int tile, void* to, int64_t pitch) {
  for (int row = 0; row < 16; ++row) {
    std::memcpy(static_cast<char*>(to) + row * pitch, registers[tile][row], 64);
  }
}
inline void _tile_dpbusd(int sums, int x, int weights) {
  TileRegisters::Rows& c = registers[sums];
  const TileRegisters::Rows& a = registers[x];
  const TileRegisters::Rows& b = registers[weights];
  for (int m = 0; m < 16; ++m) {
    for (int k = 0; k < 16; ++k) {
      for (int n = 0; n < 16; ++n) c[m][n] += dotOfFour<uint8_t>(a[m][k], b[k][n]);
    }
  }
}

#include "backends/cpu/quantized/tiles/amx_tile-inl.h"

inline constexpr std::array kTiles{dotTileOf<Isa<uint8_t, 8, 2>>("A model of AVX-VNNI"),
                                   dotTileOf<Isa<uint8_t, 16, 4>>("A model of AVX-512 VNNI"),
                                   dotTileOf<Isa<int8_t, 4, 4>>("A model of Arm's dot product"),
                                   kAmxTile};

}  // namespace weft::cpu::modelled
