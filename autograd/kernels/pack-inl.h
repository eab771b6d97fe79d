// Puts a product's operands in the layouts that its tiles read.
//
// In bf16, two neighbours along the depth share one 32-bit word. The packed operands then look like f32 ones
// of half the depth, and one loop serves both precisions.
#if defined(HEADLIGHT_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_PACK_INL
#undef HEADLIGHT_PACK_INL
#else
#define HEADLIGHT_PACK_INL
#endif

#include <hwy/highway.h>

// Highway has no bf16 dot product, and its AVX-512 target does not enable the intrinsics. Compilers emit
// these instructions only where asked, and they run only behind has_bf16_products().
#if HWY_TARGET == HWY_AVX3
#undef HWY_TARGET_STR
#define HWY_TARGET_STR HWY_TARGET_STR_AVX3 ",avx512bf16"
#endif

#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/tile-inl.h>

#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3
struct DotPairs {
  static HWY_INLINE Vector<float> apply(Vector<float> a, Vector<float> b, Vector<float> sum) {
    return {_mm512_dpbf16_ps(sum.raw, (__m512bh)a.raw, (__m512bh)b.raw)};
  }
};

// 32 bf16 values: those of `first`, then those of `second`.
HWY_INLINE Vector<float> round_to_bf16(Vector<float> first, Vector<float> second) {
  return {(__m512)_mm512_cvtne2ps_pbh(second.raw, first.raw)};
}

HWY_INLINE Vector<float> interleave_as_bf16(Vector<float> even, Vector<float> odd) {
  const auto lane = hn::Iota(Tag<std::uint32_t>(), 0);
  const auto order = lane + hn::ShiftLeft<16>(lane + splat<std::uint32_t>(16));
  return {_mm512_castsi512_ps(
      _mm512_permutexvar_epi16(order.raw, _mm512_castps_si512(round_to_bf16(even, odd).raw)))};
}
#elif HWY_TARGET == HWY_AVX2
// The same arithmetic without the instructions. It is slower than f32, and is here so that the packing can be
// tested on any x86 machine.
HWY_INLINE Vector<std::uint32_t> bits_of(Vector<float> x) { return hn::BitCast(Tag<std::uint32_t>(), x); }
HWY_INLINE Vector<float> from_bits(Vector<std::uint32_t> x) { return hn::BitCast(Tag<float>(), x); }

struct DotPairs {
  static HWY_INLINE Vector<float> apply(Vector<float> a, Vector<float> b, Vector<float> sum) {
    const auto even = [](auto x) HEADLIGHT_INLINE_LAMBDA { return from_bits(hn::ShiftLeft<16>(bits_of(x))); };
    const auto odd = [](auto x)
                         HEADLIGHT_INLINE_LAMBDA { return from_bits(bits_of(x) & splat(0xFFFF0000U)); };
    return hn::MulAdd(even(a), even(b), hn::MulAdd(odd(a), odd(b), sum));
  }
};

HWY_INLINE Vector<float> interleave_as_bf16(Vector<float> even, Vector<float> odd) {
  const auto nearest = [](auto x) HEADLIGHT_INLINE_LAMBDA {  // a tie goes to the even one
    return hn::ShiftRight<16>(bits_of(x) + splat(0x7FFFU) + (hn::ShiftRight<16>(bits_of(x)) & splat(1U)));
  };
  return from_bits(nearest(even) | hn::ShiftLeft<16>(nearest(odd)));
}

HWY_INLINE Vector<float> round_to_bf16(Vector<float> first, Vector<float> second) {
  const Tag<float> d;
  return interleave_as_bf16(hn::ConcatEven(d, second, first), hn::ConcatOdd(d, second, first));
}
#else
using DotPairs = MultiplyAdd;
HWY_INLINE Vector<float> round_to_bf16(Vector<float> /*first*/, Vector<float> /*second*/) {
  __builtin_trap();
}
HWY_INLINE Vector<float> interleave_as_bf16(Vector<float> /*even*/, Vector<float> /*odd*/) {
  __builtin_trap();
}
#endif

// [rows, depth] with the depth contiguous -> [rows, depth / 2] words. Writes whole vectors.
HWY_INLINE void pair_within_rows(const float* from, Index from_stride, Index rows, Index depth, float* to,
                                 Index to_stride) {
  constexpr Index width = lanes<float>;
  for (Index row = 0; row < rows; ++row, from += from_stride, to += to_stride) {
    Index k = 0;
    for (; k + 2 * width <= depth; k += 2 * width)
      store(round_to_bf16(load(from + k), load(from + k + width)), to + k / 2);
    if (k < depth) {
      const Part<Tag<float>, false> first{k, std::min(depth - k, Index{width})};
      const Part<Tag<float>, false> second{k + first.count, depth - k - first.count};
      store(round_to_bf16(first.load(from), second.load(from)), to + k / 2);
    }
  }
}

// Where packed operands go: the columns in panels, each panel [depth, width].
template <Index Width>
struct Panels {
  float* data;
  Index depth;
  float* at(Index k, Index column) const {
    return data + (column / Width * depth + k) * Width + column % Width;
  }
};

// Packs a [depth, columns] block whose rows are contiguous. It reads row by row, as prefetchers like it.
template <Index Width, bool Bf16>
void pack_rows(const float* from, Index stride, Index depth, Index columns, Panels<Width> to) {
  for (Index k = 0; k < to.depth; ++k, from += Bf16 ? 2 * stride : stride) {
    const bool has_partner = 2 * k + 1 < depth;
    float* panel = to.at(k, 0);
    for (Index column = 0; column < columns; column += Width, panel += to.depth * Width) {
      const float* const row = from + column;
      const auto pack_part = [&](auto part) HEADLIGHT_INLINE_LAMBDA {
        auto words = part.load(row);
        if (Bf16) words = interleave_as_bf16(words, has_partner ? part.load(row + stride) : splat(0.0F));
        store(words, panel + part.first);
      };
      if (column + Width > columns) {
        each_part<float>(columns - column, pack_part);
        break;
      }
      HEADLIGHT_UNROLL
      for (Index first = 0; first < Width; first += lanes<float>)
        pack_part(Part<Tag<float>, true>{first, lanes<float>});
    }
  }
}

constexpr Index narrow_panel_gap = 8;  // in rows: each write runs on into the place of the next one

// The same in f32, for panels as narrow as a tile's rows. Each takes depth + narrow_panel_gap rows.
template <Index Width>
void pack_narrow_rows(const float* from, Index stride, Index depth, Index columns, float* to) {
  const Index step = (depth + narrow_panel_gap) * Width;
  const hn::CappedTag<float, 8> d;
  constexpr Index copied = round_up(Width, hn::MaxLanes(d));
  for (Index k = 0; k < depth; ++k, from += stride, to += Width) {
    float* panel = to;
    Index column = 0;
    for (; column + copied <= columns; column += Width, panel += step) {
      for (Index i = 0; i < copied; i += hn::MaxLanes(d))
        hn::StoreU(hn::LoadU(d, from + column + i), d, panel + i);
    }
    for (; column + Width <= columns; column += Width, panel += step)
      std::memcpy(panel, from + column, Width * sizeof(float));
    for (Index i = 0; column + i < columns; ++i) panel[i] = from[column + i];
  }
}

// The same for a block whose columns are contiguous.
template <Index Width>
void pack_columns(const float* from, Index stride, Index depth, Index columns, bool bf16, Panels<Width> to) {
  constexpr Index strip = lanes<float>;
  constexpr Index staged_words = 128;
  for (Index column = 0; column < columns; column += strip, from += strip * stride) {
    const Index count = std::min(Index{strip}, columns - column);
    for (Index k = 0; count < strip && k < to.depth; ++k) store(splat(0.0F), to.at(k, column));
    if (!bf16) transpose(from, stride, count, depth, to.at(0, column), Width);
    for (Index k = 0; bf16 && k < to.depth; k += staged_words) {
      alignas(64) thread_local float staged[strip * staged_words];
      pair_within_rows(from + 2 * k, stride, count, std::min(2 * staged_words, depth - 2 * k), staged,
                       staged_words);
      transpose(staged, staged_words, count, std::min(Index{staged_words}, to.depth - k), to.at(k, column),
                Width);
    }
  }
}

template <Index Width>
void pack(const Matrix& m, Index first_k, Index depth, Index first_column, Index columns, bool bf16,
          Panels<Width> to) {
  const float* const from = m.at<float>(first_k, first_column);
  if (m.column_stride == 1) {
    (bf16 ? pack_rows<Width, true> : pack_rows<Width, false>)(from, m.row_stride, depth, columns, to);
  } else {
    pack_columns(from, m.column_stride, depth, columns, bf16, to);
  }
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
