/* A dump of the memory of a Nios II or Nios V HAL program. The profile is rebuilt from
   alt_gmon_data as the vendor's downloader would write it. No pointer in the dump is trusted. */
#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"
#include "src/source/counters.h"
#include "src/source/memory/hex_records.h"

#include <elf.h>
#include <inttypes.h>

enum word { MAGIC, WORD_COUNT, BINS, LOW, HIGH, BIN_BYTES, RATE, TABLE, TABLE_END, WORDS };
/* A callee is (next, self, first arc), and an arc is (next, from, count). */
enum { NEXT, ADDRESS, LAST_WORD, NODE_WORDS };
enum { WORD_BYTES = 4, MOST_COPIES = 8, TEXT_SAMPLE = 1 << 16 };

static const char block_name[] = "alt_gmon_data";
static const uint8_t signature[] = {'g', 'm', 'o', 'n', WORDS, 0, 0, 0};

struct walk {
    const struct reading *reading;
    const struct memory_region *regions;
    size_t region_count;
    uint32_t block[WORDS];
    uint8_t **visited; /* per region, a bit for each word */
    struct recording dump;
    struct error *damage; /* the first that was seen */
};

static const struct memory_region *region_of(const struct walk *walk, uint64_t address,
                                             uint64_t size)
{
    size_t after = LOWER_BOUND(walk->regions, walk->region_count, address, address + 1);
    const struct memory_region *region = after ? &walk->regions[after - 1] : NULL;
    return region && address - region->address + size <= region->size ? region : NULL;
}

static const uint8_t *bytes_at(const struct walk *walk, uint64_t address, uint64_t size)
{
    const struct memory_region *region = region_of(walk, address, size);
    return region ? region->bytes + (address - region->address) : NULL;
}

static void load_words(const uint8_t *bytes, uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = load_uint(bytes + i * WORD_BYTES, WORD_BYTES, false);
}

static bool damage(struct walk *walk, uint32_t address, const char *what, const char *cause)
{
    if (!walk->damage)
        walk->damage = error_create("%s: at address 0x%" PRIx32 ": %s %s",
                                    walk->reading->input->name, address, what, cause);
    return false;
}

static const char outside[] = "lies outside the dump, which must cover .rwdata, .bss and the heap";

static bool visit(struct walk *walk, uint32_t address, const char *what, uint32_t *node)
{
    const struct memory_region *region = region_of(walk, address, NODE_WORDS * WORD_BYTES);
    if (address % WORD_BYTES)
        return damage(walk, address, what, "is misaligned, so a pointer was overwritten");
    if (!region)
        return damage(walk, address, what, outside);
    uint8_t **visited = &walk->visited[region - walk->regions];
    uint64_t offset = address - region->address, bit = offset / WORD_BYTES;
    if (!*visited)
        *visited = NEW_ZEROED(uint8_t, region->size / WORD_BYTES / 8 + 1);
    if ((*visited)[bit / 8] >> bit % 8 & 1)
        return damage(walk, address, what, "is reached twice, so a list loops");
    (*visited)[bit / 8] |= 1 << bit % 8;
    load_words(region->bytes + offset, node, NODE_WORDS);
    return true;
}

static void take_callee(struct walk *walk, const uint32_t *callee)
{
    const struct target *target = reading_target(walk->reading);
    /* The vendor's files for Nios II have the address of the call, not the one after it. */
    uint32_t call_bytes = target && target->machine == EM_RISCV ? 0 : 4;
    uint32_t arc[NODE_WORDS] = {0};
    for (uint32_t at = callee[LAST_WORD]; at && visit(walk, at, "an arc", arc); at = arc[NEXT]) {
        if (arc[LAST_WORD] == 0) {
            damage(walk, at, "an arc", "has no calls, so a pointer was overwritten");
            return;
        }
        *ARRAY_PUSH(&walk->dump.arcs) = (struct recorded_arc){(uint32_t)(arc[ADDRESS] - call_bytes),
                                                              callee[ADDRESS], arc[LAST_WORD]};
    }
}

static void take_arcs(struct walk *walk)
{
    const struct read_options *options = walk->reading->options;
    uint32_t size = walk->block[TABLE_END] - walk->block[TABLE], callee[NODE_WORDS] = {0};
    const uint8_t *table = bytes_at(walk, walk->block[TABLE], size);
    if (!table) {
        damage(walk, walk->block[TABLE], "the table of callees", outside);
        return;
    }
    for (size_t slot = 0; slot + WORD_BYTES <= size; slot += WORD_BYTES)
        for (uint32_t at = load_uint(table + slot, WORD_BYTES, false);
             at && visit(walk, at, "a callee", callee); at = callee[NEXT]) {
            if (options->image && !options->force &&
                !image_section_at(options->image, callee[ADDRESS])) {
                damage(walk, at, "a callee", "is not in the image, so a pointer was overwritten");
                break;
            }
            take_callee(walk, callee);
        }
}

static void take_histogram(struct walk *walk)
{
    const uint32_t *block = walk->block;
    if (block[BINS] == 0) /* sampling never started */
        return;
    if (block[BIN_BYTES] == 0 || block[LOW] >= block[HIGH] ||
        block[HIGH] - block[LOW] < block[BIN_BYTES]) {
        damage(walk, block[BINS], "the histogram", "has no range");
        return;
    }
    uint64_t bin_count = (block[HIGH] - block[LOW]) / block[BIN_BYTES];
    const uint8_t *bins = bytes_at(walk, block[BINS], 2 * bin_count);
    if (!bins) {
        damage(walk, block[BINS], "the histogram", outside);
        return;
    }
    struct histogram *histogram = ARRAY_PUSH(&walk->dump.histograms);
    *histogram = (struct histogram){block[LOW], block[HIGH], bin_count,
                                    bins_of_width(block[BIN_BYTES]), .rate = block[RATE]};
    histogram_take_counters(histogram, bins, 2 * bin_count, (struct counter_type){.bytes = 2});
    strcpy(walk->dump.unit, "seconds");
    walk->dump.unit_letter = 's';
}

static struct walk walk_memory(const struct reading *reading, const struct memory_region *regions,
                               size_t region_count, const uint8_t *block)
{
    struct walk walk = {reading, regions, region_count,
                        .visited = NEW_ZEROED(uint8_t *, region_count)};
    load_words(block, walk.block, WORDS);
    take_histogram(&walk);
    take_arcs(&walk);
    for (size_t i = 0; i < region_count; i++)
        free(walk.visited[i]);
    free(walk.visited);
    return walk;
}

static void walk_deinit(struct walk *walk)
{
    recording_deinit(&walk->dump);
    error_destroy(walk->damage);
}

/* The image may hold an untouched copy of the block to load from. The live one has begun sampling,
   or leads to arcs; failing that, a fault is not hidden behind an empty copy. */
static void keep_better(struct walk *best, struct walk other)
{
    int order = COMPARE(other.block[BINS] != 0, best->block[BINS] != 0);
    if (order == 0)
        order = COMPARE(other.dump.arcs.count, best->dump.arcs.count);
    if (order == 0 && other.dump.arcs.count == 0)
        order = COMPARE(other.damage != NULL, best->damage != NULL);
    if (order > 0 || !best->reading) {
        walk_deinit(best);
        *best = other;
    } else {
        walk_deinit(&other);
    }
}

/* A pointer that the image fixes shows whether it is the one that ran. */
static struct error *check_image(const struct reading *reading, const struct walk *walk)
{
    static const struct {
        const char *symbol;
        enum word word;
    } fixed[] = {{"__mcount_fn_head", TABLE}, {"stext", LOW}, {"etext", HIGH}};
    const struct read_options *options = reading->options;
    uint64_t value;
    for (size_t i = 0; options->image && !options->force && i < COUNT_OF(fixed); i++)
        if (image_symbol_value(options->image, fixed[i].symbol, &value) &&
            value != walk->block[fixed[i].word])
            return error_with_hint(
                error_create("%s: the dump does not belong to %s: it has %s at 0x%" PRIx32
                             ", and the image at 0x%" PRIx64,
                             reading->input->name, options->image->path, fixed[i].symbol,
                             walk->block[fixed[i].word], value),
                "name the executable that ran, or use --force to report all the same");
    return NULL;
}

static struct error *add_walk(struct reading *reading, struct walk *walk)
{
    struct error *error = check_image(reading, walk);
    if (!error && walk->damage) {
        error = reading_damage(reading, walk->damage);
        walk->damage = NULL;
    }
    warn_of_wrapping(&walk->dump, reading->input->name, reading->notices);
    if (!error)
        error =
            reading_add(reading, &walk->dump,
                        (struct profile_source){.layout = block_name,
                                                .producer = "Nios HAL",
                                                .version = 1,
                                                .pointer_bytes = WORD_BYTES,
                                                .histogram_records = walk->dump.histograms.count,
                                                .arc_records = walk->dump.arcs.count,
                                                .linked_runtime = true,
                                                .is_cumulative = true});
    walk_deinit(walk);
    return error;
}

static const uint8_t *find_block(const uint8_t *start, const uint8_t *end)
{
    const uint8_t *found = memmem(start, end - start, signature, sizeof signature);
    return found && end - found >= WORDS * WORD_BYTES ? found : NULL;
}

/* Raw bytes */

static bool claims_raw(const struct reading *reading)
{
    const struct input *input = reading->input;
    bool is_text = true;
    for (size_t i = 0; i < MIN(input->size, TEXT_SAMPLE) && is_text; i++)
        is_text = input->bytes[i] != 0 && input->bytes[i] < 0x80;
    if (is_text || memcmp(input->bytes, ELFMAG, MIN(input->size, SELFMAG)) == 0)
        return false;
    /* With an image that cannot have written it, finding the block only makes a better message. */
    const struct image *image = reading->options->image;
    bool is_possible = image && image_symbol_value(image, block_name, &(uint64_t){0});
    size_t searched = is_possible ? input->size : MIN(input->size, MAX_LINE_BYTES);
    for (size_t start = 0; start < searched; start += RELEASE_STEP) {
        size_t end = MIN(input->size, start + RELEASE_STEP + WORDS * WORD_BYTES);
        if (find_block(input->bytes + start, input->bytes + end))
            return true;
        input_release_before(input, start);
    }
    return false;
}

/* A raw dump has no addresses: where the block lies in it shows where it starts. */
static struct error *read_raw(struct reading *reading)
{
    const struct input *input = reading->input;
    const struct image *image = reading->options->image;
    uint64_t address;
    if (!reading_next_dump(reading))
        return NULL;
    if (!image || !image_symbol_value(image, block_name, &address))
        return error_with_hint(
            error_create("%s: a raw memory dump needs an image with the symbol %s", input->name,
                         block_name),
            "name the executable that ran, unstripped, or dump S-records, which have addresses");
    struct walk best = {0};
    const uint8_t *end = input->bytes + input->size, *block = input->bytes;
    for (unsigned i = 0; i < MOST_COPIES && (block = find_block(block, end)); i++, block++) {
        size_t before = MIN((uint64_t)(block - input->bytes), address);
        struct memory_region region = {address - before, end - block + before, block - before};
        keep_better(&best, walk_memory(reading, &region, 1, block));
    }
    return add_walk(reading, &best);
}

const struct envelope raw_memory_envelope = {"memory dump", claims_raw, .read = read_raw};

/* S-records and Intel hex */

static struct error *read_regions(struct reading *reading, const struct target_memory *memory)
{
    struct walk best = {0};
    unsigned copies = 0;
    for (size_t i = 0; i < memory->regions.count; i++) {
        const uint8_t *block = memory->regions.items[i].bytes;
        const uint8_t *end = block + memory->regions.items[i].size;
        for (; copies < MOST_COPIES && (block = find_block(block, end)); copies++, block++)
            keep_better(&best,
                        walk_memory(reading, memory->regions.items, memory->regions.count, block));
    }
    if (copies > 0)
        return add_walk(reading, &best);
    const struct image *image = reading->options->image;
    if (image && image_symbol_value(image, "nios_gprof_stacks_sample", &(uint64_t){0})) {
        /* Our stack sampler's buffer holds text, and is found wherever it lies. */
        struct input bytes = {.name = reading->input->name, .bytes = memory->storage};
        for (size_t i = 0; i < memory->regions.count; i++)
            bytes.size += memory->regions.items[i].size;
        return recording_read_among(reading->recording, &bytes,
                                    (const struct envelope *[]){&buried_stream_envelope, NULL},
                                    reading->options, reading->notices);
    }
    return error_with_hint(
        error_create("%s: the memory dump does not hold %s", reading->input->name, block_name),
        "build the BSP with hal.enable_gprof, and dump .rwdata, .bss and the heap");
}

/* A last resort, since a console log may show S-records on their way to a boot monitor. */
static struct error *read_records(struct reading *reading)
{
    if (!hex_records_claim(reading) || !reading_next_dump(reading))
        return NULL;
    struct target_memory memory = {0};
    struct error *error = hex_records_load(&memory, reading);
    if (!error)
        error = read_regions(reading, &memory);
    free(memory.regions.items);
    free(memory.storage);
    return error;
}

const struct envelope memory_records_envelope = {"memory dump in hex records",
                                                 .read = read_records};
