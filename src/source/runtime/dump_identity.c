/* Whether a dump was printed by the image: the runtime hashes its own code, piece by piece. */
#include "src/source/runtime/dump.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>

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

static struct piece_in_image hash_piece(const struct image *image, struct code_piece piece,
                                        uint8_t gap_filler)
{
    struct piece_in_image found = {.certain = true};
    const struct section *section = NULL;
    for (uint64_t at = piece.address; at < (uint64_t)piece.address + piece.size; at++) {
        if (!section || at - section->address >= section->size) {
            section = image_section_at(image, at);
            found.certain &= section && section->bytes && never_changes(section);
            found.has_code |= section && section->executable;
        }
        found.hash =
            found.hash * 129 +
            (section && section->bytes ? section->bytes[at - section->address] : gap_filler);
    }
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

/* The evidence of the one address that every dump gives, or NULL. */
static char *misplaced_anchor(const struct image *image, uint32_t anchor)
{
    uint64_t address;
    if (!image_symbol_value(image, "nios_gprof_mask", &address))
        return image->stripped ? NULL : text_copy("the image does not contain the runtime");
    if (address >> 1 == anchor >> 1)
        return NULL;
    return text_format("the firmware has nios_gprof_mask at 0x%" PRIx32 ", the image at 0x%" PRIx64,
                       anchor >> 1 << 1, address >> 1 << 1);
}

static char *find_evidence(const struct build_identity *identity, const struct image *image,
                           bool *proved)
{
    size_t counts[IRRELEVANT + 1] = {0};
    for (size_t i = 0; i < identity->pieces.count; i++) {
        struct code_piece piece = identity->pieces.items[i];
        enum verdict verdict = judge_piece(image, piece);
        if (verdict == DIFFERENT)
            return text_format("the firmware's code differs from the image's between 0x%" PRIx32
                               " and 0x%" PRIx64,
                               piece.address, (uint64_t)piece.address + piece.size);
        counts[verdict] += piece.size > 0;
    }
    *proved = counts[SAME] > 0 && counts[DOUBTFUL] == 0;
    return misplaced_anchor(image, identity->anchor);
}

struct error *build_identity_check(struct build_identity *identity, struct reading *reading,
                                   uint32_t place)
{
    const struct image *image = reading->options->image;
    const char *name = reading->input->name;
    bool proved = false;
    char *evidence = find_evidence(identity, image, &proved);
    struct error *error = NULL;
    if (evidence && reading->options->force)
        notice_add(reading->notices, "%s does not belong to %s: %s", name, image->path, evidence);
    else if (evidence)
        error = error_with_hint(
            error_create("%s:%" PRIu32 ": the dump does not belong to %s: %s", name, place,
                         image->path, evidence),
            "use the build that printed it%s, or --force to report anyway, as you must if a "
            "debugger's breakpoints or a later build step changed the code",
            reading->dump_count > 1 ? ", --run=N to pick another dump" : "");
    else if (!proved)
        notice_add(reading->notices,
                   "%s could not be proved to belong to %s: the profiled ranges take in memory "
                   "whose content the image does not fix; end them where the code ends",
                   name, image->path);
    identity->is_proved = proved && !evidence;
    free(evidence);
    return error;
}
