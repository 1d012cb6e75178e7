// Recycles the small blocks of vectors and trees. A fit makes millions, and glibc keeps only seven of each size at
// hand.
//
// The linker's --wrap sends this library's own calls of operator new and sized operator delete here, and no one else's.
// Every block comes from the program's real operator new, and is reused only at exactly its size. So either side of
// the library's boundary may release what the other allocated.
#include <cstddef>
#include <new>

extern "C" {
void* __real__Znwm(std::size_t bytes);
void __real__ZdlPvm(void* block, std::size_t bytes) noexcept;
}

namespace {

constexpr std::size_t kStep = sizeof(int), kLargest = 2048;
constexpr std::size_t kKeptBytes = std::size_t{4} << 20;  // by each thread

struct Block {
  Block* next;
};

// Trivially destructible, so a block released late in a thread's exit still finds it.
struct Lists {
  Block* by_size[kLargest / kStep + 1];
  std::size_t room;  // 0 before the first release, and after the thread's end
  bool opened;
};
thread_local Lists lists;

bool is_recycled(std::size_t bytes) { return bytes >= sizeof(Block) && bytes <= kLargest && bytes % kStep == 0; }

void empty_lists() {
  for (std::size_t bytes = 0; bytes <= kLargest; bytes += kStep) {
    while (Block* block = lists.by_size[bytes / kStep]) {
      lists.by_size[bytes / kStep] = block->next;
      lists.room += bytes;
      __real__ZdlPvm(block, bytes);
    }
  }
}

struct Closer {
  ~Closer() { empty_lists(), lists.room = 0; }
};

// Releases a block for which there is no room, and makes room for the next.
[[gnu::noinline]] void overflow(void* block, std::size_t bytes) {
  __real__ZdlPvm(block, bytes);
  if (lists.opened) return empty_lists();
  [[maybe_unused]] thread_local const Closer closer;
  lists.opened = true;
  lists.room = kKeptBytes;
}

}  // namespace

extern "C" void* __wrap__Znwm(std::size_t bytes) {
  if (!is_recycled(bytes)) return __real__Znwm(bytes);
  Lists& own = lists;
  Block* block = own.by_size[bytes / kStep];
  if (block == nullptr) return __real__Znwm(bytes);
  own.by_size[bytes / kStep] = block->next;
  __builtin_prefetch(block->next, 1);  // it may have left the cache long ago
  own.room += bytes;
  return block;
}

extern "C" void __wrap__ZdlPvm(void* block, std::size_t bytes) noexcept {
  if (block == nullptr || !is_recycled(bytes)) return __real__ZdlPvm(block, bytes);
  Lists& own = lists;
  if (own.room < bytes) return overflow(block, bytes);
  own.by_size[bytes / kStep] = new (block) Block{own.by_size[bytes / kStep]};
  own.room -= bytes;
}
