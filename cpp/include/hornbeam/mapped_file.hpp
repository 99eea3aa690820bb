// The bytes of a file, shared with every other process that maps it.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <system_error>

#ifdef _WIN32
#include <fstream>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace hornbeam {

// Holds no file descriptor, so a process may keep any number of models. Copies share the bytes.
// Throws std::system_error if the file cannot be read.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) {
    const auto failure = [&](int code) {
      return std::system_error(code, std::generic_category(), path.string());
    };
#ifdef _WIN32
    // Windows cannot replace a file that is mapped, so there it is read.
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    if (!file) throw failure(errno);
    size_ = static_cast<std::size_t>(file.tellg());
    bytes_.reset(new char[size_], std::default_delete<char[]>());
    if (!file.seekg(0).read(static_cast<char*>(bytes_.get()), size_)) throw failure(EIO);
#else
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) throw failure(errno);
    struct stat status{};
    int error = ::fstat(file, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    size_ = static_cast<std::size_t>(status.st_size);
    void* start = nullptr;
    if (error == 0 && size_ != 0) start = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, file, 0);
    if (start == MAP_FAILED) error = errno;
    ::close(file);
    if (error != 0) throw failure(error);
    if (start) bytes_.reset(start, [size = size_](void* mapped) { ::munmap(mapped, size); });
#endif
  }

  const uint8_t* data() const { return static_cast<const uint8_t*>(bytes_.get()); }
  std::size_t size() const { return size_; }

 private:
  std::shared_ptr<void> bytes_;
  std::size_t size_ = 0;
};

}  // namespace hornbeam
