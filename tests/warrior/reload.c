/* Loads, uses and unloads a library many times, as a terminal does, and fails if the process grows.

     reload LIBRARY ROUNDS [MODEL]

   LIBRARY is WarriorCPU, WarriorDML, or the C API's, which needs a model of any kind. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef void (*Function)(void);
typedef struct {
  long long bytes, threads, handles;
} Footprint;

static void expect(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\n", what);
  exit(1);
}

#ifdef _WIN32
#include <windows.h>
/* These two need the first. */
#include <psapi.h>
#include <tlhelp32.h>

static void* load(const char* path) { return LoadLibraryA(path); }
static Function find(void* library, const char* name) { return (Function)GetProcAddress(library, name); }
static void unload(void* library, const char* path) { expect(FreeLibrary(library), path); }

static Footprint footprint(void) {
  PROCESS_MEMORY_COUNTERS memory;
  DWORD handles = 0;
  GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory);
  GetProcessHandleCount(GetCurrentProcess(), &handles);
  Footprint now = {(long long)memory.PagefileUsage, 0, handles};
  const HANDLE threads = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 thread = {.dwSize = sizeof thread};
  for (BOOL more = Thread32First(threads, &thread); more; more = Thread32Next(threads, &thread))
    now.threads += thread.th32OwnerProcessID == GetCurrentProcessId();
  CloseHandle(threads);
  return now;
}

/* Pages are counted, and the heap takes them in large steps. */
enum { SPARE_BYTES = 2 << 20 };
#else
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

static void* load(const char* path) { return dlopen(path, RTLD_NOW); }
static Function find(void* library, const char* name) { return (Function)dlsym(library, name); }
static void unload(void* library, const char* path) {
  dlclose(library);
  expect(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL, "the library has left the process");
}

static long long entries_of(const char* path) {
  DIR* folder = opendir(path);
  long long count = 0;
  for (const struct dirent* entry; (entry = readdir(folder)) != NULL;) count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

/* glibc keeps seven freed blocks of each small size for this thread, and counts them as used. */
static void fill_block_cache(void) {
  for (size_t size = 24; size <= 1032; size += 16) {
    void* volatile blocks[14];
    for (int at = 0; at < 14; ++at) blocks[at] = malloc(size);
    for (int at = 0; at < 14; ++at) free(blocks[at]);
  }
}

static Footprint footprint(void) {
  fill_block_cache();
  /* A thread stays in the list for a moment after it has been joined. */
  usleep(100000);
  const struct mallinfo2 heap = mallinfo2();
  const Footprint now = {(long long)(heap.uordblks + heap.hblkhd), entries_of("/proc/self/task"),
                         entries_of("/proc/self/fd") + entries_of("/proc/self/map_files")};
  return now;
}

/* A driver's threads have such caches too. */
enum { SPARE_BYTES = 32 << 10 };
#endif

#define CALL(result, name, parameters) ((result(*) parameters)find(library, name))
#define TIER(name) (on_gpu ? "DML_" name : "CPU_" name)

/* Enough work for the workers to start. */
enum { WIDTH = 512, BATCH = 64 };

static void use_warrior(void* library, int on_gpu) {
  const int64_t context = on_gpu ? CALL(int64_t, "DML_Init", (int*))(NULL) : CALL(int64_t, "CPU_Init", (int))(2);
  /* Finding no GPU must leave nothing behind either. */
  if (on_gpu && context == 0 && getenv("WEFT_DEVICE") == NULL) return;
  const int lengths[] = {WIDTH * (WIDTH + 1), WIDTH, WIDTH};
  int buffers[3];
  for (int at = 0; at < 3; ++at) buffers[at] = CALL(int, TIER("BufferCreate"), (int64_t, int))(context, lengths[at]);
  double answer = 0;
  CALL(int, TIER("FeedForward"), (int64_t, int, int, int, int, int))(context, buffers[0], buffers[1], buffers[2], WIDTH,
                                                                     1);
  CALL(int, TIER("BufferRead"), (int64_t, int, double*, int))(context, buffers[2], &answer, 1);
  expect(answer == 0.5, "the sigmoid of 0 is a half");
  expect(CALL(int, TIER("BufferRead"), (int64_t, int, double*, int))(context, 0, &answer, 1) == 0, "0 is no handle");
  CALL(void, TIER("Shutdown"), (int64_t))(context);
}

static void use_c_api(void* library, const char* model) {
  int64_t context = 0;
  CALL(int32_t, "weft_open", (int32_t, int64_t*))(2, &context);
  expect(CALL(int32_t, "weft_load", (int64_t, const char*))(context, "") < 0, "a model needs a path");
  expect(CALL(int32_t, "weft_load", (int64_t, const char*))(context, model) == 0, model);
  const int64_t inputs = BATCH * CALL(int64_t, "weft_input_size", (int64_t))(context);
  const int64_t outputs = BATCH * CALL(int64_t, "weft_output_size", (int64_t))(context);
  float* numbers = calloc((size_t)(inputs + outputs), sizeof(float));
  expect(CALL(int32_t, "weft_predict", (int64_t, const float*, int64_t, float*, int64_t))(
             context, numbers, inputs, numbers + inputs, outputs) == 0,
         "weft_predict");
  expect(CALL(int32_t, "weft_train", (int64_t, const float*, int64_t, const float*, int64_t, double*))(
             context, numbers, inputs, numbers + inputs, outputs, NULL) == 0,
         "weft_train");
  free(numbers);
  expect(CALL(int32_t, "weft_close", (int64_t))(context) == 0, "weft_close");
}

static Footprint after_rounds(const char* path, int rounds, const char* model) {
  for (int round = 0; round < rounds; ++round) {
    void* library = load(path);
    expect(library != NULL, path);
    if (find(library, "weft_open") != NULL) {
      use_c_api(library, model);
    } else {
      use_warrior(library, find(library, "DML_Init") != NULL);
    }
    unload(library, path);
  }
  return footprint();
}

int main(int count, char** arguments) {
  expect(count == 3 || count == 4, "the arguments are LIBRARY ROUNDS [MODEL]");
  const char* model = count == 4 ? arguments[3] : "";
  /* The first rounds load drivers and runtimes, which stay. */
  const Footprint before = after_rounds(arguments[1], 20, model);
  const Footprint after = after_rounds(arguments[1], atoi(arguments[2]), model);
  printf("%s rounds: %lld to %lld bytes, %lld to %lld threads, %lld to %lld handles\n", arguments[2], before.bytes,
         after.bytes, before.threads, after.threads, before.handles, after.handles);
  expect(after.bytes <= before.bytes + SPARE_BYTES, "memory does not grow");
  expect(after.threads <= before.threads, "threads do not grow");
  expect(after.handles <= before.handles, "handles do not grow");
  return 0;
}
