#include "src/source/runtime/build_identity.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>

/* More memory than this that the image lacks is not worth hashing. */
enum { LONGEST_GAP = 1 << 24 };

enum verdict {
    SAME,
    DIFFERENT,
    DOUBTFUL,  /* differs, but the image does not say what all of it holds at run time */
    IRRELEVANT /* likewise, and holds no code */
};

/* A linker script that puts constructor tables into .text makes it writable in name only. */
static bool never_changes(const struct section *section)
{
    return section->constant || (section->executable && text_starts_with(section->name, ".text"));
}

struct piece_in_image {
    uint32_t hash;
    bool certain, has_code;
};

static void hash_gap(struct piece_in_image *found, uint64_t size, uint8_t filler)
{
    found->certain &= size == 0;
    for (size = MIN(size, LONGEST_GAP); size > 0; size--)
        found->hash = found->hash * 129 + filler;
}

static struct piece_in_image hash_piece(const struct image *image, struct code_piece piece,
                                        uint8_t gap_filler)
{
    struct piece_in_image found = {.certain = true};
    uint64_t at = piece.address, end = at + piece.size;
    for (size_t i = 0; i < image->section_count && image->sections[i].address < end; i++) {
        const struct section *section = &image->sections[i];
        uint64_t from = MAX(at, section->address), to = MIN(end, section->address + section->size);
        if (from >= to)
            continue;
        found.has_code |= section->executable;
        if (!section->bytes)
            continue;
        hash_gap(&found, from - at, gap_filler);
        found.certain &= never_changes(section);
        for (at = from; at < to; at++)
            found.hash = found.hash * 129 + section->bytes[at - section->address];
    }
    hash_gap(&found, end - at, gap_filler);
    return found;
}

/* What lies between sections is zero in a binary file, and erased in flash. */
static enum verdict judge_piece(const struct image *image, struct code_piece piece)
{
    struct piece_in_image found = hash_piece(image, piece, 0);
    if (found.certain)
        return found.hash == piece.hash ? SAME : DIFFERENT;
    if (!found.has_code)
        return IRRELEVANT;
    return found.hash == piece.hash || hash_piece(image, piece, 0xff).hash == piece.hash ? SAME
                                                                                         : DOUBTFUL;
}

/* How the one address that the runtime always gives differs, or NULL. */
static char *misplaced_anchor(const struct image *image, const char *name, uint32_t anchor)
{
    uint64_t address;
    if (!image_symbol_value(image, name, &address))
        return image->stripped ? NULL : text_copy("the image does not contain the runtime");
    if (address >> 1 == anchor >> 1)
        return NULL;
    return text_format("the firmware has %s at 0x%" PRIx32 ", the image at 0x%" PRIx64, name,
                       anchor >> 1 << 1, address >> 1 << 1);
}

static char *find_mismatch(const struct build_identity *identity,
                           const struct read_options *options, bool *is_proved, bool *was_hashed)
{
    size_t counts[IRRELEVANT + 1] = {0};
    for (size_t i = 0; i < identity->pieces.count; i++) {
        struct code_piece piece = identity->pieces.items[i];
        if (piece.hash == 0)
            continue;
        *was_hashed = true;
        piece.address -= options->load_offset;
        enum verdict verdict = judge_piece(options->image, piece);
        if (verdict == DIFFERENT)
            return text_format("the firmware's code differs from the image's between 0x%" PRIx32
                               " and 0x%" PRIx64,
                               piece.address, (uint64_t)piece.address + piece.size);
        counts[verdict]++;
    }
    if (options->image->stripped && *was_hashed && counts[SAME] + counts[DOUBTFUL] == 0)
        return text_copy("the image has no code where the firmware has");
    char *mismatch = misplaced_anchor(options->image, identity->anchor_name,
                                      identity->anchor - options->load_offset);
    *is_proved = !mismatch && counts[SAME] > 0 && counts[DOUBTFUL] == 0;
    return mismatch;
}

struct error *build_identity_check(const struct build_identity *identity,
                                   const struct read_options *options, const char *name,
                                   uint32_t place, bool has_other_runs, struct notices *notices,
                                   bool *is_proved)
{
    const char *path = options->image->path;
    bool was_hashed = *is_proved = false;
    char *mismatch = find_mismatch(identity, options, is_proved, &was_hashed);
    struct error *error = NULL;
    if (mismatch && options->force)
        notice_add(notices, "%s does not belong to %s: %s", name, path, mismatch);
    else if (mismatch)
        error = error_with_hint(
            error_create("%s:%" PRIu32 ": the dump does not belong to %s: %s", name, place, path,
                         mismatch),
            "use the build that printed it%s, or --force to report anyway, as you must if a "
            "debugger's breakpoints or a later build step changed the code",
            has_other_runs ? ", --run=N or --run=last to pick another run" : "");
    else if (!*is_proved)
        notice_add(notices, "%s could not be proved to belong to %s: %s", name, path,
                   was_hashed ? "the profiled ranges take in memory whose content the image does "
                                "not fix; end them where the code ends"
                              : "the runtime did not read its code");
    free(mismatch);
    return error;
}

struct error *unknown_runtime_version(const char *name, uint32_t place, uint32_t version)
{
    return error_with_hint(error_create("%s:%" PRIu32 ": the dump is of version %" PRIu32
                                        ", and this release reads version 1",
                                        name, place, version),
                           "use the nios-gprof that came with the firmware's runtime");
}
