#pragma once

#include <string>
#include <vector>

namespace demo {

/// The lower triangle of a symmetric matrix. Entries at the same place add up.
struct SparseMatrix {
  struct Entry {
    long row;
    long column;
    double value;
  };

  long order = 0;
  std::vector<Entry> entries;
};

/// The Laplacian on a disc of grid points, numbered line by line. Its skyline swells and narrows.
SparseMatrix disc_laplacian(int diameter);

/// Reads a real symmetric matrix. Throws an error that names the file and, if it can, the line.
SparseMatrix read_matrix_market(const std::string& path);

}  // namespace demo
