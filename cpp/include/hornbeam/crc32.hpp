// The CRC-32 of zlib, sixteen bytes a step.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace hornbeam {

inline uint32_t checksum_crc32(const uint8_t* data, std::size_t size) {
  constexpr std::size_t kStep = 16;
  // tables[n][b] is the remainder of byte b followed by n zero bytes.
  static const auto tables = [] {
    std::array<std::array<uint32_t, 256>, kStep> made{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
        table[byte] = crc;
      }
    }
    return made;
  }();

  uint32_t crc = 0xFFFFFFFF;
  for (; size >= kStep; data += kStep, size -= kStep) {
    uint32_t next = 0;
    for (std::size_t i = 4; i < kStep; ++i) next ^= tables[kStep - 1 - i][data[i]];
    for (std::size_t i = 0; i < 4; ++i) {
      next ^= tables[kStep - 1 - i][data[i] ^ (crc >> 8 * i & 0xFF)];
    }
    crc = next;
  }
  for (; size > 0; ++data, --size) crc = crc >> 8 ^ tables[0][*data ^ (crc & 0xFF)];
  return ~crc;
}

}  // namespace hornbeam
