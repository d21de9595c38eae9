/* A gmon file spelled as text by a general tool. Nothing marks it out in a log, so it
   counts only if it decodes to a profile's header. */
#ifndef NIOS_GPROF_SOURCE_ENCODED_FILE_H
#define NIOS_GPROF_SOURCE_ENCODED_FILE_H

#include "src/source/console/payload.h"

/* What precedes the data on each line, less its digits and spaces, which vary in a timestamp. */
struct prefix {
    char skeleton[96];
    size_t length;
    bool ends_word;      /* a space parts it from the data */
    bool ends_in_number; /* its last word is all digits */
};

struct hexdump_state {
    uint64_t origin, base; /* the first line's offset; what a heading adds to later ones */
    size_t offset_digits, group_digits, line_bytes, last_line_bytes;
    unsigned radix; /* of offsets; 0 until the second line shows it */
    bool colon, little_endian, has_text;
    bool repeating; /* a * stands for the lines up to the next offset */
    bool unplaced;  /* a garbled line lies among them */
    bool doubtful;  /* a * repeated bins that are not all alike, which real ones hardly do */
    bool lost;      /* no later line can be placed */
    bool ended;     /* by the closing offset */
    uint32_t last_line;
    /* NuttX's blocks, when a long path has pushed the offset out of their headings. */
    bool after_cut_heading;
    size_t block_bytes;
};

struct hex_state {
    size_t width, group_digits, line_bytes; /* of the first line; no groups if it is one word */
};

struct base64_state {
    size_t width;
    uint32_t bits;
    unsigned bit_count;
    char tail[128]; /* a short line: the last, or other output */
    size_t tail_length;
    uint32_t tail_line;
    bool tail_is_latest;
};

struct encoded_file {
    struct reading *reading;
    struct payload payload;
    struct prefix prefix;
    union {
        struct hexdump_state offsets;
        struct hex_state hex;
        struct base64_state base64;
    };
};

struct encoding {
    struct envelope envelope; /* for its name */
    /* True if the line could be the first, and then learns the style from it. Decodes nothing. */
    bool (*start)(struct encoded_file *file, struct line line);
    /* Decodes a line or passes over it. False if it shows that the file has ended. */
    bool (*take)(struct encoded_file *file, struct line line);
    void (*finish)(struct encoded_file *file); /* may be NULL */
};

extern const struct encoding hexdump_encoding, hex_encoding, base64_encoding;

bool prefix_learn(struct prefix *prefix, const char *line_start, const char *data);
/* False if the line has another prefix, or nothing after it. */
bool prefix_strip(const struct prefix *prefix, struct line *line);

/* True if these bytes, which start a line, are the payload's header again. */
bool encoded_file_restarts(const struct encoded_file *file, const uint8_t *bytes, size_t size);

#define NOTE_DAMAGE(file, ...) \
    PAYLOAD_DAMAGE(&(file)->payload, (file)->reading, (file)->reading->lines.number, __VA_ARGS__)

#endif
