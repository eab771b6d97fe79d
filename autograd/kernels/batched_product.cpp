#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/kernels/batched_product.h>
#include <headlight/autograd/kernels/blas.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/kernels/tiled_block.h>
#include <headlight/autograd/runtime.h>

#include <limits>
#include <optional>
#include <utility>

namespace headlight::kernels {
namespace {

// A leading axis, and the elements between the matrices of each operand along it.
struct BatchAxis {
  Index size;
  Index a_stride;
  Index b_stride;
  Index c_stride;
};

class BatchAxes {
 public:
  void add(const BatchAxis& axis) {
    axes_[rank_++] = axis;
    count_ *= axis.size;
  }

  Index count() const { return count_; }

  // Moves a product on by this many matrices. The axis that was added first changes fastest.
  void advance(Product& product, Index places) const {
    const auto move = [bytes = detail::element_bytes(product.dtype)](Matrix& m, Index elements) {
      m.data = static_cast<char*>(m.data) + elements * bytes;
    };
    for (int i = 0; places > 0; places /= axes_[i++].size) {
      const Index position = places % axes_[i].size;
      move(product.a, position * axes_[i].a_stride);
      move(product.b, position * axes_[i].b_stride);
      move(product.c, position * axes_[i].c_stride);
    }
  }

 private:
  BatchAxis axes_[Shape::max_rank] = {};
  int rank_ = 0;
  Index count_ = 1;
};

Matrix first_matrix(const View& x) {
  const Index rows = x.shape[-2];
  const Index columns = x.shape[-1];
  if (has_plain_rows(x)) return {x.data, rows, columns, rows == 1 ? columns : x.strides[-2], 1};
  return {x.data, rows, columns, 1, x.strides[-1]};
}

// One matrix with the rows of `count` like m that lie `stride` apart, if there is one that BLAS can read.
std::optional<Matrix> stacked(const Matrix& m, Index count, Index stride) {
  const Index row_stride = m.rows == 1 ? stride : m.row_stride;
  const View whole(m.data, DType::f32, {count * m.rows, m.columns}, {row_stride, m.column_stride});
  const bool is_even = stride == m.rows * row_stride;
  if (!is_even || !fits_blas(whole) || whole.shape[0] > std::numeric_limits<std::int32_t>::max()) return {};
  return first_matrix(whole);
}

// Against one matrix, a batch is just more rows.
bool fold_into_rows(Product& product, const BatchAxis& axis) {
  if (axis.b_stride != 0) return false;
  const auto a = stacked(product.a, axis.size, axis.a_stride);
  const auto c = stacked(product.c, axis.size, axis.c_stride);
  if (!a || !c || c->column_stride != 1) return false;
  product.a = *a;
  product.c = *c;
  return true;
}

// A sum of products is one deeper product.
bool fold_into_depth(Product& product, const BatchAxis& axis) {
  if (axis.c_stride != 0) return false;
  const auto a_columns = stacked(product.a.transposed(), axis.size, axis.a_stride);
  const auto b = stacked(product.b, axis.size, axis.b_stride);
  if (!a_columns || !b) return false;
  product.a = a_columns->transposed();
  product.b = *b;
  return true;
}

// The fewest and largest products that the strides allow.
struct ProductBatch {
  ProductBatch(const View& a, const View& b, const View& out, bool accumulate)
      : first{.dtype = out.dtype,
              .a = first_matrix(a),
              .b = first_matrix(b),
              .c = first_matrix(out),
              .accumulate = accumulate} {
    for (int axis = -3; axis >= -std::max(a.shape.rank(), b.shape.rank()); --axis) {
      const auto size = [axis](const View& x) { return axis >= -x.shape.rank() ? x.shape[axis] : 1; };
      const auto stride = [&](const View& x) { return size(x) > 1 ? x.strides[axis] : 0; };
      const BatchAxis along{std::max(size(a), size(b)), stride(a), stride(b), stride(out)};
      if (along.size == 1 || fold_into_rows(first, along) || fold_into_depth(first, along)) continue;
      (along.c_stride == 0 ? terms : outputs).add(along);
    }
  }

  Product first;
  BatchAxes outputs;
  BatchAxes terms;  // of each output's sum
};

// Small matrices lie close enough together for the hardware to fetch, and large ones would not stay in L2.
bool repays_lookahead(const Matrix& m) { return m.rows * m.columns >= 512 && m.rows * m.columns <= 65536; }

void look_at_operands(Lookahead& lookahead, const Product& product) {
  for (const Matrix& operand : {product.b, product.a, product.c}) {
    const Matrix m = operand.column_stride == 1 ? operand : operand.transposed();
    if (repays_lookahead(m)) lookahead.add(m.at<float>(0, 0), m.rows, m.columns, m.row_stride);
  }
}

// A batch's work as a list of steps, each of which adds one term to one block of one output.
class BatchSteps {
 public:
  explicit BatchSteps(const ProductBatch& batch)
      : batch_(batch),
        terms_(batch.terms.count()),
        blocks_(batch.first.c, batch.first.a.columns * terms_, batch.outputs.count()) {}

  Index count() const { return batch_.outputs.count() * blocks_.count() * terms_; }

  // A piece has whole blocks, so that one thread adds all of a block's terms, in order.
  Index per_piece() const {
    const Index depth = batch_.first.a.columns * terms_;
    return terms_ * items_per_piece(std::max<Index>(blocks_.elements(), 64) * (1 + depth / 16));
  }

  void run_with_tile(Index begin, Index end, const Scratch& scratch) const {
    const bool looks_ahead = repays_lookahead(batch_.first.a) || repays_lookahead(batch_.first.b) ||
                             repays_lookahead(batch_.first.c);
    for (Index step = begin; step < end; ++step) {
      Lookahead lookahead;
      if (looks_ahead && (step + 1 < end || scratch.next >= 0)) look_at_operands(lookahead, at(step + 1));
      multiply_block_with_tile(at(step), scratch.memory, lookahead);
    }
  }

  void run_with_blas(Index begin, Index end) const {
    const detail::SerialBlas serial;
    for (Index step = begin; step < end; ++step) multiply_block_with_blas(at(step));
  }

 private:
  Product at(Index step) const {
    const Index block = step / terms_;
    const Index term = step % terms_;
    Product product = blocks_.part(batch_.first, block % blocks_.count());
    batch_.outputs.advance(product, block / blocks_.count());
    batch_.terms.advance(product, term);
    if (term > 0) product.accumulate = true;
    return product;
  }

  const ProductBatch& batch_;
  Index terms_;
  OutputBlocks blocks_;
};

void multiply_block_by_block(const ProductBatch& batch) {
  // A single row does not repay packing.
  const bool tiled = batch.first.dtype == DType::f32 && batch.first.c.rows > 1 && has_tile(current_target());
  if (!tiled) detail::prepare_blas();
  const BatchSteps steps(batch);
  const Index size = steps.per_piece();
  parallel_for(
      divide_up(steps.count(), size), tiled ? tiled_block_bytes : 0, [&](Index piece, Scratch& scratch) {
        const Index end = std::min(steps.count(), (piece + 1) * size);
        tiled ? steps.run_with_tile(piece * size, end, scratch) : steps.run_with_blas(piece * size, end);
      });
}

}  // namespace

View with_matrices_transposed(View x) {
  std::swap(x.shape[-2], x.shape[-1]);
  std::swap(x.strides[-2], x.strides[-1]);
  return x;
}

void multiply_batches(const View& a, const View& b, const View& out, bool accumulate) {
  if (a.count() == 0 || b.count() == 0) {
    if (!accumulate) fill(out, 0);
    return;
  }
  // The kernels write rows, and one long row suits them better than one long column. (a b)ᵀ = bᵀ aᵀ.
  const bool is_column = out.shape[-1] == 1 && out.strides[-2] == 1;
  const ProductBatch batch = has_plain_rows(out) && !is_column
                                 ? ProductBatch(a, b, out, accumulate)
                                 : ProductBatch(with_matrices_transposed(b), with_matrices_transposed(a),
                                                with_matrices_transposed(out), accumulate);
  if (batch.outputs.count() * batch.terms.count() > 1) return multiply_block_by_block(batch);
  const PrecisionScope precision(Precision::f32);
  multiply(batch.first);
}

}  // namespace headlight::kernels
