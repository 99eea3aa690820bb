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

#define HORNBEAM_EACH_PART(expression)                          \
  Lanes result;                                                 \
  for (int p = 0; p < kParts; ++p) result.part[p] = expression; \
  return result;
#define HORNBEAM_OPERATOR(op)                                   \
  HORNBEAM_INLINE Lanes operator op(const Lanes& other) const { \
    HORNBEAM_EACH_PART(part[p] op other.part[p])                \
  }
  HORNBEAM_OPERATOR(+)
  HORNBEAM_OPERATOR(-)
  HORNBEAM_OPERATOR(*)
  HORNBEAM_OPERATOR(/)
  HORNBEAM_OPERATOR(&)
  HORNBEAM_OPERATOR(|)
  HORNBEAM_OPERATOR(>>)
  HORNBEAM_INLINE Lanes operator<<(int bits) const {
      HORNBEAM_EACH_PART(part[p] << bits)} HORNBEAM_INLINE Lanes operator>>(int bits) const {
    HORNBEAM_EACH_PART(part[p] >> bits)
  }

  // `then` in the lanes where a < b, or a == b, and `otherwise` in the rest.
  static HORNBEAM_INLINE Lanes if_less(const Lanes& a, const Lanes& b, const Lanes& then,
                                       const Lanes& otherwise) {
    HORNBEAM_EACH_PART(a.part[p] < b.part[p] ? then.part[p] : otherwise.part[p])
  }
  static HORNBEAM_INLINE Lanes if_equal(const Lanes& a, const Lanes& b, const Lanes& then,
                                        const Lanes& otherwise){
      HORNBEAM_EACH_PART(a.part[p] == b.part[p] ? then.part[p]
                                                : otherwise.part[p])} HORNBEAM_INLINE Lanes
      at_most(const Lanes& other) const {
    return if_less(*this, other, *this, other);
  }
  HORNBEAM_INLINE Lanes at_least(const Lanes& other) const {
    return if_less(other, *this, *this, other);
  }
#undef HORNBEAM_OPERATOR
#undef HORNBEAM_EACH_PART

  // The same bits as another type of the same size.
  template <class U>
  HORNBEAM_INLINE Lanes<U, N> bits_as() const {
    Lanes<U, N> result;
    for (int p = 0; p < kParts; ++p) std::memcpy(&result.part[p], &part[p], sizeof(Part));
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
  using Result = Doubles<N>;
  if constexpr (Result::kWidth == 1) {
    return Result::from([&](int lane) { return keys[lane]; });
  } else {
#ifdef __GNUC__
    Result result;
    typename Register<int32_t, Result::kWidth>::type parts[Result::kParts];
    std::memcpy(parts, keys.part, sizeof parts);
    for (int p = 0; p < Result::kParts; ++p) {
      result.part[p] = __builtin_convertvector(parts[p], typename Result::Part);
    }
    return result;
#endif
  }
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
