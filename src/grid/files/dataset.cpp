#include "grid/files/dataset.hpp"

#include <fcntl.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <heddle/error.hpp>

#include "array/files.hpp"

namespace heddle::grids {
namespace {

constinit std::mutex netcdf_mutex;

std::shared_ptr<void> mapping_of(const std::filesystem::path& path, std::size_t size) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    arrays::throw_errno();
  }
  void* const first = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  ::close(file);
  if (first == MAP_FAILED) {
    arrays::throw_errno();
  }
  return {first, [size](void* mapped) { munmap(mapped, size); }};
}

}  // namespace

void check_netcdf(int code, const std::string& about) {
  if (code != NC_NOERR) {
    throw error((about.empty() ? "" : about + ": ") + nc_strerror(code));
  }
}

int netcdf_type_of(ElementType type) noexcept {
  return std::array{NC_DOUBLE, NC_FLOAT, NC_INT}.at(static_cast<std::size_t>(type));
}

Dataset::Dataset(const auto& open) : lock_(netcdf_mutex) { open(*this); }

/// From memory, netCDF refuses to read past the end, where from a file it would give zeros. Nor can
/// it then take a path for a URL.
Dataset Dataset::to_read(const std::filesystem::path& path) {
  return Dataset([&](Dataset& made) {
    const std::size_t size = std::filesystem::file_size(path);
    if (size == 0) {
      throw error("it is empty");
    }
    made.mapping_ = mapping_of(path, size);
    const int code = nc_open_mem("memory", NC_NOWRITE, size, made.mapping_.get(), &made.id_);
    if (code != NC_NOERR) {
      throw error(code == NC_ENOTNC ? "it is not a netCDF file" : "it is too short, or damaged");
    }
  });
}

Dataset Dataset::to_extend(const std::filesystem::path& path) {
  return Dataset([&](Dataset& made) { check_netcdf(nc_open(path.c_str(), NC_WRITE, &made.id_)); });
}

/// Every reader takes the older of the two formats, but its variables end at 4 GiB.
Dataset Dataset::to_create(const std::filesystem::path& path, std::size_t largest) {
  const int format = largest < (std::size_t{1} << 32) - 4 ? NC_64BIT_OFFSET : NC_64BIT_DATA;
  return Dataset([&](Dataset& made) {
    check_netcdf(nc_create(path.c_str(), NC_CLOBBER | format, &made.id_));
    nc_set_fill(made.id_, NC_NOFILL, nullptr);
  });
}

Dataset::~Dataset() {
  if (id_ >= 0) {
    nc_close(id_);
  }
}

void Dataset::close() { check_netcdf(nc_close(std::exchange(id_, -1))); }

int Dataset::variable(const std::string& name) const {
  int found = 0;
  if (nc_inq_varid(id_, name.c_str(), &found) == NC_NOERR) {
    return found;
  }
  std::string known;
  std::array<char, NC_MAX_NAME + 1> each{};
  for (int number = 0; nc_inq_varname(id_, number, each.data()) == NC_NOERR; ++number) {
    known += (number == 0 ? "; it has " : ", ") + std::string(each.data());
  }
  throw error("it has no variable \"" + name + "\"" + known);
}

std::vector<Dimension> Dataset::dimensions_of(int variable) const {
  int count = 0;
  check_netcdf(nc_inq_varndims(id_, variable, &count));
  std::vector<int> numbers(static_cast<std::size_t>(count));
  check_netcdf(nc_inq_vardimid(id_, variable, numbers.data()));
  std::vector<Dimension> dimensions;
  for (const int number : numbers) {
    std::array<char, NC_MAX_NAME + 1> name{};
    std::size_t size = 0;
    check_netcdf(nc_inq_dim(id_, number, name.data(), &size));
    dimensions.push_back({name.data(), size});
  }
  return dimensions;
}

std::string Dataset::text(int variable, const char* name) const {
  std::size_t length = 0;
  nc_inq_attlen(id_, variable, name, &length);
  std::string value(length, '\0');
  return nc_get_att_text(id_, variable, name, value.data()) == NC_NOERR ? value : "";
}

std::vector<double> Dataset::numbers(int variable, const char* name) const {
  std::size_t length = 0;
  nc_inq_attlen(id_, variable, name, &length);
  std::vector<double> values(length);
  values.resize(nc_get_att_double(id_, variable, name, values.data()) == NC_NOERR ? length : 0);
  return values;
}

void Dataset::set_text(int variable, const std::string& name, const std::string& value) const {
  check_netcdf(nc_put_att_text(id_, variable, name.c_str(), value.size(), value.data()), name);
}

void Dataset::check_read(int code, const std::string& variable) {
  if (code == EPERM || code == NC_EHDFERR) {
    throw error("it is too short, or damaged: a part of " + variable + " is not there");
  }
  check_netcdf(code, variable);
}

}  // namespace heddle::grids
