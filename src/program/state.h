/* The data that the files of src/program share. */
#ifndef NIOS_GPROF_PROGRAM_STATE_H
#define NIOS_GPROF_PROGRAM_STATE_H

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

/* A symbol whose value is a plain number, which may be the address of a routine in ROM. */
enum symbol_absolute { NOT_ABSOLUTE, ABSOLUTE_UNTYPED, ABSOLUTE_FUNCTION };

struct symbol {
    uint64_t address, size;
    const char *name;
    uint32_t file;      /* of a local symbol: index into `symbol_files`, or NO_INDEX */
    uint32_t stem_hash; /* of its name, without any .cold */
    uint8_t kind;       /* enum symbol_kind */
    uint8_t binding;    /* enum symbol_binding */
    uint8_t absolute;   /* enum symbol_absolute */
    uint8_t flags;      /* enum function_flag, beyond what follows from the rest */
    char mode;
    bool looks_like_code; /* to nm, which shows it as T or W */
    bool is_data;         /* a variable or a constant, in any section */
    bool is_cold;         /* a function's .cold part */
    bool is_called;       /* a label that some instruction calls */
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

/* A function that a relocation names. */
struct bound_function {
    uint64_t address;
    const char *name;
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

    char odd_address_mode, entry_mode;
    bool types_labels; /* the toolchain gives every label in code the type of a function */
    struct symbols symbols;
    ARRAY(const char *) symbol_files;
    char *symbol_file_text; /* what the names from -S point into */
    ARRAY(struct known_symbol) known_symbols;
    uint32_t *function_files; /* per function: index into `symbol_files`, or NO_INDEX */

    /* Narrows the search for an address to the extents near it; see lookup.c. */
    struct extent_directory *directories; /* per section */
    const struct section *largest_code;

    ARRAY(struct mode_mark) marks;        /* by address */
    ARRAY(struct range) data_in_code;     /* by start */
    ARRAY(struct relocation) relocations; /* by address */

    ARRAY(struct bound_function) bound;

    bool demangle, no_inline;
    int demangle_style;
    const char **names;        /* per function; NULL until asked for */
    ARRAY(char *) owned_names; /* all that were not in the file */

    ARRAY(struct data_object) objects; /* without items until asked for */

    /* Each is NULL until asked for, and belongs to the file that defines its type. */
    struct units *units;
    struct line_tables *line_tables;
    struct inlines *inlines;
    struct definition_files *definition_files;
    struct source_files *source_files;
    struct source_lines *probed_lines; /* per extent, with items once probed */
};

#endif
