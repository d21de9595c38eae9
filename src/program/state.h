/* What the files of src/program share. */
#ifndef NIOS_GPROF_IMAGE_STATE_H
#define NIOS_GPROF_IMAGE_STATE_H

#include "nios-gprof/base/input.h"
#include "nios-gprof/program/image.h"

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_LABEL,  /* untyped, inside a section of code */
    SYMBOL_OBJECT, /* data inside a section of code */
    SYMBOL_IMPORT,
    SYMBOL_OTHER /* of use only by name */
};

enum symbol_binding { BINDING_LOCAL, BINDING_WEAK, BINDING_GLOBAL };

struct symbol {
    uint64_t address, size;
    const char *name;
    uint32_t file;   /* of a local symbol: index into `symbol_files`, or NO_INDEX */
    uint8_t kind;    /* enum symbol_kind */
    uint8_t binding; /* enum symbol_binding */
    char mode;
    bool looks_like_code; /* to nm, which shows it as T or W */
    bool is_called;       /* a local label that some instruction calls */
};

struct symbols {
    struct symbol *items;
    size_t count, capacity;
};

/* From `address` on, the bytes are in this mode; DATA_MODE marks data. */
struct mode_mark {
    uint64_t address;
    char mode;
};
enum { DATA_MODE = 'd' };

struct range {
    uint64_t start, end;
};

struct writable_bytes {
    uint8_t *bytes;
    size_t size;
};

/* What the dynamic linker stores at an address. */
struct relocation {
    uint64_t address, value;
};

struct known_symbol {
    char *name;
    uint64_t value;
    bool found;
};

struct image_state {
    struct input file;
    struct object_file *object; /* object_file.c */
    struct elf_file *elf;       /* elf_file.c; NULL for other formats */
    struct elf_file *debug_elf; /* where debug information was split off, once looked for */
    bool debug_elf_sought;

    char odd_address_mode;
    struct symbols symbols;
    ARRAY(const char *) symbol_files;
    char *symbol_file_text; /* what the names from -S point into */
    ARRAY(struct known_symbol) known_symbols;
    uint32_t *function_files; /* per function: index into `symbol_files`, or NO_INDEX */

    /* Narrows the search for an address to the extents near it; see lookup.c. */
    struct extent_directory *directories; /* per section */
    const struct section *largest_code;

    ARRAY(struct mode_mark) marks;        /* by address */
    ARRAY(struct range) data_objects;     /* in code, by start */
    ARRAY(struct relocation) relocations; /* by address */

    bool demangle;
    int demangle_style;
    const char **names; /* per function; NULL until asked for */
    ARRAY(char *) owned_names;

    struct line_tables *lines; /* lines.c; NULL until asked for */
};

struct source_lines {
    struct source_line *items;
    size_t count, capacity;
};

/* object_file.c, the adapter for libbfd */
MUST_CHECK struct error *object_file_open(struct image *image);
void object_file_close(struct object_file *object);
void object_file_read_symbols(struct image *image);
char *object_file_debug_path(const struct image *image);
bool object_file_has_lines(const struct image *image);
bool object_file_line_at(const struct image *image, uint64_t address, const char **path,
                         uint32_t *line);
char *object_file_demangle(const struct image *image, const char *symbol);

/* elf_file.c, the adapter for libelf */
struct Elf;
bool elf_file_recognises(const struct input *file);
MUST_CHECK struct error *elf_file_open(struct image *image);
void elf_file_close(struct elf_file *file);
void elf_file_read_symbols(struct image *image);
/* The file that holds the DWARF: the image or its separate debug file. NULL if neither does. */
struct Elf *elf_file_with_dwarf(const struct image *image);
/* The bytes that libdw decodes, once it has opened the file. Changes do not reach the disk. */
struct writable_bytes elf_file_line_tables(struct Elf *elf);

/* dwarf_lines.c, the adapter for libdw */
struct dwarf_lines;
struct dwarf_lines *dwarf_lines_create(const struct image *image);
void dwarf_lines_destroy(struct dwarf_lines *dwarf);
/* The lines of the unit that covers `address`, or NULL. The answer holds up to `*end`. */
const struct source_lines *dwarf_lines_near(struct dwarf_lines *dwarf, uint64_t address,
                                            uint64_t *end);

/* lines.c */
const struct source_file *source_file_intern(const struct image *image, const char *directory,
                                             const char *path);
void source_lines_append(struct source_lines *lines, struct source_line line);
void line_tables_destroy(struct line_tables *tables, uint32_t extent_count);

/* symbols.c */
/* Files one symbol of a linked image, sorting out mode marks, data and linker markers. */
void symbols_add(struct image *image, struct symbol symbol);
/* Whether an untyped symbol of this name is a compiler's or linker's mark, and no routine. */
bool symbol_is_marker(const char *name);
uint32_t symbol_profiler_flags(const char *name);
/* The length of the owner's name if this names a .cold part, else 0. */
size_t symbol_cold_owner_length(const char *name);

/* symbol_file.c */
MUST_CHECK struct error *symbol_file_read(struct image *image, const char *path);

/* functions.c */
void functions_build(struct image *image, const struct image_options *options);
void functions_deinit(struct image *image);

/* cold_parts.c */
/* For each of the sorted symbols: the index of the symbol whose .cold part it names, or NO_INDEX.
   NULL if there are no such parts. */
uint32_t *cold_parts_find_owners(const struct symbols *symbols);

/* lookup.c */
void lookup_init(struct image *image);
void lookup_deinit(struct image *image);

/* code.c */
void code_memory_init(struct image *image);
/* Marks the local labels that nearby code calls, and says whether there were any. */
bool code_mark_called_labels(struct image *image, struct symbols *sorted);

/* names.c */
MUST_CHECK struct error *names_init(struct image *image, const struct image_options *options);
void names_deinit(struct image *image);

#endif
