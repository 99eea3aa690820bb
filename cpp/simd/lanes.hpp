// N numbers that are worked on together, in as many vector registers as the target needs.
//
// Each lane does the arithmetic that a lone number would, so results do not depend on the target.
// A function that returns lanes must be HORNBEAM_INLINE: GCC can clear the upper half of a register
// that it returns them in. Include between begin_target.hpp and end_target.hpp.
#pragma once

namespace hornbeam::HORNBEAM_TARGET {

#ifdef __GNUC__
constexpr int kRegisterBytes = HORNBEAM_TARGET_BITS ? HORNBEAM_TARGET_BITS / 8 : 16;
template <class T, int Width>
struct Register {
  typedef T type __attribute__((vector_size(sizeof(T) * Width)));
  // For loads and stores. GCC would take a memcpy of 32 bytes through the stack, in halves.
  typedef T in_memory __attribute__((vector_size(sizeof(T) * Width), aligned(1), may_alias));
};
#else
constexpr int kRegisterBytes = 0;
template <class T, int Width>
struct Register;
#endif
template <class T>
struct Register<T, 1> {
  using type = T;
  using in_memory = T;
};

// GCC turns these into one instruction only outside a template, so the busiest types have their
// own.
#define HORNBEAM_LESSER_AND_GREATER(Prefix, ...)                            \
  Prefix HORNBEAM_INLINE __VA_ARGS__ lesser(__VA_ARGS__ a, __VA_ARGS__ b) { \
    return a < b ? a : b;                                                   \
  }                                                                         \
  Prefix HORNBEAM_INLINE __VA_ARGS__ greater(__VA_ARGS__ a, __VA_ARGS__ b) { return a > b ? a : b; }
HORNBEAM_LESSER_AND_GREATER(template <class Part>, Part)
#if HORNBEAM_TARGET_BITS >= 256
HORNBEAM_LESSER_AND_GREATER(, Register<uint32_t, 4>::type)
HORNBEAM_LESSER_AND_GREATER(, Register<uint32_t, 8>::type)
#endif
#if HORNBEAM_TARGET_BITS == 512
HORNBEAM_LESSER_AND_GREATER(, Register<uint32_t, 16>::type)
#endif
#undef HORNBEAM_LESSER_AND_GREATER

template <class T, int N>
struct Lanes {
  static constexpr int kWidth = std::clamp(kRegisterBytes / int{sizeof(T)}, 1, N);
  static constexpr int kParts = N / kWidth;
  using Part = typename Register<T, kWidth>::type;

  Part part[kParts];

  HORNBEAM_INLINE Lanes() {}
  HORNBEAM_INLINE Lanes(T value) {
    for (Part& each : part) each = value - Part{};
  }

  static HORNBEAM_INLINE Lanes load(const T* from) {
    Lanes result;
    for (int p = 0; p < kParts; ++p) {
      result.part[p] = reinterpret_cast<const typename Register<T, kWidth>::in_memory*>(from)[p];
    }
    return result;
  }
  HORNBEAM_INLINE void store(T* to) const {
    for (int p = 0; p < kParts; ++p) {
      reinterpret_cast<typename Register<T, kWidth>::in_memory*>(to)[p] = part[p];
    }
  }
  HORNBEAM_INLINE void add_to(T* to) const { (load(to) + *this).store(to); }

  // The lanes value_of(0), value_of(1)...
  template <class ValueOf>
  static HORNBEAM_INLINE Lanes from(ValueOf&& value_of) {
    Lanes result;
    for (int p = 0; p < kParts; ++p) {
      result.fill_part(p, value_of, std::make_integer_sequence<int, kWidth>());
    }
    return result;
  }

#define HORNBEAM_OPERATOR(op)                                                   \
  HORNBEAM_INLINE Lanes operator op(const Lanes& other) const {                 \
    Lanes result;                                                               \
    for (int p = 0; p < kParts; ++p) result.part[p] = part[p] op other.part[p]; \
    return result;                                                              \
  }
  HORNBEAM_OPERATOR(+)
  HORNBEAM_OPERATOR(-)
  HORNBEAM_OPERATOR(*)
  HORNBEAM_OPERATOR(/)
  HORNBEAM_OPERATOR(&)
  HORNBEAM_OPERATOR(|)
  HORNBEAM_OPERATOR(>>)
#undef HORNBEAM_OPERATOR

  HORNBEAM_INLINE Lanes operator<<(int bits) const {
    Lanes result;
    for (int p = 0; p < kParts; ++p) result.part[p] = part[p] << bits;
    return result;
  }
  HORNBEAM_INLINE Lanes operator>>(int bits) const {
    Lanes result;
    for (int p = 0; p < kParts; ++p) result.part[p] = part[p] >> bits;
    return result;
  }

  // `then` in the lanes where a < b, or a == b, and `otherwise` in the rest.
  static HORNBEAM_INLINE Lanes if_less(const Lanes& a, const Lanes& b, const Lanes& then,
                                       const Lanes& otherwise) {
    Lanes result;
    for (int p = 0; p < kParts; ++p) {
      result.part[p] = a.part[p] < b.part[p] ? then.part[p] : otherwise.part[p];
    }
    return result;
  }
  static HORNBEAM_INLINE Lanes if_equal(const Lanes& a, const Lanes& b, const Lanes& then,
                                        const Lanes& otherwise) {
    Lanes result;
    for (int p = 0; p < kParts; ++p) {
      result.part[p] = a.part[p] == b.part[p] ? then.part[p] : otherwise.part[p];
    }
    return result;
  }

  HORNBEAM_INLINE Lanes at_most(const Lanes& other) const {
    Lanes result;
    for (int p = 0; p < kParts; ++p) result.part[p] = lesser(part[p], other.part[p]);
    return result;
  }
  HORNBEAM_INLINE Lanes at_least(const Lanes& other) const {
    Lanes result;
    for (int p = 0; p < kParts; ++p) result.part[p] = greater(part[p], other.part[p]);
    return result;
  }

  // The same bits as another type of the same size.
  template <class U>
  HORNBEAM_INLINE Lanes<U, N> bits_as() const {
    Lanes<U, N> result;
    for (int p = 0; p < kParts; ++p) {
      if constexpr (kWidth == 1) {
        result.part[p] = bit_cast<U>(part[p]);
      } else {
        result.part[p] = reinterpret_cast<typename Lanes<U, N>::Part>(part[p]);
      }
    }
    return result;
  }

  HORNBEAM_INLINE T operator[](int lane) const {
    if constexpr (kWidth == 1) {
      return part[lane];
    } else {
      return part[lane / kWidth][lane % kWidth];
    }
  }

 private:
  template <class ValueOf, int... Lane>
  HORNBEAM_INLINE void fill_part(int p, ValueOf& value_of, std::integer_sequence<int, Lane...>) {
    part[p] = Part{static_cast<T>(value_of(p * kWidth + Lane))...};
  }
};

template <int N>
using Doubles = Lanes<double, N>;
template <int N>
using Keys = Lanes<uint32_t, N>;

// For keys below 2^31.
template <int N>
HORNBEAM_INLINE Doubles<N> to_doubles(const Keys<N>& keys) {
#if HORNBEAM_TARGET_BITS != 0
  // GCC would convert two lanes at a time.
  if constexpr (N >= 4) {
    Doubles<N> result;
    constexpr int kWidth = Doubles<N>::kWidth;
    uint32_t stored[N];
    keys.store(stored);
    for (int p = 0; p < N / kWidth; ++p) {
      const auto some = Keys<kWidth>::load(stored + p * kWidth).part[0];
      if constexpr (kWidth == 4) {
        result.part[p] = _mm256_cvtepi32_pd(__m128i(some));
      } else {
        result.part[p] = _mm512_maskz_cvtepi32_pd(0xff, __m256i(some));
      }
    }
    return result;
  }
#endif
  return Doubles<N>::from([&](int lane) { return static_cast<int32_t>(keys[lane]); });
}

// a * ln(a / b) for a >= 0 and b > 0. The C library's logarithm is neither a vector function nor
// the same on every platform.
template <int N>
HORNBEAM_INLINE Doubles<N> times_log_ratio(const Doubles<N>& a, const Doubles<N>& b) {
  using Bits = Lanes<uint64_t, N>;
  const Bits a_bits = a.template bits_as<uint64_t>();
  // a = near * 2^exponent, with near / b between 0.66 and 1.5.
  const Bits exponent_bits =
      (a_bits - b.template bits_as<uint64_t>() + (uint64_t{1} << 51)) & (~uint64_t{0} << 52);
  const Doubles<N> near = (a_bits - exponent_bits).template bits_as<double>();
  const Bits biased = ((exponent_bits + (uint64_t{1} << 63)) >> 52) | uint64_t{0x4330000000000000};
  const Doubles<N> exponent = biased.template bits_as<double>() - (0x1p52 + 2048);

  // ln(near / b) = 2 atanh(z), as an even and an odd series so that the two chains overlap.
  const Doubles<N> z = (near - b) / (near + b), z2 = z * z, z4 = z2 * z2;
  const Doubles<N> even = (((z4 * (2. / 17) + 2. / 13) * z4 + 2. / 9) * z4 + 2. / 5) * z4 + 2.;
  const Doubles<N> odd = (((z4 * (2. / 19) + 2. / 15) * z4 + 2. / 11) * z4 + 2. / 7) * z4 + 2. / 3;
  return a * (z * (even + odd * z2) + exponent * 0.6931471805599453);
}

}  // namespace hornbeam::HORNBEAM_TARGET
