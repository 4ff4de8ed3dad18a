#include "workflow/rank/own_value.hpp"

#include <cstring>
#include <heddle/error.hpp>
#include <vector>

#include "workflow/rank/layouts.hpp"

namespace heddle::workflow {
namespace {

/// Takes over `inner`, which stands for one index of the dimension.
MPI_Datatype with_outer_dimension(MPI_Datatype inner, const index_set& owned, std::int64_t extent) {
  std::vector<int> indices(static_cast<std::size_t>(owned.size()) + 1);  // Never null, for MPI.
  for (std::int64_t position = 0; position < owned.size(); ++position) {
    indices[static_cast<std::size_t>(position)] = static_cast<int>(owned[position]);
  }
  MPI_Aint lower = 0;
  MPI_Aint stride = 0;
  MPI_Type_get_extent(inner, &lower, &stride);
  MPI_Datatype chosen = MPI_DATATYPE_NULL;
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(static_cast<int>(owned.size()), 1, indices.data(), inner, &chosen);
  MPI_Type_create_resized(chosen, 0, extent * stride, &whole);
  MPI_Type_free(&chosen);
  MPI_Type_free(&inner);
  return whole;
}

}  // namespace

OwnValue::OwnValue(const heddle_flow_type& type, const std::optional<layout>& spread,
                   Buffers& buffers)
    : type_(type),
      count_(spread ? own_elements(*spread) : 1),
      memory_(buffers.take(count_ * type.size)) {
  std::memset(memory_.get(), 0, count_ * type.size);
  if (type.construct != nullptr) {
    type.construct(memory_.get());
    return;
  }
  MPI_Type_dup(type.element(), &view_);
  for (int d = spread ? spread->dimensions() : 0; d-- > 0;) {
    view_ = with_outer_dimension(view_, spread->owned(d), spread->extent(d));
  }
  MPI_Type_commit(&view_);
}

OwnValue::~OwnValue() {
  if (type_.destroy != nullptr) {
    type_.destroy(memory_.get());
  } else {
    MPI_Type_free(&view_);
  }
}

void OwnValue::load(std::string file) {
  if (type_.load(memory_.get(), file.data(), view_, static_cast<int>(count_)) == 0) {
    throw error("its type's function to import " + file + " returned false");
  }
}

void OwnValue::store(std::string file, MPI_Comm gang) {
  if (type_.store(memory_.get(), file.data(), view_, static_cast<int>(count_), gang) == 0) {
    throw error("its type's function to export " + file + " returned false");
  }
}

}  // namespace heddle::workflow
