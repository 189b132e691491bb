/* Sets up and checks the trials of records.ispc. The active lanes' members touch one end of a page that has
   inaccessible neighbours. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TRIALS = 48, MEMBERS = 8, FAR_AWAY = 1 << 24 };

typedef struct {
    int64_t planes[MEMBERS][64];
    int32_t indices[64];
    int8_t is_on[64];
    uint8_t *records;
    int32_t prefix;
} Trial;

typedef struct {
    int width, bytes, stride, length, members, is_store;
} Shape;

void run(void);

static Trial trial, expected;
static uint8_t *page, *expected_page;
static long page_bytes;
static int number, total;

static int is_lane_on(int lane, int width) {
    switch (number / 2) {
    case 1: return 1;
    case 2: return lane == 0;
    case 3: return lane == width - 1;
    case 4: return lane != 0;
    case 5: return lane != width - 1;
    case 6: return 0;
    default: return rand() % 2;
    }
}

static long offset_of(Shape shape, int lane, int member) {
    long first = shape.stride ? shape.stride * lane : (long)shape.length * trial.indices[lane];
    return (first + member) * shape.bytes;
}

#define EACH_ELEMENT(shape, lane, member)                \
    for (int lane = 0; lane < shape.width; lane++)       \
        for (int member = 0; member < MEMBERS; member++) \
            if (trial.is_on[lane] && shape.members >> member & 1)

static void set_up(Shape shape) {
    trial.prefix = number < 2 ? shape.width : number % 3 == 0 && number >= 14 ? rand() % shape.width : -1;
    for (int lane = 0; lane < shape.width; lane++) {
        trial.is_on[lane] = trial.prefix >= 0 ? lane < trial.prefix : is_lane_on(lane, shape.width);
        trial.indices[lane] = trial.is_on[lane] ? rand() % 40 - 20 : FAR_AWAY;
    }
    long lowest = FAR_AWAY, highest = -FAR_AWAY;
    EACH_ELEMENT(shape, lane, member) {
        long offset = offset_of(shape, lane, member);
        lowest = offset < lowest ? offset : lowest;
        highest = offset > highest ? offset : highest;
    }
    trial.records = number % 2 ? page - lowest : page + page_bytes - shape.bytes - highest;
    for (long i = 0; i < page_bytes; i++)
        page[i] = rand();
    for (size_t i = 0; i < sizeof trial.planes; i++)
        ((uint8_t *)trial.planes)[i] = rand();
}

static void predict(Shape shape) {
    expected = trial;
    memcpy(expected_page, page, page_bytes);
    for (int member = 0; member < MEMBERS; member++)
        if (!shape.is_store && shape.members >> member & 1)
            memset(expected.planes[member], 0, shape.width * shape.bytes);
    EACH_ELEMENT(shape, lane, member) {
        uint8_t *in_plane = (uint8_t *)expected.planes[member] + lane * shape.bytes;
        uint8_t *in_record = expected_page + (trial.records + offset_of(shape, lane, member) - page);
        memcpy(shape.is_store ? in_record : in_plane, shape.is_store ? in_plane : in_record, shape.bytes);
    }
}

static int is_as_predicted(void) {
    return !memcmp(page, expected_page, page_bytes) && !memcmp(trial.planes, expected.planes, sizeof trial.planes);
}

Trial *next_trial(int width, int bytes, int stride, int length, int members, int is_store) {
    if (number > 0 && !is_as_predicted()) {
        printf("trial %d of %s: %d bytes, stride %d, length %d, members %#x\n", number - 1,
               is_store ? "stores" : "loads", bytes, stride, length, members);
        exit(1);
    }
    if (number == TRIALS) {
        number = 0;
        return NULL;
    }
    Shape shape = {width, bytes, stride, length, members, is_store};
    set_up(shape);
    predict(shape);
    number++, total++;
    return &trial;
}

int main(void) {
    page_bytes = sysconf(_SC_PAGESIZE);
    page = (uint8_t *)mmap(NULL, 3 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page_bytes;
    if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return 2;
    expected_page = malloc(page_bytes);
    run();
    printf("%d trials, none wrong\n", total);
    return total == 0;
}
