// One vector register of numbers, over Eigen's packets, so that the same code serves SSE2, AVX2,
// AVX-512 and NEON. The library's only intrinsics are here, each beside its plain form.
#pragma once

#include <array>
#include <cstring>
#include <type_traits>

#include "types.hpp"

#define FASTEMBED_INLINE EIGEN_ALWAYS_INLINE

#if defined(__GNUC__)
#define FASTEMBED_UNROLL _Pragma("GCC unroll 16")
#define FASTEMBED_INLINE_LAMBDA __attribute__((always_inline))
#else
#define FASTEMBED_INLINE_LAMBDA
#define FASTEMBED_UNROLL
#endif

#if defined(EIGEN_VECTORIZE_NEON) && EIGEN_ARCH_ARM64
#define FASTEMBED_NEON
#endif

namespace fastembed::detail {

template <class T>
struct Pack {
  using Native = typename Eigen::internal::packet_traits<T>::type;
  static constexpr int size = Eigen::internal::packet_traits<T>::size;
  Native v;

  Pack() = default;
  FASTEMBED_INLINE explicit Pack(T x) : v(Eigen::internal::pset1<Native>(x)) {}

  static FASTEMBED_INLINE Pack of(const Native& native) {
    Pack p;
    p.v = native;
    return p;
  }
  static FASTEMBED_INLINE Pack load(const T* from) {
    return of(Eigen::internal::ploadu<Native>(from));
  }
  /// first, first + 1, first + 2, ...
  static FASTEMBED_INLINE Pack counting_from(T first) {
    return of(Eigen::internal::plset<Native>(first));
  }
  /// Reads at most `count` values, and puts zeros in the other lanes.
  static FASTEMBED_INLINE Pack load_first(const T* from, Index count) {
    if (count >= size) return load(from);
#if defined(EIGEN_VECTORIZE_AVX512)
    const unsigned mask = (1u << count) - 1;
    if constexpr (sizeof(T) == 4) {
      return of(_mm512_maskz_loadu_ps(__mmask16(mask), from));
    } else {
      return of(_mm512_maskz_loadu_pd(__mmask8(mask), from));
    }
#elif defined(EIGEN_VECTORIZE_AVX)
    const Pack wanted = counting_from(0) < Pack(T(int(count)));
    if constexpr (sizeof(T) == 4) {
      return of(_mm256_maskload_ps(from, _mm256_castps_si256(wanted.v)));
    } else {
      return of(_mm256_maskload_pd(from, _mm256_castpd_si256(wanted.v)));
    }
#else
    T lanes[size];
    for (int l = 0; l < size; ++l) lanes[l] = l < count ? from[l] : T(0);
    return load(lanes);
#endif
  }

  FASTEMBED_INLINE void store(T* to) const { Eigen::internal::pstoreu(to, v); }
  /// Writes at most `count` values.
  FASTEMBED_INLINE void store_first(T* to, Index count) const {
    if (count >= size) return store(to);
#if defined(EIGEN_VECTORIZE_AVX512)
    const unsigned mask = (1u << count) - 1;
    if constexpr (sizeof(T) == 4) {
      _mm512_mask_storeu_ps(to, __mmask16(mask), v);
    } else {
      _mm512_mask_storeu_pd(to, __mmask8(mask), v);
    }
#else
    T lanes[size];
    store(lanes);
    for (int l = 0; l < size; ++l) {
      if (l < count) to[l] = lanes[l];
    }
#endif
  }

  FASTEMBED_INLINE T sum() const { return Eigen::internal::predux(v); }
  FASTEMBED_INLINE T min_lane() const { return Eigen::internal::predux_min(v); }
  FASTEMBED_INLINE T max_lane() const { return Eigen::internal::predux_max(v); }

#define FASTEMBED_UNARY(name, packet) \
  friend FASTEMBED_INLINE Pack name(Pack a) { return of(Eigen::internal::packet(a.v)); }
#define FASTEMBED_BINARY(name, packet)                \
  friend FASTEMBED_INLINE Pack name(Pack a, Pack b) { \
    return of(Eigen::internal::packet(a.v, b.v));     \
  }
  FASTEMBED_UNARY(operator-, pnegate)
  FASTEMBED_UNARY(abs, pabs)
  FASTEMBED_UNARY(sqrt, psqrt)
  FASTEMBED_UNARY(exp, pexp)
  FASTEMBED_UNARY(log, plog)
  FASTEMBED_BINARY(operator+, padd)
  FASTEMBED_BINARY(operator-, psub)
  FASTEMBED_BINARY(operator*, pmul)
  FASTEMBED_BINARY(operator/, pdiv)
  FASTEMBED_BINARY(min, pmin)
  FASTEMBED_BINARY(max, pmax)
  // A comparison sets every bit of the lanes where it holds, so `condition & x` is x or 0.
  FASTEMBED_BINARY(operator<, pcmp_lt)
  FASTEMBED_BINARY(operator==, pcmp_eq)
  FASTEMBED_BINARY(operator&, pand)
  FASTEMBED_BINARY(operator|, por)
#undef FASTEMBED_UNARY
#undef FASTEMBED_BINARY

  FASTEMBED_INLINE Pack& operator+=(Pack b) { return *this = *this + b; }
  /// a * b + c
  friend FASTEMBED_INLINE Pack fma(Pack a, Pack b, Pack c) {
    return of(Eigen::internal::pmadd(a.v, b.v, c.v));
  }
  friend FASTEMBED_INLINE Pack select(Pack condition, Pack yes, Pack no) {
    return of(Eigen::internal::pselect(condition.v, yes.v, no.v));
  }
};

using Floats = Pack<float>;
constexpr int kLanes = Floats::size;
static_assert(kLanes == 4 || kLanes == 8 || kLanes == 16, "Eigen's vectorization must be on");

/// Calls body(first, lanes) on each register's worth of `count` values. Only the last is partial,
/// so load_first and store_first cost nothing in the others.
template <class T, class Body>
FASTEMBED_INLINE void for_each_pack(Index count, const Body& body) {
  Index first = 0;
  for (; first + Pack<T>::size <= count; first += Pack<T>::size) body(first, Pack<T>::size);
  if (first < count) body(first, count - first);
}

/// Moves each lane's lowest bits into its exponent, which makes a power of two.
template <class T>
FASTEMBED_INLINE Pack<T> shift_into_exponent(Pack<T> x) {
  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits[Pack<T>::size];
  std::memcpy(bits, &x.v, sizeof bits);
  for (auto& lane : bits) lane <<= std::numeric_limits<T>::digits - 1;
  std::memcpy(&x.v, bits, sizeof bits);
  return x;
}

/// exp(x) for x <= 0, but 0 where that is too small to matter. Subnormal results are very slow,
/// and without them the power of two in exp(x) = 2ⁿ exp(x - n log 2) needs no range checks.
template <class T>
FASTEMBED_INLINE Pack<T> exp_or_zero(Pack<T> x) {
  using P = Pack<T>;
  constexpr bool kSingle = sizeof(T) == 4;
  // Adding this rounds to a whole number, and leaves it in the lowest bits with the exponent's
  // bias.
  const P rounder(T(kSingle ? 0x1.8p23 + 127 : 0x1.8p52 + 1023)), floor(T(kSingle ? -60 : -600));
  const P kept = floor < x;
  x = max(x, floor);
  const P shifted = fma(x, P(T(1.4426950408889634)), rounder), n = shifted - rounder;
  // log 2 in two parts, of which the first multiplies exactly.
  const P r = fma(n, P(T(2.1219444005469057e-4)), fma(n, P(T(-0.693359375)), x));
  // Taylor's series to the precision of T, for |r| <= log 2 / 2.
  constexpr int kDegree = kSingle ? 7 : 13;
  double coefficient = kSingle ? 1 / 5040.0 : 1 / 6227020800.0;
  P sum{T(coefficient)};
  FASTEMBED_UNROLL
  for (int k = kDegree; k > 0; --k) sum = fma(sum, r, P(T(k > 2 ? coefficient *= k : 1)));
  return kept & (sum * shift_into_exponent(shifted));
}

/// The sum of (a - b)² over `count` values.
template <class T>
FASTEMBED_INLINE T squared_distance(const T* a, const T* b, Index count) {
  using P = Pack<T>;
  P sums[4] = {P(0), P(0), P(0), P(0)};
  Index j = 0;
  for (; j + 4 * P::size <= count; j += 4 * P::size) {
    FASTEMBED_UNROLL
    for (int p = 0; p < 4; ++p) {
      const P x = P::load(a + j + p * P::size) - P::load(b + j + p * P::size);
      sums[p] = fma(x, x, sums[p]);
    }
  }
  for (; j < count; j += P::size) {
    const P x = P::load_first(a + j, count - j) - P::load_first(b + j, count - j);
    sums[0] = fma(x, x, sums[0]);
  }
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum();
}

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif
template <class T>
struct PackSquare {
  Eigen::internal::PacketBlock<typename Pack<T>::Native, Pack<T>::size> rows;
};
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

/// Transposes a square of Pack<T>::size rows.
template <class T>
FASTEMBED_INLINE void transpose_square(const T* from, Index from_step, T* to, Index to_step) {
  using P = Pack<T>;
  auto block = decltype(PackSquare<T>::rows)();
  FASTEMBED_UNROLL
  for (int r = 0; r < P::size; ++r) block.packet[r] = P::load(from + r * from_step).v;
  Eigen::internal::ptranspose(block);
  FASTEMBED_UNROLL
  for (int r = 0; r < P::size; ++r) P::of(block.packet[r]).store(to + r * to_step);
}

FASTEMBED_INLINE Floats to_floats(const std::int32_t* whole) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return Floats::of(_mm512_cvtepi32_ps(_mm512_loadu_si512(whole)));
#elif defined(EIGEN_VECTORIZE_AVX)
  return Floats::of(
      _mm256_cvtepi32_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(whole))));
#else
  float lanes[kLanes];
  for (int l = 0; l < kLanes; ++l) lanes[l] = float(whole[l]);
  return Floats::load(lanes);
#endif
}

/// Rounds values that are not negative down, to integers and to floats.
FASTEMBED_INLINE Floats truncate(Floats x, std::int32_t* whole) {
  float lanes[kLanes];
  x.store(lanes);
  for (int l = 0; l < kLanes; ++l) whole[l] = std::int32_t(lanes[l]);
  return to_floats(whole);
}

/// Each lane's bits, read as a whole number.
FASTEMBED_INLINE Floats bits_as_number(Floats x) {
  std::int32_t bits[kLanes];
  std::memcpy(bits, &x.v, sizeof bits);
  return to_floats(bits);
}

/// The reverse, for numbers from 0 to below 2³¹.
FASTEMBED_INLINE Floats number_as_bits(Floats x) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return Floats::of(_mm512_castsi512_ps(_mm512_cvttps_epi32(x.v)));
#elif defined(EIGEN_VECTORIZE_AVX)
  return Floats::of(_mm256_castsi256_ps(_mm256_cvttps_epi32(x.v)));
#else
  std::int32_t bits[kLanes];
  truncate(x, bits);
  std::memcpy(&x.v, bits, sizeof bits);
  return x;
#endif
}

/// |x| without its power of two, so from 1 to below 2.
FASTEMBED_INLINE Floats mantissa(Floats x) { return (x & Floats(0x1.fffffep0f)) | Floats(1); }

/// Asks for a cache line ahead of its use. The address need not be valid.
FASTEMBED_INLINE void prefetch([[maybe_unused]] const void* from,
                               [[maybe_unused]] std::uintptr_t bytes_ahead = 0) {
#if defined(__GNUC__)
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + bytes_ahead));
#endif
}

/// Bit l is set where lane l of a is less than that of b.
FASTEMBED_INLINE unsigned lanes_less(Floats a, Floats b) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cmp_ps_mask(a.v, b.v, _CMP_LT_OQ);
#elif defined(EIGEN_VECTORIZE_AVX)
  return unsigned(_mm256_movemask_ps((a < b).v));
#elif defined(EIGEN_VECTORIZE_SSE)
  return unsigned(_mm_movemask_ps((a < b).v));
#elif defined(FASTEMBED_NEON)
  constexpr std::uint32_t kBits[] = {1, 2, 4, 8};
  return vaddvq_u32(vandq_u32(vcltq_f32(a.v, b.v), vld1q_u32(kBits)));
#else
  float left[kLanes], right[kLanes];
  a.store(left);
  b.store(right);
  unsigned mask = 0;
  for (int l = 0; l < kLanes; ++l) mask |= unsigned(left[l] < right[l]) << l;
  return mask;
#endif
}

FASTEMBED_INLINE unsigned lanes_less(Pack<double> a, Pack<double> b) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cmp_pd_mask(a.v, b.v, _CMP_LT_OQ);
#elif defined(EIGEN_VECTORIZE_AVX)
  return unsigned(_mm256_movemask_pd((a < b).v));
#elif defined(FASTEMBED_NEON)
  constexpr std::uint64_t kBits[] = {1, 2};
  return unsigned(vaddvq_u64(vandq_u64(vcltq_f64(a.v, b.v), vld1q_u64(kBits))));
#else
  double left[Pack<double>::size], right[Pack<double>::size];
  a.store(left);
  b.store(right);
  unsigned mask = 0;
  for (int l = 0; l < Pack<double>::size; ++l) mask |= unsigned(left[l] < right[l]) << l;
  return mask;
#endif
}

FASTEMBED_INLINE int count_lanes(unsigned mask) {
#if defined(EIGEN_VECTORIZE_AVX)
  return _mm_popcnt_u32(mask);
#else
  return int((0x4332322132212110 >> (4 * mask)) & 15);  // The counts for 4 lanes, one per digit.
#endif
}

/// The position of the lowest set bit, of which there must be one.
FASTEMBED_INLINE int lowest_bit(unsigned mask) {
#if defined(__GNUC__)
  return __builtin_ctz(mask);
#else
  int position = 0;
  while (!(mask >> position & 1)) ++position;
  return position;
#endif
}

/// Copies the 4-byte values of the lanes in `mask` to the front of `to`, which may overlap `from`
/// from below. It may overwrite a whole register's worth there.
template <class Value>
FASTEMBED_INLINE void copy_lanes(unsigned mask, const Value* from, Value* to) {
  static_assert(sizeof(Value) == 4);
#if defined(EIGEN_VECTORIZE_AVX512)
  _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(__mmask16(mask), _mm512_loadu_si512(from)));
#elif defined(EIGEN_VECTORIZE_AVX2)
  static constexpr auto kSources = [] {
    std::array<std::uint64_t, 256> sources{};
    for (unsigned bits = 0; bits < 256; ++bits) {
      for (unsigned l = 8; l-- > 0;) {
        if (bits >> l & 1) sources[bits] = sources[bits] << 8 | l;
      }
    }
    return sources;
  }();
  const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(std::int64_t(kSources[mask])));
  const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(values, order));
#elif defined(FASTEMBED_NEON)
  static constexpr auto kSources = [] {
    std::array<std::array<std::uint8_t, 16>, 16> sources{};
    for (unsigned bits = 0; bits < 16; ++bits) {
      for (unsigned byte = 0, next = 0; byte < 16; ++byte) {
        if (bits >> (byte / 4) & 1) sources[bits][next++] = std::uint8_t(byte);
      }
    }
    return sources;
  }();
  const uint8x16_t values = vld1q_u8(reinterpret_cast<const std::uint8_t*>(from));
  vst1q_u8(reinterpret_cast<std::uint8_t*>(to),
           vqtbl1q_u8(values, vld1q_u8(kSources[mask].data())));
#else
  for (int l = 0; l < kLanes; ++l) {
    *to = from[l];
    to += mask >> l & 1;
  }
#endif
}

/// A register with kLanes lanes, each of four bytes or of two 16-bit numbers.
struct Bytes {
#if defined(EIGEN_VECTORIZE_AVX512) && defined(__AVX512BW__)
#define FASTEMBED_WIDE(name) _mm512_##name
  __m512i v;
#elif defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
#define FASTEMBED_WIDE(name) _mm256_##name
  __m256i v;
#else
  std::uint8_t v[4 * kLanes];
#endif

  static FASTEMBED_INLINE Bytes load(const void* from) {
    Bytes bytes;
    std::memcpy(&bytes.v, from, sizeof bytes.v);
    return bytes;
  }

  // - repeat puts the same four bytes in every lane.
  // - add_products adds to each number the products of the two unsigned and the two signed bytes
  //   at its place, which together must fit in 16 bits. The sums wrap around.
  // - add_excess adds max(a - b, 0) for unsigned numbers. The sums wrap around.
  // - add_common_bits adds to each byte the number of bits that two bytes below 16 share.
  // - add_closeness adds max(cap - |a - b|, 0)² of both numbers to their lane, taken as one 32-bit
  //   sum. The differences wrap around.
  // - totals adds each lane's two numbers, as signed ones.
#if defined(FASTEMBED_WIDE)
  static constexpr bool kNative = true;

  static FASTEMBED_INLINE Bytes repeat(const void* four) {
    std::int32_t lane;
    std::memcpy(&lane, four, sizeof lane);
    return {FASTEMBED_WIDE(set1_epi32)(lane)};
  }
  FASTEMBED_INLINE void add_products(Bytes of_unsigned, Bytes of_signed) {
    v = FASTEMBED_WIDE(add_epi16)(v, FASTEMBED_WIDE(maddubs_epi16)(of_unsigned.v, of_signed.v));
  }
  FASTEMBED_INLINE void add_excess(Bytes a, Bytes b) {
    v = FASTEMBED_WIDE(add_epi16)(v, FASTEMBED_WIDE(subs_epu16)(a.v, b.v));
  }
  FASTEMBED_INLINE void add_common_bits(Bytes a, Bytes b) {
    static constexpr auto kCounts = [] {
      std::array<std::uint8_t, 4 * kLanes> counts{};
      for (int n = 0; n < 4 * kLanes; ++n)
        counts[n] = std::uint8_t(n % 16 ? counts[n % 16 / 2] + n % 2 : 0);
      return counts;
    }();
#if defined(EIGEN_VECTORIZE_AVX512)
    const auto common = _mm512_and_si512(a.v, b.v);
#else
    const auto common = _mm256_and_si256(a.v, b.v);
#endif
    v = FASTEMBED_WIDE(add_epi8)(v, FASTEMBED_WIDE(shuffle_epi8)(load(kCounts.data()).v, common));
  }
  FASTEMBED_INLINE void add_closeness(Bytes a, Bytes b, std::int16_t cap) {
    const auto gap = FASTEMBED_WIDE(abs_epi16)(FASTEMBED_WIDE(sub_epi16)(a.v, b.v));
    const auto closeness = FASTEMBED_WIDE(subs_epu16)(FASTEMBED_WIDE(set1_epi16)(cap), gap);
    v = FASTEMBED_WIDE(add_epi32)(v, FASTEMBED_WIDE(madd_epi16)(closeness, closeness));
  }
  FASTEMBED_INLINE Floats totals() const {
    return Floats::of(
        FASTEMBED_WIDE(cvtepi32_ps)(FASTEMBED_WIDE(madd_epi16)(v, FASTEMBED_WIDE(set1_epi16)(1))));
  }
#undef FASTEMBED_WIDE
#else
  static constexpr bool kNative = false;

  static Bytes repeat(const void* four) {
    Bytes bytes;
    for (int l = 0; l < kLanes; ++l) std::memcpy(bytes.v + 4 * l, four, 4);
    return bytes;
  }
  void add_products(Bytes of_unsigned, Bytes of_signed) {
    std::uint16_t sums[2 * kLanes];
    std::memcpy(sums, v, sizeof v);
    for (int b = 0; b < 4 * kLanes; ++b)
      sums[b / 2] += std::uint16_t(of_unsigned.v[b] * std::int8_t(of_signed.v[b]));
    std::memcpy(v, sums, sizeof v);
  }
  void add_excess(Bytes a, Bytes b) {
    std::uint16_t sums[2 * kLanes], left[2 * kLanes], right[2 * kLanes];
    std::memcpy(sums, v, sizeof v);
    std::memcpy(left, a.v, sizeof v);
    std::memcpy(right, b.v, sizeof v);
    for (int n = 0; n < 2 * kLanes; ++n)
      sums[n] = std::uint16_t(sums[n] + std::max(left[n] - right[n], 0));
    std::memcpy(v, sums, sizeof v);
  }
  void add_common_bits(Bytes a, Bytes b) {
#if defined(FASTEMBED_NEON)
    vst1q_u8(v, vaddq_u8(vld1q_u8(v), vcntq_u8(vandq_u8(vld1q_u8(a.v), vld1q_u8(b.v)))));
#else
    // No byte carries into the next while the sums stay below 256.
    std::uint64_t sums[kLanes / 2], left[kLanes / 2], right[kLanes / 2];
    std::memcpy(sums, v, sizeof v);
    std::memcpy(left, a.v, sizeof v);
    std::memcpy(right, b.v, sizeof v);
    constexpr std::uint64_t kEach = 0x0101010101010101;
    for (int w = 0; w < kLanes / 2; ++w) {
      const std::uint64_t common = left[w] & right[w], pairs = common - (common >> 1 & 5 * kEach);
      sums[w] += (pairs & 3 * kEach) + (pairs >> 2 & 3 * kEach);
    }
    std::memcpy(v, sums, sizeof v);
#endif
  }
  void add_closeness(Bytes a, Bytes b, std::int16_t cap) {
    std::int32_t sums[kLanes];
    std::uint16_t left[2 * kLanes], right[2 * kLanes];
    std::memcpy(sums, v, sizeof v);
    std::memcpy(left, a.v, sizeof v);
    std::memcpy(right, b.v, sizeof v);
    for (int n = 0; n < 2 * kLanes; ++n)
      sums[n / 2] += square(std::max(cap - std::abs(std::int16_t(left[n] - right[n])), 0));
    std::memcpy(v, sums, sizeof v);
  }
  Floats totals() const {
    std::int16_t sums[kLanes][2];
    std::memcpy(sums, v, sizeof v);
    float lanes[kLanes];
    for (int l = 0; l < kLanes; ++l) lanes[l] = float(sums[l][0] + sums[l][1]);
    return Floats::load(lanes);
  }
#endif
};

/// Asks for all of these values ahead of their use.
template <class T>
FASTEMBED_INLINE void prefetch_row(const T* values, Index count) {
  for (std::uintptr_t at = 0; at < count * sizeof(T) + 63; at += 64) prefetch(values, at);
}

/// Fetches one register of interleaved (x, y) pairs, lane l getting number id(l). Plain loads and
/// blends are faster than the gather instructions.
template <class Id>
FASTEMBED_INLINE void gather_pairs(const float* pairs, const Id& id, Floats& x, Floats& y) {
#if defined(EIGEN_VECTORIZE_AVX)
  const auto pair = [&](int l) {
    double bits;
    std::memcpy(&bits, pairs + 2 * std::size_t(id(l)), sizeof bits);
    return _mm256_set1_pd(bits);
  };
  const auto four = [&](int l) {
    return _mm256_castpd_ps(_mm256_blend_pd(_mm256_blend_pd(pair(l), pair(l + 1), 2),
                                            _mm256_blend_pd(pair(l + 4), pair(l + 5), 8), 12));
  };
#if defined(EIGEN_VECTORIZE_AVX512)
  const auto eight = [&](int l) {
    return _mm512_castpd_ps(_mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_castps_pd(four(l))),
                                               _mm256_castps_pd(four(l + 8)), 1));
  };
  const __m512 low = eight(0), high = eight(2);
  x.v = _mm512_shuffle_ps(low, high, 0x88);
  y.v = _mm512_shuffle_ps(low, high, 0xdd);
#else
  const __m256 low = four(0), high = four(2);
  x.v = _mm256_shuffle_ps(low, high, 0x88);
  y.v = _mm256_shuffle_ps(low, high, 0xdd);
#endif
#elif defined(FASTEMBED_NEON)
  const auto two = [&](int l) {
    return vcombine_f32(vld1_f32(pairs + 2 * std::size_t(id(l))),
                        vld1_f32(pairs + 2 * std::size_t(id(l + 1))));
  };
  const float32x4_t low = two(0), high = two(2);
  x.v = vuzp1q_f32(low, high);
  y.v = vuzp2q_f32(low, high);
#else
  float xs[kLanes], ys[kLanes];
  for (int l = 0; l < kLanes; ++l) {
    xs[l] = pairs[2 * std::size_t(id(l))];
    ys[l] = pairs[2 * std::size_t(id(l)) + 1];
  }
  x = Floats::load(xs);
  y = Floats::load(ys);
#endif
}

/// For each lane, fetches the four consecutive values at quad(lane).
template <class Quad>
FASTEMBED_INLINE void gather_quads(const Quad& quad, Floats (&out)[4]) {
#if defined(EIGEN_VECTORIZE_AVX)
  const auto two = [&](int l) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(quad(l))),
                                _mm_loadu_ps(quad(l + 4)), 1);
  };
#if defined(EIGEN_VECTORIZE_AVX512)
#define FASTEMBED_WIDE(name) _mm512_##name
  const auto row = [&](int l) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(two(l)), two(l + 8), 1);
  };
#else
#define FASTEMBED_WIDE(name) _mm256_##name
  const auto row = two;
#endif
  const auto a = row(0), b = row(1), c = row(2), d = row(3);
  const auto ab_low = FASTEMBED_WIDE(unpacklo_ps)(a, b),
             ab_high = FASTEMBED_WIDE(unpackhi_ps)(a, b);
  const auto cd_low = FASTEMBED_WIDE(unpacklo_ps)(c, d),
             cd_high = FASTEMBED_WIDE(unpackhi_ps)(c, d);
  out[0].v = FASTEMBED_WIDE(shuffle_ps)(ab_low, cd_low, 0x44);
  out[1].v = FASTEMBED_WIDE(shuffle_ps)(ab_low, cd_low, 0xee);
  out[2].v = FASTEMBED_WIDE(shuffle_ps)(ab_high, cd_high, 0x44);
  out[3].v = FASTEMBED_WIDE(shuffle_ps)(ab_high, cd_high, 0xee);
#undef FASTEMBED_WIDE
#else
  auto block = decltype(PackSquare<float>::rows)();
  for (int l = 0; l < 4; ++l) block.packet[l] = Floats::load(quad(l)).v;
  Eigen::internal::ptranspose(block);
  for (int l = 0; l < 4; ++l) out[l].v = block.packet[l];
#endif
}

}  // namespace fastembed::detail
