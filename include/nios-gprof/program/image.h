/* The executable: its sections, functions, code and source lines. Every pointer handed out is
   valid until image_destroy. Names, relocations and lines load on first use, so an image is for
   one thread. */
#ifndef NIOS_GPROF_IMAGE_H
#define NIOS_GPROF_IMAGE_H

#include "nios-gprof/base/error.h"
#include "nios-gprof/base/index_table.h"
#include "nios-gprof/base/memory.h"
#include "nios-gprof/isa/isa.h"

/* A section that occupies memory on the target. */
struct section {
    const char *name;
    uint64_t address, size;
    const uint8_t *bytes; /* NULL if the file holds none */
    uint64_t alignment;
    bool executable, writable;
    bool constant;  /* not written once the program runs, even if writable for a dynamic linker */
    bool is_copied; /* stored at another address, as code that runs from RAM is */
};

enum function_flag {
    FUNCTION_LOCAL = 1 << 0,
    FUNCTION_HOOK = 1 << 1,     /* mcount, by any name: what -pg code calls on entry */
    FUNCTION_PROFILER = 1 << 2, /* a hook, or another routine of the profiling runtime */
    FUNCTION_IMPORT = 1 << 3,   /* in another module; `address` is the slot that is bound to it */
    FUNCTION_PSEUDO = 1 << 4,   /* <unknown> and its like, which have no address */
    FUNCTION_UNSIZED = 1 << 5,  /* taken to reach up to the next */
    FUNCTION_STUB = 1 << 6,     /* NAME@plt, which is also an import, but at its own address */
    FUNCTION_ROM = 1 << 7,      /* has an extent, but no section and no bytes */
};

struct function {
    uint64_t address;
    const char *symbol; /* raw and not necessarily printable: print image_name() */
    uint32_t extent;    /* the part that starts at `address`; NO_INDEX if it has no code here */
    uint32_t flags;
};

/* A contiguous part of a function: its body, a .cold part, what follows a routine nested in it, or
   with -a a static function after it. */
struct extent {
    uint64_t start, end;
    uint32_t function;
    uint32_t next; /* the function's next part, or NO_INDEX */
    char mode;     /* at `start`; see struct code_span */
    bool is_entry; /* calls may arrive at `start` */
    bool is_cold;  /* split off by the compiler, so only its own function jumps there */
};

/* Another name for a function's entry. */
struct alias {
    const char *symbol;
    uint32_t function;
};

struct image {
    const char *path;
    struct target target;
    const struct isa *isa; /* NULL without a scanner */
    struct code_memory memory;
    uint64_t entry;            /* where it starts to run; without any mode bit */
    bool stripped;             /* no full symbol table */
    bool position_independent; /* may be loaded anywhere */

    struct section *sections; /* by address */
    size_t section_count;
    struct function *functions; /* by address, then the pseudo functions */
    uint32_t function_count;
    /* Their indices, of which `unknown` is the lowest. */
    uint32_t unknown, indirect_child, interrupt, incomplete, asleep;
    struct extent *extents; /* by address, never overlapping */
    uint32_t extent_count;
    struct alias *aliases; /* by function */
    size_t alias_count;
    /* Symbols that GNU gprof takes for functions although they start none, such as etext. They are
       never printed, but they take up entry numbers in its call graph and so in ours. */
    const char **markers;
    size_t marker_count;

    struct image_state *state; /* private to src/program */
};

struct image_options {
    const struct isa *isa;      /* overrides the choice by machine */
    const char *symbol_file;    /* -S */
    const char *demangle_style; /* libiberty's name for it, or NULL */
    bool no_demangle;
    bool no_inline;
    bool no_static;      /* -a */
    bool functions_only; /* -D */
};

MUST_CHECK struct error *image_create(struct image **image, const char *path,
                                      const struct image_options *options);
void image_destroy(struct image *image);

/* The extent that holds `address`, or NO_INDEX. */
uint32_t image_extent_at(const struct image *image, uint64_t address);
/* The first extent that ends after `address`, or `extent_count`. */
uint32_t image_extent_from(const struct image *image, uint64_t address);
/* The function that holds `address`, or `image->unknown`. */
uint32_t image_function_at(const struct image *image, uint64_t address);
/* The function or import whose entry is exactly `address`, or NO_INDEX. */
uint32_t image_function_entered_at(const struct image *image, uint64_t address);
const struct section *image_section_at(const struct image *image, uint64_t address);
/* What the file holds there, which in a variable is only its first value. */
bool image_word_at(const struct image *image, uint64_t address, unsigned width, uint64_t *value);
/* Any defined symbol, by a pass over the whole table whose result is remembered. */
bool image_symbol_value(const struct image *image, const char *name, uint64_t *value);
/* Whether a label in [start, end] may mark the start of a list that the linker gathers. This is a
   pass over the whole table. */
bool image_list_starts_between(const struct image *image, uint64_t start, uint64_t end);

/* A variable or a constant: a symbol of data, in any section. */
struct data_object {
    uint64_t address, size;
    const char *symbol; /* raw */
    const char *file;   /* raw: the one that the symbol table gives a static object, or NULL */
};

/* Those that have a size, by address. They do not overlap: the first and largest name wins. */
const struct data_object *image_objects(const struct image *image, size_t *count);
/* The one that holds `address`, or NULL. */
const struct data_object *image_object_at(const struct image *image, uint64_t address);
/* Like image_symbol_value(), with the size, which may be 0. A static variable is also found under
   the suffix that a compiler gave it, as in "ready.lto_priv.0". */
bool image_object_named(const struct image *image, const char *name, struct data_object *object);

/* A checksum of the code and constants and their addresses, which stripping does not change. */
uint32_t image_identity(const struct image *image);

/* Demangled unless the options say otherwise, and printable (text.h). */
const char *image_name(const struct image *image, uint32_t function);
/* The same for any raw symbol, as a copy that the caller frees. */
char *image_symbol_name(const struct image *image, const char *symbol);
char *image_alias_name(const struct image *image, const struct alias *alias);
/* The length of a raw symbol without its clone suffixes: 4 for "emit.isra.0". */
size_t image_plain_length(const char *symbol);

/* The instructions of [start, end), cut at mapping symbols and data objects, and empty where the
   file holds no bytes. The result borrows `spans`, which is reused from call to call. */
struct code_spans {
    struct code_span *items;
    size_t count, capacity;
};
struct code image_code(const struct image *image, uint64_t start, uint64_t end,
                       struct code_spans *spans);

/* One object per distinct path, so pointers compare. */
struct source_file {
    const char *name;     /* printable */
    const char *location; /* the same path, raw: what to open */
    uint32_t index;       /* from 0, in order of discovery */
};

/* A run of code from one source line. Inlined code has the line where it was written. */
struct source_line {
    uint64_t start, end;
    const struct source_file *file;
    uint32_t line;
};

/* For a run that will ask for most lines: reads them on several processors, if that pays. */
void image_read_all_lines(const struct image *image);
/* False where the debug information says nothing; then `line->end` is the next address that may
   have a line. Reads only the compilation unit that holds `address`. */
bool image_line_at(const struct image *image, uint64_t address, struct source_line *line);
/* The first line of a function. Without debug information a local function still has the file
   that the symbol table names, with line 0. */
bool image_function_source(const struct image *image, uint32_t function, struct source_line *line);
/* The file that a function is written in, or NULL without debug information. This is much less
   work than the above, whose line may also be of a function that was inlined from a header. */
const struct source_file *image_function_file(const struct image *image, uint32_t function);

#endif
