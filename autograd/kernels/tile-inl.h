// The register tile and the copies that feed it, shared by matrix products and attention.
#if defined(HEADLIGHT_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_TILE_INL
#undef HEADLIGHT_TILE_INL
#else
#define HEADLIGHT_TILE_INL
#endif

#include <headlight/autograd/kernels/lanes-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

constexpr bool has_32_registers = (HWY_TARGET & (HWY_AVX3 | HWY_BASELINE_NEON)) != 0;

// Hides where a pointer came from. Otherwise GCC works out each of a tile's addresses ahead, and spills them.
template <class T>
HWY_INLINE void pin(T*& pointer) {
  asm("" : "+r"(pointer));
}

struct MultiplyAdd {
  template <class V>
  static HWY_INLINE V apply(V a, V b, V sum) {
#if HWY_TARGET & (HWY_AVX2 | HWY_AVX3)
    // Spelled out, so that each sum stays in one register. GCC would move the sums about, and spill some.
    if constexpr (std::is_same_v<V, Vector<float>>) {
      asm("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
      return sum;
    }
#endif
    return hn::MulAdd(a, b, sum);
  }
};

// A block of a product, Rows by Vectors, held in registers.
template <class T, int Rows, int Vectors, class Step = MultiplyAdd>
struct Tile {
  HWY_INLINE Tile() {}  // GCC would compile an implicit one without the target's instructions

  // Calls body(row, column, sum) for each vector.
  template <class F>
  HWY_INLINE void each(const F& body) {
    HEADLIGHT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      HEADLIGHT_UNROLL
      for (int v = 0; v < Vectors; ++v) body(row, v * lanes<T>, sums[row][v]);
    }
  }

  // Calls body(start of the block's row, column, sum) for each vector.
  template <class Element, class F>
  HWY_INLINE void each_in(Element* block, Index stride, const F& body) {
    HEADLIGHT_UNROLL
    for (int row = 0; row < Rows; ++row, block += stride) {
      pin(block);
      HEADLIGHT_UNROLL
      for (int v = 0; v < Vectors; ++v) body(block, v * lanes<T>, sums[row][v]);
    }
  }

  HWY_INLINE void clear() {
    each([](Index, Index, Vector<T>& sum) HEADLIGHT_INLINE_LAMBDA { sum = splat<T>(0); });
  }
  HWY_INLINE void load_from(const T* c, Index stride) {
    each_in(c, stride, [](const T* row, Index column, Vector<T>& sum) HEADLIGHT_INLINE_LAMBDA {
      sum = load(row + column);
    });
  }
  HWY_INLINE void store_to(T* c, Index stride) {
    each_in(c, stride,
            [](T* row, Index column, Vector<T>& sum) HEADLIGHT_INLINE_LAMBDA { store(sum, row + column); });
  }

  // Adds a [Rows, depth] times b [depth, Vectors * lanes], to each row's vectors from First on. The elements
  // of a are broadcast, so a needs no particular layout.
  template <int First = 0>
  HWY_INLINE void add_product(const T* a, Index a_row_stride, Index a_depth_stride, const T* b,
                              Index b_stride, Index depth) {
    constexpr int upper_rows = (Rows + 1) / 2;
    const T* lower = Rows > 1 ? a + upper_rows * a_row_stride : a;
    const auto add_outer_product = [&]() HEADLIGHT_INLINE_LAMBDA {
      Vector<T> right[Vectors];
      HEADLIGHT_UNROLL
      for (int v = First; v < Vectors; ++v) right[v] = load(b + v * lanes<T>);
      HEADLIGHT_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const Vector<T> left = splat((row < upper_rows ? a : lower)[row % upper_rows * a_row_stride]);
        HEADLIGHT_UNROLL
        for (int v = First; v < Vectors; ++v) sums[row][v] = Step::apply(left, right[v], sums[row][v]);
      }
      a += a_depth_stride;
      lower += a_depth_stride;
      b += b_stride;
      pin(a);
      pin(lower);
      pin(b);
    };
    for (Index rest = depth & 3; rest > 0; --rest) add_outer_product();
    for (Index fours = depth >> 2; fours > 0; --fours) {
      HEADLIGHT_UNROLL
      for (int i = 0; i < 4; ++i) add_outer_product();
    }
  }

  Vector<T> sums[Rows][Vectors];
};

// Calls body(row, part) for each Part of each row. A few rows take each Part together, since a head's rows
// are too short to repay a loop each.
template <class T, class F>
HWY_INLINE void each_part_of_rows(Index rows, Index columns, const F& body) {
  constexpr Index together = 8;
  for (Index first = 0; first < rows; first += together) {
    const Index end = std::min(rows, first + together);
    each_part<T>(columns, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      for (Index row = first; row < end; ++row) body(row, part);
    });
  }
}

// Copies [rows, columns] into rows of a whole number of vectors, and zeroes the rest of each.
template <class T>
HWY_NOINLINE void copy_padded(const T* from, Index from_stride, Index rows, Index columns, T* to,
                              Index width) {
  if (round_up(columns, lanes<T>) < width) std::fill_n(to, rows * width, T{0});
  each_part_of_rows<T>(rows, columns, [=](Index row, auto part) HEADLIGHT_INLINE_LAMBDA {
    store(part.load(from + row * from_stride), to + row * width + part.first);
  });
}

#if HWY_TARGET != HWY_SCALAR
// Four floats from each of rows 0, 4, 8 and so on.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const float* from, Index stride) {
  constexpr Index width = hn::MaxLanes(D());
  if constexpr (width == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_quads(half, from + width / 2 * stride, stride),
                       load_quads(half, from, stride));
  }
}

// [lanes, 4] -> [4, lanes]. The loads do the moves between 128-bit blocks, so no slow shuffle is needed.
HWY_INLINE void transpose_strip(const float* from, Index from_stride, float* to, Index to_stride) {
  const Tag<float> d;
  const auto r0 = load_quads(d, from, from_stride);
  const auto r1 = load_quads(d, from + from_stride, from_stride);
  const auto r2 = load_quads(d, from + 2 * from_stride, from_stride);
  const auto r3 = load_quads(d, from + 3 * from_stride, from_stride);
  const auto low02 = hn::InterleaveLower(d, r0, r2);
  const auto low13 = hn::InterleaveLower(d, r1, r3);
  const auto high02 = hn::InterleaveUpper(d, r0, r2);
  const auto high13 = hn::InterleaveUpper(d, r1, r3);
  store(hn::InterleaveLower(d, low02, low13), to);
  store(hn::InterleaveUpper(d, low02, low13), to + to_stride);
  store(hn::InterleaveLower(d, high02, high13), to + 2 * to_stride);
  store(hn::InterleaveUpper(d, high02, high13), to + 3 * to_stride);
}
#endif

// [rows, columns] -> [columns, rows]
template <class T>
void transpose(const T* from, Index from_stride, Index rows, Index columns, T* to, Index to_stride) {
  Index whole_rows = 0;
  const Index whole_columns = columns / 4 * 4;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<T, float>) {
    for (; whole_rows + lanes<T> <= rows; whole_rows += lanes<T>) {
      for (Index column = 0; column < whole_columns; column += 4) {
        transpose_strip(from + whole_rows * from_stride + column, from_stride,
                        to + column * to_stride + whole_rows, to_stride);
      }
    }
  }
#endif
  for (Index row = whole_columns == columns ? whole_rows : 0; row < rows; ++row) {
    for (Index column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
