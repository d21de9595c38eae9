/* Protocol buffers that are joined end to end merge, so each record goes out as a whole Profile
   that holds nothing else. */
#include "src/report/export/pprof_writer.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/text.h"
#include "src/report/export/pprof.pb-c.h"

#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8, MAPPING_ID = 1 };

struct pprof_writer {
    struct output *output;
    z_stream stream;
    ARRAY(uint8_t) pending; /* not yet compressed */
    uint64_t string_count, function_count, location_count;
    size_t measure_count;
};

static void compress_pending(struct pprof_writer *writer, int flush)
{
    z_stream *stream = &writer->stream;
    stream->next_in = writer->pending.items;
    stream->avail_in = writer->pending.count;
    do {
        uint8_t chunk[CHUNK_BYTES];
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        deflate(stream, flush);
        put_bytes(writer->output, chunk, sizeof chunk - stream->avail_out);
    } while (stream->avail_out == 0);
    writer->pending.count = 0;
}

static void put_record(struct pprof_writer *writer, const Pprof__Profile *record)
{
    size_t used = writer->pending.count;
    ARRAY_RESERVE(&writer->pending, used + pprof__profile__get_packed_size(record));
    writer->pending.count += pprof__profile__pack(record, writer->pending.items + used);
    if (writer->pending.count >= CHUNK_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

/* Writes a record whose repeated `field` has just `item`. */
#define PUT_ONE(writer, field, item) \
    do { \
        Pprof__Profile record = PPROF__PROFILE__INIT; \
        __typeof__(*record.field) only = (item); \
        record.field = &only; \
        record.n_##field = 1; \
        put_record((writer), &record); \
    } while (0)

uint64_t pprof_add_string(struct pprof_writer *writer, const char *text)
{
    char *printable = text_printable(text);
    PUT_ONE(writer, strings, printable);
    free(printable);
    return writer->string_count++;
}

void pprof_add_comment(struct pprof_writer *writer, const char *text)
{
    PUT_ONE(writer, comments, pprof_add_string(writer, text));
}

void pprof_add_measure(struct pprof_writer *writer, const char *name, const char *unit,
                       uint64_t period)
{
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name = pprof_add_string(writer, name);
    measure.unit = pprof_add_string(writer, unit);
    PUT_ONE(writer, measures, &measure);
    writer->measure_count++;
    if (period > 0) {
        Pprof__Profile record = PPROF__PROFILE__INIT;
        record.period_measure = &measure;
        record.period = MIN(period, INT64_MAX);
        put_record(writer, &record);
    }
}

uint64_t pprof_add_function(struct pprof_writer *writer, uint64_t name, uint64_t file,
                            uint32_t first_line)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = ++writer->function_count;
    function.name = name;
    function.file = file;
    function.first_line = first_line;
    PUT_ONE(writer, functions, &function);
    return function.id;
}

uint64_t pprof_add_location(struct pprof_writer *writer, uint64_t address,
                            const struct pprof_line *lines, size_t count)
{
    Pprof__Line *sources = NEW_ARRAY(Pprof__Line, count);
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = ++writer->location_count;
    location.mapping = MAPPING_ID;
    location.address = address;
    location.lines = NEW_ARRAY(Pprof__Line *, count);
    location.n_lines = count;
    for (size_t i = 0; i < count; i++) {
        pprof__line__init(location.lines[i] = &sources[i]);
        sources[i].function = lines[i].function;
        sources[i].line = lines[i].number;
    }
    PUT_ONE(writer, locations, &location);
    free(location.lines);
    free(sources);
    return location.id;
}

void pprof_add_sample(struct pprof_writer *writer, const uint64_t *locations, size_t depth,
                      const uint64_t *values)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.locations = (uint64_t *)locations;
    sample.n_locations = depth;
    sample.values = (int64_t *)values;
    sample.n_values = writer->measure_count;
    PUT_ONE(writer, samples, &sample);
}

/* Saying that the names and lines are all here stops pprof from looking for them in the image. */
static void add_mapping(struct pprof_writer *writer, const char *image_path)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.end = UINT64_MAX;
    mapping.file = pprof_add_string(writer, image_path);
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    PUT_ONE(writer, mappings, &mapping);
}

/* With an allocator that never fails, neither does compression. */
static void *allocate(void *context, unsigned count, unsigned size)
{
    (void)context;
    return memory_allocate(count, size);
}

struct pprof_writer *pprof_writer_create(struct output *output, const char *image_path)
{
    struct pprof_writer *writer = NEW_ZEROED(struct pprof_writer, 1);
    writer->output = output;
    writer->stream.zalloc = allocate;
    deflateInit2(&writer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    pprof_add_string(writer, "");
    add_mapping(writer, image_path);
    return writer;
}

void pprof_writer_destroy(struct pprof_writer *writer)
{
    compress_pending(writer, Z_FINISH);
    deflateEnd(&writer->stream);
    free(writer->pending.items);
    free(writer);
}
